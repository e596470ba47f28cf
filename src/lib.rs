//! Terraform for coding agents.

mod agent;
mod document;
mod error;
#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing;
mod launch;
mod limits;
mod manifest;
mod model;
mod parallel;
mod secret;
mod source;
mod text;

pub use error::{Error, Result};
