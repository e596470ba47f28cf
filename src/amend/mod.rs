//! Changes to a manifest and to the sources that it names: `add`, `remove` and `pull`.

mod agents;
mod revision;
