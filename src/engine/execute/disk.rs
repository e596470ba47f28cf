//! File-system moves that the executor is built from.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::Path;

use crate::model::{FileState, Hash};

/// `None` where no regular file stands.
pub fn file_state(path: &Path) -> io::Result<Option<FileState>> {
    match path.metadata() {
        Ok(metadata) if metadata.is_file() => {
            Ok(Some(FileState { hash: Hash::of_reader(File::open(path)?)?, executable: metadata.mode() & 0o100 != 0 }))
        }
        Err(cause) if !matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Err(cause),
        _ => Ok(None),
    }
}

pub fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

pub fn make_private_folders(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Who should own a new file at `path`, where root is working in someone else's folder.
pub fn heir(path: &Path) -> Option<(u32, u32)> {
    let folder = rustix::process::geteuid()
        .is_root()
        .then(|| path.ancestors().skip(1).find_map(|above| above.metadata().ok()))??;
    (folder.uid() != 0).then(|| (folder.uid(), folder.gid()))
}

pub fn make_folder(path: &Path, mode: u32) -> io::Result<()> {
    if exists(path) {
        return Ok(());
    }
    path.parent().map_or(Ok(()), |parent| make_folder(parent, mode))?;
    fs::DirBuilder::new().mode(mode).create(path)?;
    heir(path).map_or(Ok(()), |(user, group)| std::os::unix::fs::chown(path, Some(user), Some(group)))
}

/// Gives `file` the owner and the extended attributes, access lists among them, of the file at `original`.
pub fn inherit(file: &File, original: &Path, metadata: &Metadata) -> io::Result<()> {
    let own = file.metadata()?;
    if (own.uid(), own.gid()) != (metadata.uid(), metadata.gid()) {
        std::os::unix::fs::fchown(file, Some(metadata.uid()), Some(metadata.gid()))?;
    }
    let (mut names, mut value) = ([0u8; 1024], [0u8; 4096]);
    let length = rustix::fs::listxattr(original, &mut names).unwrap_or(0);
    for name in names[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
        // Some attributes are the system's to set, and it gives the new file its own.
        let _ = rustix::fs::getxattr(original, name, &mut value)
            .and_then(|length| rustix::fs::fsetxattr(file, name, &value[..length], rustix::fs::XattrFlags::empty()));
    }
    Ok(())
}

/// Makes `to` a whole copy of `from`, links and modes included, or leaves it absent.
pub fn copy_whole(from: &Path, to: &Path) -> io::Result<()> {
    let partial = to.with_added_extension("partial");
    let _ = fs::remove_dir_all(&partial).or_else(|_| fs::remove_file(&partial));
    for entry in walkdir::WalkDir::new(from).follow_root_links(false) {
        let entry = entry?;
        let below = entry.path().strip_prefix(from).map_err(io::Error::other)?;
        let copy = if entry.depth() == 0 { partial.clone() } else { partial.join(below) };
        if entry.file_type().is_dir() {
            fs::DirBuilder::new().mode(entry.path().metadata()?.mode() | 0o700).create(copy)?;
        } else if entry.file_type().is_symlink() {
            std::os::unix::fs::symlink(fs::read_link(entry.path())?, copy)?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), &copy)?;
            File::open(copy)?.sync_all()?;
        }
    }
    fs::rename(partial, to)
}

/// Makes everything written below `folder` durable. One call for a whole file system beats one for each file.
#[cfg(target_os = "linux")]
pub fn sync_below(folder: &Path) -> io::Result<()> {
    Ok(rustix::fs::syncfs(File::open(folder)?)?)
}

#[cfg(not(target_os = "linux"))]
pub fn sync_below(_: &Path) -> io::Result<()> {
    rustix::fs::sync();
    Ok(())
}
