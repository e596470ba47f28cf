//! File-system moves that the executor is built from.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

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

/// Differs once the file has been written or replaced.
pub fn stamp(path: &Path) -> Option<(u64, u64, i64, i64)> {
    path.metadata().ok().map(|file| (file.ino(), file.len(), file.mtime(), file.mtime_nsec()))
}

pub fn make_private_folders(path: &Path) -> io::Result<()> {
    make_folder(path, 0o700)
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
    match fs::DirBuilder::new().mode(mode).create(path) {
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Ok(()),
        made => made.and_then(|()| give(path, heir(path))),
    }
}

pub fn give(path: &Path, owner: Option<(u32, u32)>) -> io::Result<()> {
    owner.map_or(Ok(()), |(user, group)| std::os::unix::fs::lchown(path, Some(user), Some(group)))
}

/// Keeps root, at work in a user's home, from leaving a database and a lock that the user can't open.
pub fn hand_over(file: &Path) -> io::Result<()> {
    match heir(file) {
        Some(user) if file.symlink_metadata().is_ok_and(|file| file.uid() == 0 && file.nlink() == 1) => {
            give(file, Some(user))
        }
        _ => Ok(()),
    }
}

/// Gives `file` the owner and the extended attributes, access lists among them, of the file at `original`.
pub fn inherit(file: &File, original: &Path, metadata: &Metadata) -> io::Result<()> {
    let own = file.metadata()?;
    if (own.uid(), own.gid()) != (metadata.uid(), metadata.gid()) {
        std::os::unix::fs::fchown(file, Some(metadata.uid()), Some(metadata.gid())).map_err(|cause| {
            io::Error::new(cause.kind(), "it belongs to another user or group, which a new copy couldn't keep")
        })?;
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

/// The mode of `target` may have changed since its successor was staged.
pub fn match_mode(staged: &Path, target: &Path) -> io::Result<()> {
    match target.metadata() {
        Ok(file) if file.mode() != staged.metadata()?.mode() => fs::set_permissions(staged, file.permissions()),
        _ => Ok(()),
    }
}

/// Gives `file` a second name, unless it has one already, through which it could still be changed.
pub fn link_if_alone(file: &Path, name: &Path) -> bool {
    file.metadata().is_ok_and(|file| file.nlink() == 1) && fs::hard_link(file, name).is_ok()
}

/// Each entry at or below `from`, with its place below `to`.
fn pairs(walk: walkdir::WalkDir, from: &Path, to: &Path) -> io::Result<Vec<(PathBuf, PathBuf, Metadata)>> {
    let pair = |entry: Result<walkdir::DirEntry, walkdir::Error>| {
        let path = entry?.into_path();
        let below = path.strip_prefix(from).map_err(io::Error::other)?;
        let (copy, metadata) = (to.components().chain(below.components()).collect(), path.symlink_metadata()?);
        Ok((path, copy, metadata))
    };
    walk.follow_root_links(false).into_iter().map(pair).collect()
}

/// Copies a file or a folder with its links, modes, owners and times, over what an earlier attempt left at `to`.
pub fn copy_all(from: &Path, to: &Path) -> io::Result<()> {
    let _ = fs::remove_dir_all(to).or_else(|_| fs::remove_file(to));
    for (path, copy, metadata) in pairs(walkdir::WalkDir::new(from), from, to)? {
        if metadata.is_dir() {
            fs::create_dir(&copy)?;
            fs::set_permissions(&copy, Permissions::from_mode(metadata.mode() | 0o700))?;
        } else if metadata.is_symlink() {
            std::os::unix::fs::symlink(fs::read_link(path)?, &copy)?;
        } else if metadata.is_file() {
            fs::copy(path, &copy)?;
            let file = File::open(&copy)?;
            file.set_modified(metadata.modified()?).and_then(|()| file.sync_all())?;
        }
        // Only root can, and a copy of someone else's file is still better than none.
        let _ = give(&copy, Some((metadata.uid(), metadata.gid())));
    }
    Ok(())
}

/// Removes what `copy_all` has copied. What has come or changed since stays.
pub fn remove_copied(from: &Path, to: &Path) -> io::Result<()> {
    for (path, copy, metadata) in pairs(walkdir::WalkDir::new(from).contents_first(true), from, to)? {
        if metadata.is_dir() {
            let _ = fs::remove_dir(path);
        } else if fs::read_link(&path).ok() == fs::read_link(&copy).ok()
            && (!metadata.is_file() || file_state(&path)? == file_state(&copy)?)
        {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

/// Makes the folder's entries durable, where that can be done: it may be gone, or on a file system that can't.
pub fn sync_folder(folder: &Path) -> crate::Result<()> {
    use ErrorKind::{InvalidInput, NotADirectory, NotFound, PermissionDenied, Unsupported};
    match File::open(folder).and_then(|folder| folder.sync_all()) {
        Err(cause)
            if !matches!(cause.kind(), NotFound | NotADirectory | PermissionDenied | InvalidInput | Unsupported) =>
        {
            Err(crate::Error::io("sync", folder, &cause))
        }
        _ => Ok(()),
    }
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
