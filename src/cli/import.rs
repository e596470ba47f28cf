use std::process::ExitCode;

use super::App;
use crate::error::Result;

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(command: Command, _app: &App) -> Result<ExitCode> {
    match command {}
}
