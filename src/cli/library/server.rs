//! `mcp-server`

use serde_json::json;

use super::editor::{self, Edit};
use super::item::{Deleting, Enabling, Format, Listing, Placing, Saving};
use super::output::{self, List, cell, line, optional};
use super::stdin;
use crate::api::{Request, ServerInfo};
use crate::cli::review::NO_CHANGES;
use crate::cli::{App, status};
use crate::error::{Error, Result};
use crate::model::{Id, Kind, Value};

const KIND: Kind = Kind::McpServer;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Lists the library's servers
    #[command(after_help = "Example:\n  agent-box mcp-server list --type codex")]
    List(Listing),
    /// Shows one server; only --json leaves its credentials unmasked
    #[command(after_help = "Example:\n  agent-box mcp-server show files --json")]
    Show {
        /// Its id in the library
        id: String,
        #[command(flatten)]
        format: Format,
    },
    /// Adds or replaces a server, from JSON on stdin
    ///
    /// The JSON is {"name", "server_config", "description", "homepage", "docs", "tags"}, or a server as its README
    /// prints it. No profile changes.
    #[command(after_help = r#"Example:
  echo '{"command": "npx", "args": ["-y", "mcp-files"]}' | agent-box mcp-server upsert files"#)]
    Upsert {
        /// Its id in the library, and its name in a profile
        id: String,
        /// A name for people [default: the JSON's, else the id]
        #[arg(long)]
        name: Option<String>,
        #[command(flatten)]
        saving: Saving,
    },
    /// Writes a new server in $EDITOR
    #[command(after_help = "Example:\n  agent-box mcp-server add files")]
    Add(Editing),
    /// Changes a server in $EDITOR
    #[command(after_help = "Example:\n  EDITOR='code --wait' agent-box mcp-server edit files")]
    Edit(Editing),
    /// Deletes a server from the library, and from the profiles that have it
    #[command(after_help = "Example:\n  agent-box mcp-server delete files --force")]
    Delete {
        /// Its id in the library
        id: String,
        #[command(flatten)]
        deleting: Deleting,
    },
    /// Writes a server into a profile
    #[command(after_help = "Example:\n  agent-box mcp-server apply work files")]
    Apply(Placing),
    /// Takes a server out of a profile; the library keeps it
    #[command(after_help = "Example:\n  agent-box mcp-server remove work files")]
    Remove(Placing),
    /// Shows or changes the agents that a server is enabled for
    #[command(after_help = "Example:\n  agent-box mcp-server agents files --enable claude --disable codex")]
    Agents(Enabling),
}

#[derive(clap::Args)]
pub struct Editing {
    /// Its id in the library
    id: String,
    #[command(flatten)]
    saving: Saving,
}

const LIST: List<ServerInfo> = List {
    plural: "MCP servers",
    first_step: "mcp-server add ID",
    body: Some("server_config"),
    headings: &["ID", "NAME", "TYPE", "AGENTS", "DESCRIPTION"],
    row: |app, server| {
        vec![
            line(app, &server.id),
            cell(app, Some(&server.name)),
            cell(app, server.server_config.get("type").and_then(Value::as_str)),
            output::agents(app, &server.agent_types),
            cell(app, server.description.as_deref()),
        ]
    },
};

pub fn run(command: Command, app: &App) -> Result<()> {
    match command {
        Command::List(listing) => LIST.print(&app.library.servers(listing.agent.as_deref())?, &listing, app),
        Command::Show { id, format } if format.json => app.json(&app.library.server(&id)?),
        Command::Show { id, .. } => app.library.server(&id).map(|server| show(&server, app)),
        Command::Upsert { id, name, saving } => {
            let id = Id::new(id)?;
            saving.save(Request::upsert_server(&id, name.as_deref(), &stdin::json(app)?)?, app)?;
            output::masked_json(app, &app.library.server(&id)?)
        }
        Command::Add(editing) => editing.add(app),
        Command::Edit(editing) => editing.edit(app),
        Command::Delete { id, deleting } => deleting.delete(Request::delete_item(KIND, &id, None)?, app),
        Command::Apply(placing) => placing.apply(KIND, app),
        Command::Remove(placing) => placing.remove(KIND, app),
        Command::Agents(enabling) => enabling.run(KIND, app),
    }
}

fn show(server: &ServerInfo, app: &App) {
    let facts = vec![
        ("id", line(app, &server.id)),
        ("name", line(app, &server.name)),
        ("description", optional(app, server.description.as_deref())),
        ("homepage", optional(app, server.homepage.as_deref())),
        ("docs", optional(app, server.docs.as_deref())),
        ("tags", line(app, &server.tags.join(", "))),
        ("agents", output::agents(app, &server.agent_types)),
        ("owner", status::owners(&server.owners)),
    ];
    output::details(app, facts, &server.server_config);
}

/// What `upsert` would read to leave `server` as it is.
fn editable(server: &ServerInfo) -> Value {
    json!({
        "name": server.name,
        "server_config": server.server_config,
        "description": server.description.as_deref().unwrap_or_default(),
        "homepage": server.homepage.as_deref().unwrap_or_default(),
        "docs": server.docs.as_deref().unwrap_or_default(),
        "tags": server.tags,
    })
}

impl Editing {
    fn stored(&self, app: &App) -> Result<Option<Value>> {
        Ok(app.library.servers(None)?.iter().find(|server| server.id == self.id).map(editable))
    }

    fn add(&self, app: &App) -> Result<()> {
        let id = &self.id;
        if self.stored(app)?.is_some() {
            return Err(Error::new(format!("the library already has {KIND} \"{id}\""))
                .with_help(format!("run `agent-box {KIND} edit {id}`")));
        }
        let config = json!({"type": "stdio", "command": "", "args": [], "env": {}});
        let start =
            json!({"name": id, "server_config": config, "description": "", "homepage": "", "docs": "", "tags": []});
        match self.open(&start, None, app)? {
            Edit::Saved => Ok(()),
            Edit::Abandoned => Err(Error::new("nothing was filled in, so no server was added")
                .with_help("give it a `command` or a `url`, and save the file")),
        }
    }

    fn edit(&self, app: &App) -> Result<()> {
        let server = app.library.server(&self.id)?;
        // Said before the editor opens, so that nobody types in vain.
        if let Some(manifest) = server.owners.first().filter(|_| !self.saving.take_over) {
            return Err(Error::new(format!("manifest \"{manifest}\" owns {KIND} \"{}\"", self.id))
                .with_help("change it there, or pass `--take-over`"));
        }
        let start = editable(&server);
        if self.open(&start, Some(&start), app)? == Edit::Abandoned {
            app.say(NO_CHANGES);
        }
        Ok(())
    }

    fn open(&self, start: &Value, stored: Option<&Value>, app: &App) -> Result<Edit> {
        let id = Id::new(&self.id)?;
        let edit = editor::edit(app, &id, start, &format!("{KIND} upsert {id}"), |json| {
            let request = Request::upsert_server(&id, None, json)?;
            if self.stored(app)?.as_ref() != stored {
                return Err(Error::new(format!("{KIND} \"{id}\" changed in the library while the editor was open"))
                    .with_help(format!("compare your edit with `agent-box {KIND} show {id}`")));
            }
            self.saving.save(request, app)
        })?;
        if edit == Edit::Saved {
            output::masked_json(app, &app.library.server(&id)?)?;
        }
        Ok(edit)
    }
}
