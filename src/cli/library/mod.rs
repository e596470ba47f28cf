//! The library by hand: each command states one request, or prints what a reader found.

mod editor;
mod hooks;
mod instructions;
mod item;
mod output;
mod profile;
mod provider;
mod server;
mod skill;
mod stdin;

use std::process::ExitCode;

use super::App;
use crate::error::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Keeps MCP servers in the library, and puts them in profiles
    #[command(subcommand, after_help = "Example:\n  agent-box mcp-server upsert files < server.json")]
    McpServer(server::Command),
    /// Keeps skills in the library, and puts them in profiles
    #[command(subcommand, after_help = "Example:\n  agent-box skill upsert review --directory skills/review")]
    Skill(skill::Command),
    /// Shows and replaces a profile's hooks
    #[command(subcommand, after_help = "Example:\n  agent-box hooks upsert work < hooks.json")]
    Hooks(hooks::Command),
    /// Keeps model providers in the library, and switches a profile between them
    #[command(subcommand, after_help = "Example:\n  agent-box provider apply work gateway")]
    Provider(provider::Command),
    /// Keeps instructions in the library, and writes them to a profile's CLAUDE.md or its like
    #[command(
        subcommand,
        visible_alias = "instructions",
        after_help = "Example:\n  agent-box claude-md upsert claude style < style.md"
    )]
    ClaudeMd(instructions::Command),
    /// Creates, shows and deletes profiles
    #[command(subcommand, after_help = "Example:\n  agent-box profile create work --type codex")]
    Profile(profile::Command),
}

pub fn run(command: Command, app: &App) -> Result<ExitCode> {
    if let Command::McpServer(server::Command::Show { .. })
    | Command::Skill(skill::Command::Show { .. })
    | Command::Hooks(hooks::Command::Show { .. })
    | Command::Provider(provider::Command::Show { .. })
    | Command::ClaudeMd(instructions::Command::Show { .. })
    | Command::Profile(profile::Command::Show { .. }) = command
    {
        app.mention_pending()?;
    }
    match command {
        Command::McpServer(command) => server::run(command, app),
        Command::Skill(command) => skill::run(command, app),
        Command::Hooks(command) => hooks::run(command, app),
        Command::Provider(command) => provider::run(command, app),
        Command::ClaudeMd(command) => instructions::run(command, app),
        Command::Profile(command) => profile::run(command, app),
    }
    .map(|()| ExitCode::SUCCESS)
}
