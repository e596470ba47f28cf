//! `claude-md`, also called `instructions`

use super::item::{AgentAndId, Deleting, Format, Listing, Placing, Saving};
use super::output::{self, List, cell, line};
use super::stdin;
use crate::api::{InstructionsInfo, Request};
use crate::cli::App;
use crate::error::Result;
use crate::model::Kind;
use crate::{secret, text};

const KIND: Kind = Kind::Instructions;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Lists the library's instructions
    #[command(after_help = "Example:\n  agent-box claude-md list --type claude")]
    List(Listing),
    /// Prints the Markdown of one item
    #[command(after_help = "Example:\n  agent-box claude-md show claude style")]
    Show {
        #[command(flatten)]
        key: AgentAndId,
        #[command(flatten)]
        format: Format,
    },
    /// Adds or replaces instructions, from Markdown on stdin; no profile changes
    #[command(after_help = "Example:\n  agent-box claude-md upsert codex style < style.md")]
    Upsert {
        #[command(flatten)]
        key: AgentAndId,
        #[command(flatten)]
        saving: Saving,
    },
    /// Deletes instructions from the library, and from the profiles that have them
    #[command(after_help = "Example:\n  agent-box claude-md delete claude style --force")]
    Delete {
        #[command(flatten)]
        key: AgentAndId,
        #[command(flatten)]
        deleting: Deleting,
    },
    /// Makes them a profile's instruction file
    #[command(after_help = "Example:\n  agent-box claude-md apply work style")]
    Apply(Placing),
    /// Takes them out of a profile; the library keeps them
    #[command(after_help = "Example:\n  agent-box claude-md remove work style")]
    Remove(Placing),
}

const LIST: List<InstructionsInfo> = List {
    plural: "instructions",
    first_step: "claude-md upsert AGENT ID",
    body: Some("content"),
    headings: &["ID", "AGENT", "NAME", "BEGINS"],
    row: |app, item| {
        vec![
            line(app, &item.id),
            line(app, &item.agent_type),
            cell(app, Some(&item.name)),
            cell(app, item.content.lines().find(|line| !line.trim().is_empty())),
        ]
    },
};

pub fn run(command: Command, app: &App) -> Result<()> {
    let find = |key: &AgentAndId| app.library.instructions(&key.agent, &key.id);
    match command {
        Command::List(listing) => LIST.print(&app.library.all_instructions(listing.agent.as_deref())?, &listing, app),
        Command::Show { key, format } if format.json => app.json(&find(&key)?),
        Command::Show { key, .. } => find(&key).map(|item| show(&item.content, app)),
        Command::Upsert { key, saving } => {
            key.check()?;
            let content = stdin::text(app, "the Markdown")?;
            saving.save(Request::upsert_instructions(&key.agent, &key.id, &content)?, app)?;
            output::masked_json(app, &find(&key)?)
        }
        Command::Delete { key, deleting } => {
            deleting.delete(Request::delete_item(KIND, &key.id, Some(&key.agent))?, app)
        }
        Command::Apply(placing) => placing.apply(KIND, app),
        Command::Remove(placing) => placing.remove(KIND, app),
    }
}

/// Line breaks and tabs are the text's own layout, so they aren't escaped.
fn show(content: &str, app: &App) {
    let content = if app.show_secrets { content.into() } else { secret::mask(None, content) };
    let escaped = |line: &str| line.split('\t').map(text::escape_controls).collect::<Vec<_>>().join("\t");
    app.write(content.lines().map(|line| escaped(line) + "\n").collect::<String>().as_bytes());
}
