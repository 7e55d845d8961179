//! A real sshd on loopback, with keys made for the run, behind a link that counts its bytes and can fall silent.

use crate::support::*;
use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

/// Stands between ssh and sshd.
#[derive(Default)]
struct Link {
    sent_bytes: AtomicUsize,
    fetched_bytes: AtomicUsize,
    is_silent: AtomicBool,
}

impl Link {
    /// Connects each client of the listener to the server, until the server has gone.
    fn serve(&self, listener: TcpListener, server: SocketAddr) {
        std::thread::scope(|scope| {
            for client in listener.incoming().flatten() {
                let Ok(host) = TcpStream::connect(server) else {
                    return;
                };
                scope.spawn(move || self.join(&client, &host));
            }
        });
    }

    fn join(&self, client: &TcpStream, host: &TcpStream) {
        std::thread::scope(|scope| {
            scope.spawn(|| self.carry(client, host, &self.sent_bytes));
            self.carry(host, client, &self.fetched_bytes);
        });
    }

    fn carry(&self, mut from: &TcpStream, mut to: &TcpStream, count: &AtomicUsize) {
        to.set_nodelay(true).unwrap();
        let mut buffer = vec![0; 1 << 16];
        loop {
            let len = from.read(&mut buffer).unwrap_or(0);
            while self.is_silent.load(Ordering::Relaxed) {
                std::thread::sleep(Duration::from_millis(100));
            }
            count.fetch_add(len, Ordering::Relaxed);
            if len == 0 || to.write_all(&buffer[..len]).is_err() {
                let _ = to.shutdown(Shutdown::Write);
                return;
            }
        }
    }
}

fn listen_on_a_free_port() -> TcpListener {
    TcpListener::bind("127.0.0.1:0").unwrap()
}

fn start_server(sandbox: &Sandbox, address: SocketAddr) -> Running {
    let here = sandbox.path("").display().to_string();
    let config = format!(
        "ListenAddress {address}
         HostKey \"{here}host\"
         AuthorizedKeysFile \"{here}user.pub\"
         SetEnv \"PATH={here}bin:/usr/bin:/bin\"
         StrictModes no
         PidFile none\n"
    );
    sandbox.write("sshd_config", config);
    let remote_clpad = format!(
        "printf 'Welcome!'; echo $$ >> '{here}pids'
         OCL_ICD_VENDORS='{here}vendors' XDG_CACHE_HOME='{here}remote' exec '{CLPAD}' \"$@\""
    );
    sandbox.script("bin/clpad", &remote_clpad);

    // As root, sshd wants this folder; for another user it does not.
    let _ = std::fs::create_dir_all("/run/sshd");
    let mut sshd = sandbox.program("/usr/sbin/sshd");
    sshd.args(["-D", "-f"]).arg(sandbox.path("sshd_config"));
    let server = Running(sshd.spawn().unwrap());
    wait_for("sshd", || TcpStream::connect(address).ok());
    server
}

fn configure_client(sandbox: &mut Sandbox, port: u16) {
    let key = sandbox.path("user").display().to_string();
    let config = format!(
        "Host box twin
         HostName 127.0.0.1
         Port {port}
         IdentityFile \"{key}\"
         UserKnownHostsFile /dev/null
         StrictHostKeyChecking no
         BatchMode yes
         LogLevel error\n"
    );
    sandbox.write("ssh_config", config);
    sandbox.set_env("CLPAD_SSH", "ssh -F ssh_config");
}

/// Serves the hosts `box` and `twin`, which have PoCL, Oclgrind, and a `clpad` on their PATH that prints a banner.
pub struct Sshd {
    link: Arc<Link>,
    pids: std::path::PathBuf,
    _server: Running,
}

impl Sshd {
    pub fn start(sandbox: &mut Sandbox) -> Self {
        for key in ["host", "user"] {
            sandbox.run("ssh-keygen", &["-q", "-t", "ed25519", "-N", "", "-f", key]);
        }
        let listener = listen_on_a_free_port();
        let server_address = listen_on_a_free_port().local_addr().unwrap();
        let server = start_server(sandbox, server_address);
        configure_client(sandbox, listener.local_addr().unwrap().port());

        let link = Arc::new(Link::default());
        let serving = link.clone();
        std::thread::spawn(move || serving.serve(listener, server_address));
        Self {
            link,
            pids: sandbox.path("pids"),
            _server: server,
        }
    }

    /// The bytes that went to the host and came from it, since this was last asked.
    pub fn take_traffic(&self) -> [usize; 2] {
        [&self.link.sent_bytes, &self.link.fetched_bytes]
            .map(|bytes| bytes.swap(0, Ordering::Relaxed))
    }

    /// As when a cable is pulled: nothing passes, and neither end is told.
    pub fn fall_silent(&self) {
        self.link.is_silent.store(true, Ordering::Relaxed);
    }

    /// Each worker that runs now, after its parent.
    pub fn workers(&self) -> Vec<u32> {
        let pids = std::fs::read_to_string(&self.pids).unwrap_or_default();
        let parents = pids
            .lines()
            .map(|pid| pid.parse().unwrap())
            .filter(|&pid| !is_gone(pid));
        parents
            .flat_map(|pid| [vec![pid], children(pid)].concat())
            .collect()
    }
}
