//! A save loses nothing that was there.

use super::*;
use crate::data::atomic::write_atomic;
use std::fs;
use std::io::ErrorKind;

#[cfg(unix)]
#[test]
fn a_save_keeps_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("real.cl");
    let link = folder.path().join("link.cl");
    fs::write(&file, "old").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.cl", &link).unwrap();

    write_bytes(&link, b"new").unwrap();

    assert!(link.is_symlink());
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read(&file).unwrap(), b"new");
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}

#[test]
fn a_full_disk_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.cl");
    fs::write(&file, "old").unwrap();

    let full = write_atomic(&file, |out| {
        Ok(out
            .write_all(b"half")
            .and(Err(ErrorKind::StorageFull.into())))
    });

    assert_contains(&full.unwrap_err().with_help(), "free some space");
    assert_eq!(fs::read(&file).unwrap(), b"old");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_read_only_file_is_not_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.cl");
    fs::write(&file, "old").unwrap();
    let mut permissions = file.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&file, permissions).unwrap();

    assert!(write_bytes(&file, b"new").is_err());
    assert_eq!(fs::read(&file).unwrap(), b"old");
}

#[test]
fn saves_into_one_archive_at_the_same_time_keep_every_array() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("all.npz");
    let names = ["a", "b", "c", "d", "e", "f"];
    let array = array_of("uchar", &[100_000], &vec![7; 100_000]);
    let start = std::sync::Barrier::new(names.len());
    std::thread::scope(|scope| {
        for name in &names {
            scope.spawn(|| {
                start.wait();
                save_array(&path, name, &array).unwrap();
            });
        }
    });
    let archive = zip::ZipArchive::new(fs::File::open(&path).unwrap()).unwrap();
    assert_eq!(archive.len(), names.len());
}
