//! New files wait here, whole and synced, on their target's own file system and out of every agent's sight.

use std::ffi::OsStr;
use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use super::{disk, fail};
use crate::engine::guard::{mount_of, resolve};
use crate::error::{Error, IoContext, Result};
use crate::model::{Hash, Skill};
use crate::plan::{Content, Step};
use crate::receipt::folders_above;

const FOLDER: &str = "staging";
/// Lists the staging folders on other file systems, so that a crash leaves none behind.
const ELSEWHERE: &str = "elsewhere";
/// Above this many files, one sync of the file system is quicker than one of each.
pub const FEW_FILES: usize = 8;

pub struct Stage {
    home: PathBuf,
    main: PathBuf,
    elsewhere: Mutex<Vec<PathBuf>>,
}

/// What a staged file should look like.
pub struct Looks<'a> {
    /// The file whose owner it takes, and whose mode too unless `mode` is given.
    pub like: &'a Path,
    pub mode: Option<u32>,
    /// For when there is no such file.
    pub new_mode: u32,
}

impl Stage {
    pub fn open(home: &Path) -> Self {
        let main = home.join(FOLDER);
        let listed = fs::read(main.join(ELSEWHERE)).unwrap_or_default();
        let listed = listed.split(|byte| *byte == 0).map(|path| PathBuf::from(OsStr::from_bytes(path)));
        let ours = listed
            .filter(|path| path.file_name().is_some_and(|name| name.as_bytes().starts_with(b".agent-box-staging-")));
        Self { home: home.to_owned(), elsewhere: Mutex::new(ours.collect()), main }
    }

    fn elsewhere(&self) -> MutexGuard<'_, Vec<PathBuf>> {
        self.elsewhere.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn areas(&self) -> Vec<PathBuf> {
        [self.main.clone()].into_iter().chain(self.elsewhere().iter().cloned()).collect()
    }

    /// A place for our own notes, beside the staged files.
    pub fn note(&self, name: &str) -> io::Result<PathBuf> {
        disk::make_private_folders(&self.main).map(|()| self.main.join(name))
    }

    pub fn find(&self, index: usize) -> Option<PathBuf> {
        self.areas().into_iter().map(|area| area.join(index.to_string())).find(|path| disk::exists(path))
    }

    /// A name in a staging folder from which `target` can be reached by a rename.
    pub fn beside(&self, target: &Path, name: &str) -> io::Result<PathBuf> {
        if !self.main.is_dir() {
            disk::make_private_folders(&self.main)?;
        }
        let mut folders = target.ancestors().skip(1).skip_while(|above| !above.is_dir());
        let nearest = folders.next().unwrap_or(target);
        let mount = mount_of(nearest);
        if mount == mount_of(&self.main) {
            return Ok(self.main.join(name));
        }
        let mut elsewhere = self.elsewhere();
        if let Some(area) = elsewhere.iter().find(|area| mount_of(area) == mount) {
            return Ok(area.join(name));
        }
        let skills = nearest.ancestors().find(|above| above.ends_with("skills"));
        let anchor = skills.and_then(Path::parent).filter(|above| mount_of(above) == mount).unwrap_or(nearest);
        let area =
            anchor.join(format!(".agent-box-staging-{:.8}", Hash::of(self.home.as_os_str().as_bytes()).to_string()));
        let mut list = OpenOptions::new().append(true).create(true).open(self.main.join(ELSEWHERE))?;
        list.write_all(&[area.as_os_str().as_bytes(), &[0]].concat())?;
        list.sync_all()?;
        elsewhere.push(area.clone());
        disk::make_private_folders(&area)?;
        Ok(area.join(name))
    }

    /// Stages the new content of every step. A failure here has changed nothing.
    pub fn fill(&self, steps: &[Step]) -> Result<()> {
        let writes: Vec<_> = steps.iter().enumerate().filter(|(_, step)| step.leaves_a_file()).collect();
        let in_bulk = writes.len() > FEW_FILES || writes.iter().any(|(_, step)| matches!(step, Step::Tree { .. }));
        let staged = writes.par_iter().map(|(index, step)| {
            let target = resolve(&self.home.join(step.path()))?;
            let staged =
                fail::point().and_then(|()| self.beside(&target, &index.to_string())).cannot("stage", &target)?;
            self.write(step, &staged, &target)?;
            if in_bulk { Ok(()) } else { File::open(&staged).and_then(|file| file.sync_all()).cannot("stage", &target) }
        });
        staged.collect::<Result<()>>()?;
        if in_bulk { self.sync() } else { Ok(()) }
    }

    /// Syncs every file system that anything was staged on.
    pub fn sync(&self) -> Result<()> {
        let elsewhere = self.elsewhere().clone();
        let mut folders = elsewhere.iter().filter(|area| area.exists()).chain([&self.home]);
        folders.try_for_each(|folder| disk::sync_below(folder).cannot("sync", folder))
    }

    fn write(&self, step: &Step, staged: &Path, target: &Path) -> Result<()> {
        let looks = |mode, new_mode| Looks { like: target, mode, new_mode };
        match step {
            Step::Edit(edit) => {
                write_pieces(staged, &looks(None, edit.mode), &edit.pieces()?).map(drop).cannot("stage", target)
            }
            Step::Receipt(edit) => {
                let text = edit.result.as_ref().map(ToString::to_string).unwrap_or_default();
                write_pieces(staged, &looks(None, 0o644), &[&text]).map(drop).cannot("stage", target)
            }
            Step::File(swap) => {
                let (source, looks) = match &swap.content {
                    Content::None => {
                        return Err(Error::new(format!("nothing was planned to go into {}", target.display())));
                    }
                    Content::Bytes(bytes) => {
                        let written =
                            create(staged, &looks(swap.mode, 0o644)).and_then(|mut file| file.write_all(bytes));
                        return written.cannot("stage", target);
                    }
                    Content::CopyOf(source) => (source.clone(), looks(swap.mode.map(writable), 0o644)),
                    Content::Restored(kept) => (self.home.join(kept), looks(None, 0o644)),
                };
                let like = if matches!(swap.content, Content::Restored(_)) { &source } else { target };
                let file = create(staged, &Looks { like, ..looks }).cannot("stage", target)?;
                copy_checked(&source, file, swap.after.map(|after| after.hash), target)
            }
            Step::Tree { source: Some(skill), .. } => write_tree(staged, skill, target),
            _ => Ok(()),
        }
    }

    /// What stays because it can't be removed is tried again at the next write.
    pub fn sweep(&self) {
        let elsewhere = std::mem::take(&mut *self.elsewhere());
        for area in elsewhere.iter().chain([&self.main]) {
            let _ = fs::remove_dir_all(area);
        }
    }
}

/// A copy of a read-only source, as in a Nix store, is still its owner's to edit.
fn writable(mode: u32) -> u32 {
    mode & 0o777 | 0o600
}

fn create(staged: &Path, looks: &Looks) -> io::Result<File> {
    let file = OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(staged)?;
    let original = looks.like.metadata().ok().filter(fs::Metadata::is_file);
    match (&original, disk::heir(looks.like)) {
        (Some(metadata), _) => disk::inherit(&file, looks.like, metadata)?,
        (None, Some((user, group))) => std::os::unix::fs::fchown(&file, Some(user), Some(group))?,
        (None, None) => {}
    }
    let mode = looks.mode.or(original.map(|metadata| metadata.mode() & 0o7777)).unwrap_or(looks.new_mode);
    file.set_permissions(Permissions::from_mode(mode))?;
    Ok(file)
}

pub fn write_pieces(staged: &Path, looks: &Looks, pieces: &[&str]) -> io::Result<File> {
    let mut file = BufWriter::new(create(staged, looks)?);
    pieces.iter().try_for_each(|piece| file.write_all(piece.as_bytes()))?;
    file.into_inner().map_err(io::IntoInnerError::into_error)
}

fn write_tree(staged: &Path, skill: &Skill, target: &Path) -> Result<()> {
    let heir = disk::heir(target);
    let give =
        |path: &Path| heir.map_or(Ok(()), |(user, group)| std::os::unix::fs::chown(path, Some(user), Some(group)));
    let folders: std::collections::BTreeSet<&str> =
        skill.files.keys().flat_map(|name| folders_above(name)).chain([""]).collect();
    for folder in folders.into_iter().map(|folder| staged.join(folder)) {
        fs::create_dir(&folder).and_then(|()| give(&folder)).cannot("stage", target)?;
    }
    for (name, wanted) in &skill.files {
        let path = staged.join(name);
        let create = || {
            let file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&path)?;
            file.set_permissions(Permissions::from_mode(writable(wanted.mode)))?;
            give(&path).map(|()| file)
        };
        copy_checked(&skill.folder.join(name), create().cannot("stage", target)?, Some(wanted.state.hash), target)?;
    }
    Ok(())
}

/// Fails unless the bytes are the ones that the plan spoke of.
fn copy_checked(source: &Path, mut copy: File, expected: Option<Hash>, target: &Path) -> Result<()> {
    let mut original = File::open(source).cannot("read", source)?;
    let (mut hasher, mut buffer) = (blake3::Hasher::new(), [0; 32 << 10]);
    loop {
        let chunk = original.read(&mut buffer).map(|length| &buffer[..length]).cannot("read", source)?;
        if chunk.is_empty() {
            break;
        }
        hasher.update(chunk);
        copy.write_all(chunk).cannot("stage", target)?;
    }
    if expected != Some(hasher.finalize().into()) {
        return Err(Error::new(format!("{} changed while it was being copied", source.display()))
            .with_help("run the command again"));
    }
    Ok(())
}
