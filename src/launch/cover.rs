//! Which folders are hidden from the agent, and what shows through.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

use super::{Target, search_path};
use crate::agent::{Agent, Setup};
use crate::error::{Error, Result};

#[derive(Debug)]
pub(super) enum Mount {
    Empty(PathBuf),
    Bind { source: PathBuf, place: PathBuf },
}

/// In the order to mount them. Only folders are hidden: a rename over a mounted file would strand the agent.
pub(super) fn mounts(target: &Target, setup: &Setup, program: &Path) -> Result<Vec<Mount>> {
    let (profile, user_home) = (resolved(target.folder), resolved(&target.machine.user_home));
    let own_folders: Vec<PathBuf> = setup.folders.iter().map(|folder| resolved(folder)).collect();
    let is_ours = |path: &Path| path.starts_with(&profile) || own_folders.iter().any(|own| own == path);
    let real = Agent::all().flat_map(|agent| agent.real_config(target.machine));
    // After `agent-box env` a variable names another profile, which is no real config and must stay as it is.
    let is_in_a_profile = |path: &Path| target.folder.parent().is_some_and(|profiles| path.starts_with(profiles));
    let hidden: BTreeSet<PathBuf> = real
        .filter(|path| !is_in_a_profile(path))
        .filter_map(|path| path.canonicalize().ok())
        .filter(|path| path.is_dir() && !is_ours(path) && !user_home.starts_with(path))
        .collect();
    let hider = |path: &Path| hidden.iter().rfind(|folder| path.starts_with(folder) && path != *folder);

    // A program may need the files around it, so its whole branch of the hidden folder stays.
    let branches = [program.to_owned(), resolved(program)].into_iter().filter_map(|path| {
        let folder = hider(&path)?;
        Some(folder.join(path.strip_prefix(folder).ok()?.components().next()?))
    });
    let installations = Agent::all().flat_map(|agent| agent.installations(target.machine));
    let kept: BTreeSet<PathBuf> = (installations.chain(search_path()).chain(branches))
        .chain([target.folder.to_owned(), profile.clone()])
        .chain(own_folders.iter().cloned())
        .filter_map(|path| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)))
        .filter(|path| hider(path).is_some() && path.exists())
        .collect();
    let kept: Vec<&PathBuf> =
        kept.iter().filter(|path| !path.ancestors().skip(1).any(|above| kept.contains(above))).collect();

    if let Ok(current) = env::current_dir()
        && let Some(folder) = hidden.iter().find(|folder| current.starts_with(folder))
        && !kept.iter().any(|path| current.starts_with(path))
    {
        return Err(Error::new(format!("the current folder is in {}, which the agent won't see", folder.display()))
            .with_help("launch from another folder, or use `--isolation env`"));
    }

    let replaced = setup.mounts.iter().map(|(source, place)| (source.clone(), resolved(place)));
    let binds =
        kept.into_iter().map(|path| (path.clone(), path.clone())).chain(replaced.filter(|(_, at)| !is_ours(at)));
    let binds = binds.map(|(source, place)| Mount::Bind { source, place });
    Ok(hidden.iter().cloned().map(Mount::Empty).chain(binds).collect())
}

/// With links resolved as far as the path exists, since nothing can be mounted on a link.
fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolved(parent).join(name),
        _ => path.to_owned(),
    })
}
