//! `provider`

use super::item::{AgentAndId, Deleting, Format, Listing, Placing, Saving};
use super::output::{self, List, cell, line};
use super::stdin;
use crate::api::{ProviderInfo, Request};
use crate::cli::{App, status};
use crate::error::Result;
use crate::model::{Kind, Value};

const KIND: Kind = Kind::Provider;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Lists the library's providers
    #[command(after_help = "Example:\n  agent-box provider list --type claude")]
    List(Listing),
    /// Shows one provider; only --json leaves its credentials unmasked
    #[command(after_help = "Example:\n  agent-box provider show claude gateway")]
    Show {
        #[command(flatten)]
        key: AgentAndId,
        #[command(flatten)]
        format: Format,
    },
    /// Adds or replaces a provider, from JSON on stdin
    ///
    /// The JSON is {"name", "base_url", "api_key", "model"}, or for Claude {"name", "env": {…}}. No profile changes.
    #[command(after_help = r#"Example:
  echo '{"base_url": "https://llm.example.com", "api_key": "${LLM_KEY}"}' | agent-box provider upsert claude gateway"#)]
    Upsert {
        #[command(flatten)]
        key: AgentAndId,
        #[command(flatten)]
        saving: Saving,
    },
    /// Deletes a provider from the library, and from the profiles that use it
    #[command(after_help = "Example:\n  agent-box provider delete claude gateway --force")]
    Delete {
        #[command(flatten)]
        key: AgentAndId,
        #[command(flatten)]
        deleting: Deleting,
    },
    /// Makes a profile use a provider, and removes what the previous one wrote
    #[command(after_help = "Example:\n  agent-box provider apply work gateway")]
    Apply(Placing),
    /// Takes a provider out of a profile; the library keeps it
    #[command(after_help = "Example:\n  agent-box provider remove work gateway")]
    Remove(Placing),
}

const LIST: List<ProviderInfo> = List {
    plural: "providers",
    first_step: "provider upsert AGENT ID",
    body: Some("settings_config"),
    headings: &["ID", "AGENT", "NAME", "MODEL", "URL"],
    row: |app, provider| {
        let config = &provider.settings_config;
        let mut variables = config.get("env").and_then(Value::as_object).into_iter().flatten();
        let url = config.get("base_url").or(variables.find(|(name, _)| name.ends_with("BASE_URL")).map(|(_, url)| url));
        vec![
            line(app, &provider.id),
            line(app, &provider.agent_type),
            cell(app, Some(&provider.name)),
            cell(app, config.get("model").and_then(Value::as_str)),
            cell(app, url.and_then(Value::as_str)),
        ]
    },
};

pub fn run(command: Command, app: &App) -> Result<()> {
    let find = |key: &AgentAndId| app.library.provider(&key.agent, &key.id);
    match command {
        Command::List(listing) => LIST.print(&app.library.providers(listing.agent.as_deref())?, &listing, app),
        Command::Show { key, format } if format.json => app.json(&find(&key)?),
        Command::Show { key, .. } => find(&key).map(|provider| show(&provider, app)),
        Command::Upsert { key, saving } => {
            key.check()?;
            saving.save(Request::upsert_provider(&key.agent, &key.id, &stdin::json(app)?)?, app)?;
            output::masked_json(app, &find(&key)?)
        }
        Command::Delete { key, deleting } => {
            deleting.delete(Request::delete_item(KIND, &key.id, Some(&key.agent))?, app)
        }
        Command::Apply(placing) => placing.apply(KIND, app),
        Command::Remove(placing) => placing.remove(KIND, app),
    }
}

fn show(provider: &ProviderInfo, app: &App) {
    let facts = vec![
        ("id", line(app, &provider.id)),
        ("name", line(app, &provider.name)),
        ("agent", line(app, &provider.agent_type)),
        ("owner", status::owners(&provider.owners)),
    ];
    output::details(app, facts, &provider.settings_config);
}
