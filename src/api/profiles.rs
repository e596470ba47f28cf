//! Requests that change one profile.

use std::path::Path;
use std::sync::Arc;

use super::Request;
use super::library::associated_key;
use crate::agent::Agent;
use crate::engine::place::Placer;
use crate::engine::{Folder, Profile, World};
use crate::error::{Error, Result};
use crate::model::{Id, Kind, Part, Row, RowKey, Value};
use crate::plan::{DIRECTORY, Intent, Notice, Role, Scope, Site, SiteIntent, WantedRow};
use crate::receipt::{Locator, Owner};
use crate::source;
use crate::store::items::{self, Fields};

/// An intent about one profile, with what `fill` places in it.
fn visit(profile: &Profile, scope: Scope, fill: impl FnOnce(&mut Placer) -> Result<()>) -> Result<Intent> {
    let (mut site, mut intent) =
        (SiteIntent::new(profile.site(), Role::Visits, scope), Intent::new(Owner::CommandLine));
    fill(&mut Placer::new(&mut site, &mut intent.warnings, profile.agent, &Folder::new(&profile.folder))?)?;
    intent.sites.push(site);
    Ok(intent)
}

fn enabled_row<'w>(world: &'w World, kind: Kind, id: &str, agent: Agent) -> Result<&'w Row> {
    let row = world.row(&associated_key(kind, id)?)?;
    if row.texts("agents").iter().any(|name| name == agent.name()) {
        return Ok(row);
    }
    Err(Error::new(format!("{kind} \"{id}\" is not enabled for {agent}"))
        .with_help(format!("run `agent-box {kind} agents {id} --enable {agent}`")))
}

fn place_server(world: &World, profile: &Profile, id: &str, placer: &mut Placer) -> Result<()> {
    let blame = |error| placer.blame(error, Kind::McpServer, id, None);
    let server = items::server_of(enabled_row(world, Kind::McpServer, id, profile.agent)?).map_err(blame)?;
    let receipt = world.receipt(&profile.site())?;
    let entries = receipt.units.keys().filter(|key| matches!(key.locator, Locator::Entry(_)));
    let name = server.installed_name(id);
    let mut names: Vec<&str> = entries
        .filter_map(|key| key.locator.path()?.last())
        .map(String::as_str)
        .filter(|other| *other != name)
        .collect();
    names.push(name);
    profile.agent.name_clash(&names).map_or(Ok(()), |(_, error)| Err(blame(error)))?;
    placer.server(id, &server, None)
}

fn place_skill(world: &World, profile: &Profile, id: &str, placer: &mut Placer) -> Result<()> {
    let folder = enabled_row(world, Kind::Skill, id, profile.agent)?
        .text(DIRECTORY)
        .map(Path::new)
        .filter(|folder| folder.is_absolute());
    let folder = folder.ok_or_else(|| {
        Error::new(format!("the library doesn't know the folder of skill \"{id}\""))
            .with_help(format!("run `agent-box skill upsert {id} --directory FOLDER`"))
    })?;
    placer.skill(id, Arc::new(source::read_skill(folder, &world.cache)?), None)
}

impl Request {
    /// Creates an empty profile, or takes in a folder of that name that is already there.
    pub fn create_profile(name: &str, agent: &str) -> Result<Self> {
        let (name, agent) = (Id::new(name).map_err(|error| error.with_field("name"))?, Agent::find(agent)?);
        Ok(Self::new(format!("profile create {name}"), move |world| {
            let taken = world.home.profiles()?.into_iter().find(|profile| profile.name.eq_ignore_ascii_case(&name));
            // Creating a profile again is how its files move to where they belong.
            if let Some(taken) = taken
                .filter(|taken| taken.agent != agent || taken.name != name || world.home.ready_profile(&name).is_ok())
            {
                return Err(Error::new(format!("profile \"{}\" already exists, for {}", taken.name, taken.agent))
                    .with_field("name")
                    .with_help("choose another name, or delete that one first"));
            }
            let key = RowKey::new(Kind::Profile, &name);
            let row = Row::default()
                .with("agent_type", agent.name())
                .with("description", world.rows.get(&key).and_then(|row| row.text("description")));
            let site = SiteIntent::new(Site::Profile(name.clone(), agent), Role::Declares, Scope::Nothing);
            Ok(Intent {
                rows: vec![WantedRow { key, row, place: None }],
                sites: vec![site],
                ..Intent::new(Owner::CommandLine)
            })
        }))
    }

    /// Moves a profile's folder to the trash.
    pub fn delete_profile(name: &str) -> Self {
        let name = name.to_owned();
        Self::new(format!("profile delete {name}"), move |world| {
            let site = SiteIntent::new(world.home.profile(&name)?.site(), Role::Deletes, Scope::Nothing);
            Ok(Intent {
                dropped_rows: vec![RowKey::new(Kind::Profile, &name)],
                sites: vec![site],
                ..Intent::new(Owner::CommandLine)
            })
        })
    }

    /// Writes a server, a skill, a provider or instructions from the library into a profile.
    pub fn apply_item(kind: Kind, profile: &str, id: &str) -> Self {
        let (name, id) = (profile.to_owned(), id.to_owned());
        Self::new(format!("{kind} apply {name} {id}"), move |world| {
            let profile = world.home.profile(&name)?;
            let own_row = || world.row(&RowKey::for_agent(kind, &id, profile.agent.name()));
            match kind {
                Kind::Provider => visit(&profile, Scope::Sole(kind), |placer| {
                    let (provider, _) =
                        items::parse_provider(own_row()?.fields.get("settings_config").unwrap_or(&Value::Null))?;
                    placer.encoded(kind, &id, profile.agent.encode_provider(&placer.layout, &id, &provider), None)
                }),
                Kind::Instructions => visit(&profile, Scope::Sole(kind), |placer| {
                    placer.instruction_file(&id, own_row()?.text("content").unwrap_or_default().to_owned(), None);
                    Ok(())
                }),
                Kind::Skill => {
                    visit(&profile, Scope::Item(kind, id.clone()), |placer| place_skill(world, &profile, &id, placer))
                }
                _ => {
                    visit(&profile, Scope::Item(kind, id.clone()), |placer| place_server(world, &profile, &id, placer))
                }
            }
        })
    }

    /// Takes an item out of a profile. The library keeps it.
    pub fn remove_item(kind: Kind, profile: &str, id: &str) -> Self {
        let (name, id) = (profile.to_owned(), id.to_owned());
        Self::new(format!("{kind} remove {name} {id}"), move |world| {
            let profile = world.home.profile(&name)?;
            let mut intent = Intent::new(Owner::CommandLine);
            if !world.receipt(&profile.site())?.claims().any(|claim| claim.kind == kind && claim.id == id) {
                world.row(
                    &associated_key(kind, &id).unwrap_or_else(|_| RowKey::for_agent(kind, &id, profile.agent.name())),
                )?;
                let message = "agent-box didn't put it in this profile, and removes only what it put there";
                intent.warnings.push(Notice::new(format!("profile.{name}.{kind}.{id}"), message));
            }
            intent.sites.push(SiteIntent::new(profile.site(), Role::Visits, Scope::Item(kind, id.clone())));
            Ok(intent)
        })
    }

    /// Replaces a profile's hooks, except those that a manifest owns. `events` maps each event to the agent's own list.
    pub fn upsert_hooks(profile: &str, events: &Value) -> Result<Self> {
        // A settings file's `{"hooks": {…}}` is as likely to be pasted as the map itself.
        let events = Fields::new(events.get("hooks").filter(|inner| inner.is_object()).unwrap_or(events), "")?.rest();
        let name = profile.to_owned();
        Ok(Self::new(format!("hooks upsert {name}"), move |world| {
            let profile = world.home.profile(&name)?;
            let receipt = world.receipt(&profile.site())?;
            let mut warnings = Vec::new();
            let mut intent = visit(&profile, Scope::Kind(Kind::Hook), |placer| {
                let encoded = profile.agent.encode_event_map(&placer.layout, &events)?;
                warnings = encoded.warnings;
                for part in encoded.parts {
                    let Part::Handler { path, handler, .. } = &part else { continue };
                    let event = path.last().map_or("", String::as_str);
                    // What `hooks show` printed may be piped back, and a manifest's hooks in it stay the manifest's.
                    let is_declared = receipt.units.iter().any(|(key, record)| {
                        matches!(key.locator, Locator::Handler { identity, .. } if identity == handler.identity(event))
                            && record.claims.iter().all(|claim| claim.owner != Owner::CommandLine)
                            && record.fields == crate::receipt::hashes(&handler.fields)
                    });
                    if !is_declared {
                        let encoded = crate::agent::Encoded { warnings: Vec::new(), parts: vec![part.clone()] };
                        placer.encoded(Kind::Hook, &handler.label(event), Ok(encoded), None)?;
                    }
                }
                Ok(())
            })?;
            intent.warnings.extend(warnings.into_iter().map(|message| Notice::new(format!("profile.{name}"), message)));
            intent.sites.iter_mut().for_each(|site| site.sweeps.push(Kind::Hook));
            Ok(intent)
        }))
    }
}
