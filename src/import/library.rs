//! Reads agent-box's own library and profiles.

use std::collections::BTreeSet;
use std::path::Path;

use indexmap::IndexSet;

use super::config::Config;
use super::findings::{Findings, Found, Instructions, subject};
use super::{providers, skills};
use crate::agent::{Agent, Scope};
use crate::engine::{Folder, Home, Profile, World};
use crate::error::{Error, Result};
use crate::model::{Kind, Map, Metadata, Provider, Row, RowKey, Server, Value, value};
use crate::plan::DIRECTORY;
use crate::store::items;

/// `path` is another home, or its database.
pub fn read(own: &World, path: Option<&Path>, findings: &mut Findings) -> Result<()> {
    let folder = path.map(|path| path.parent().filter(|_| path.is_file()).unwrap_or(path));
    let home = folder.map(|folder| Home::locate(Some(folder))).transpose()?;
    let other = home.as_ref().map(World::open).transpose()?;
    let world = other.as_ref().unwrap_or(own);
    let (origin, profiles) = (findings.shown(world.home.path()), world.home.profiles()?);
    if profiles.is_empty() && world.rows.keys().all(|key| key.kind == Kind::Manifest) {
        return Err(
            Error::new(format!("the library in {origin} is empty")).with_help("name another home with `--path`")
        );
    }
    findings.read.push(origin.clone());

    let mut placed = IndexSet::new();
    for Profile { name, agent, .. } in &profiles {
        let description = world.rows.get(&RowKey::new(Kind::Profile, name)).and_then(|row| row.text("description"));
        findings.add_target(name, *agent, description.map(str::to_owned));
    }
    for (profile, receipt) in world.receipts()? {
        for claim in receipt.claims() {
            placed.extend(claim.id.split('+').map(|id| (claim.kind, id.to_owned(), profile.name.to_string())));
        }
    }
    // Instructions are joined in the manifest's order, which has to be the one that they have now.
    let mut rows = Vec::from_iter(&world.rows);
    rows.sort_by_cached_key(|(key, _)| {
        (key.kind == Kind::Instructions)
            .then(|| placed.iter().position(|(kind, id, _)| (*kind, id) == (key.kind, &key.id)))
    });
    for (key, row) in rows {
        let agents = known_agents(row.texts("agents").iter().chain([&key.agent]), &origin, findings);
        let holds = |profile: &&Profile| {
            agents.contains(&profile.agent) && placed.contains(&(key.kind, key.id.clone(), profile.name.to_string()))
        };
        let mut holders: BTreeSet<String> =
            profiles.iter().filter(holds).map(|profile| profile.name.to_string()).collect();
        // A library without profiles gets one for each agent, with all that is enabled for it.
        if profiles.is_empty() {
            let targets: Vec<String> = agents.iter().map(|agent| findings.target_for(*agent)).collect();
            holders.extend(targets.into_iter().filter(|_| key.agent.is_empty()));
        }
        let stored = Stored { name: &key.id, row, origin: &origin, agents, holders };
        match key.kind {
            Kind::McpServer => stored.server(items::server_of(row), Agent::takes_extra, findings),
            Kind::Skill => {
                let folder = row.text(DIRECTORY).map(Path::new).filter(|folder| folder.is_absolute());
                stored.skill(own, folder, findings);
            }
            Kind::Instructions => stored.instructions(findings),
            Kind::Provider => stored.provider(findings),
            _ => {}
        }
    }
    profiles.iter().try_for_each(|profile| read_profile(profile, findings))
}

/// Hooks and settings have no table.
fn read_profile(profile: &Profile, findings: &mut Findings) -> Result<()> {
    let layout = profile.agent.layout(Scope::Profile, &Folder::new(&profile.folder))?;
    let config = Config::new(profile.agent, &profile.folder, layout, None);
    config.hooks(&profile.name, findings)?;
    let held = findings.providers.iter().filter(|found| found.holders.contains(profile.name.as_str()));
    let written: Vec<_> =
        held.flat_map(|found| providers::paths_written(profile.agent, &found.name, &found.item)).collect();
    config.keep_settings(config.settings()?, &written, &profile.name, findings);
    Ok(())
}

/// Leaves a note of each agent that we don't have.
pub fn known_agents(
    names: impl IntoIterator<Item = impl AsRef<str>>,
    origin: &str,
    findings: &mut Findings,
) -> BTreeSet<Agent> {
    let mut known = BTreeSet::new();
    for name in names.into_iter().filter(|name| !name.as_ref().is_empty()) {
        match Agent::find(name.as_ref()) {
            Ok(agent) => drop(known.insert(agent)),
            Err(_) => findings.notes.leave_out(
                format_args!("what {origin} has for {}", name.as_ref()),
                "agent-box doesn't know that agent",
            ),
        }
    }
    known
}

/// A row of our library or of cc-switch's, whose columns have the same names.
pub struct Stored<'a> {
    pub name: &'a str,
    pub row: &'a Row,
    pub origin: &'a str,
    pub agents: BTreeSet<Agent>,
    pub holders: BTreeSet<String>,
}

impl Stored<'_> {
    fn found<T>(self, item: T) -> Found<T> {
        Found { agents: self.agents, holders: self.holders, ..Found::new(self.name, item, self.origin) }
    }

    fn subject(&self, kind: Kind) -> String {
        subject(kind, self.name, self.origin)
    }

    /// `gets` tells whether an agent is given a key that we don't model.
    pub fn server(self, server: Result<Server>, gets: fn(Agent, &str) -> bool, findings: &mut Findings) {
        let mut server = match server {
            Ok(server) => server,
            Err(error) => return findings.notes.refuse(self.subject(Kind::McpServer), &error),
        };
        for (key, field) in std::mem::take(&mut server.extras) {
            let mut takers: Vec<Agent> = self.agents.iter().copied().filter(|agent| gets(*agent, &key)).collect();
            if takers.is_empty() {
                takers.extend(Agent::all().filter(|agent| agent.takes_extra(&key)));
            }
            if takers.is_empty() {
                findings
                    .notes
                    .leave_out(format_args!("`{key}` of {}", self.subject(Kind::McpServer)), "no agent is given it");
            }
            for agent in takers {
                let native = server.native.entry(agent.to_string()).or_default();
                let over = std::mem::replace(native, Map::from_iter([(key.clone(), field.clone())]));
                value::overlay(native, &over);
            }
        }
        let text = |column| self.row.text(column).map(str::to_owned);
        let metadata = Metadata {
            name: text("name").filter(|name| name != self.name),
            description: text("description"),
            homepage: text("homepage"),
            docs: text("docs"),
            tags: self.row.texts("tags"),
        };
        findings.servers.push(self.found((server, metadata)));
    }

    pub fn skill(self, world: &World, folder: Option<&Path>, findings: &mut Findings) {
        let Some(folder) = folder else {
            return findings.notes.leave_out(self.subject(Kind::Skill), "its folder was not found");
        };
        if let Some(mut found) = skills::read(world, self.name, folder, findings) {
            skills::describe(&mut found, self.row);
            findings.skills.push(Found { agents: self.agents, holders: self.holders, ..found });
        }
    }

    pub fn instructions(self, findings: &mut Findings) {
        let text = crate::text::strip_bom(self.row.text("content").unwrap_or_default());
        if !self.agents.is_empty() && !text.trim().is_empty() {
            findings.instructions.push(self.found(Instructions { text: text.into(), file: None }));
        }
    }

    pub fn provider(self, findings: &mut Findings) {
        let Some(agent) = self.agents.first() else { return };
        let (config, what) =
            (self.row.fields.get("settings_config").unwrap_or(&Value::Null), self.subject(Kind::Provider));
        match providers::in_row(*agent, config, "its `config`") {
            Ok((provider, unplaced)) => {
                if !unplaced.is_empty() {
                    findings.notes.leave_out(format_args!("settings of {what}"), unplaced.join(", "));
                }
                if provider == Provider::default() {
                    findings.notes.leave_out(what, "it sets no URL, key or model");
                } else {
                    findings.providers.push(self.found(provider));
                }
            }
            Err(error) => findings.notes.refuse(what, &error),
        }
    }
}
