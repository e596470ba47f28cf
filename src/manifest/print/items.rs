//! Items as the keys of their blocks. Every text is escaped to mean itself, so add `${path.…}` and `${var.…}` afterwards.

use indexmap::IndexMap;

use crate::manifest::duration::spell;
use crate::manifest::reference::escape;
use crate::model::{Hook, Map, Metadata, Native, Provider, RemoteKind, Server, Template, Transport, Value};

/// A manifest has no key for `extras`: move those that matter to `native` first.
pub fn server_keys(server: &Server, metadata: &Metadata) -> Map {
    let mut keys = Keys::default();
    keys.put("install-as", server.install_as.as_deref().map(word));
    keys.put("name", metadata.name.as_deref().map(escape));
    keys.put("description", metadata.description.as_deref().map(escape));
    match &server.transport {
        Transport::Stdio(stdio) => {
            keys.put("command", Some(stdio.command.to_string()));
            keys.list("args", stdio.args.iter().map(Template::to_string));
            keys.put("cwd", stdio.cwd.as_ref().map(Template::to_string));
            keys.templates("env", &stdio.env);
        }
        Transport::Remote(remote) => {
            keys.put("type", (remote.kind == RemoteKind::Sse).then_some("sse"));
            keys.put("url", Some(remote.url.to_string()));
            keys.templates("headers", &remote.headers);
        }
    }
    keys.put("enabled", (!server.enabled).then_some(false));
    keys.put("startup-timeout", server.startup_timeout.map(spell));
    keys.put("tool-timeout", server.tool_timeout.map(spell));
    keys.put(
        "allow-tools",
        server.allow_tools.as_ref().map(|tools| Vec::from_iter(tools.iter().map(|tool| word(tool)))),
    );
    keys.list("deny-tools", server.deny_tools.iter().map(|tool| word(tool)));
    keys.put("homepage", metadata.homepage.as_deref().map(escape));
    keys.put("docs", metadata.docs.as_deref().map(escape));
    keys.list("tags", metadata.tags.iter().map(|tag| escape(tag)));
    keys.with_native(&server.native)
}

pub fn hook_keys(hook: &Hook) -> Map {
    let mut keys = Keys::default();
    keys.put("event", Some(word(&hook.event)));
    keys.put("matcher", hook.matcher.as_deref().map(escape));
    keys.put("command", hook.command.as_deref().map(escape));
    keys.put("timeout", hook.timeout.map(spell));
    keys.with_native(&hook.native)
}

/// A manifest has no key for `env`: move it to `native` first.
pub fn provider_keys(provider: &Provider) -> Map {
    let mut keys = Keys::default();
    keys.put("base-url", provider.base_url.as_ref().map(Template::to_string));
    keys.put("api-key", provider.api_key.as_ref().map(Template::to_string));
    keys.put("model", provider.model.as_deref().map(word));
    keys.with_native(&provider.native)
}

/// What to write in `settings` or `native` so that the agent gets `fields`.
pub fn free_form(fields: &Map) -> Map {
    fn escaped(value: &Value) -> Value {
        match value {
            Value::String(text) => escape(text).into(),
            Value::Array(items) => items.iter().map(escaped).collect(),
            Value::Object(map) => free_form(map).into(),
            other => other.clone(),
        }
    }
    fields.iter().map(|(key, value)| (key.clone(), escaped(value))).collect()
}

fn word(text: &str) -> String {
    Template::literal(text).to_string()
}

/// Leaves out whatever is the default.
#[derive(Default)]
struct Keys(Map);

impl Keys {
    fn put(&mut self, key: &str, value: Option<impl Into<Value>>) {
        self.0.extend(value.map(|value| (key.to_owned(), value.into())));
    }

    fn list(&mut self, key: &str, items: impl Iterator<Item = String>) {
        self.put(key, Some(Vec::from_iter(items)).filter(|items| !items.is_empty()));
    }

    fn map(&mut self, key: &str, map: Map) {
        self.put(key, Some(map).filter(|map| !map.is_empty()));
    }

    fn templates(&mut self, key: &str, values: &IndexMap<String, Template>) {
        self.map(key, values.iter().map(|(name, value)| (name.clone(), value.to_string().into())).collect());
    }

    fn with_native(mut self, native: &Native) -> Map {
        self.map("native", native.iter().map(|(agent, fields)| (agent.clone(), free_form(fields).into())).collect());
        self.0
    }
}
