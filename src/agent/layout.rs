//! Where an agent keeps things, in a profile, in a project or on this machine.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use super::Agent;
use crate::error::{Error, Result};
use crate::model::value::key_path;
use crate::model::{ConfigFile, HookShape, KeyPath, Syntax, Value};

/// Paths are relative to the profile's or the project's folder, and absolute for the real config.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    Profile,
    Project,
    Real(&'a Machine),
}

/// What decides where the agents' real configs are.
#[derive(Debug, Clone)]
pub struct Machine {
    pub user_home: PathBuf,
    /// Only those that move an agent's folder.
    pub variables: BTreeMap<String, OsString>,
}

impl Machine {
    pub fn current() -> Result<Self> {
        let user_home = env::home_dir()
            .filter(|home| home.is_absolute())
            .ok_or_else(|| Error::new("cannot tell your home folder").with_help("set HOME to its absolute path"))?;
        let names = Agent::all().flat_map(|agent| agent.facts().folders).filter_map(|folder| folder.moved_by);
        let variables = names.filter_map(|(name, _)| Some((name.to_owned(), env::var_os(name)?))).collect();
        Ok(Self { user_home, variables })
    }
}

/// A folder or file of an agent's real config.
pub(super) struct RealPath {
    pub below_home: &'static str,
    /// The variable that moves it, and its path below that variable's value.
    pub moved_by: Option<(&'static str, &'static str)>,
}

impl RealPath {
    pub const fn fixed(below_home: &'static str) -> Self {
        Self { below_home, moved_by: None }
    }

    pub const fn movable(below_home: &'static str, variable: &'static str, below_value: &'static str) -> Self {
        Self { below_home, moved_by: Some((variable, below_value)) }
    }

    pub fn usual(&self, machine: &Machine) -> PathBuf {
        machine.user_home.join(self.below_home)
    }

    pub fn current(&self, machine: &Machine) -> PathBuf {
        let moved = self.moved_by.and_then(|(variable, below)| {
            let value = std::path::absolute(machine.variables.get(variable)?).ok()?;
            Some(value.join(below).components().collect())
        });
        moved.unwrap_or_else(|| self.usual(machine))
    }

    pub fn text(&self, machine: &Machine) -> String {
        self.current(machine).to_string_lossy().into_owned()
    }
}

/// Looks at the files of a profile, a project or a real config.
pub trait Probe {
    fn exists(&self, path: &str) -> bool;
    /// One top-level key.
    fn read(&self, file: &ConfigFile, key: &str) -> Result<Option<Value>>;
}

/// An empty folder.
pub struct NothingThere;

impl Probe for NothingThere {
    fn exists(&self, _: &str) -> bool {
        false
    }

    fn read(&self, _: &ConfigFile, _: &str) -> Result<Option<Value>> {
        Ok(None)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Spot {
    pub file: ConfigFile,
    pub path: KeyPath,
}

impl Spot {
    pub(super) fn new(file: &ConfigFile, keys: &[&str]) -> Self {
        Self { file: file.clone(), path: key_path(keys) }
    }

    pub(super) fn below(&self, key: &str) -> KeyPath {
        self.path.iter().cloned().chain([key.to_owned()]).collect()
    }
}

#[derive(Debug, Clone)]
pub struct Layout {
    pub in_project: bool,
    /// The map of names to entries that we write.
    pub servers: Spot,
    /// Other maps that the agent merges into it.
    pub shadowed_servers: Vec<Spot>,
    /// The map of events to lists that we write.
    pub hooks: Option<(Spot, HookShape)>,
    /// Read by the agent too, and never written.
    pub other_hooks: Vec<(Spot, HookShape)>,
    pub settings: ConfigFile,
    pub skills: String,
    pub instructions: String,
}

impl Layout {
    /// Servers in the settings file, skills beside it, and no hooks.
    pub(super) fn new(scope: Scope, folder: &str, settings: ConfigFile, servers: &str, instructions: &str) -> Self {
        let in_project = matches!(scope, Scope::Project);
        Self {
            in_project,
            servers: Spot::new(&settings, &[servers]),
            shadowed_servers: Vec::new(),
            hooks: None,
            other_hooks: Vec::new(),
            settings,
            skills: format!("{folder}/skills"),
            instructions: if in_project { instructions.into() } else { format!("{folder}/{instructions}") },
        }
    }
}

pub(super) fn file(folder: &str, name: &str, syntax: Syntax) -> ConfigFile {
    ConfigFile { path: if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }, syntax }
}
