//! TOML, in which one table may be spread over many headers and dotted keys.

mod edit;
mod read;
mod sections;

pub use self::edit::edit;
pub use self::read::read;
use super::flow::quoted;

/// Bare where TOML allows it.
pub fn key(key: &str) -> String {
    let is_bare = !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if is_bare { key.to_owned() } else { quoted(key) }
}
