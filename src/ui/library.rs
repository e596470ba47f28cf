//! The library as the page lists it, and one item as its form holds it.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::json;

use super::Workspace;
use crate::agent::Agent;
use crate::error::{Error, Result};
use crate::manifest::{Declared, Manifest};
use crate::model::{Kind, Map, Value};

#[derive(Serialize)]
pub struct Listed {
    kind: Kind,
    id: String,
    name: String,
    description: Option<String>,
    tags: Vec<String>,
    /// What a row is summed up from.
    config: Value,
    agents: Vec<String>,
    owners: Vec<String>,
    /// The agents that its manifest names now, which the library follows at the next apply.
    declared: Option<Vec<Agent>>,
}

impl Listed {
    fn new(kind: Kind, id: String, name: String, agents: Vec<String>, owners: Vec<String>) -> Self {
        Self {
            kind,
            id,
            name,
            description: None,
            tags: Vec::new(),
            config: Value::Null,
            agents,
            owners,
            declared: None,
        }
    }
}

impl Workspace {
    /// Every item, unmasked. Providers and instructions that are the same for several agents are one.
    pub(super) fn items(&self) -> Result<Vec<Listed>> {
        let mut items = Vec::new();
        for it in self.library.servers(None)? {
            let listed = Listed::new(Kind::McpServer, it.id, it.name, it.agent_types, it.owners);
            items.push(Listed { description: it.description, tags: it.tags, config: it.server_config, ..listed });
        }
        for it in self.library.skills(None)? {
            let listed = Listed::new(Kind::Skill, it.id, it.name, it.agent_types, it.owners);
            items.push(Listed { description: it.description, config: json!({"directory": it.directory}), ..listed });
        }
        for it in self.library.providers(None)? {
            let listed = Listed::new(Kind::Provider, it.id, it.name, vec![it.agent_type], it.owners);
            merge(&mut items, Listed { config: it.settings_config, ..listed });
        }
        for it in self.library.all_instructions(None)? {
            let listed = Listed::new(Kind::Instructions, it.id, it.name, vec![it.agent_type], it.owners);
            merge(&mut items, Listed { description: it.description, config: json!({"content": it.content}), ..listed });
        }
        // A manifest that can't be read says so on the plan's page, and needn't hide the library.
        let mut manifests = BTreeMap::new();
        for item in &mut items {
            let Some(owner) = item.owners.first() else { continue };
            let load = || self.manifest_of(Some(owner)).and_then(|options| options.load(&self.library.home)).ok();
            let manifest = manifests.entry(owner.clone()).or_insert_with(load);
            item.declared = manifest.as_ref().and_then(|manifest| declared_agents(manifest, item.kind, &item.id));
        }
        Ok(items)
    }

    /// An item as its upsert reads it, unmasked, and its owners. Providers and instructions need their `agent`.
    pub(super) fn stored(&self, kind: Kind, id: &str, agent: Option<&str>) -> Result<(Value, Vec<String>)> {
        let agent = agent.unwrap_or_default();
        let (mut document, owners) = match kind {
            Kind::McpServer => {
                let it = self.library.server(id)?;
                let about = json!({
                    "name": it.name, "description": it.description, "homepage": it.homepage, "docs": it.docs,
                    "tags": it.tags, "server_config": it.server_config,
                });
                (about, it.owners)
            }
            Kind::Skill => {
                let it = self.library.skill(id)?;
                let about = json!({
                    "name": it.name, "description": it.description, "directory": it.directory,
                    "repo_owner": it.repo_owner, "repo_name": it.repo_name, "repo_branch": it.repo_branch,
                    "readme_url": it.readme_url,
                });
                (about, it.owners)
            }
            Kind::Provider => {
                let it = self.library.provider(agent, id)?;
                let mut about = Map::from_iter([("name".into(), it.name.into())]);
                about.extend(it.settings_config.as_object().cloned().unwrap_or_default());
                (about.into(), it.owners)
            }
            Kind::Instructions => {
                let it = self.library.instructions(agent, id)?;
                (json!({"content": it.content}), it.owners)
            }
            _ => return Err(not_in_library(kind)),
        };
        document.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
        Ok((document, owners))
    }
}

pub fn not_in_library(kind: Kind) -> Error {
    Error::new(format!("the library holds no {kind}"))
}

/// `items` are in the order of their ids.
fn merge(items: &mut Vec<Listed>, item: Listed) {
    let mut namesakes = items.iter_mut().rev().take_while(|other| (other.kind, &other.id) == (item.kind, &item.id));
    match namesakes.find(|it| (&it.name, &it.config, &it.owners) == (&item.name, &item.config, &item.owners)) {
        Some(same) => same.agents.extend(item.agents),
        None => items.push(item),
    }
}

fn declared_agents(manifest: &Manifest, kind: Kind, id: &str) -> Option<Vec<Agent>> {
    fn among<'m, T: 'm>(mut all: impl Iterator<Item = &'m Declared<T>>, id: &str) -> Option<Vec<Agent>> {
        all.find(|declared| declared.id.as_str() == id).map(|declared| declared.agents.clone())
    }
    match kind {
        Kind::McpServer => among(manifest.servers.iter(), id),
        Kind::Skill => among(manifest.skills.iter().filter(|skill| skill.item.active && skill.item.set.is_none()), id),
        Kind::Provider => among(manifest.providers.iter(), id),
        _ => among(manifest.instructions.iter(), id),
    }
}
