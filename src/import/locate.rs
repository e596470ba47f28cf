//! Finds agents' configs: the real ones, or those at a path that the user names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::cc_switch;
use super::config::Config;
use super::findings::Findings;
use crate::agent::{Agent, Machine, NothingThere, Probe, Scope, Spot};
use crate::engine::{Folder, World};
use crate::error::{Error, Result};
use crate::model::{ConfigFile, Value};

/// `path` stands for the user's home.
pub fn every_agent(world: &World, path: Option<&Path>, findings: &mut Findings) -> Result<()> {
    let machine = path.map_or_else(|| world.home.machine().clone(), home_at);
    let agents: Vec<Agent> =
        Agent::all().filter(|agent| is_there(*agent, &machine) || !overlays(*agent, path).is_empty()).collect();
    let has_cc_switch = path.is_none() && cc_switch::usual_folder(&machine).is_dir();
    if agents.is_empty() {
        return Err(Error::new(format!("there is no agent's config in {}", machine.user_home.display())).with_help(
            match path {
                Some(_) => "say whose config it is with `--from AGENT`",
                None if has_cc_switch => "run `agent-box import --from cc-switch`",
                None => "name a source with `--from` and `--path`, or start afresh with `agent-box init`",
            },
        ));
    }
    if has_cc_switch {
        findings.notes.leave_out("~/.cc-switch", "it is read only with `--from cc-switch`");
    }
    let read = agents.into_iter().map(|agent| read(world, real(agent, &machine, &overlays(agent, path))?, findings));
    Error::gather(read.filter_map(Result::err).collect::<Vec<_>>())
}

/// `path` is a home, the agent's folder, or one of its files.
pub fn one_agent(world: &World, agent: Agent, path: Option<&Path>, findings: &mut Findings) -> Result<()> {
    let machine = path.map_or_else(|| world.home.machine().clone(), home_at);
    let overlays = overlays(agent, path);
    let config = match path {
        Some(file) if !file.is_dir() => lone_file(agent, file)?,
        Some(folder) if !main_folder(agent, &machine).is_dir() => lone_folder(world, agent, folder)?,
        _ if is_there(agent, &machine) || main_folder(agent, &machine).is_dir() || !overlays.is_empty() => {
            real(agent, &machine, &overlays)?
        }
        _ => {
            let folder = main_folder(agent, &machine);
            return Err(Error::new(format!("{} has no config at {}", agent.title(), folder.display()))
                .with_help("say where it is with `--path`"));
        }
    };
    read(world, config, findings)
}

fn read(world: &World, config: Config, findings: &mut Findings) -> Result<()> {
    let (agent, place) =
        (config.agent, config.folder.clone().unwrap_or_else(|| config.layout.settings.path.clone().into()));
    if config.folder.is_some() && place != main_folder(agent, world.home.machine()) {
        findings.stand_ins.push((agent, place.clone()));
    }
    findings.read.push(findings.shown(&place));
    let profile = findings.target_for(agent);
    config.read(world, &profile, findings)
}

fn home_at(path: &Path) -> Machine {
    Machine { user_home: path.to_owned(), variables: BTreeMap::new() }
}

fn main_folder(agent: Agent, machine: &Machine) -> PathBuf {
    agent.real_folders(machine).next().unwrap_or_default().0
}

/// An empty folder doesn't count, since `launch` makes one to mount on. One that can't be listed does.
fn is_there(agent: Agent, machine: &Machine) -> bool {
    let folder = main_folder(agent, machine);
    folder.read_dir().map_or(folder.is_dir(), |mut entries| entries.next().is_some())
        || agent
            .layout(Scope::Real(machine), &NothingThere)
            .is_ok_and(|layout| Path::new(&layout.servers.file.path).exists())
}

fn anywhere() -> Folder {
    Folder::new(Path::new("/"))
}

/// What this process's variables lay over the agent's config. They say nothing about one at another `path`.
fn overlays(agent: Agent, path: Option<&Path>) -> Vec<PathBuf> {
    let values = agent.habits().overlay_variables.iter().filter(|_| path.is_none()).filter_map(std::env::var_os);
    values.filter_map(|value| std::path::absolute(value).ok()).filter(|overlay| overlay.exists()).collect()
}

fn real(agent: Agent, machine: &Machine, overlays: &[PathBuf]) -> Result<Config> {
    let mut layout = agent.layout(Scope::Real(machine), &anywhere())?;
    let mut more_skills: Vec<_> =
        agent.real_folders(machine).skip(1).map(|(folder, _)| folder.join("skills")).collect();
    for overlay in overlays {
        let is_folder = overlay.is_dir();
        let over = if is_folder {
            agent.layout_in(&overlay.to_string_lossy(), &anywhere())?
        } else {
            lone_file(agent, overlay)?.layout
        };
        if anywhere().exists(&over.settings.path) {
            layout.shadowed_servers.push(std::mem::replace(&mut layout.servers, over.servers));
            layout.shadowed_servers.extend(over.shadowed_servers);
            layout.settings = over.settings;
        }
        if anywhere().exists(&over.instructions) {
            layout.instructions = over.instructions;
        }
        more_skills.push(over.skills.into());
    }
    Ok(Config { more_skills, ..Config::new(agent, Path::new("/"), layout, Some(main_folder(agent, machine))) })
}

fn lone_folder(world: &World, agent: Agent, folder: &Path) -> Result<Config> {
    let mut layout = agent.layout_in(&folder.to_string_lossy(), &anywhere())?;
    // In a home, the file with the servers may lie beside the folder.
    let homes = [world.home.machine().clone()].into_iter().chain(folder.ancestors().map(home_at));
    let mut homes = homes.filter(|home| main_folder(agent, home).canonicalize().is_ok_and(|main| main == folder));
    if let Some(home) = homes.next().filter(|_| !anywhere().exists(&layout.servers.file.path)) {
        layout.servers = agent.layout(Scope::Real(&home), &anywhere())?.servers;
    }
    let files = [&layout.servers.file.path, &layout.settings.path, &layout.skills, &layout.instructions];
    if !files
        .into_iter()
        .chain(layout.hooks.iter().map(|(spot, _)| &spot.file.path))
        .any(|file| anywhere().exists(file))
    {
        return Err(Error::new(format!("{} holds no config of {}", folder.display(), agent.title()))
            .with_help("give `--path` the agent's folder, one of its files, or a home that holds the folder"));
    }
    Ok(Config::new(agent, Path::new("/"), layout, Some(folder.to_owned())))
}

/// Whatever the agent's layout is asked about, this answers from one file.
struct LoneFile<'a>(&'a str);

impl Probe for LoneFile<'_> {
    fn exists(&self, _: &str) -> bool {
        true
    }

    fn read(&self, file: &ConfigFile, key: &str) -> Result<Option<Value>> {
        anywhere().read(&ConfigFile { path: self.0.into(), syntax: file.syntax }, key)
    }
}

/// The file takes the place of each of the agent's files that is in its syntax.
fn lone_file(agent: Agent, path: &Path) -> Result<Config> {
    let name = path.to_string_lossy();
    // No path leads below a file, so the rest of the layout is absent.
    let mut layout = agent.layout_in(&name, &LoneFile(&name))?;
    layout.shadowed_servers.clear();
    let hooks_file = layout.hooks.as_ref().map(|(spot, _)| &spot.file);
    let ending = |file: &&ConfigFile| Path::new(&file.path).extension() == path.extension();
    let syntax = hooks_file.filter(ending).unwrap_or(&layout.settings).syntax;
    let hooks = layout.hooks.iter_mut().chain(&mut layout.other_hooks).map(|(spot, _)| spot);
    let files = hooks.chain([&mut layout.servers]).map(|Spot { file, .. }| file).chain([&mut layout.settings]);
    files.filter(|file| file.syntax == syntax).for_each(|file| file.path = name.clone().into());
    Ok(Config::new(agent, Path::new("/"), layout, None))
}
