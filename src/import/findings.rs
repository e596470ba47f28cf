//! What the sources hold, in no source's form.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::names;
use crate::agent::{Agent, Layout, NothingThere, Scope};
use crate::engine::{Profile, World};
use crate::error::{Error, Result};
use crate::model::{Hook, Kind, Map, Metadata, Part, Provider, Server, Skill};

pub struct Found<T> {
    /// As its source calls it, which need not be a valid id.
    pub name: String,
    pub item: T,
    pub agents: BTreeSet<Agent>,
    /// The profiles that get it, as long as it is for their agent.
    pub holders: BTreeSet<String>,
    /// The file that it was read from, as people write it.
    pub origin: String,
    /// For the manifest.
    pub comment: Option<String>,
    /// How it stands in a project's files.
    pub in_place: Vec<(Agent, Part)>,
}

impl<T> Found<T> {
    /// An item that is for no agent yet.
    pub fn new(name: &str, item: T, origin: &str) -> Self {
        let (agents, holders) = Default::default();
        Self { name: name.into(), item, agents, holders, origin: origin.into(), comment: None, in_place: Vec::new() }
    }

    pub fn held_by(mut self, agent: Agent, profile: &str) -> Self {
        self.agents.insert(agent);
        self.holders.insert(profile.into());
        self
    }

    pub fn subject(&self, kind: Kind) -> String {
        subject(kind, &self.name, &self.origin)
    }
}

pub fn subject(kind: Kind, name: &str, origin: &str) -> String {
    format!("{kind} \"{name}\" in {origin}")
}

pub struct FoundSkill {
    pub skill: Arc<Skill>,
    /// Where it was found, with links not resolved.
    pub path: PathBuf,
    pub metadata: Metadata,
}

pub struct Instructions {
    pub text: String,
    pub file: Option<PathBuf>,
}

/// A profile, or one of a project's agents.
pub struct Target {
    pub name: String,
    pub agent: Agent,
    pub description: Option<String>,
    pub settings: Map,
    /// The file that the settings were read from.
    pub origin: String,
}

#[derive(Default)]
pub struct Notes {
    pub left_out: Vec<String>,
    /// About what was taken along, and needs a look.
    pub cautions: Vec<String>,
}

impl Notes {
    pub fn leave_out(&mut self, what: impl Display, why: impl Display) {
        add(&mut self.left_out, format!("{what}: {why}"));
    }

    pub fn refuse(&mut self, what: impl Display, error: &Error) {
        self.leave_out(what, error.message());
    }

    pub fn caution(&mut self, text: String) {
        add(&mut self.cautions, text);
    }
}

fn add(notes: &mut Vec<String>, note: String) {
    if !notes.contains(&note) {
        notes.push(note);
    }
}

#[derive(Default)]
pub struct Findings {
    pub servers: Vec<Found<(Server, Metadata)>>,
    pub skills: Vec<Found<FoundSkill>>,
    pub hooks: Vec<Found<Hook>>,
    pub instructions: Vec<Found<Instructions>>,
    pub providers: Vec<Found<Provider>>,
    pub targets: Vec<Target>,
    /// The project's folder, where the source is one.
    pub project: Option<PathBuf>,
    /// Config folders that were read in place of an agent's real one.
    pub stand_ins: Vec<(Agent, PathBuf)>,
    /// The places that were read, as people write them.
    pub read: Vec<String>,
    pub notes: Notes,
    user_home: PathBuf,
    existing: Vec<Profile>,
}

impl Findings {
    pub fn new(world: &World) -> Result<Self> {
        Ok(Self {
            user_home: world.home.machine().user_home.clone(),
            existing: world.home.profiles()?,
            ..Self::default()
        })
    }

    /// The name of the agent's profile, which is added if it has none yet.
    pub fn target_for(&mut self, agent: Agent) -> String {
        if let Some(target) = self.targets.iter().find(|target| target.agent == agent) {
            return target.name.clone();
        }
        let name = names::first_free(agent.name(), |name| {
            let is_rival =
                |other: &Profile| other.name.eq_ignore_ascii_case(name) && (other.agent, &*other.name) != (agent, name);
            !self.existing.iter().any(is_rival)
                && !self.targets.iter().any(|other| other.name.eq_ignore_ascii_case(name))
        });
        self.add_target(&name, agent, None);
        name
    }

    pub fn add_target(&mut self, name: &str, agent: Agent, description: Option<String>) {
        if self.targets.iter().all(|target| target.name != name) {
            self.targets.push(Target {
                name: name.into(),
                agent,
                description,
                settings: Map::new(),
                origin: String::new(),
            });
        }
    }

    pub fn shown(&self, path: &Path) -> String {
        shown(&self.user_home, path)
    }

    pub fn destination(&self) -> Destination {
        Destination { in_project: self.project.is_some() }
    }
}

/// A path as people write it, from `~` where it can be.
pub fn shown(user_home: &Path, path: &Path) -> String {
    path.strip_prefix(user_home).map_or_else(|_| path.display().to_string(), |below| format!("~/{}", below.display()))
}

/// Tells what items would become in a new profile or project.
#[derive(Clone, Copy)]
pub struct Destination {
    pub in_project: bool,
}

impl Destination {
    pub fn layout(self, agent: Agent) -> Result<Layout> {
        agent.layout(if self.in_project { Scope::Project } else { Scope::Profile }, &NothingThere)
    }

    pub fn server(self, agent: Agent, name: &str, server: &Server) -> Result<Vec<Part>> {
        Ok(agent.encode_server(&self.layout(agent)?, name, server)?.parts)
    }

    pub fn hook(self, agent: Agent, hook: &Hook) -> Result<Vec<Part>> {
        Ok(agent.encode_hook(&self.layout(agent)?, hook)?.parts)
    }

    pub fn provider(self, agent: Agent, id: &str, provider: &Provider) -> Result<Vec<Part>> {
        Ok(agent.encode_provider(&self.layout(agent)?, id, provider)?.parts)
    }
}
