//! `validate` and `check`

use std::path::PathBuf;
use std::process::ExitCode;

use super::{App, FOUND_FAULT};
use crate::api::Request;
use crate::engine::{self, ManifestOptions};
use crate::error::Result;
use crate::plan::Plan;
use crate::render::ci;
use crate::render::style::{GOOD, paint};

/// Checks the manifest, its skills, and that each agent can express what it gets
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-box validate -f dotfiles/agent-box.kdl")]
pub struct ValidateArgs {
    /// Fails if agent-box.lock would change
    #[arg(long)]
    locked: bool,
}

pub fn validate(args: &ValidateArgs, app: &App) -> Result<ExitCode> {
    let options = ManifestOptions { locked: args.locked, ..app.manifest_options() };
    app.progress("Reading skills");
    let manifest = options.load(&app.home)?;
    let warnings = engine::validate(&app.library.world()?, &manifest, &options)?;
    app.warn_of(&Plan::new(Vec::new(), Vec::new(), warnings).masked());
    app.say(paint(GOOD, format_args!("{} is valid.", manifest.path.display())));
    Ok(ExitCode::SUCCESS)
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Markdown,
    Github,
}

/// Exits 1 if `apply` would change anything
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-box check --format markdown >> \"$GITHUB_STEP_SUMMARY\"")]
pub struct Args {
    /// Prints the plan as JSON
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// `markdown` suits a pull request or a job summary; `github` annotates the manifest
    #[arg(long, default_value = "text")]
    format: Format,
    /// Only this profile, and the library rows that it needs
    #[arg(long = "profile", value_name = "PROFILE")]
    profiles: Vec<String>,
    /// Always so: a lock that would change is an error
    #[arg(long, hide = true)]
    locked: bool,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let options = ManifestOptions { profiles: args.profiles, ..app.manifest_options() };
    app.progress("Checking");
    let draft = app.library.draft(&Request::check(options.clone()))?;
    let plan = app.visible(&draft);
    match args.format {
        _ if args.json => app.json(&plan)?,
        Format::Markdown => app.say(ci::markdown(&plan)),
        Format::Github => {
            let root = std::env::var_os("GITHUB_WORKSPACE").map(PathBuf::from).or_else(|| std::env::current_dir().ok());
            app.say(ci::github(&plan, &options.locate()?, &root.unwrap_or_default()));
        }
        Format::Text => {
            app.warn_of(&plan);
            app.say(app.plan_text(&draft, &plan, false)?);
            if !plan.is_empty() {
                let flag = if plan.conflicts.is_empty() { "" } else { " --take-over" };
                app.say(format!(
                    "`agent-box apply{flag}` makes the files match; `agent-box pull` keeps a hand edit instead."
                ));
            }
        }
    }
    Ok(if plan.is_empty() && !draft.is_pending { ExitCode::SUCCESS } else { ExitCode::from(FOUND_FAULT) })
}
