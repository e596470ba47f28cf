//! What the targets in `fuzz/` call. Each function panics on a fault.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use crate::document::parse_pasted;
use crate::document::trial::{Dice, try_all};
use crate::manifest::{Context, load_with};
use crate::model::Syntax;

/// Edits are seeded by the text, so that one input always gives one run.
fn edit(syntax: Syntax, text: &str) {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    try_all(syntax, text, &mut Dice(hasher.finish()));
}

/// The JSON reader and editor, and the reader of pasted JSON, which must take what `serde_json` takes.
pub fn json(text: &str) {
    edit(Syntax::Json, text);
    edit(Syntax::Jsonc, text);
    if let (Err(error), Ok(_)) = (parse_pasted("input", text), serde_json::from_str::<serde_json::Value>(text)) {
        assert!(["twice", "limit"].iter().any(|reason| error.raw_message().contains(reason)), "{error}");
    }
}

/// The TOML reader and editor.
pub fn toml(text: &str) {
    edit(Syntax::Toml, text);
}

/// The YAML reader and editor.
pub fn yaml(text: &str) {
    edit(Syntax::Yaml, text);
}

/// The manifest reader, in both syntaxes.
pub fn manifest(text: &str) {
    let folder = PathBuf::from("/nonexistent");
    let context = Context { user_home: folder.clone(), ..Context::default() };
    for name in ["agent-box.kdl", "agent-box.toml"] {
        let path = folder.join(name);
        if let Err(error) = load_with(&path, &context, &BTreeMap::from([(path.clone(), text.to_owned())])) {
            assert!([&error].into_iter().chain(error.related()).all(|error| !error.to_string().is_empty()));
        }
    }
}
