//! Terraform for coding agents.

mod agent;
mod error;
mod limits;
mod manifest;
mod model;
mod secret;
mod text;

pub use error::{Error, Result};
