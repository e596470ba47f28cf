//! Providers, from an agent's settings and from the shapes in which stores keep them.

use super::findings::Destination;
use super::names;
use crate::agent::Agent;
use crate::document::Document;
use crate::error::Result;
use crate::model::value::{self, key_path};
use crate::model::{KeyPath, Map, Part, Provider, Syntax, Template, Value};
use crate::store::items;

const URL_VARIABLES: &[&str] = &["ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"];
const KEY_VARIABLES: &[&str] = &["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY"];
const MODEL_VARIABLES: &[&str] = &["GEMINI_MODEL"];

/// The gateway that the settings point at, under the id that they know it by or else its host's.
pub fn in_settings(agent: Agent, settings: &Map) -> Option<(String, Provider)> {
    let provider = agent.decode_provider(settings)?;
    let text = |key| settings.get(key).and_then(Value::as_str);
    let prefix = text("model").and_then(|model| Some(model.split_once('/')?.0));
    let own =
        text("model_provider").or(prefix.filter(|id| value::get(settings, &key_path(&["provider", id])).is_some()));
    let url = provider.base_url.as_ref().and_then(Template::as_literal).unwrap_or_default();
    let host = url.split('/').nth(2).and_then(|authority| authority.rsplit('@').next()).unwrap_or_default();
    let domain = host.rsplit('.').nth(1).filter(|label| label.len() > 3 && label.contains(char::is_alphabetic));
    Some((own.or(domain).map_or("gateway".into(), |id| names::slug(id, "gateway")), provider))
}

/// The settings that declaring this provider takes care of.
pub fn paths_written(agent: Agent, id: &str, provider: &Provider) -> Vec<KeyPath> {
    let parts = Destination { in_project: false }.provider(agent, id, provider).unwrap_or_default();
    parts.into_iter().filter_map(|part| if let Part::Setting { path, .. } = part { Some(path) } else { None }).collect()
}

pub fn remove_paths(settings: &mut Map, paths: &[KeyPath]) {
    for path in paths {
        value::remove(settings, path);
        for parent in (1..path.len()).rev().filter_map(|length| path.get(..length)) {
            if value::get(settings, parent).is_some_and(value::is_empty_container) {
                value::remove(settings, parent);
            }
        }
    }
}

/// A provider from a row's `settings_config`, with the keys that it has no place for. `name` is for errors.
pub fn in_row(agent: Agent, config: &Value, name: &str) -> Result<(Provider, Vec<String>)> {
    let (mut provider, mut rest) = match config.get("options") {
        Some(_) => (sdk_provider(agent, config), Map::new()),
        None => items::parse_provider(config)?,
    };
    // Some keep the agent's whole settings file as text, and the key beside it.
    if let Some(Value::String(text)) = rest.get("config") {
        let mut settings = Document::parse(name, Syntax::Toml, text)?.read_all()?;
        let key = rest.get("auth").and_then(|auth| auth.get("OPENAI_API_KEY")?.as_str()).filter(|key| !key.is_empty());
        let model = settings.get("model").and_then(Value::as_str).map(str::to_owned);
        let id;
        (id, provider) = in_settings(agent, &settings).unwrap_or(("gateway".into(), Provider { model, ..provider }));
        remove_paths(&mut settings, &paths_written(agent, &id, &provider));
        if let Some(key) = key.filter(|_| provider.api_key.is_none()) {
            provider.api_key = Some(Template::literal(key));
            // It would send the login in place of the key.
            provider.native.values_mut().for_each(|fields| drop(fields.shift_remove("requires_openai_auth")));
        }
        rest = settings;
    }
    let mut take = |names: &[&str]| {
        let values: Vec<Template> = names.iter().filter_map(|name| provider.env.shift_remove(*name)).collect();
        values.into_iter().find(|value| value.as_literal() != Some(""))
    };
    let (url, key, model) = (take(URL_VARIABLES), take(KEY_VARIABLES), take(MODEL_VARIABLES));
    provider.base_url = provider.base_url.or(url);
    provider.api_key = provider.api_key.or(key);
    provider.model = provider.model.or(model.map(|model| model.to_string()));
    rest.retain(|key, field| key != "name" && !field.is_null() && !value::is_empty_container(field));
    let mut unplaced: Vec<String> = rest.into_iter().map(|(key, _)| key).collect();
    for (name, text) in std::mem::take(&mut provider.env) {
        match agent.habits().settings_variables.zip(text.as_literal()) {
            Some((key, text)) => {
                value::set(
                    provider.native.entry(agent.to_string()).or_default(),
                    &key_path(&[key, &name]),
                    text.into(),
                );
            }
            // The agent inherits it as it is.
            None if text.as_variable() == Some(&name) => {}
            None => unplaced.push(format!("env.{name}")),
        }
    }
    provider.native.retain(|_, fields| !fields.is_empty());
    Ok((provider, unplaced))
}

/// An entry of the agent's own map of providers, with its first model.
fn sdk_provider(agent: Agent, entry: &Value) -> Provider {
    let model = entry.get("models").and_then(|models| models.as_object()?.keys().next());
    let choice = format!("it/{}", model.map_or("", String::as_str));
    let settings =
        Map::from_iter([("model".into(), choice.into()), ("provider".into(), serde_json::json!({"it": entry}))]);
    let provider = agent.decode_provider(&settings).unwrap_or_default();
    Provider { model: provider.model.filter(|model| !model.is_empty()), ..provider }
}
