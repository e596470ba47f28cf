//! Requests that change the library's rows.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::Request;
use crate::agent::{Agent, NothingThere, Scope as AgentScope};
use crate::engine::World;
use crate::error::{Error, IoContext, Result};
use crate::model::{Id, Kind, Map, Metadata, Row, RowKey, Value};
use crate::plan::{DIRECTORY, Intent, Notice, Role, Scope, SiteIntent, WantedRow};
use crate::receipt::Owner;
use crate::store::items::{self, Fields};
use crate::{secret, source};

/// What `skill upsert` sets. A field that is `None` keeps its value, and an empty one is cleared.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SkillFields {
    /// Defaults to the frontmatter's, and then to the id.
    pub name: Option<String>,
    /// Defaults to the frontmatter's.
    pub description: Option<String>,
    /// The folder that holds SKILL.md.
    pub directory: Option<PathBuf>,
    /// The owner of the repository that it came from.
    pub repo_owner: Option<String>,
    /// That repository's name.
    pub repo_name: Option<String>,
    /// Defaults to `main`.
    pub repo_branch: Option<String>,
    /// Where to read about it.
    pub readme_url: Option<String>,
}

impl SkillFields {
    /// Reads an object with any of these fields. What `skill show --json` prints will do.
    pub fn from_json(json: &Value) -> Result<Self> {
        let mut fields = Fields::new(json, "")?;
        let mut text = |key: &str| {
            let is_given = json.get(key).is_some_and(Value::is_string);
            fields.text(key).map(|text| text.or_else(|| is_given.then(String::new)))
        };
        let read = Self {
            name: text("name")?,
            description: text("description")?,
            directory: text(DIRECTORY)?.map(PathBuf::from),
            repo_owner: text("repo_owner")?,
            repo_name: text("repo_name")?,
            repo_branch: text("repo_branch")?,
            readme_url: text("readme_url")?,
        };
        let known = ["name", "description", DIRECTORY, "repo_owner", "repo_name", "repo_branch", "readme_url"];
        refuse_unknown(fields.rest(), &known).map(|()| read)
    }
}

/// An intent that writes one row, and warns of the profiles that it leaves out of date.
fn put(world: &World, key: RowKey, row: Row, warnings: Vec<String>) -> Result<Intent> {
    let twin = world.rows_of(key.kind).find(|(other, _)| other.id != key.id && other.id.eq_ignore_ascii_case(&key.id));
    if let Some((twin, _)) = twin.filter(|_| !world.rows.contains_key(&key)) {
        return Err(Error::new(format!(
            "{} \"{}\" differs from \"{}\" only in letter case",
            key.kind, key.id, twin.id
        ))
        .with_field("id")
        .with_help("use that id, or another"));
    }
    let mut intent = Intent::new(Owner::CommandLine);
    let address = format!("{}.{}", key.kind, key.id);
    intent.warnings.extend(warnings.into_iter().map(|message| Notice::new(&address, message)));
    let stored = world.rows.get(&key);
    let placed = ["server_config", "content_hash", "content", "settings_config"];
    let changed =
        stored.is_some_and(|stored| placed.iter().any(|column| stored.fields.get(*column) != row.fields.get(*column)));
    for (profile, receipt) in world.receipts()? {
        let (RowKey { kind, id, agent }, name) = (&key, &profile.name);
        if !receipt.claims().any(|claim| claim.kind == *kind && claim.id == *id)
            || !agent.is_empty() && agent != profile.agent.name()
        {
            continue;
        }
        let is_enabled =
            |row: &Row| !agent.is_empty() || row.texts("agents").iter().any(|name| name == profile.agent.name());
        let verb = match (is_enabled(&row), stored.is_some_and(is_enabled)) {
            (true, _) if changed => "apply",
            (false, true) => "remove",
            _ => continue,
        };
        let message = format!("profile \"{name}\" is now out of date; run `agent-box {kind} {verb} {name} {id}`");
        intent.warnings.push(Notice::new(format!("profile.{name}.{kind}.{id}"), message));
    }
    intent.rows.push(WantedRow { key, row, place: None });
    Ok(intent)
}

fn literal_credential(value: &Value) -> Option<String> {
    (secret::mask_value(None, value) != *value)
        .then(|| "it holds what looks like a credential, which is stored as it is; `${NAME}` would refer to a variable instead".into())
}

/// The server inside a README's `{"mcpServers": {…}}` or `{"name": {…}}`, and otherwise `json` itself.
fn unwrapped<'j>(id: &str, json: &'j Value) -> Result<&'j Value> {
    let is_server = |value: &Value| {
        ["server_config", "command", "url", "type"]
            .iter()
            .any(|key| value.get(key).is_some_and(|v| !v.is_object() || *key == "server_config"))
    };
    let Some(map) = json.as_object().filter(|_| !is_server(json)) else { return Ok(json) };
    let wrapper = ["mcpServers", "mcp_servers", "servers", "mcp"]
        .iter()
        .find_map(|key| map.get(*key).filter(|inner| !is_server(inner)));
    match (wrapper, map.get(id), Vec::from_iter(map.values()).as_slice()) {
        (Some(inner), ..) => unwrapped(id, inner),
        (_, Some(server), _) | (_, _, &[server]) if is_server(server) => Ok(server),
        (_, _, servers) if !servers.is_empty() && servers.iter().all(|server| is_server(server)) => {
            Err(Error::new(format!("the JSON holds {} servers, and none is named \"{id}\"", servers.len()))
                .with_field("server_config")
                .with_help("upsert them one at a time")
                .with_suggestion(id, map.keys()))
        }
        _ => Ok(json),
    }
}

/// Keys of `show --json` that an upsert passes over, so that its output can be edited and piped back.
const SHOWN_ONLY: [&str; 7] =
    ["id", "agent_types", "agent_type", "owners", "content_hash", "installed_at", "updated_at"];

fn refuse_unknown(rest: Map, known: &[&str]) -> Result<()> {
    let unknown = rest.keys().filter(|key| !SHOWN_ONLY.contains(&key.as_str()));
    Error::gather(
        unknown.map(|key| Error::new(format!("unknown field `{key}`")).with_field(key).with_suggestion(key, known)),
    )
}

pub(super) fn associated_key(kind: Kind, id: &str) -> Result<RowKey> {
    match kind {
        Kind::McpServer | Kind::Skill => Ok(RowKey::new(kind, id)),
        _ => Err(Error::new(format!("only servers and skills are enabled agent by agent, and no {kind} is"))),
    }
}

impl Request {
    /// Adds or replaces a server, keeping the agents that it is enabled for.
    ///
    /// `json` is `{"name", "server_config", "description", "homepage", "docs", "tags"}`, or a bare server.
    pub fn upsert_server(id: &str, name: Option<&str>, json: &Value) -> Result<Self> {
        let id = Id::new(id)?;
        let mut fields = Fields::new(unwrapped(&id, json)?, "")?;
        let (config, written_name) = (fields.take("server_config"), fields.text("name")?);
        let metadata = Metadata {
            name: name.map(str::to_owned).filter(|name| !name.is_empty()).or(written_name),
            description: fields.text("description")?,
            homepage: fields.text("homepage")?,
            docs: fields.text("docs")?,
            tags: fields.texts("tags")?.unwrap_or_default(),
        };
        let config = match config {
            Some(config) => {
                refuse_unknown(fields.rest(), &["name", "server_config", "description", "homepage", "docs", "tags"])
                    .map(|()| config)?
            }
            None => fields.rest().into(),
        };
        let server = items::parse_server(&config)?;
        let mut warnings = Vec::from_iter(literal_credential(&config));
        let slips = server
            .extras
            .keys()
            .filter_map(|key| Some((key, crate::text::nearest(key, ["args", "env", "cwd", "headers"])?)));
        warnings.extend(
            slips
                .filter(|(key, word)| key != word)
                .map(|(key, word)| format!("no agent is given `{key}`; did you mean `{word}`?")),
        );
        // As it was typed, but for the type, which is always spelled out.
        let mut stored: Map = items::server_config(&server).into_iter().take(1).collect();
        stored.extend(
            config
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(key, _)| *key != "type")
                .map(|(k, v)| (k.clone(), v.clone())),
        );
        let row = items::server_row(&id, stored, &metadata);
        Ok(Self::new(format!("mcp-server upsert {id}"), move |world| {
            let key = RowKey::new(Kind::McpServer, &id);
            let row = row.clone().with("agents", world.rows.get(&key).map(|stored| stored.texts("agents")));
            put(world, key, row, warnings.clone())
        }))
    }

    /// Adds a skill, or changes the fields that are given and hashes its files again.
    pub fn upsert_skill(id: &str, fields: SkillFields) -> Result<Self> {
        let id = Id::new(id)?;
        Ok(Self::new(format!("skill upsert {id}"), move |world| {
            let key = RowKey::new(Kind::Skill, &id);
            let mut row = Row {
                fields: world.rows.get(&key).map(|row| row.fields.clone()).unwrap_or_default(),
                ..Row::default()
            };
            let SkillFields { name, description, directory, repo_owner, repo_name, repo_branch, readme_url } = &fields;
            let given = [
                ("name", name),
                ("description", description),
                ("repo_owner", repo_owner),
                ("repo_name", repo_name),
                ("repo_branch", repo_branch),
                ("readme_url", readme_url),
            ];
            for (column, text) in given.into_iter().filter_map(|(column, text)| Some((column, text.as_deref()?))) {
                row.set(column, if column == "readme_url" { secret::mask(None, text) } else { text.into() });
            }
            let mut warnings = Vec::new();
            if let Some(folder) = directory.clone().or_else(|| row.text(DIRECTORY).map(PathBuf::from)) {
                let folder = expanded(world, &folder)?;
                let skill = source::read_skill(&folder, &world.cache).map_err(|error| error.with_field(DIRECTORY))?;
                row.set(DIRECTORY, skill.folder.to_string_lossy());
                row.set("content_hash", skill.content_hash().to_string());
                row.set("name", row.text("name").map(str::to_owned).or(skill.frontmatter.name));
                row.set(
                    "description",
                    row.text("description")
                        .map(str::to_owned)
                        .or(skill.frontmatter.description.filter(|_| description.is_none())),
                );
                warnings = skill.warnings;
            }
            row.set("name", row.text("name").unwrap_or(&id).to_owned());
            row.set("repo_branch", row.text("repo_branch").unwrap_or("main").to_owned());
            put(world, key, row, warnings)
        }))
    }

    /// Adds or replaces a provider for one agent.
    ///
    /// `json` is `{"name", "base_url", "api_key", "model"}`, or for Claude also `{"name", "env": {…}}`.
    pub fn upsert_provider(agent: &str, id: &str, json: &Value) -> Result<Self> {
        let (agent, id) = (Agent::find(agent)?, Id::new(id)?);
        let mut fields = Fields::new(json, "")?;
        let (name, inner) = (fields.text("name")?, fields.take("settings_config"));
        let (provider, rest) = items::parse_provider(&inner.unwrap_or_else(|| fields.rest().into()))?;
        refuse_unknown(rest, &["name", "env", "base_url", "api_key", "model", "native"])?;
        let config = Value::from(items::provider_config(&provider));
        if crate::model::value::is_empty_container(&config) {
            return Err(Error::new("the provider sets nothing")
                .with_field("base_url")
                .with_help("give `base_url`, `api_key`, `model` or `env`"));
        }
        let mut warnings =
            agent.encode_provider(&agent.layout(AgentScope::Profile, &NothingThere)?, &id, &provider)?.warnings;
        warnings.extend(literal_credential(&config));
        let row = Row::default().with("name", name.as_deref().unwrap_or(&id)).with("settings_config", config);
        Ok(Self::new(format!("provider upsert {agent} {id}"), move |world| {
            put(world, RowKey::for_agent(Kind::Provider, &id, agent.name()), row.clone(), warnings.clone())
        }))
    }

    /// Adds or replaces instructions for one agent.
    pub fn upsert_instructions(agent: &str, id: &str, content: &str) -> Result<Self> {
        let (agent, id, content) = (Agent::find(agent)?, Id::new(id)?, crate::text::strip_bom(content).to_owned());
        if content.trim().is_empty() {
            return Err(Error::new("the instructions are empty")
                .with_field("content")
                .with_help("give them some Markdown"));
        }
        Ok(Self::new(format!("instructions upsert {agent} {id}"), move |world| {
            let key = RowKey::for_agent(Kind::Instructions, &id, agent.name());
            let fields = world
                .rows
                .get(&key)
                .map_or_else(|| Row::default().with("name", id.as_str()).fields, |row| row.fields.clone());
            put(world, key, Row { fields, ..Row::default() }.with("content", content.as_str()), Vec::new())
        }))
    }

    /// Enables and disables a server or a skill for agents. No profile changes.
    pub fn set_agents(kind: Kind, id: &str, enable: &[&str], disable: &[&str]) -> Result<Self> {
        let names =
            |names: &[&str]| names.iter().map(|name| Ok(Agent::find(name)?.to_string())).collect::<Result<Vec<_>>>();
        let (key, enable, disable) = (associated_key(kind, id)?, names(enable)?, names(disable)?);
        if let Some(both) = enable.iter().find(|agent| disable.contains(agent)) {
            return Err(Error::new(format!("{both} is both enabled and disabled"))
                .with_field("agent")
                .with_help("choose one"));
        }
        Ok(Self::new(format!("{kind} agents {id}"), move |world| {
            let mut row = Row { fields: world.row(&key)?.fields.clone(), ..Row::default() };
            let agents =
                row.texts("agents").into_iter().chain(enable.iter().cloned()).filter(|agent| !disable.contains(agent));
            items::set_agents(&mut row, agents.collect());
            put(world, key.clone(), row, Vec::new())
        }))
    }

    /// Deletes an item, and takes it out of the profiles that have it. Providers and instructions need their `agent`.
    pub fn delete_item(kind: Kind, id: &str, agent: Option<&str>) -> Result<Self> {
        let key = match agent.filter(|_| matches!(kind, Kind::Provider | Kind::Instructions)) {
            Some(agent) => RowKey::for_agent(kind, id, Agent::find(agent)?.name()),
            None => associated_key(kind, id)?,
        };
        Ok(Self::new(format!("{kind} delete {id}"), move |world| {
            world.row(&key)?;
            let mut intent = Intent { dropped_rows: vec![key.clone()], ..Intent::new(Owner::CommandLine) };
            for (profile, receipt) in world.receipts()? {
                let is_served = key.agent.is_empty() || key.agent == profile.agent.name();
                if is_served && receipt.claims().any(|claim| claim.kind == kind && claim.id == key.id) {
                    intent.sites.push(SiteIntent::new(profile.site(), Role::Visits, Scope::Item(kind, key.id.clone())));
                }
            }
            Ok(intent)
        }))
    }
}

fn expanded(world: &World, folder: &Path) -> Result<PathBuf> {
    let folder =
        folder.strip_prefix("~").map_or_else(|_| folder.to_owned(), |below| world.home.machine().user_home.join(below));
    std::path::absolute(&folder).cannot("find", &folder).map_err(|error| error.with_field(DIRECTORY))
}
