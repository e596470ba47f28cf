//! Takes credentials out of a plan before anyone sees or stores it.

use std::collections::HashSet;

use super::Draft;
use super::report::{Field, Notice, Origin, Plan};
use super::step::Step;
use crate::model::Value;
use crate::secret::{self, MASK};

impl Plan {
    pub(crate) fn masked(mut self) -> Self {
        for change in &mut self.changes {
            change.fields.iter_mut().for_each(Field::mask);
            change.notes.iter_mut().for_each(mask_message);
        }
        let notices = self.conflicts.iter_mut().chain(&mut self.warnings);
        notices.for_each(|Notice { message, .. }| mask_message(message));
        self
    }
}

impl Draft {
    /// The texts that the plan hides for where they were found, whatever they look like.
    pub fn withheld(&self) -> HashSet<String> {
        let mut withheld = HashSet::new();
        for field in self.changes.iter().flat_map(|change| &change.fields).chain(&self.contested) {
            let [mut found, mut shown] = [HashSet::new(), HashSet::new()];
            field.before.iter().for_each(|before| gather_texts(before, &mut found));
            field.before_as_shown().iter().for_each(|before| gather_texts(before, &mut shown));
            withheld.extend(found.into_iter().filter(|text| !shown.contains(text)));
        }
        if self.undoes.is_some() {
            // History's plan is masked already, so whatever it doesn't show is withheld.
            let edits =
                self.steps.iter().filter_map(|step| if let Step::Edit(edit) = step { Some(edit) } else { None });
            edits
                .flat_map(|edit| serde_json::to_value(&edit.patches))
                .for_each(|all| gather_texts(&all, &mut withheld));
            let mut shown = HashSet::new();
            let fields = self.changes.iter().flat_map(|change| &change.fields);
            fields
                .flat_map(|field| field.before.iter().chain(&field.after))
                .for_each(|value| gather_texts(value, &mut shown));
            withheld.retain(|text| !shown.contains(text));
        }
        withheld
    }
}

fn gather_texts(value: &Value, found: &mut HashSet<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| gather_texts(item, found)),
        Value::Object(map) => map.values().for_each(|item| gather_texts(item, found)),
        Value::String(text) => drop(found.insert(text.clone())),
        other => drop(found.insert(other.to_string())),
    }
}

fn mask_message(text: &mut String) {
    if let std::borrow::Cow::Owned(masked) = secret::mask_message(text) {
        *text = masked;
    }
}

impl Field {
    fn before_as_shown(&self) -> Option<Value> {
        self.before.as_ref().map(|before| match self.origin {
            Origin::Ours => before.clone(),
            Origin::Foreign => hide_guarded(before, self.path.iter().any(|key| secret::guards_values(key))),
            Origin::Suspect => hide_unless_kept(before, self.after.as_ref()),
        })
    }

    fn mask(&mut self) {
        let name = self.path.last().map(String::as_str);
        self.before = self.before_as_shown().map(|value| secret::mask_value(name, &value));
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
