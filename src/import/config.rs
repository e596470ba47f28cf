//! Reads one agent's files: its real config, a profile, or its part of a project.

use std::path::{Path, PathBuf};

use super::findings::{Findings, Found, Instructions, subject};
use super::{names, providers, skills};
use crate::agent::{Agent, Layout, Spot};
use crate::document::Document;
use crate::engine::{Folder, World, read_config};
use crate::error::{Error, Result};
use crate::model::value::{self, dotted, type_name};
use crate::model::{HookShape, KeyPath, Kind, Map, Metadata, Part, Server, Transport, Value, handlers};
use crate::{limits, text};

/// What people keep in an agent's folder, and a manifest has no block for.
#[rustfmt::skip]
const UNMANAGED: &[&str] = &[
    ".env", "AGENTS.override.md", "CLAUDE.md", "agent", "agents", "command", "commands", "cron", "extensions",
    "keybindings.json", "mcp-server-enablement.json", "memories", "output-styles", "plugin", "plugins", "policies",
    "prompts", "rules", "settings.local.json", "skill", "themes", "tool", "tools",
];

pub struct Config {
    pub agent: Agent,
    /// Where the layout's paths start.
    pub root: PathBuf,
    pub layout: Layout,
    /// The agent's own folder. A lone file has none.
    pub folder: Option<PathBuf>,
    /// Other folders that the agent loads skills from.
    pub more_skills: Vec<PathBuf>,
}

impl Config {
    pub fn new(agent: Agent, root: &Path, layout: Layout, folder: Option<PathBuf>) -> Self {
        Self { agent, root: root.to_owned(), layout, folder, more_skills: Vec::new() }
    }

    pub fn read(&self, world: &World, profile: &str, findings: &mut Findings) -> Result<()> {
        let settings = self.settings()?;
        self.servers(profile, findings)?;
        self.hooks(profile, findings)?;
        let mut written = Vec::new();
        // A project's gateway stays in its files: most agents take none from there.
        if let Some((id, provider)) = providers::in_settings(self.agent, &settings).filter(|_| !self.layout.in_project)
        {
            written = providers::paths_written(self.agent, &id, &provider);
            let origin = findings.shown(&self.path(&self.layout.settings.path));
            findings.providers.push(Found::new(&id, provider, &origin).held_by(self.agent, profile));
        }
        self.keep_settings(settings, &written, profile, findings);
        let Some(folder) = &self.folder else { return Ok(()) };
        for folder in [self.path(&self.layout.skills)].iter().chain(&self.more_skills) {
            skills::read_folder(world, folder, self.agent, profile, findings)?;
        }
        let is_kept = |name: &&str| {
            let path = folder.join(name);
            path != self.path(&self.layout.instructions)
                && path.read_dir().map_or(path.exists(), |mut list| list.next().is_some())
        };
        let others: Vec<&str> = UNMANAGED.iter().copied().filter(is_kept).collect();
        if !others.is_empty() {
            findings.notes.leave_out(format_args!("files in {}", findings.shown(folder)), others.join(", "));
        }
        self.instructions(profile, findings)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// The agent lays its files over each other, the last winning.
    fn layers(&self) -> impl Iterator<Item = &Spot> {
        self.layout.shadowed_servers.iter().chain([&self.layout.servers])
    }

    /// With a lone file, the layout's other files are said to lie below it.
    fn has(&self, name: &str) -> bool {
        self.path(name).parent().is_some_and(|folder| !folder.is_file())
    }

    pub fn settings(&self) -> Result<Map> {
        let mut settings = Map::new();
        let files = self.layout.shadowed_servers.iter().map(|spot| &spot.file).chain([&self.layout.settings]);
        for file in files.filter(|file| self.has(&file.path)) {
            value::overlay(&mut settings, &Folder::new(&self.root).values(file, None)?);
        }
        Ok(settings)
    }

    /// Anything but a map or nothing is an error, since taking it for empty would lose what it was meant to hold.
    fn map_at(&self, spot: &Spot) -> Result<Map> {
        let path = self.path(&spot.file.path);
        if path.is_symlink() && !path.exists() {
            return Err(
                Error::new(format!("{} is a link to nothing", path.display())).with_help("mend or remove the link")
            );
        }
        let text =
            if self.has(&spot.file.path) { read_config(&path, spot.file.syntax)? } else { None }.unwrap_or_default();
        let document = Document::parse(&path.display().to_string(), spot.file.syntax, &text)?;
        let values = document.read(&Vec::from_iter(spot.path.first().map(String::as_str)))?;
        match value::get(&values, &spot.path) {
            None | Some(Value::Null) => Ok(Map::new()),
            Some(Value::Object(map)) => Ok(map.clone()),
            Some(other) => {
                let (line, column) = document.position(&spot.path).unwrap_or((1, 1));
                let fault = format!("`{}` is {}, not a map", dotted(&spot.path), type_name(other));
                Err(Error::new(format!("{}:{line}:{column}: {fault}", path.display()))
                    .with_help("correct it, or remove it"))
            }
        }
    }

    fn servers(&self, profile: &str, findings: &mut Findings) -> Result<()> {
        let (spot, mut entries) = (&self.layout.servers, Map::new());
        for layer in self.layers() {
            // A file with a nested map of servers may have some beside that map too.
            if let [outer, nested] = layer.path.as_slice() {
                let mut beside = self.map_at(&Spot { file: layer.file.clone(), path: vec![outer.clone()] })?;
                beside.retain(|name, entry| name != nested && entry.get("type").is_some());
                value::overlay(&mut entries, &beside);
            }
            value::overlay(&mut entries, &self.map_at(layer)?);
        }
        let origin = findings.shown(&self.path(&spot.file.path));
        for (name, entry) in &entries {
            let fields = entry.as_object().ok_or_else(|| Error::new(format!("it is {}, not a map", type_name(entry))));
            match fields.and_then(|fields| Ok((fields, self.server(name, fields)?))) {
                Ok((fields, server)) => {
                    let mut found =
                        Found::new(name, (server, Metadata::default()), &origin).held_by(self.agent, profile);
                    let (file, path) = (spot.file.clone(), below(spot, name));
                    found.in_place.push((self.agent, Part::Entry { file, path, fields: fields.clone(), rivals: &[] }));
                    findings.servers.push(found);
                }
                Err(error) => findings.notes.refuse(subject(Kind::McpServer, name, &origin), &error),
            }
        }
        let by_project = self.map_at(&Spot { file: spot.file.clone(), path: vec!["projects".into()] });
        for (project, keys) in by_project.iter().flatten() {
            let servers = keys.as_object().and_then(|keys| value::get(keys, &spot.path)?.as_object());
            let names: Vec<&str> = servers.into_iter().flat_map(Map::keys).map(String::as_str).collect();
            if !names.is_empty() {
                findings
                    .notes
                    .leave_out(format_args!("servers in {origin} that are only for {project}"), names.join(", "));
            }
        }
        Ok(())
    }

    fn server(&self, name: &str, entry: &Map) -> Result<Server> {
        let mut server = decode_server(self.agent, name, entry)?;
        if self.layout.in_project {
            return Ok(server);
        }
        // A relative path starts where the agent runs. Only in `native` does a manifest leave it so.
        let first_text = |key| entry.get(key).and_then(|field| field.get(0).unwrap_or(field).as_str());
        let mut kept = Vec::new();
        if first_text("command").is_some_and(|command| command.starts_with("./") || command.starts_with("../")) {
            kept.push("command");
        }
        if let Transport::Stdio(stdio) = &mut server.transport
            && first_text("cwd").is_some_and(|cwd| !cwd.starts_with(['/', '~', '$', '{']))
        {
            stdio.cwd = None;
            kept.push("cwd");
        }
        for (key, field) in kept.into_iter().filter_map(|key| entry.get_key_value(key)) {
            server.native.entry(self.agent.to_string()).or_default().insert(key.clone(), field.clone());
        }
        Ok(server)
    }

    pub fn hooks(&self, profile: &str, findings: &mut Findings) -> Result<()> {
        for (index, (spot, shape)) in self.layout.hooks.iter().chain(&self.layout.other_hooks).enumerate() {
            let origin = findings.shown(&self.path(&spot.file.path));
            // Maps beside the events hold the agent's own state, such as approvals.
            for (event, list) in self.map_at(spot)?.iter().filter(|(_, list)| !list.is_null()) {
                let what = format!("`{}` in {origin}", dotted(&below(spot, event)));
                match list.as_array() {
                    None if list.is_object() && event == "state" => {}
                    None => findings.notes.leave_out(what, "it is not a list of hooks"),
                    Some(_) if index > 0 && self.layout.in_project => {
                        findings
                            .notes
                            .leave_out(what, "they stay there, and would run twice if they were declared too");
                    }
                    Some(list) => self.event(spot, *shape, event, list, profile, findings),
                }
            }
        }
        Ok(())
    }

    fn event(
        &self,
        spot: &Spot,
        shape: HookShape,
        event: &str,
        list: &[Value],
        profile: &str,
        findings: &mut Findings,
    ) {
        let (origin, path) = (findings.shown(&self.path(&spot.file.path)), below(spot, event));
        let what = format!("`{}` in {origin}", dotted(&path));
        let is_sound = |item: &Value| match shape {
            HookShape::Flat => item.is_object(),
            HookShape::Grouped => {
                item.get("hooks").and_then(Value::as_array).is_some_and(|inner| inner.iter().all(Value::is_object))
            }
        };
        if !list.iter().all(is_sound) {
            findings.notes.leave_out(format_args!("part of {what}"), "it doesn't have the shape of a hook");
        }
        for (_, handler) in handlers(list, shape) {
            match self.agent.decode_hook(event, &handler) {
                Ok(hook) => {
                    let mut found = Found::new(&names::of_hook(&hook), hook, &origin).held_by(self.agent, profile);
                    found
                        .in_place
                        .push((self.agent, Part::Handler { file: spot.file.clone(), path: path.clone(), handler }));
                    findings.hooks.push(found);
                }
                Err(error) => findings.notes.refuse(format_args!("a hook of {what}"), &error),
            }
        }
    }

    /// Gives the profile the settings that are worth carrying, less those that its provider has `written`.
    pub fn keep_settings(&self, mut settings: Map, written: &[KeyPath], profile: &str, findings: &mut Findings) {
        providers::remove_paths(&mut settings, written);
        let hooks = self.layout.hooks.iter().map(|(spot, _)| spot);
        let declared: Vec<&String> = self.layers().chain(hooks).filter_map(|spot| spot.path.first()).collect();
        settings.retain(|key, field| {
            !declared.contains(&key) && !key.starts_with(['$', '_']) && !value::is_empty_container(field)
        });
        let (kept, others): (Map, Map) =
            settings.into_iter().partition(|(key, _)| self.agent.portable_settings().contains(&key.as_str()));
        let origin = findings.shown(&self.path(&self.layout.settings.path));
        if !others.is_empty() {
            let keys: Vec<&str> = others.keys().map(String::as_str).collect();
            findings.notes.leave_out(format_args!("settings in {origin}"), keys.join(", "));
        }
        if let Some(target) =
            findings.targets.iter_mut().find(|target| target.name == profile && target.origin.is_empty())
        {
            (target.settings, target.origin) = (kept, origin);
        }
    }

    pub fn instructions(&self, profile: &str, findings: &mut Findings) -> Result<()> {
        let path = self.path(&self.layout.instructions);
        let origin = findings.shown(&path);
        if self.layout.in_project && path.is_symlink() {
            findings.notes.leave_out(origin, "it is a link, and stays one");
            return Ok(());
        }
        let text = text::read_typed(&path, limits::INPUT_BYTES)?.unwrap_or_default();
        let text = text::strip_bom(&text);
        if text.trim().is_empty() || self.agent.is_stock_instructions(text) {
            return Ok(());
        }
        let included = text
            .split_whitespace()
            .filter_map(|word| word.strip_prefix('@'))
            .map(|name| name.trim_end_matches(['.', ',']));
        let is_file = |name: &&str| name.starts_with("~/.") || !name.is_empty() && path.with_file_name(name).is_file();
        for name in included.filter(|_| !self.layout.in_project).filter(is_file) {
            findings
                .notes
                .caution(format!("{origin} includes {name}, which isn't copied; declare it as `instructions` too"));
        }
        let item = Instructions { text: text.into(), file: Some(path) };
        findings.instructions.push(Found::new(self.agent.name(), item, &origin).held_by(self.agent, profile));
        Ok(())
    }
}

pub fn decode_server(agent: Agent, name: &str, entry: &Map) -> Result<Server> {
    // Tool rules that live in the settings are carried with those, in their own order.
    let mut server = agent.decode_server(name, entry, &Map::new())?;
    // `native` keeps each `${NAME:-default}`. The keys that it covers say `${NAME}`, which is valid even as a URL.
    if agent.habits().takes_defaults
        && server.native.values().flat_map(Map::values).any(|field| field.to_string().contains(":-"))
        && let Ok(settled) = agent.running_server(name, entry, &Map::new(), &|_| true)
    {
        server.transport = settled.transport;
    }
    Ok(server)
}

fn below(spot: &Spot, key: &str) -> KeyPath {
    spot.path.iter().cloned().chain([key.to_owned()]).collect()
}
