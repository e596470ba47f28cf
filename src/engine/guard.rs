//! Refuses, while planning, the targets that must not or cannot be written.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::Access;

use super::home::Home;
use super::world::World;
use crate::agent::{Agent, NothingThere, Scope};
use crate::error::{Error, IoContext, Result};
use crate::model::Kind;
use crate::plan::{Content, DIRECTORY, Intent, Notice, PROFILES_FOLDER, Piece, Site, SiteSnapshot, Step};

/// Where a write to `path` would land, with every link followed. It need not exist yet.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    match (fs::canonicalize(path), path.parent().zip(path.file_name())) {
        (Err(cause), _) if cause.kind() == ErrorKind::NotFound && path.is_symlink() => {
            Err(Error::new(format!("{} is a link to something that doesn't exist", path.display()))
                .with_help("create what it points at, or remove the link"))
        }
        (Err(cause), Some((parent, name)))
            if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
        {
            Ok(resolve(parent)?.join(name))
        }
        (resolved, _) => resolved.cannot("resolve", path),
    }
}

/// Tells mounts apart, also two of one device, since no rename crosses them.
pub fn mount_of(path: &Path) -> Option<(u64, u64)> {
    #[cfg(target_os = "linux")]
    let id = {
        use rustix::fs::{AtFlags, CWD, StatxFlags};
        rustix::fs::statx(CWD, path, AtFlags::empty(), StatxFlags::MNT_ID).map_or(0, |status| status.stx_mnt_id)
    };
    #[cfg(not(target_os = "linux"))]
    let id = 0;
    // On an overlay a file reports the device of its layer, so devices count only where mounts have no id.
    path.metadata().ok().map(|metadata| if id == 0 { (metadata.dev(), 0) } else { (0, id) })
}

/// The files and skill folders that links make one and the same for two profiles, as steps spell their paths.
#[derive(Default)]
pub struct Shared(Vec<[(String, PathBuf); 2]>);

impl Shared {
    /// Each profile is planned on its own, so a change to one of these reaches further than the plan shows.
    pub fn warnings(&self, steps: &[Step]) -> Vec<Notice> {
        let both_ways = self.0.iter().flat_map(|[a, b]| [(a, b), (b, a)]);
        let touched = both_ways.filter(|((_, path), _)| steps.iter().any(|step| step.path().starts_with(path)));
        let warning = |((address, path), (_, other)): (&(String, PathBuf), &(String, PathBuf))| {
            Notice::new(address, format!("{} is also {}, which changes with it", path.display(), other.display()))
        };
        touched.map(warning).collect()
    }
}

/// Keeps profiles and projects from writing into what they are copied from.
pub fn sources(world: &World, intent: &Intent, sites: &[SiteSnapshot]) -> Result<Shared> {
    let (mut shared, mut targets) = (Shared::default(), HashMap::<PathBuf, (String, PathBuf)>::new());
    let mut sources: BTreeSet<&Path> = intent.sources.iter().map(PathBuf::as_path).collect();
    sources.extend(
        world
            .rows_of(Kind::Skill)
            .filter_map(|(_, row)| row.text(DIRECTORY))
            .map(Path::new)
            .filter(|path| path.is_absolute()),
    );
    for (site, seen) in intent.sites.iter().zip(sites) {
        let pieces = site.items.iter().flat_map(|item| &item.pieces);
        let wanted: BTreeSet<&String> = pieces
            .filter_map(|piece| match piece {
                Piece::Text { file, .. } | Piece::Tree { folder: file, .. } => Some(file),
                _ => None,
            })
            .collect();
        // A folder that has become a link is left alone when its skill goes.
        let owned = seen.trees.iter().filter(|(_, tree)| !tree.is_link).map(|(name, _)| name).chain(seen.texts.keys());
        let mut parents = BTreeMap::new();
        for name in owned.chain(wanted).chain(&seen.skill_folders).collect::<BTreeSet<_>>() {
            let (parent, last) = name.rsplit_once('/').unwrap_or(("", name));
            if !parents.contains_key(parent) {
                parents.insert(parent, resolve(&seen.folder.join(parent))?);
            }
            let follows = seen.trees.get(name).map_or(!seen.skill_folders.contains(name), |tree| tree.is_link);
            let target = if follows { resolve(&seen.folder.join(name))? } else { parents[parent].join(last) };
            let below = sources.range(target.as_path()..).next().filter(|source| source.starts_with(&target));
            if let Some(source) = target.ancestors().find(|above| sources.contains(above)).or(below.copied()) {
                let message =
                    format!("{} overlaps {}, which is a source", seen.folder.join(name).display(), source.display());
                return Err(Error::new(message)
                    .with_help("remove the link, or move the source; agent-box copies, and never writes to a source"));
            }
            let here = (site.site.address(), site.site.root().join(name));
            let other = targets.insert(target, here.clone()).filter(|(address, _)| *address != here.0);
            shared.0.extend(other.map(|other| [other, here]));
        }
        if let Site::Project(root) = &site.site {
            stays_in_project(root, seen)?;
        }
    }
    Ok(shared)
}

/// A checkout is someone else's text, and its links must not aim our writes at the rest of the machine.
fn stays_in_project(root: &Path, seen: &SiteSnapshot) -> Result<()> {
    let resolved_root = resolve(root)?;
    for name in seen
        .texts
        .keys()
        .chain(seen.trees.keys())
        .chain(&seen.folders)
        .map(String::as_str)
        .chain([crate::receipt::FILE_NAME])
    {
        if !resolve(&root.join(name))?.starts_with(&resolved_root) {
            return Err(Error::new(format!("{} leads out of the project", root.join(name).display()))
                .with_help("replace the link with a real file or folder; a project's files are committed"));
        }
    }
    Ok(())
}

/// The agents' real configs, resolved. One that the user has pointed at a profile isn't among them.
fn real_configs(home: &Home) -> Vec<(Agent, PathBuf)> {
    const LONGEST_CHAIN: usize = 8;
    let profiles = home.path().join(PROFILES_FOLDER);
    let resolved_profiles = resolve(&profiles).unwrap_or_else(|_| profiles.clone());
    let is_profile = |path: &Path| {
        path.ancestors()
            .skip(1)
            .any(|above| above == profiles || resolve(above).is_ok_and(|above| above == resolved_profiles))
    };
    let leads_to_profile = |path: &PathBuf| {
        let hop = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
        path.ancestors().any(|start| {
            std::iter::successors(Some(start.to_owned()), hop).take(LONGEST_CHAIN).skip(1).any(|path| is_profile(&path))
        }) || path.starts_with(&profiles)
            || path.starts_with(&resolved_profiles)
    };
    let mut found = Vec::new();
    for agent in Agent::all() {
        let mut paths = agent.real_config(home.machine());
        // Its main files may be links to a dotfiles repository, and are the real config there too.
        if let Ok(layout) = agent.layout(Scope::Real(home.machine()), &NothingThere) {
            let hooks = layout.hooks.map(|(spot, _)| spot.file.path);
            let files = [layout.servers.file.path, layout.settings.path]
                .into_iter()
                .chain(hooks)
                .chain([layout.instructions, layout.skills]);
            paths.extend(files.map(PathBuf::from).filter(|path| path.is_symlink()));
        }
        let real = paths.into_iter().filter(|path| !leads_to_profile(path));
        found.extend(real.map(|path| (agent, resolve(&path).unwrap_or(path))));
    }
    found
}

fn refuse_real(real: &[(Agent, PathBuf)], path: &Path, target: &Path) -> Result<()> {
    match real.iter().find(|(_, real)| target.starts_with(real)) {
        None => Ok(()),
        Some((agent, real)) => Err(Error::new(format!(
            "{} lies in {}, the real config of {}",
            path.display(),
            real.display(),
            agent.title()
        ))
        .with_help("agent-box never writes there; remove the link, or choose another folder")),
    }
}

/// The home gets a database, a lock and a cache, none of which belong in a real config.
pub fn home(home: &Home) -> Result<()> {
    refuse_real(&real_configs(home), home.path(), &resolve(home.path())?)
}

/// Checks every step's target, and gives what is only worth a warning.
pub fn steps(home: &Home, steps: &[Step]) -> Result<Vec<Notice>> {
    if steps.is_empty() {
        return Ok(Vec::new());
    }
    let real = real_configs(home);
    let (mut warnings, mut checked) = (Vec::new(), BTreeSet::new());
    for step in steps {
        let path = home.path().join(step.path());
        let target = match step {
            Step::Move { to, .. } => {
                if let Some(to) = to.as_ref().map(|to| home.path().join(to)) {
                    refuse_real(&real, &to, &resolve_parent(&to)?)?;
                }
                resolve_parent(&path)?
            }
            Step::Folder { make: false, .. } => resolve_parent(&path)?,
            _ => resolve(&path)?,
        };
        refuse_real(&real, &path, &target)?;
        if matches!(step, Step::Folder { make, .. } if !make || target.exists()) {
            continue;
        }
        if let Some(folder) = target
            .ancestors()
            .skip(1)
            .find(|above| above.is_dir())
            .filter(|folder| checked.insert(folder.to_path_buf()))
        {
            writable(folder)?;
        }
        let is_rewritten = match step {
            Step::File(swap) => matches!(swap.content, Content::Bytes(_)),
            other => matches!(other, Step::Edit(_) | Step::Receipt(_)),
        };
        if let Some(metadata) = target.metadata().ok().filter(|_| is_rewritten) {
            writable(&target)?;
            if target.parent().is_some_and(|folder| mount_of(folder) != mount_of(&target)) {
                return Err(Error::new(format!(
                    "{} is mounted on its own, so it can't be replaced in one step",
                    target.display()
                ))
                .with_help("mount its folder instead"));
            }
            if metadata.nlink() > 1 {
                let message = format!("{} has other hard links, which will keep the old text", target.display());
                warnings.push(Notice::new(format!("{}.{}", Kind::File, step.path().display()), message));
            }
        }
    }
    Ok(warnings)
}

/// For steps that act on a link itself.
pub fn resolve_parent(path: &Path) -> Result<PathBuf> {
    match path.parent().zip(path.file_name()) {
        Some((parent, name)) => Ok(resolve(parent)?.join(name)),
        None => resolve(path),
    }
}

/// The mode counts for root too: it says what the file's owner wants.
fn writable(path: &Path) -> Result<()> {
    let mode = path.metadata().cannot("read", path)?.mode();
    if mode & 0o222 == 0 || rustix::fs::access(path, Access::WRITE_OK).is_err() {
        return Err(Error::new(format!("{} is read-only", path.display()))
            .with_help("make it writable, or stop declaring what goes into it"));
    }
    Ok(())
}
