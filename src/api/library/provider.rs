//! Providers on their way into the library.

use super::input::{literal_credentials, refuse_unknown};
use super::put;
use crate::agent::{Agent, NothingThere, Scope};
use crate::api::Request;
use crate::error::{Error, Result};
use crate::model::{Id, Kind, Row, RowKey, Value};
use crate::store::items::{self, Fields};

/// An agent's refusal speaks of a manifest's keys, and of an `agents` list that a row for one agent doesn't have.
fn in_json_terms(error: Error) -> Error {
    let Some(field) = error.field().map(|field| field.replace('-', "_")) else { return error };
    let is_for_manifest = error.help().is_some_and(|help| help.contains("`agents`"));
    let error = error.about(format_args!("`{field}`")).with_field(field);
    if is_for_manifest { error.with_help("change it, or leave it out") } else { error }
}

impl Request {
    /// Adds or replaces a provider for one agent.
    ///
    /// `json` is `{"name", "base_url", "api_key", "model"}`, or for Claude also `{"name", "env": {…}}`.
    pub fn upsert_provider(agent: &str, id: &str, json: &Value) -> Result<Self> {
        let (agent, id) = (Agent::find(agent)?, Id::new(id)?);
        let mut fields = Fields::new(json, "")?;
        let name = fields.text("name")?;
        let config = match fields.take("settings_config") {
            Some(config) => refuse_unknown(fields.rest(), &["name", "settings_config"]).map(|()| config)?,
            None => fields.rest().into(),
        };
        let (provider, rest) = items::parse_provider(&config)?;
        refuse_unknown(rest, &["name", "env", "base_url", "api_key", "model", "native"])?;
        let config = items::provider_config(&provider);
        if config.is_empty() {
            return Err(Error::new("the provider has no `base_url`, `api_key`, `model` or `env`")
                .with_field("base_url")
                .with_help("give at least one"));
        }
        let layout = agent.layout(Scope::Profile, &NothingThere)?;
        let mut warnings = agent.encode_provider(&layout, &id, &provider).map_err(in_json_terms)?.warnings;
        warnings.extend(literal_credentials(&config));
        let row = Row::default().with("name", name.as_deref().unwrap_or(&id)).with("settings_config", config);
        Ok(Self::new(format!("provider upsert {agent} {id}"), move |world| {
            put(world, RowKey::for_agent(Kind::Provider, &id, agent.name()), row.clone(), warnings.clone())
        }))
    }
}
