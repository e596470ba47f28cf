//! Servers, skills and providers as the library's rows hold them.

use std::time::Duration;

use indexmap::IndexMap;

use crate::agent::Agent;
use crate::error::{Error, Result};
use crate::model::value::type_name;
use crate::model::{
    Map, Metadata, Native, Provider, Remote, RemoteKind, Row, Server, Stdio, Template, Transport, Value,
};

/// In the registry's order, with agents that we don't know last.
pub fn set_agents(row: &mut Row, mut agents: Vec<String>) {
    agents.sort_by_cached_key(|name| {
        (Agent::all().position(|agent| agent.name() == name).unwrap_or(usize::MAX), name.clone())
    });
    agents.dedup();
    row.set("agents", agents);
}

pub fn server_row(id: &str, config: Map, metadata: &Metadata) -> Row {
    Row::default()
        .with("name", metadata.name.as_deref().unwrap_or(id))
        .with("server_config", config)
        .with("description", metadata.description.as_deref())
        .with("homepage", metadata.homepage.as_deref())
        .with("docs", metadata.docs.as_deref())
        .with("tags", metadata.tags.as_slice())
}

fn spelled(templates: &IndexMap<String, Template>) -> Option<Map> {
    (!templates.is_empty())
        .then(|| templates.iter().map(|(name, value)| (name.clone(), value.to_string().into())).collect())
}

fn natives(native: &Native) -> Option<Map> {
    (!native.is_empty()).then(|| native.iter().map(|(agent, fields)| (agent.clone(), fields.clone().into())).collect())
}

pub fn server_config(server: &Server) -> Map {
    let seconds = |duration: Option<Duration>| duration.map(|duration| duration.as_secs_f64());
    let config = match &server.transport {
        Transport::Stdio(Stdio { command, args, env, cwd }) => Row::default()
            .with("type", "stdio")
            .with("command", command.to_string())
            .with("args", args.iter().map(Template::to_string).collect::<Value>())
            .with("env", spelled(env))
            .with("cwd", cwd.as_ref().map(Template::to_string)),
        Transport::Remote(Remote { kind, url, headers }) => Row::default()
            .with("type", if *kind == RemoteKind::Sse { "sse" } else { "http" })
            .with("url", url.to_string())
            .with("headers", spelled(headers)),
    };
    let mut config = config
        .with("install_as", server.install_as.as_deref())
        .with("enabled", (!server.enabled).then_some(false))
        .with("startup_timeout", seconds(server.startup_timeout))
        .with("tool_timeout", seconds(server.tool_timeout))
        .with("deny_tools", server.deny_tools.as_slice())
        .with("native", natives(&server.native))
        .fields;
    config.extend(server.allow_tools.as_deref().map(|tools| ("allow_tools".into(), tools.into())));
    config
}

/// Takes keys out of a JSON object, and names the field in each error.
pub struct Fields {
    map: Map,
    prefix: &'static str,
}

impl Fields {
    /// `prefix` is the path to the object, as in `server_config.`.
    pub fn new(value: &Value, prefix: &'static str) -> Result<Self> {
        let name = prefix.strip_suffix('.').unwrap_or("the JSON");
        let wrong = || Error::new(format!("{name} should be an object, but is {}", type_name(value))).with_field(name);
        Ok(Self { map: value.as_object().ok_or_else(wrong)?.clone(), prefix })
    }

    pub fn error(&self, key: &str, message: impl std::fmt::Display) -> Error {
        Error::new(format!("`{}{key}` {message}", self.prefix)).with_field(format!("{}{key}", self.prefix))
    }

    fn wrong(&self, key: &str, expected: &str, found: &Value) -> Error {
        self.error(key, format!("should be {expected}, but is {}", type_name(found)))
    }

    pub fn take(&mut self, key: &str) -> Option<Value> {
        self.map.shift_remove(key).filter(|value| !value.is_null())
    }

    pub fn rest(self) -> Map {
        self.map
    }

    pub fn text(&mut self, key: &str) -> Result<Option<String>> {
        match self.take(key) {
            Some(Value::String(text)) => Ok(Some(text).filter(|text| !text.trim().is_empty())),
            other => other.map_or(Ok(None), |other| Err(self.wrong(key, "text", &other))),
        }
    }

    /// A number or a boolean means its text.
    fn scalar(&self, key: &str, value: Value) -> Result<String> {
        match value {
            Value::String(text) => Ok(text),
            Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
            other => Err(self.wrong(key, "text", &other)),
        }
    }

    pub fn texts(&mut self, key: &str) -> Result<Option<Vec<String>>> {
        match self.take(key) {
            Some(Value::Array(items)) => {
                items.into_iter().map(|item| self.scalar(key, item)).collect::<Result<_>>().map(Some)
            }
            other => other.map_or(Ok(None), |other| Err(self.wrong(key, "a list", &other))),
        }
    }

    fn parse(&self, key: &str, text: &str) -> Result<Template> {
        if text.contains('\0') {
            return Err(self.error(key, "holds a NUL character, which no program can be given"));
        }
        Template::parse(text)
            .map_err(|error| error.about(format!("`{}{key}`", self.prefix)).with_field(format!("{}{key}", self.prefix)))
    }

    fn template(&mut self, key: &str) -> Result<Option<Template>> {
        self.text(key)?.map(|text| self.parse(key, &text)).transpose()
    }

    fn map(&mut self, key: &str) -> Result<Map> {
        match self.take(key) {
            Some(Value::Object(map)) => Ok(map),
            other => other.map_or(Ok(Map::new()), |other| Err(self.wrong(key, "an object", &other))),
        }
    }

    fn templates(&mut self, key: &str) -> Result<IndexMap<String, Template>> {
        let entry = |fields: &Self, (name, value): (String, Value)| {
            let key = format!("{key}.{name}");
            if name.is_empty() || name.contains(|c: char| c == '=' || c.is_whitespace() || c.is_control()) {
                return Err(fields.error(&key, "is not a usable name").with_help("take out spaces and `=`"));
            }
            let text = fields.scalar(&key, value)?;
            if key.starts_with("headers.") && text.contains(['\r', '\n']) {
                return Err(fields.error(&key, "holds a line break, which no header can"));
            }
            Ok((name, fields.parse(&key, &text)?))
        };
        self.map(key)?.into_iter().map(|pair| entry(self, pair)).collect()
    }

    fn url(&mut self, key: &str) -> Result<Option<Template>> {
        let Some(text) = self.text(key)? else { return Ok(None) };
        let lower = text.trim().to_ascii_lowercase();
        if !["http://", "https://", "${"].iter().any(|start| lower.starts_with(start)) {
            return Err(self.error(key, "should start with http:// or https://"));
        }
        if lower.split_once("://").is_some_and(|(_, rest)| rest.is_empty() || rest.starts_with('/')) {
            return Err(self.error(key, "has no host"));
        }
        self.parse(key, text.trim()).map(Some)
    }

    fn seconds(&mut self, key: &str) -> Result<Option<Duration>> {
        let Some(value) = self.take(key) else { return Ok(None) };
        let duration = value.as_f64().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        duration.map(Some).ok_or_else(|| self.wrong(key, "a number of seconds", &value))
    }

    fn native(&mut self) -> Result<Native> {
        let entry = |fields: &Self, (agent, value): (String, Value)| match value {
            Value::Object(map) => Ok((Agent::find(&agent)?.to_string(), map)),
            other => Err(fields.wrong(&format!("native.{agent}"), "an object", &other)),
        };
        self.map("native")?.into_iter().map(|pair| entry(self, pair)).collect()
    }
}

/// Keys that we don't model, `enabled` among them, stay in `extras`.
pub fn parse_server(config: &Value) -> Result<Server> {
    const TYPES: [&str; 3] = ["stdio", "http", "sse"];
    let mut fields = Fields::new(config, "server_config.")?;
    let (command, url) = (fields.template("command")?, fields.url("url")?);
    let written = fields.text("type")?.map(|kind| kind.trim().to_ascii_lowercase());
    let kind = match written.as_deref() {
        None => {
            if url.is_some() {
                "http"
            } else {
                "stdio"
            }
        }
        Some("streamable-http" | "streamable_http" | "streamablehttp") => "http",
        Some(kind) if TYPES.contains(&kind) => kind,
        Some(other) => return Err(fields.error("type", format!("can't be `{other}`")).with_suggestion(other, TYPES)),
    };
    let transport = match (kind, command, url) {
        (_, Some(_), Some(_)) => {
            return Err(fields.error("url", "and `command` exclude each other").with_help("keep one"));
        }
        ("stdio", Some(command), _) => {
            let args = fields.texts("args")?.unwrap_or_default();
            let args = args.iter().map(|arg| fields.parse("args", arg)).collect::<Result<_>>()?;
            Transport::Stdio(Stdio { command, args, env: fields.templates("env")?, cwd: fields.template("cwd")? })
        }
        ("stdio", None, _) => {
            return Err(fields
                .error("command", "is missing")
                .with_help("give a `command` to start, or a `url` to connect to"));
        }
        (_, _, Some(url)) => {
            let kind = if kind == "sse" { RemoteKind::Sse } else { RemoteKind::Http };
            Transport::Remote(Remote { kind, url, headers: fields.templates("headers")? })
        }
        (_, _, None) => {
            return Err(fields.error("url", "is missing").with_help(format!("a server of type `{kind}` needs one")));
        }
    };
    Ok(Server {
        install_as: fields.text("install_as")?,
        startup_timeout: fields.seconds("startup_timeout")?,
        tool_timeout: fields.seconds("tool_timeout")?,
        allow_tools: fields.texts("allow_tools")?,
        deny_tools: fields.texts("deny_tools")?.unwrap_or_default(),
        native: fields.native()?,
        extras: fields.rest(),
        ..Server::new(transport)
    })
}

pub fn server_of(row: &Row) -> Result<Server> {
    let mut server = parse_server(row.fields.get("server_config").unwrap_or(&Value::Null))?;
    // A manifest's `enabled` holds for every agent; one typed into the library is Hermes's own key.
    if !row.owners.is_empty() {
        server.enabled = server.extras.shift_remove("enabled") != Some(false.into());
    }
    Ok(server)
}

pub fn provider_config(provider: &Provider) -> Map {
    Row::default()
        .with("base_url", provider.base_url.as_ref().map(Template::to_string))
        .with("api_key", provider.api_key.as_ref().map(Template::to_string))
        .with("model", provider.model.as_deref())
        .with("env", spelled(&provider.env))
        .with("native", natives(&provider.native))
        .fields
}

/// The provider, and the keys that aren't a provider's.
pub fn parse_provider(config: &Value) -> Result<(Provider, Map)> {
    let mut fields = Fields::new(config, "")?;
    let provider = Provider {
        base_url: fields.url("base_url")?,
        api_key: fields.template("api_key")?,
        model: fields.text("model")?,
        env: fields.templates("env")?,
        native: fields.native()?,
    };
    Ok((provider, fields.rest()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_server_reads_back_from_its_config() {
        for config in [
            json!({"type": "stdio", "command": "a", "args": ["$${x}", "${Y}"], "env": {"K": "v"}, "cwd": "/w", "allow_tools": []}),
            json!({"type": "sse", "url": "https://h/${P}", "headers": {"A": "b"}, "startup_timeout": 0.5, "native": {"codex": {"a": 1}}}),
        ] {
            assert_eq!(Value::from(server_config(&parse_server(&config).unwrap())), config);
        }
    }

    #[test]
    fn a_bad_server_names_its_field() {
        for (config, field) in [
            (json!({}), "server_config.command"),
            (json!({"type": "sse"}), "server_config.url"),
            (json!({"url": "example.com"}), "server_config.url"),
            (json!({"command": "a", "args": "b"}), "server_config.args"),
            (json!({"command": "a", "env": {"K": []}}), "server_config.env.K"),
            (json!({"command": "${"}), "server_config.command"),
        ] {
            assert_eq!(parse_server(&config).unwrap_err().field(), Some(field));
        }
    }
}
