//! Makes each step real. A step looks before it acts, so it can be made again, and never overwrites a surprise.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::agent_lock::AgentLock;
use super::stage::{FEW_FILES, Looks, Stage, write_pieces};
use super::{disk, fail, kept_path};
use crate::engine::folder::read_config;
use crate::engine::guard::resolve;
use crate::engine::home::{Home, read_receipt};
use crate::error::{Error, IoContext, Result};
use crate::model::FileState;
use crate::plan::{ConfigEdit, FileSwap, PROFILES_FOLDER, ReceiptEdit, Step};
use crate::store::Skipped;

enum Failure {
    /// The file has changed in a way that doesn't merge.
    Moved(Error),
    Io(io::Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Moved(error)
    }
}

impl From<io::Error> for Failure {
    fn from(cause: io::Error) -> Self {
        Self::Io(cause)
    }
}

type Made = Result<(), Failure>;

/// Trouble with the disk itself, after which the same step can still succeed.
fn may_pass(cause: &io::Error) -> bool {
    use ErrorKind::{FileTooLarge, Interrupted, OutOfMemory, QuotaExceeded, StorageFull};
    matches!(cause.kind(), StorageFull | QuotaExceeded | FileTooLarge | OutOfMemory | Interrupted)
        || cause.raw_os_error() == Some(rustix::io::Errno::IO.raw_os_error())
}

/// Gives the steps that were skipped. An error leaves the operation pending.
pub fn steps(home: &Home, stage: &Stage, operation: u64, steps: &[Step]) -> Result<Vec<Skipped>> {
    let mut committer = Committer { home, stage, operation, skipped: BTreeSet::new(), folders: BTreeSet::new() };
    let mut skipped = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let path = home.path().join(step.path());
        let error = match committer.step(index, step, &path) {
            Ok(()) => continue,
            Err(Failure::Io(cause)) if may_pass(&cause) => return Err(Error::io("write", &path, &cause)),
            Err(Failure::Io(cause)) => Error::io("write", &path, &cause),
            Err(Failure::Moved(error)) => error,
        };
        skipped.push(Skipped { step: index, reason: error.message() });
        committer.skipped.insert(step.path());
    }
    // The renames have to be on disk before the operation is called done.
    if committer.folders.len() > FEW_FILES {
        stage.sync()?;
    } else {
        for folder in committer.folders.iter().filter(|folder| folder.exists()) {
            File::open(folder).and_then(|folder| folder.sync_all()).cannot("sync", folder)?;
        }
    }
    Ok(skipped)
}

struct Committer<'a> {
    home: &'a Home,
    stage: &'a Stage,
    operation: u64,
    skipped: BTreeSet<&'a Path>,
    /// Those whose entries have changed.
    folders: BTreeSet<PathBuf>,
}

fn changed(path: &Path) -> Failure {
    Error::new(format!("{} changed after it was planned, and was left as it is", path.display())).into()
}

impl Committer<'_> {
    fn step(&mut self, index: usize, step: &Step, path: &Path) -> Made {
        fail::point()?;
        let kept = || self.home.path().join(kept_path(self.operation, index, step));
        match step {
            Step::Edit(edit) => self.edit(index, edit, path),
            Step::File(swap) => self.swap(index, swap, &resolve(path)?, &kept()),
            Step::Tree { files, .. } => self.tree(index, files.iter(), path),
            Step::Move { to: Some(to), .. } => self.relocate(index, path, &self.home.path().join(to), false),
            Step::Move { to: None, .. } => self.relocate(index, path, &kept(), true),
            Step::Folder { make: true, .. } => {
                let is_profile = step.path().parent() == Some(Path::new(PROFILES_FOLDER));
                Ok(disk::make_folder(path, if is_profile { 0o700 } else { 0o777 })?)
            }
            // One that holds anything stays.
            Step::Folder { make: false, .. } => {
                fs::remove_dir(path).or_else(|cause| if may_pass(&cause) { Err(cause.into()) } else { Ok(()) })
            }
            Step::Receipt(edit) => self.receipt(index, edit, &resolve(path)?),
        }
    }

    /// Renames `staged` over `target`, or with nothing staged removes it.
    fn place(&mut self, staged: Option<&Path>, target: &Path) -> Made {
        fail::point()?;
        self.folders.extend(target.parent().map(Path::to_owned));
        let placed = match staged {
            Some(staged) => fs::rename(staged, target).or_else(|cause| match (cause.kind(), target.parent()) {
                (ErrorKind::NotFound, Some(folder)) => {
                    disk::make_folder(folder, 0o777).and_then(|()| fs::rename(staged, target))
                }
                _ => Err(cause),
            }),
            None if disk::exists(target) => fs::remove_file(target),
            None => Ok(()),
        };
        Ok(placed?)
    }

    fn restage(&self, index: usize, target: &Path, new_mode: u32, pieces: &[&str]) -> io::Result<PathBuf> {
        let staged = self.stage.beside(target, &format!("{index}.merged"))?;
        write_pieces(&staged, &Looks { like: target, mode: None, new_mode }, pieces)?.sync_all()?;
        Ok(staged)
    }

    fn edit(&mut self, index: usize, edit: &ConfigEdit, path: &Path) -> Made {
        const MOST_MERGES: usize = 5;
        let target = resolve(path)?;
        let mut locks = Vec::new();
        // The agent may lock the link or what it points at.
        for (number, file) in [path, &target].into_iter().take(1 + usize::from(path.is_symlink())).enumerate() {
            if edit.locked && file.parent().is_some_and(Path::is_dir) {
                locks.push(AgentLock::take(self.home, file, &self.stage.note(&format!("{index}.lock{number}"))?)?);
            }
        }
        let (mut before, mut after, mut staged) = (edit.before, edit.after, self.stage.find(index));
        for _ in 0..MOST_MERGES {
            let now = disk::file_state(&target)?.map(|state| state.hash);
            if now == after {
                return Ok(());
            }
            if now == before && staged.is_some() == after.is_some() {
                return self.place(staged.as_deref(), &target);
            }
            let merged = edit.remade(&path.display().to_string(), read_config(&target, edit.syntax)?.map(Arc::new))?;
            (before, after) = (merged.before, merged.after);
            staged = match after {
                Some(_) if before != after => Some(self.restage(index, &target, edit.mode, &merged.pieces()?)?),
                _ => None,
            };
        }
        Err(changed(path))
    }

    fn swap(&mut self, index: usize, swap: &FileSwap, target: &Path, kept: &Path) -> Made {
        let (now, staged) = (disk::file_state(target)?, self.stage.find(index));
        if now == swap.after {
            return Ok(());
        }
        if now != swap.before || now.is_none() && disk::exists(target) || staged.is_some() != swap.after.is_some() {
            return Err(changed(target));
        }
        if now.is_some() && !disk::exists(kept) {
            self.make_room_for(kept)?;
            fs::hard_link(target, kept).or_else(|_| disk::copy_whole(target, kept))?;
        }
        self.place(staged.as_deref(), target)
    }

    fn make_room_for(&mut self, kept: &Path) -> io::Result<()> {
        self.folders.extend(kept.parent().map(Path::to_owned));
        kept.parent().map_or(Ok(()), disk::make_private_folders)
    }

    fn tree<'f>(
        &mut self,
        index: usize,
        files: impl Iterator<Item = (&'f String, &'f FileState)>,
        target: &Path,
    ) -> Made {
        match self.stage.find(index).map(|staged| self.place(Some(&staged), target)) {
            Some(Err(Failure::Io(cause))) if !may_pass(&cause) && disk::exists(target) => {}
            Some(placed) => return placed,
            // It was renamed before a crash. What has happened to it since is drift.
            None if disk::exists(target) => return Ok(()),
            None => {}
        }
        // Two profiles may share a skills folder through a link.
        for (name, state) in files {
            if disk::file_state(&target.join(name))? != Some(*state) {
                return Err(changed(target));
            }
        }
        Ok(())
    }

    fn relocate(&mut self, index: usize, from: &Path, to: &Path, to_trash: bool) -> Made {
        match (disk::exists(from), disk::exists(to)) {
            (true, true) if !to_trash => return Err(changed(to)),
            (true, false) => {}
            _ => return Ok(()),
        }
        self.make_room_for(to)?;
        self.folders.extend(from.parent().map(Path::to_owned));
        fail::point()?;
        match fs::rename(from, to) {
            Err(cause) if cause.kind() == ErrorKind::CrossesDevices => {
                disk::copy_whole(from, to)?;
                // Into a staging folder, so that it goes in one step and is swept with the rest.
                Ok(fs::rename(from, self.stage.beside(from, &format!("{index}.moved"))?)?)
            }
            moved => Ok(moved?),
        }
    }

    fn receipt(&mut self, index: usize, edit: &ReceiptEdit, target: &Path) -> Made {
        if edit.result.is_some() && self.skipped.is_empty() {
            return self.place(self.stage.find(index).as_deref(), target);
        }
        // A file that was skipped still holds the old entries, and the receipt goes on saying so.
        let root = edit.path.parent().unwrap_or(&edit.path);
        let mut receipt = read_receipt(target)?;
        receipt
            .merge(&edit.before, &edit.after, |file| self.skipped.contains(root.join(file).as_path()))
            .map_err(|_| changed(target))?;
        let staged =
            (!receipt.is_empty()).then(|| self.restage(index, target, 0o644, &[&receipt.to_string()])).transpose()?;
        self.place(staged.as_deref(), target)
    }
}
