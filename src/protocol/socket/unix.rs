//! A worker's standard output is a socket, whose other direction carries descriptors.

use super::SentFile;
use rustix::net::{
    self, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};
use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Child, Stdio};

/// The engine's end, and the worker's standard output.
pub fn pair() -> io::Result<(File, Stdio)> {
    let (ours, theirs) = UnixStream::pair()?;
    Ok((OwnedFd::from(ours).into(), OwnedFd::from(theirs).into()))
}

/// Memory with no name, which is freed with the last process that holds it.
pub fn anonymous_file(bytes: usize) -> io::Result<File> {
    let file = File::from(empty_memory()?);
    file.set_len(bytes as u64).map(|()| file)
}

/// Unlike POSIX's shared memory, this does not count against /dev/shm, which is small in containers.
#[cfg(target_os = "linux")]
fn empty_memory() -> rustix::io::Result<OwnedFd> {
    rustix::fs::memfd_create("clpad-preview", rustix::fs::MemfdFlags::CLOEXEC)
}

#[cfg(not(target_os = "linux"))]
fn empty_memory() -> rustix::io::Result<OwnedFd> {
    use rustix::shm::{self, Mode, OFlags};
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
    static MADE: AtomicU32 = AtomicU32::new(0);
    // macOS allows 31 characters.
    let name = format!(
        "/clpad-{}-{}",
        std::process::id(),
        MADE.fetch_add(1, Relaxed)
    );
    let flags = OFlags::CREATE | OFlags::EXCL | OFlags::RDWR;
    let memory = shm::open(&name, flags, Mode::RUSR | Mode::WUSR)?;
    shm::unlink(&name).map(|()| memory)
}

pub fn send_file(socket: &File, _worker: &Child, file: &File) -> io::Result<SentFile> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let files = [file.as_fd()];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&files));
    let byte = [IoSlice::new(&[0])];
    net::sendmsg(socket, &byte, &mut control, SendFlags::empty())?;
    Ok(SentFile::default())
}

pub fn receive_file(socket: &File, _: SentFile) -> io::Result<File> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    net::recvmsg(
        socket,
        &mut [IoSliceMut::new(&mut [0])],
        &mut control,
        RecvFlags::DONTWAIT,
    )?;
    let file = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut files) => files.next(),
        _ => None,
    });
    let file = file.ok_or_else(|| io::Error::other("no descriptor came"))?;
    rustix::io::fcntl_setfd(&file, rustix::io::FdFlags::CLOEXEC)?;
    Ok(file.into())
}
