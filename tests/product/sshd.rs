//! A real sshd on loopback, with keys made for the run, behind a link that counts its bytes and can fall silent.

use crate::support::*;
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

#[derive(Default)]
struct Link {
    /// Towards the host, and back.
    bytes: [AtomicUsize; 2],
    is_silent: AtomicBool,
}

impl Link {
    fn carry(&self, mut from: TcpStream, mut to: TcpStream, way: usize) {
        let mut buffer = vec![0; 1 << 16];
        loop {
            let len = from.read(&mut buffer).unwrap_or(0);
            while self.is_silent.load(Ordering::Relaxed) {
                std::thread::sleep(Duration::from_millis(100));
            }
            self.bytes[way].fetch_add(len, Ordering::Relaxed);
            if len == 0 || to.write_all(&buffer[..len]).is_err() {
                let _ = to.shutdown(Shutdown::Write);
                return;
            }
        }
    }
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
        let listen = || TcpListener::bind("127.0.0.1:0").unwrap();
        let (here, address, front) = (
            sandbox.path("").display().to_string(),
            listen().local_addr().unwrap(),
            listen(),
        );
        let server = [
            format!("ListenAddress {address}"),
            format!("HostKey \"{here}host\"\nAuthorizedKeysFile \"{here}user.pub\""),
            format!("SetEnv \"PATH={here}bin:/usr/bin:/bin\""),
            "StrictModes no\nPidFile none\n".into(),
        ];
        let client = [
            format!("Host box twin\nHostName 127.0.0.1\nPort {}", front.local_addr().unwrap().port()),
            format!("IdentityFile \"{here}user\""),
            "UserKnownHostsFile /dev/null\nStrictHostKeyChecking no\nBatchMode yes\nLogLevel error\n".into(),
        ];
        sandbox.write("sshd_config", server.join("\n"));
        sandbox.write("ssh_config", client.join("\n"));
        sandbox
            .env
            .push(("CLPAD_SSH".into(), "ssh -F ssh_config".into()));
        sandbox.script(
            "bin/clpad",
            &format!(
                "printf 'Welcome!'; echo $$ >> '{here}pids'
                 OCL_ICD_VENDORS='{here}vendors' XDG_CACHE_HOME='{here}remote' exec '{CLPAD}' \"$@\""
            ),
        );
        // As root, sshd wants this folder; for another user it does not.
        let _ = std::fs::create_dir_all("/run/sshd");
        let server = sandbox
            .program("/usr/sbin/sshd")
            .args(["-D", "-f"])
            .arg(sandbox.path("sshd_config"))
            .spawn();
        let server = Running(server.unwrap());
        wait_for("sshd", || TcpStream::connect(address).ok());

        let link = Arc::new(Link::default());
        let shared = link.clone();
        std::thread::spawn(move || {
            for client in front.incoming().flatten() {
                let Ok(host) = TcpStream::connect(address) else {
                    return;
                };
                for (way, (from, to)) in
                    [(&client, &host), (&host, &client)].into_iter().enumerate()
                {
                    let (link, from, to) = (
                        shared.clone(),
                        from.try_clone().unwrap(),
                        to.try_clone().unwrap(),
                    );
                    to.set_nodelay(true).unwrap();
                    std::thread::spawn(move || link.carry(from, to, way));
                }
            }
        });
        Self {
            link,
            pids: sandbox.path("pids"),
            _server: server,
        }
    }

    /// The bytes that went to the host and came from it, since this was last asked.
    pub fn take_traffic(&self) -> [usize; 2] {
        self.link
            .bytes
            .each_ref()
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
