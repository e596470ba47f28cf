//! Takes credentials out of a plan before anyone sees or stores it.

use super::report::{Field, Notice, Origin, Plan};
use crate::model::Value;
use crate::secret::{self, MASK};

impl Plan {
    pub(crate) fn masked(mut self) -> Self {
        for change in &mut self.changes {
            change.fields.iter_mut().for_each(Field::mask);
            change.notes.iter_mut().for_each(mask_text);
        }
        let notices = self.conflicts.iter_mut().chain(&mut self.warnings);
        notices.for_each(|Notice { message, .. }| mask_text(message));
        self
    }
}

fn mask_text(text: &mut String) {
    if let std::borrow::Cow::Owned(masked) = secret::mask(None, text) {
        *text = masked;
    }
}

impl Field {
    fn mask(&mut self) {
        let name = self.path.last().map(String::as_str);
        let before = self.before.as_ref().map(|before| match self.origin {
            Origin::Ours => before.clone(),
            Origin::Foreign => hide_guarded(before, self.path.iter().any(|key| secret::guards_values(key))),
            Origin::Suspect => hide_unless_kept(before, self.after.as_ref()),
        });
        self.before = before.map(|value| secret::mask_value(name, &value));
        self.after = self.after.as_ref().map(|value| secret::mask_value(name, value));
    }
}

/// `value` as found on disk, with everything under `env`, `headers` and auth keys hidden.
pub fn hide_guarded(value: &Value, guarded: bool) -> Value {
    match value {
        Value::Object(map) => {
            let hide =
                |(key, item): (&String, _)| (key.clone(), hide_guarded(item, guarded || secret::guards_values(key)));
            map.iter().map(hide).collect()
        }
        Value::Array(items) => items.iter().map(|item| hide_guarded(item, guarded)).collect(),
        Value::String(_) | Value::Number(_) if guarded => MASK.into(),
        other => other.clone(),
    }
}

fn hide_unless_kept(value: &Value, kept: Option<&Value>) -> Value {
    match (value, kept) {
        (Value::Array(items), Some(Value::Array(kept))) => {
            items.iter().map(|item| hide_guarded(item, !kept.contains(item))).collect()
        }
        _ => hide_guarded(value, true),
    }
}
