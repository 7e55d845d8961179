//! Passing memory between processes. On Linux a worker's standard output is a socket, whose other direction carries
//! descriptors. Elsewhere nothing is shared, and pictures travel in the stream.

pub use system::*;

#[cfg(target_os = "linux")]
mod system {
    use rustix::net::{
        self, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
        SendAncillaryMessage, SendFlags,
    };
    use std::fs::File;
    use std::io::{self, IoSlice, IoSliceMut};
    use std::mem::MaybeUninit;
    use std::os::fd::{AsFd, OwnedFd};
    use std::os::unix::net::UnixStream;
    use std::process::Stdio;

    pub const CAN_SHARE: bool = true;

    /// The engine's end, and the worker's standard output.
    pub fn pair() -> io::Result<(File, Stdio)> {
        let (ours, theirs) = UnixStream::pair()?;
        Ok((OwnedFd::from(ours).into(), OwnedFd::from(theirs).into()))
    }

    /// Memory with no name, which is freed with the last process that holds it.
    pub fn anonymous_file(bytes: usize) -> io::Result<File> {
        let file = File::from(rustix::fs::memfd_create(
            "clpad-preview",
            rustix::fs::MemfdFlags::CLOEXEC,
        )?);
        file.set_len(bytes as u64).map(|()| file)
    }

    pub fn send_file(socket: &File, file: &File) -> io::Result<()> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let files = [file.as_fd()];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&files));
        Ok(net::sendmsg(
            socket,
            &[IoSlice::new(&[0])],
            &mut control,
            SendFlags::NOSIGNAL,
        )
        .map(drop)?)
    }

    pub fn receive_file(socket: &File) -> io::Result<File> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        net::recvmsg(
            socket,
            &mut [IoSliceMut::new(&mut [0])],
            &mut control,
            RecvFlags::CMSG_CLOEXEC | RecvFlags::DONTWAIT,
        )?;
        let file = control.drain().find_map(|message| {
            if let RecvAncillaryMessage::ScmRights(mut files) = message {
                files.next()
            } else {
                None
            }
        });
        file.map(File::from)
            .ok_or_else(|| io::Error::other("no descriptor came"))
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::fs::File;
    use std::io::{self, ErrorKind::Unsupported};
    #[cfg(unix)]
    use std::os::fd::OwnedFd as Owned;
    #[cfg(windows)]
    use std::os::windows::io::OwnedHandle as Owned;
    use std::process::Stdio;

    pub const CAN_SHARE: bool = false;

    pub fn pair() -> io::Result<(File, Stdio)> {
        io::pipe().map(|(ours, theirs)| (Owned::from(ours).into(), theirs.into()))
    }

    pub fn anonymous_file(_: usize) -> io::Result<File> {
        Err(Unsupported.into())
    }

    pub fn send_file(_: &File, _: &File) -> io::Result<()> {
        Err(Unsupported.into())
    }

    pub fn receive_file(_: &File) -> io::Result<File> {
        Err(Unsupported.into())
    }
}
