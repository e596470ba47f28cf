//! The findings as a manifest's blocks, with the files that those name.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::credentials::spot;
use super::findings::{Findings, Found, FoundSkill, Target, shown};
use super::fit::gets;
use super::names;
use super::output::Output;
use super::scripts::Scripts;
use super::skills::file_with_credential;
use super::variables::Variables;
use crate::agent::Agent;
use crate::manifest::print::{self, Block};
use crate::model::{Kind, Map, Template, Value};
use crate::secret;

struct Composer<'a> {
    targets: &'a [Target],
    in_project: bool,
    blocks: Vec<Block>,
    /// For each target, the lists that it needs because it doesn't get all that is for its agent.
    lists: Vec<Map>,
}

pub fn blocks(findings: &mut Findings, output: &mut Output, variables: &mut Variables) -> Vec<Block> {
    let in_project = findings.project.is_some();
    let Findings { servers, skills, hooks, instructions, providers, targets, stand_ins, notes, .. } = findings;
    let user_home = &output.machine().user_home;
    targets.sort_by_key(|target| target.agent);
    let mut composer = Composer { targets, in_project, blocks: Vec::new(), lists: vec![Map::new(); targets.len()] };

    let skill_ids = names::ids(skills, "skill", names::by_agent);
    let mut copies: Vec<(PathBuf, String)> = Vec::new();
    let mut skill_keys = Vec::new();
    for (found, id) in skills.iter().zip(&skill_ids) {
        let FoundSkill { skill, path, metadata } = &found.item;
        let subject = found.subject(Kind::Skill);
        if *id != found.name {
            notes.caution(format!("{subject} is installed as \"{id}\", since its own name is taken or can't be an id"));
        }
        let (tokens, others): (Vec<&String>, Vec<_>) =
            skill.warnings.iter().partition(|warning| warning.contains("a token"));
        others.into_iter().for_each(|warning| notes.caution(format!("{subject}: {warning}")));
        let suspect = file_with_credential(skill).map(String::as_str).or((!tokens.is_empty()).then_some("a file"));
        if let Some(file) = suspect {
            let outcome =
                if in_project { "take it out before sharing" } else { "the manifest points at it and has no copy" };
            notes.caution(format!("{subject} seems to hold a credential in {file}, so {outcome}"));
        }
        let place = if suspect.is_none() || in_project {
            let copy = output.skill(id, skill, in_project);
            copies.push((path.clone(), copy.clone()));
            copy
        } else {
            shown(user_home, &skill.folder)
        };
        let described = [("name", &metadata.name), ("description", &metadata.description)];
        let described = described.into_iter().filter_map(|(key, text)| Some((key.to_owned(), text.as_deref()?.into())));
        skill_keys.push(word("path", &place).into_iter().chain(print::free_form(&described.collect())).collect());
    }

    let instruction_ids = names::ids(instructions, "instructions", names::by_agent);
    let mut instruction_keys = Vec::new();
    for (found, id) in instructions.iter().zip(&instruction_ids) {
        let mut text = found.item.text.clone();
        let (subject, ranges) = (found.subject(Kind::Instructions), spot::in_prose(&text));
        let place = match found.item.file.as_ref().filter(|_| !ranges.is_empty() && !in_project) {
            Some(file) => {
                notes.caution(format!(
                    "{} seems to hold a credential, so the manifest points at it and has no copy",
                    found.origin
                ));
                shown(user_home, file)
            }
            None => {
                for range in ranges.into_iter().rev() {
                    text.replace_range(range, secret::MASK);
                    notes.leave_out(format_args!("a credential in {subject}"), "it is masked in the copy");
                }
                output.instructions(id, &text)
            }
        };
        instruction_keys.push(word("file", &place));
    }

    let mut scripts = Scripts::new(output, variables, notes, stand_ins, copies);
    let mut carried = |kind, id: &str, mut keys: Map| {
        if !in_project {
            scripts.carry(kind, id, &mut keys);
            keys.values_mut().filter(|_| kind == Kind::McpServer).for_each(|value| from_home(value, user_home));
        }
        keys
    };
    let ids = names::ids(servers, "server", names::by_agent);
    let keys = servers.iter().zip(&ids).map(|(found, id)| {
        let (mut server, metadata) = found.item.clone();
        server.install_as = Some(server.installed_name(&found.name).to_owned()).filter(|name| name != id);
        carried(Kind::McpServer, id, print::server_keys(&server, &metadata))
    });
    composer.add(Kind::McpServer, "mcp-servers", servers, &ids, keys.collect());
    composer.add(Kind::Skill, "skills", skills, &skill_ids, skill_keys);
    let ids = names::ids(hooks, "hook", names::by_event);
    let keys = hooks.iter().zip(&ids).map(|(found, id)| carried(Kind::Hook, id, print::hook_keys(&found.item)));
    composer.add(Kind::Hook, "hooks", hooks, &ids, keys.collect());
    composer.add(Kind::Instructions, "instructions", instructions, &instruction_ids, instruction_keys);
    let keys = providers.iter().map(|found| print::provider_keys(&found.item)).collect();
    composer.add(Kind::Provider, "provider", providers, &names::ids(providers, "provider", names::by_agent), keys);
    composer.finish()
}

fn word(key: &str, text: &str) -> Map {
    Map::from_iter([(key.to_owned(), Template::literal(text).to_string().into())])
}

fn names_of<'a>(agents: impl IntoIterator<Item = &'a Agent>) -> Value {
    agents.into_iter().map(|agent| agent.name()).collect()
}

/// So that the manifest also works where the home is another.
fn from_home(value: &mut Value, user_home: &Path) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| from_home(item, user_home)),
        Value::Object(map) => map.values_mut().for_each(|item| from_home(item, user_home)),
        Value::String(text) => {
            let rest = user_home.to_str().filter(|home| !home.ends_with('/')).and_then(|home| text.strip_prefix(home));
            if let Some(rest) = rest.filter(|rest| rest.is_empty() || rest.starts_with('/')) {
                *text = format!("${{path.home}}{rest}");
            }
        }
        _ => {}
    }
}

impl Composer<'_> {
    /// `list` is the profile's key for this kind.
    fn add<T>(&mut self, kind: Kind, list: &str, items: &[Found<T>], ids: &[String], keys: Vec<Map>) {
        let implied: BTreeSet<Agent> = match kind {
            Kind::Hook => [Agent::default_agent()].into(),
            _ if self.in_project => self.targets.iter().map(|target| target.agent).collect(),
            _ => Agent::all().collect(),
        };
        for ((found, id), mut keys) in items.iter().zip(ids).zip(keys) {
            if found.agents != implied {
                let before_native = keys.len() - usize::from(keys.contains_key("native"));
                keys.shift_insert(before_native, "agents".into(), names_of(&found.agents));
            }
            self.blocks.push(Block {
                keyword: kind.name(),
                id: Some(id.clone()),
                comment: found.comment.clone(),
                keys,
            });
        }
        for (target, lists) in self.targets.iter().zip(&mut self.lists) {
            let held: Vec<&str> =
                items.iter().zip(ids).filter(|(found, _)| gets(target, found)).map(|(_, id)| id.as_str()).collect();
            if kind == Kind::Provider {
                lists.extend(held.first().map(|id| (list.to_owned(), (*id).into())));
            } else if held.len() < items.iter().filter(|found| found.agents.contains(&target.agent)).count() {
                lists.insert(list.into(), held.into());
            }
        }
    }

    fn finish(mut self) -> Vec<Block> {
        let settings = |target: &Target| {
            (!target.settings.is_empty()).then(|| ("settings".to_owned(), print::free_form(&target.settings).into()))
        };
        if self.in_project {
            let agents = ("agents".to_owned(), names_of(self.targets.iter().map(|target| &target.agent)));
            let keys = [agents].into_iter().chain(self.targets.iter().filter_map(settings)).collect();
            self.blocks.insert(0, Block { keyword: "project", id: None, comment: None, keys });
            return self.blocks;
        }
        for (target, lists) in self.targets.iter().zip(self.lists) {
            let described = target.description.iter().map(|text| ("description".to_owned(), text.as_str().into()));
            let keys = word("agent", target.agent.name())
                .into_iter()
                .chain(print::free_form(&described.collect()))
                .chain(lists)
                .chain(settings(target));
            self.blocks.push(Block {
                keyword: Kind::Profile.name(),
                id: Some(target.name.clone()),
                comment: None,
                keys: keys.collect(),
            });
        }
        self.blocks
    }
}
