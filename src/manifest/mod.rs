//! The manifest: one language in two syntaxes, read into one model.

mod context;
mod select;
mod types;

pub use context::{Context, locate};
pub use types::{Declared, Instructions, Manifest, Origin, Profile, Selection, SetFilter, SkillSpec, Targets, Warning};
