//! Changes to a manifest and to the sources that it names: `add`, `remove` and `pull`.

mod add;
#[cfg(feature = "ui")]
mod agents;
mod paths;
mod pull;
mod remove;
mod revision;
mod skill_source;

pub use add::NewServer;
pub use skill_source::NewSkill;
