//! Cuts the findings down to what a manifest can say and each agent can be given, so that the result applies.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::findings::{Findings, Found, Notes, Target};
use crate::agent::Agent;
use crate::error::Result;
use crate::manifest::print::{self, Block};
use crate::manifest::{self, Context};
use crate::model::value::dotted;
use crate::model::{KeyPath, Kind, Map, Metadata, Native, Server, Value};

/// How the manifest will be written and read.
pub struct Syntax<'a> {
    pub path: &'a Path,
    pub context: &'a Context,
    pub toml: bool,
}

struct Fitter<'a> {
    syntax: &'a Syntax<'a>,
    in_project: bool,
    notes: &'a mut Notes,
}

pub fn all(findings: &mut Findings, syntax: &Syntax) {
    let destination = findings.destination();
    let Findings { servers, hooks, providers, targets, notes, .. } = findings;
    let mut fitter = Fitter { syntax, in_project: destination.in_project, notes };

    servers.retain_mut(|found| {
        let name = found.name.clone();
        fitter.agents(
            Kind::McpServer,
            found,
            |item| &mut item.0.native,
            |agent, item| destination.server(agent, &name, &item.0),
        );
        let named = Server { install_as: Some(found.item.0.installed_name(&name).into()), ..found.item.0.clone() };
        fitter.reads_back(Kind::McpServer, print::server_keys(&named, &found.item.1), &found.subject(Kind::McpServer))
    });
    hooks.retain_mut(|found| {
        fitter.agents(Kind::Hook, found, |hook| &mut hook.native, |agent, hook| destination.hook(agent, hook));
        !found.agents.is_empty()
            && fitter.reads_back(Kind::Hook, print::hook_keys(&found.item), &found.subject(Kind::Hook))
    });
    providers.retain_mut(|found| {
        // An agent keeps the ids of its own providers for itself.
        let works = |id: &str| found.agents.iter().all(|agent| destination.provider(*agent, id, &found.item).is_ok());
        if let Some(other) = Some(format!("{}-api", found.name)).filter(|other| !works(&found.name) && works(other)) {
            found.name = other;
        }
        let id = found.name.clone();
        fitter.agents(
            Kind::Provider,
            found,
            |provider| &mut provider.native,
            |agent, provider| destination.provider(agent, &id, provider),
        );
        fitter.reads_back(Kind::Provider, print::provider_keys(&found.item), &found.subject(Kind::Provider))
    });
    for target in targets.iter_mut() {
        for found in providers.iter_mut().filter(|found| gets(target, found)).skip(1) {
            found.holders.remove(&target.name);
        }
        fitter.namesakes(target, servers);
        fitter.drop_nulls(&mut target.settings, &target.origin);
        target.settings.retain(|key, value| {
            let (setting, what) =
                (Map::from_iter([(key.clone(), value.clone())]), format!("{key} of {}", target.origin));
            let encoded =
                destination.layout(target.agent).and_then(|layout| target.agent.encode_settings(&layout, &setting));
            let keys = Map::from_iter([("settings".to_owned(), print::free_form(&setting).into())]);
            encoded.map_err(|error| fitter.notes.refuse(&what, &error)).is_ok()
                && fitter.reads_back(Kind::Profile, keys, &what)
        });
    }
}

pub fn gets<T>(target: &Target, found: &Found<T>) -> bool {
    found.agents.contains(&target.agent) && found.holders.contains(&target.name)
}

impl Fitter<'_> {
    /// Takes the item from each agent that can't be given it, unless dropping some of its own fields is enough.
    fn agents<T: Clone, E>(
        &mut self,
        kind: Kind,
        found: &mut Found<T>,
        native: impl Fn(&mut T) -> &mut Native,
        encode: impl Fn(Agent, &T) -> Result<E>,
    ) {
        let subject = found.subject(kind);
        native(&mut found.item).values_mut().for_each(|fields| self.drop_nulls(fields, &subject));
        for agent in found.agents.clone() {
            let Err(error) = encode(agent, &found.item) else { continue };
            let fields = native(&mut found.item).get(agent.name()).cloned().unwrap_or_default();
            let nulls = || fields.iter().filter(|(_, value)| value.is_null()).map(|(key, _)| key);
            let choices = [None].into_iter().chain(fields.keys().map(Some));
            let mended = choices.map(|key| BTreeSet::from_iter(nulls().chain(key))).find_map(|dropped| {
                let mut item = found.item.clone();
                native(&mut item).get_mut(agent.name())?.retain(|key, _| !dropped.contains(key));
                encode(agent, &item).is_ok().then_some((item, dropped))
            });
            if let Some((item, dropped)) = mended {
                found.item = item;
                let keys: Vec<&str> = dropped.into_iter().map(String::as_str).collect();
                self.notes.refuse(format_args!("{} of {subject}", keys.join(", ")), &error);
                continue;
            }
            found.agents.remove(&agent);
            let mut why = error.message();
            if kind != Kind::Hook {
                found.comment = Some(format!("Not for {agent}: {why}."));
                why.push_str("; it is declared, but not for that agent");
            }
            self.notes.leave_out(&subject, why);
        }
        native(&mut found.item).retain(|_, fields| !fields.is_empty());
    }

    /// Of two servers that the agent can't tell apart, the profile gets the first.
    fn namesakes(&mut self, target: &Target, servers: &mut [Found<(Server, Metadata)>]) {
        loop {
            let mut held: Vec<_> = servers.iter_mut().filter(|found| gets(target, found)).collect();
            let names: Vec<&str> = held.iter().map(|found| found.item.0.installed_name(&found.name)).collect();
            let Some((index, error)) = target.agent.name_clash(&names) else { return };
            let Some(found) = held.get_mut(index) else { return };
            found.agents.remove(&target.agent);
            let why = format!("{}; the second is declared, but not for that agent", error.message());
            self.notes.leave_out(found.subject(Kind::McpServer), why);
        }
    }

    fn drop_nulls(&mut self, fields: &mut Map, subject: &str) {
        fn stays(value: &mut Value, path: KeyPath, dropped: &mut Vec<KeyPath>) -> bool {
            match value {
                Value::Null => dropped.push(path),
                Value::Array(items) => items.retain_mut(|item| stays(item, path.clone(), dropped)),
                Value::Object(map) => {
                    map.retain(|key, item| stays(item, [path.clone(), vec![key.clone()]].concat(), dropped))
                }
                _ => {}
            }
            !value.is_null()
        }
        let mut dropped = Vec::new();
        fields.retain(|key, value| !self.syntax.toml || stays(value, vec![key.clone()], &mut dropped));
        for path in dropped {
            self.notes.leave_out(format_args!("{} of {subject}", dotted(&path)), "it is null, which TOML can't say");
        }
    }

    /// Whether a manifest with just this block is valid.
    fn reads_back(&mut self, kind: Kind, mut keys: Map, subject: &str) -> bool {
        let any_agent = Value::from(Agent::default_agent().name());
        let mut blocks = Vec::new();
        if self.in_project {
            let mut own = if kind == Kind::Profile { std::mem::take(&mut keys) } else { Map::new() };
            own.insert("agents".into(), vec![any_agent].into());
            blocks.push(Block { keyword: "project", id: None, comment: None, keys: own });
        } else if kind == Kind::Profile {
            keys.insert("agent".into(), any_agent);
        }
        if !self.in_project || kind != Kind::Profile {
            blocks.push(Block { keyword: kind.name(), id: Some("it".into()), comment: None, keys });
        }
        let Syntax { path, context, toml } = self.syntax;
        let texts = BTreeMap::from([(path.to_path_buf(), print::manifest(*toml, "", None, &blocks))]);
        manifest::load_with(path, context, &texts).map_err(|error| self.notes.refuse(subject, &error)).is_ok()
    }
}
