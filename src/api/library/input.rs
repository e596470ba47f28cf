//! Checks on the JSON that every kind of upsert reads.

use crate::error::{Error, Result};
use crate::model::value::{dotted, get, leaves};
use crate::model::{Map, Value};
use crate::secret::{self, MASK};

/// Keys of `show --json` that an upsert passes over, so that its output can be edited and piped back.
const SHOWN_ONLY: [&str; 7] =
    ["id", "agent_types", "agent_type", "owners", "content_hash", "installed_at", "updated_at"];

pub fn refuse_unknown(rest: Map, known: &[&str]) -> Result<()> {
    let unknown = rest.keys().filter(|key| !SHOWN_ONLY.contains(&key.as_str()));
    Error::gather(
        unknown.map(|key| Error::new(format!("unknown field `{key}`")).with_field(key).with_suggestion(key, known)),
    )
}

/// Keeps masked output that is piped back from overwriting the credential that it hides.
pub fn refuse_masks(new: &Value, stored: &Value) -> Result<()> {
    let masks = |value: &Value| value.to_string().matches(MASK).count();
    if masks(new) <= masks(stored) || secret::mask_value(None, stored) == *stored {
        return Ok(());
    }
    let leaves = new.as_object().map(leaves).unwrap_or_default();
    let field = leaves.iter().find(|(_, leaf)| masks(leaf) > 0).map(|(path, _)| dotted(path)).unwrap_or_default();
    Err(Error::new(format!("`{field}` holds {MASK}, which stands for a credential and would replace it"))
        .with_field(field)
        .with_help("start from the output of `show --json`, which isn't masked"))
}

/// A warning for each value of `config` that looks like a credential.
pub fn literal_credentials(config: &Map) -> Vec<String> {
    let Value::Object(masked) = secret::mask_value(None, &config.clone().into()) else { return Vec::new() };
    let hidden = leaves(config).into_iter().filter(|(path, leaf)| get(&masked, path) != Some(leaf));
    let advice = "looks like a credential, and is stored as it is; `${NAME}` would refer to a variable instead";
    hidden.map(|(path, _)| format!("`{}` {advice}", dotted(&path))).collect()
}
