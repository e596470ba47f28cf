//! What points an agent at a profile.

use std::path::{Path, PathBuf};

use super::{Agent, Machine, Probe};
use crate::error::{Error, Result};
use crate::model::Template;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// One process, from which the real folders are hidden.
    Covered,
    /// One process, with variables alone.
    Uncovered,
    /// A whole shell session, so a variable that other programs heed is out of the question.
    Session,
}

/// Paths are absolute, except a link's target.
#[derive(Debug, Default)]
pub struct Setup {
    /// `None` unsets the variable.
    pub variables: Vec<(&'static str, Option<Template>)>,
    /// These go before the user's.
    pub arguments: &'static [&'static str],
    pub folders: Vec<PathBuf>,
    /// Each link with its target.
    pub links: Vec<(PathBuf, PathBuf)>,
    /// A folder of the profile, and the real one that it stands in for: it gets a link to all that it lacks.
    pub stand_ins: Vec<(PathBuf, PathBuf)>,
    /// A folder of the profile, and the real one that it is mounted over.
    pub mounts: Vec<(PathBuf, PathBuf)>,
    /// What the agent still reads when the real folders aren't hidden.
    pub leaks: &'static [&'static str],
}

pub(super) struct Start<'a> {
    pub mode: Mode,
    pub profile: &'a Path,
    /// The agent's folder in the profile.
    pub folder: &'a Path,
    pub machine: &'a Machine,
    pub probe: &'a dyn Probe,
}

impl Setup {
    pub(super) fn pointing(variable: &'static str, folder: &Path) -> Self {
        Self { variables: vec![(variable, Some(path_value(folder)))], ..Self::default() }
    }
}

pub(super) fn path_value(path: &Path) -> Template {
    Template::literal(path.to_string_lossy())
}

impl Agent {
    /// `probe` looks into the profile.
    pub fn setup(self, mode: Mode, profile: &Path, machine: &Machine, probe: &dyn Probe) -> Result<Setup> {
        if profile.to_str().is_none() {
            return Err(Error::new(format!("{} is not UTF-8, so agents can't open it", profile.display()))
                .with_help("move agent-box's home"));
        }
        let folder = profile.join(self.folder());
        let mut setup = self.adapter().setup(&Start { mode, profile, folder: &folder, machine, probe })?;
        setup.folders.insert(0, folder);
        Ok(setup)
    }

    /// The command that installs it.
    pub fn installer(self) -> &'static str {
        self.facts().installer
    }

    /// Where its installers put programs inside its real config.
    pub fn installations(self, machine: &Machine) -> impl Iterator<Item = PathBuf> {
        self.facts().installations.iter().flat_map(|path| [path.usual(machine), path.current(machine)])
    }
}
