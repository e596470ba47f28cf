//! `skill`

use std::path::PathBuf;

use clap::ValueHint;

use super::item::{Deleting, Enabling, Format, Listing, Placing, Saving};
use super::output::{self, List, cell, line, optional};
use super::stdin;
use crate::api::{Request, SkillFields, SkillInfo};
use crate::cli::{App, status};
use crate::error::Result;
use crate::model::{Id, Kind, Value};

const KIND: Kind = Kind::Skill;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Lists the library's skills
    #[command(after_help = "Example:\n  agent-box skill list --type codex")]
    List(Listing),
    /// Shows one skill
    #[command(after_help = "Example:\n  agent-box skill show review --json")]
    Show {
        /// Its id in the library
        id: String,
        #[command(flatten)]
        format: Format,
    },
    /// Adds a skill, or changes the fields that are given and hashes its files again
    ///
    /// The fields may also come as JSON on stdin, such as {"repo_owner": "acme"}; a flag wins. No profile changes.
    #[command(after_help = "Example:\n  agent-box skill upsert review --directory skills/review")]
    Upsert(Box<Upsert>),
    /// Deletes a skill from the library, and from the profiles that have it; its source stays
    #[command(after_help = "Example:\n  agent-box skill delete review --force")]
    Delete {
        /// Its id in the library
        id: String,
        #[command(flatten)]
        deleting: Deleting,
    },
    /// Copies a skill into a profile
    #[command(after_help = "Example:\n  agent-box skill apply work review")]
    Apply(Placing),
    /// Takes a skill out of a profile; the library keeps it
    #[command(after_help = "Example:\n  agent-box skill remove work review")]
    Remove(Placing),
    /// Shows or changes the agents that a skill is enabled for
    #[command(after_help = "Example:\n  agent-box skill agents review --enable claude --enable codex")]
    Agents(Enabling),
}

#[derive(clap::Args)]
pub struct Upsert {
    /// Its id in the library, and its folder's name in a profile
    id: String,
    /// A name for people [default: that in SKILL.md, else the id]
    #[arg(long)]
    name: Option<String>,
    /// The folder that holds its SKILL.md
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    directory: Option<PathBuf>,
    /// What it is for [default: that in SKILL.md]
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// The owner of the repository that it came from
    #[arg(long, value_name = "OWNER")]
    repo_owner: Option<String>,
    /// That repository's name
    #[arg(long, value_name = "NAME")]
    repo_name: Option<String>,
    /// That repository's branch [default: main]
    #[arg(long, value_name = "BRANCH")]
    repo_branch: Option<String>,
    /// Where to read about it
    #[arg(long, value_name = "URL")]
    readme_url: Option<String>,
    /// Waits for JSON on stdin, however long it takes
    #[arg(long)]
    stdin: bool,
    #[command(flatten)]
    saving: Saving,
}

const LIST: List<SkillInfo> = List {
    plural: "skills",
    first_step: "skill upsert ID --directory DIR",
    body: None,
    headings: &["ID", "NAME", "AGENTS", "DESCRIPTION"],
    row: |app, skill| {
        vec![
            line(app, &skill.id),
            cell(app, Some(&skill.name)),
            output::agents(app, &skill.agent_types),
            cell(app, skill.description.as_deref()),
        ]
    },
};

pub fn run(command: Command, app: &App) -> Result<()> {
    match command {
        Command::List(listing) => LIST.print(&app.library.skills(listing.agent.as_deref())?, &listing, app),
        Command::Show { id, format } if format.json => app.json(&app.library.skill(&id)?),
        Command::Show { id, .. } => app.library.skill(&id).map(|skill| show(&skill, app)),
        Command::Upsert(args) => upsert(*args, app),
        Command::Delete { id, deleting } => deleting.delete(Request::delete_item(KIND, &id, None)?, app),
        Command::Apply(placing) => placing.apply(KIND, app),
        Command::Remove(placing) => placing.remove(KIND, app),
        Command::Agents(enabling) => enabling.run(KIND, app),
    }
}

fn upsert(args: Upsert, app: &App) -> Result<()> {
    let id = Id::new(args.id)?;
    let piped = stdin::optional_json(app, args.stdin)?.as_ref().map(SkillFields::from_json).transpose()?;
    let piped = piped.unwrap_or_default();
    let fields = SkillFields {
        name: args.name.or(piped.name),
        description: args.description.or(piped.description),
        directory: args.directory.or(piped.directory),
        repo_owner: args.repo_owner.or(piped.repo_owner),
        repo_name: args.repo_name.or(piped.repo_name),
        repo_branch: args.repo_branch.or(piped.repo_branch),
        readme_url: args.readme_url.or(piped.readme_url),
    };
    args.saving.save(Request::upsert_skill(&id, fields)?, app)?;
    output::masked_json(app, &app.library.skill(&id)?)
}

fn show(skill: &SkillInfo, app: &App) {
    let repository: Vec<&str> =
        [&skill.repo_owner, &skill.repo_name].into_iter().flatten().map(String::as_str).collect();
    let facts = vec![
        ("id", line(app, &skill.id)),
        ("name", line(app, &skill.name)),
        ("description", optional(app, skill.description.as_deref())),
        ("directory", optional(app, skill.directory.as_deref())),
        ("repository", line(app, &repository.join("/"))),
        ("branch", optional(app, skill.repo_branch.as_deref().filter(|_| !repository.is_empty()))),
        ("readme", optional(app, skill.readme_url.as_deref())),
        ("content hash", optional(app, skill.content_hash.as_deref())),
        ("agents", output::agents(app, &skill.agent_types)),
        ("owner", status::owners(&skill.owners)),
    ];
    output::details(app, facts, &Value::Null);
}
