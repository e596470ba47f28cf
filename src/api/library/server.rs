//! Servers on their way into the library, in the forms that people paste.

use super::input::{literal_credentials, refuse_unknown};
use super::put;
use crate::api::Request;
use crate::error::{Error, Result};
use crate::model::{Id, Kind, Map, Metadata, RowKey, Server, Transport, Value};
use crate::store::items::{self, Fields};
use crate::text::nearest;

const CONFIG: &str = "server_config";
/// What other programs call our keys.
const SYNONYMS: [(&str, &str); 3] = [("serverUrl", "url"), ("httpUrl", "url"), ("transport", "type")];
const WRAPPERS: [&str; 5] = ["mcpServers", "mcp_servers", "servers", "mcp", "context_servers"];

/// A key that holds a map may be a server's name instead.
fn is_server(json: &Value) -> bool {
    let mut keys = ["command", "url", "type"].into_iter().chain(SYNONYMS.map(|(theirs, _)| theirs));
    json.get(CONFIG).is_some() || keys.any(|key| json.get(key).is_some_and(|value| !value.is_object()))
}

/// The server inside a README's `{"mcpServers": {…}}` or `{"name": {…}}`, and otherwise `json` itself.
fn unwrapped<'j>(id: &str, json: &'j Value) -> Result<&'j Value> {
    let Some(map) = json.as_object().filter(|_| !is_server(json)) else { return Ok(json) };
    let wrapper = WRAPPERS.iter().find_map(|key| map.get(*key).filter(|inner| !is_server(inner)));
    match (wrapper, map.get(id), Vec::from_iter(map.values()).as_slice()) {
        (Some(inner), ..) => unwrapped(id, inner),
        (_, Some(server), _) | (_, _, &[server]) if is_server(server) => Ok(server),
        (_, _, servers) if !servers.is_empty() && servers.iter().all(|server| is_server(server)) => {
            let names = map.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
            Err(Error::new(format!("the JSON holds {} servers ({names}), and none is named \"{id}\"", servers.len()))
                .with_field(CONFIG)
                .with_help("upsert them one at a time, each under its own name"))
        }
        _ => Ok(json),
    }
}

fn in_our_words(mut config: Map) -> Map {
    for (theirs, ours) in SYNONYMS {
        if !config.contains_key(ours) && config.get(theirs).is_some_and(Value::is_string) {
            let renamed = |(key, value): (String, Value)| (if key == theirs { ours.into() } else { key }, value);
            config = config.into_iter().map(renamed).collect();
        }
    }
    config
}

/// The key of `config` that is most likely a slip for one of `words`, and that word.
fn slips<'a>(config: &'a Map, words: &'a [&str]) -> impl Iterator<Item = (&'a str, &'a str)> {
    let missing = || words.iter().copied().filter(|word| !config.contains_key(*word));
    config.keys().filter_map(move |key| Some((key.as_str(), nearest(key, missing())?)))
}

fn parse(config: &Map) -> Result<Server> {
    items::parse_server(&config.clone().into()).map_err(|error| {
        let lacks_both = !config.contains_key("command") && !config.contains_key("url");
        match slips(config, &["command", "url", CONFIG]).next().filter(|_| lacks_both) {
            Some((key, word)) => error.with_help(format!("did you mean `{word}` by `{key}`?")),
            None => error,
        }
    })
}

fn doubts(config: &Map, server: &Server) -> Vec<String> {
    let mut doubts = literal_credentials(config);
    let slips = slips(config, &["args", "env", "cwd", "headers"]);
    doubts.extend(slips.map(|(key, word)| format!("no agent is given `{key}`; did you mean `{word}`?")));
    let quoted = ["enabled", "timeout", "connect_timeout"]
        .into_iter()
        .filter(|key| config.get(*key).is_some_and(Value::is_string));
    doubts.extend(
        quoted.map(|key| format!("`{key}` is text, and is written as such; a number or a boolean takes no quotes")),
    );
    if let Transport::Stdio(stdio) = &server.transport
        && stdio.command.to_string().split_once(' ').is_some_and(|(first, _)| !first.contains(['/', '\\', '$']))
    {
        doubts.push("`command` is taken as one program's name, spaces and all; its arguments belong in `args`".into());
    }
    doubts
}

impl Request {
    /// Adds or replaces a server, keeping the agents that it is enabled for.
    ///
    /// `json` is `{"name", "server_config", "description", "homepage", "docs", "tags"}`, or a bare server.
    pub fn upsert_server(id: &str, name: Option<&str>, json: &Value) -> Result<Self> {
        let id = Id::new(id)?;
        let mut fields = Fields::new(unwrapped(&id, json)?, "")?;
        let (config, written_name) = (fields.take(CONFIG), fields.text("name")?);
        let metadata = Metadata {
            name: name.map(str::to_owned).filter(|name| !name.trim().is_empty()).or(written_name),
            description: fields.text("description")?,
            homepage: fields.text("homepage")?,
            docs: fields.text("docs")?,
            tags: fields.texts("tags")?.unwrap_or_default(),
        };
        let mut config = in_our_words(match config {
            Some(config) => {
                refuse_unknown(fields.rest(), &["name", CONFIG, "description", "homepage", "docs", "tags"])?;
                Fields::new(unwrapped(&id, &config)?, "server_config.")?.rest()
            }
            None => fields.rest(),
        });
        let server = parse(&config)?;
        let warnings = doubts(&config, &server);
        // It is stored as it was typed, but for the type, which is always spelled out.
        config.shift_remove("type");
        let config = items::server_config(&server).into_iter().filter(|(key, _)| key == "type").chain(config).collect();
        let row = items::server_row(&id, config, &metadata);
        Ok(Self::new(format!("mcp-server upsert {id}"), move |world| {
            let key = RowKey::new(Kind::McpServer, &id);
            let row = row.clone().with("agents", world.rows.get(&key).map(|stored| stored.texts("agents")));
            put(world, key, row, warnings.clone())
        }))
    }
}
