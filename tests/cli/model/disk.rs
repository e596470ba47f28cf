//! How the model's items look in manifests and in profiles. Each is written as `ID@VERSION` somewhere.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, parse, profiles};

pub const AGENTS: [&str; 3] = ["claude", "codex", "hermes"];
/// Those that manifests declare.
pub const ITEMS: [Item; 7] =
    [Item::Server(0), Item::Server(1), Item::Server(2), Item::Skill(0), Item::Skill(1), Item::Hook(0), Item::Hook(1)];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Item {
    Server(usize),
    Skill(usize),
    Hook(usize),
    /// The server that library commands look after.
    ByHand,
}

/// The version of each item in each agent's profile.
pub type Versions = BTreeMap<(&'static str, Item), usize>;

impl Item {
    fn id(self) -> String {
        match self {
            Self::Server(number) => format!("server{number}"),
            Self::Skill(number) => format!("skill{number}"),
            Self::Hook(number) => format!("hook{number}"),
            Self::ByHand => "by-hand".into(),
        }
    }

    pub fn agents(self) -> &'static [&'static str] {
        if matches!(self, Self::Hook(_)) { &AGENTS[..1] } else { &AGENTS }
    }

    fn file(self, sandbox: &Sandbox, agent: &str) -> PathBuf {
        match self {
            Self::Skill(_) => sandbox.dot(agent).join(format!("skills/{}/SKILL.md", self.id())),
            Self::Hook(_) => sandbox.dot(agent).join("settings.json"),
            Self::Server(_) | Self::ByHand => sandbox.config(agent),
        }
    }
}

pub fn write_manifest(sandbox: &Sandbox, owner: &str, wanted: &BTreeMap<Item, usize>) {
    let _ = fs::remove_dir_all(sandbox.repo.join(owner));
    let mut manifest = format!("name = '{owner}'\n{}", profiles(&AGENTS));
    for (item, version) in wanted {
        let id = item.id();
        manifest += &match item {
            Item::Skill(_) => {
                let text = format!("---\nname: {id}\ndescription: A skill\n---\n{id}@{version}\n");
                sandbox.write(format!("{owner}/{id}/SKILL.md"), text);
                sandbox.write(format!("{owner}/{id}/only/in/{version}.md"), "comes and goes");
                format!("[skill.{id}]\npath = '{id}'\n")
            }
            Item::Hook(_) => format!(
                "[hook.{id}]\nevent = 'Stop'\ncommand = 'run {id}'\nnative.claude.statusMessage = '{id}@{version}'\n"
            ),
            _ => {
                let env = ["", "env = { A = 'a' }", "env = { A = 'a', B = 'b' }"][*version];
                format!("[mcp-server.{id}]\ncommand = '{id}@{version}'\n{env}\n")
            }
        };
    }
    sandbox.write(format!("{owner}/agent-box.toml"), manifest);
}

pub fn versions(sandbox: &Sandbox) -> Versions {
    let mut versions = Versions::new();
    for item in ITEMS.into_iter().chain([Item::ByHand]) {
        for agent in item.agents() {
            let text = match item {
                Item::Server(_) | Item::ByHand => sandbox.servers(agent)[item.id()].to_string(),
                _ => fs::read_to_string(item.file(sandbox, agent)).unwrap_or_default(),
            };
            for rest in text.split(&format!("{}@", item.id())).skip(1) {
                let version = rest.split(|c: char| !c.is_ascii_digit()).next().unwrap().parse().unwrap();
                assert_eq!(versions.insert((agent, item), version), None, "{item:?} is there twice");
            }
        }
    }
    versions
}

pub fn change_version(sandbox: &Sandbox, agent: &str, item: Item, old: usize, new: usize) {
    sandbox.edit(item.file(sandbox, agent), &format!("{}@{old}", item.id()), &format!("{}@{new}", item.id()));
}

/// Texts that the user has put into files.
#[derive(Default)]
pub struct Foreign(Vec<(Item, PathBuf, String)>);

impl Foreign {
    pub fn add_beside(&mut self, sandbox: &Sandbox, agent: &str, item: Item) {
        let (name, mut file) = (format!("theirs{}", self.0.len()), item.file(sandbox, agent));
        let rewrite = |change: &dyn Fn(&mut Value)| {
            let mut json = parse(&file);
            change(&mut json);
            sandbox.write(&file, format!("{json:#}"));
            format!("\"{name} runs\"")
        };
        let append = |text: String| {
            sandbox.write(&file, sandbox.read(&file) + &text);
            text
        };
        let command = json!({"type": "command", "command": format!("{name} runs")});
        let text = match (item, agent) {
            (Item::Skill(_), _) => {
                file.set_file_name(&name);
                sandbox.write(&file, &name);
                name
            }
            (Item::Hook(_), _) => {
                rewrite(&|json| json["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().insert(0, command.clone()))
            }
            (_, "claude") => rewrite(&|json| json["mcpServers"][&name] = json!({"command": command["command"]})),
            (_, "codex") => append(format!("[mcp_servers.{name}]  # mine\ncommand   = 'x'\n")),
            _ => append(format!("{name}: yes  # mine\n")),
        };
        self.0.push((item, file, text));
    }

    /// Such a folder is in the way of a skill that comes back.
    pub fn has_file_in(&self, item: Item) -> bool {
        matches!(item, Item::Skill(_)) && self.0.iter().any(|(beside, ..)| *beside == item)
    }

    pub fn assert_intact(&self, sandbox: &Sandbox) {
        for (_, file, text) in &self.0 {
            assert_eq!(sandbox.read(file).matches(text).count(), 1, "{text} in {file:?}");
        }
    }
}
