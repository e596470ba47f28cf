//! Where a manifest declares an item, and which agents it is for.

use std::collections::BTreeSet;

use super::revision::{Block, Revision};
use crate::agent::Agent;
use crate::api::{AgentBox, Request};
use crate::engine::{ManifestOptions, World};
use crate::error::{Error, Result};
use crate::manifest::Declared;
use crate::model::{Kind, Place, RowKey, Value};
use crate::source::{Pins, Sources};

impl AgentBox {
    /// The manifest of this name, where it was last applied from.
    pub(crate) fn manifest_named(&self, owner: &str) -> Result<ManifestOptions> {
        let world = self.world()?;
        let path = world.rows.get(&RowKey::new(Kind::Manifest, owner)).and_then(|row| row.text("path"));
        path.map(ManifestOptions::at).ok_or_else(|| {
            Error::new(format!("it isn't known where the manifest \"{owner}\" is")).with_help("apply it once more")
        })
    }

    /// The file and line of an item's block. For a skill of a set, that is the set's.
    pub(crate) fn declaration(&self, options: &ManifestOptions, kind: Kind, id: &str) -> Result<Place> {
        let world = self.world()?;
        Ok(declaring_block(&world, &Revision::open(&world, options)?, kind, id)?.place)
    }
}

impl Request {
    /// Enables and disables an item for agents by editing its `agents`. The library and the profiles follow at the
    /// next `apply`.
    pub(crate) fn set_declared_agents(
        options: ManifestOptions,
        kind: Kind,
        id: &str,
        enable: &[&str],
        disable: &[&str],
    ) -> Result<Self> {
        let find = |names: &[&str]| names.iter().map(|name| Agent::find(name)).collect::<Result<Vec<_>>>();
        let (id, enable, disable) = (id.to_owned(), find(enable)?, find(disable)?);
        Ok(Self::new(format!("edit {kind} {id}"), move |world| {
            let mut revision = Revision::open(world, &options)?;
            let block = declaring_block(world, &revision, kind, &id)?;
            if block.keyword != kind.name() {
                return Err(Error::new(format!("skill \"{id}\" takes its agents from {block}"))
                    .with_help("change that set's `agents`, or leave the skill out with `except` and declare it alone")
                    .at(&block.place));
            }
            set_agents(&mut revision, &block, &enable, &disable)?;
            revision.into_intent()
        }))
    }
}

/// Names that stay keep their order and spelling, and the key goes where it would name every agent.
fn set_agents(revision: &mut Revision, block: &Block, enable: &[Agent], disable: &[Agent]) -> Result<()> {
    let is_hook = block.keyword == Kind::Hook.name();
    let mut listed: Vec<(Agent, Value)> = match revision.written(block)?.get("agents").and_then(Value::as_array) {
        Some(names) => {
            let agent = |name: &Value| {
                Agent::find(name.as_str().unwrap_or_default()).map_err(|_| {
                    Error::new(format!("the `agents` of {block} come from a variable"))
                        .with_help("change the variable")
                        .at(&block.place)
                })
            };
            names.iter().map(|name| Ok((agent(name)?, name.clone()))).collect::<Result<_>>()?
        }
        None => {
            let defaults = Agent::all().filter(|agent| !is_hook || *agent == Agent::default_agent());
            defaults.map(|agent| (agent, agent.name().into())).collect()
        }
    };
    let agents = |listed: &[(Agent, Value)]| listed.iter().map(|(agent, _)| *agent).collect::<BTreeSet<_>>();
    let before = agents(&listed);
    for agent in enable.iter().filter(|agent| !before.contains(agent)).collect::<BTreeSet<_>>() {
        let at = listed.iter().position(|(other, _)| other > agent).unwrap_or(listed.len());
        listed.insert(at, (*agent, agent.name().into()));
    }
    listed.retain(|(agent, _)| !disable.contains(agent));
    let after = agents(&listed);
    if after == before {
        return Ok(());
    }
    let is_default = !is_hook && after.len() == Agent::all().count();
    let names = Value::from_iter(listed.into_iter().map(|(_, name)| name));
    revision.set(block, &["agents".into()], (!is_default).then_some(&names))
}

pub(super) fn declaring_block(world: &World, revision: &Revision, kind: Kind, id: &str) -> Result<Block> {
    if let Some(block) = revision.find(kind.name(), id)? {
        return Ok(block);
    }
    let sets = if kind == Kind::Skill { revision.blocks("skill-set")? } else { Vec::new() };
    if sets.is_empty() {
        return Err(revision.undeclared(kind.name(), id));
    }
    let sources = Sources::open(&revision.manifest, world.home.path(), Pins::Keep, &world.cache, &world.progress())?;
    let member = sources.skills().iter().find(|skill| skill.id.as_str() == id);
    let set = member.and_then(|Declared { spans, .. }| sets.into_iter().find(|set| set.place == spans.block));
    set.ok_or_else(|| revision.undeclared(kind.name(), id))
}
