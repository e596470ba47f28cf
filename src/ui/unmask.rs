//! Puts stored credentials back where an edit has left their masks.
//!
//! A mask is known by its keys and by the text before it. Where that doesn't settle which credential it stands for,
//! the edit is refused: a guess could send one service's key to another.

use std::collections::BTreeMap;

use crate::error::{Error, Result};
use crate::model::{KeyPath, Value};
use crate::plan::hide_guarded;
use crate::secret::{self, MASK};

/// How a stored value was masked for the page.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Masking {
    /// What looks like a credential.
    Credentials,
    /// Also everything under `env`, `headers` and auth keys, as for a file that others write too.
    Guarded,
}

impl Masking {
    pub fn apply(self, value: &Value) -> Value {
        match self {
            Self::Credentials => secret::mask_value(None, value),
            Self::Guarded => secret::mask_value(None, &hide_guarded(value, false)),
        }
    }

    /// `typed`, with what `stored` has in place of each mask.
    pub fn restore(self, typed: &Value, stored: &Value) -> Result<Value> {
        let (mut shown, mut stored, mut restored) = (self.apply(stored), stored.clone(), typed.clone());
        let mut hidden = Vec::new();
        for (shown, stored) in leaves(&mut shown).iter().zip(leaves(&mut stored)) {
            hidden.extend(shown.masks().into_iter().zip(stored.behind_masks(shown)));
        }
        let mut leaves = leaves(&mut restored);
        let masks: Vec<Mask> = leaves.iter().flat_map(Leaf::masks).collect();
        let mut values = pair_up(&masks, &hidden)?.into_iter();
        for leaf in &mut leaves {
            leaf.fill(&mut values);
        }
        // An edit to a credential's name could otherwise bring it to the screen, in the plan.
        let (mut before, mut after) = (self.apply(typed), self.apply(&restored));
        let pairs = self::leaves(&mut before).into_iter().zip(self::leaves(&mut after));
        let exposed = pairs.into_iter().find(|(before, after)| before.value != after.value).map(|(leaf, _)| leaf.path);
        exposed.map_or(Ok(restored), |path| Err(unknown(&path)))
    }
}

struct Leaf<'v> {
    /// Without positions in lists, so that a list can be reordered.
    path: KeyPath,
    /// Its key, or the flag before it.
    name: Option<String>,
    value: &'v mut Value,
}

struct Mask {
    path: KeyPath,
    /// What stands before it on its line, the flag included.
    lead: String,
}

fn leaves(value: &mut Value) -> Vec<Leaf<'_>> {
    fn collect<'v>(value: &'v mut Value, path: &[String], name: Option<String>, found: &mut Vec<Leaf<'v>>) {
        match value {
            Value::Object(map) => {
                for (key, item) in map {
                    collect(item, &[path, std::slice::from_ref(key)].concat(), Some(key.clone()), found);
                }
            }
            Value::Array(items) => {
                let mut flag = None;
                for item in items {
                    let next = item.as_str().and_then(secret::flag_name).map(str::to_owned);
                    collect(item, path, std::mem::replace(&mut flag, next), found);
                }
            }
            value => found.push(Leaf { path: path.to_vec(), name, value }),
        }
    }
    let mut found = Vec::new();
    collect(value, &[], None, &mut found);
    found
}

impl Leaf<'_> {
    fn text(&self) -> &str {
        self.value.as_str().unwrap_or_default()
    }

    fn masks(&self) -> Vec<Mask> {
        const LONGEST_LEAD: usize = 200;
        let (text, name) = (self.text(), self.name.as_deref().unwrap_or_default());
        let mask = |(at, _): (usize, &str)| {
            let before = &text[text.floor_char_boundary(at.saturating_sub(LONGEST_LEAD))..at];
            Mask { path: self.path.clone(), lead: format!("{name} {}", before.rsplit('\n').next().unwrap_or(before)) }
        };
        text.match_indices(MASK).map(mask).collect()
    }

    /// What each mask in `shown` stands for. Asterisks that were there all along stand for themselves.
    fn behind_masks(&self, shown: &Leaf) -> Vec<Value> {
        if shown.text() == MASK {
            return vec![self.value.clone()];
        }
        let text = self.text();
        let asterisks = |plain: &str| vec![Value::from(MASK); plain.matches(MASK).count()];
        let (mut values, mut done) = (Vec::new(), 0);
        for range in secret::find(self.name.as_deref(), text) {
            values.extend(asterisks(&text[done..range.start]));
            done = range.end;
            values.push(text[range].into());
        }
        values.extend(asterisks(&text[done..]));
        values
    }

    fn fill<'a>(&mut self, values: &mut impl Iterator<Item = Option<&'a Value>>) {
        if self.text() == MASK {
            *self.value = values.next().flatten().cloned().unwrap_or(MASK.into());
        } else if let Some((start, rest)) = self.text().split_once(MASK) {
            let filled = rest
                .split(MASK)
                .flat_map(|plain| [values.next().flatten().and_then(Value::as_str).unwrap_or(MASK), plain]);
            *self.value = std::iter::once(start).chain(filled).collect::<String>().into();
        }
    }
}

/// What tells masks under the same keys apart, from the surest down.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Clue {
    Lead,
    LastWord,
    /// No other is left there.
    Alone,
}

impl Mask {
    fn group(&self, clue: Clue) -> (&[String], &str) {
        let last_word = || self.lead.rsplit(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty());
        match clue {
            Clue::Lead => (&self.path, &self.lead),
            Clue::LastWord => (&self.path, last_word().unwrap_or_default()),
            Clue::Alone => (&self.path, ""),
        }
    }

    /// Asterisks are Markdown too, so here they may be no mask at all.
    fn is_in_prose(&self) -> bool {
        self.path == ["content"]
    }
}

/// The value for each of `masks`. `None` for plain asterisks.
fn pair_up<'h>(masks: &[Mask], hidden: &'h [(Mask, Value)]) -> Result<Vec<Option<&'h Value>>> {
    let mut values = vec![None; masks.len()];
    let mut free: Vec<&(Mask, Value)> = hidden.iter().collect();
    for clue in [Clue::Lead, Clue::LastWord, Clue::Alone] {
        let mut groups = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
        for (mask, value) in masks.iter().zip(&mut values).filter(|(_, value)| value.is_none()) {
            groups.entry(mask.group(clue)).or_default().0.push(value);
        }
        for pair in std::mem::take(&mut free) {
            groups.entry(pair.0.group(clue)).or_default().1.push(pair);
        }
        for (wanting, stored) in groups.into_values() {
            let is_settled = clue != Clue::Alone || matches!(stored[..], [(only, _)] if !only.is_in_prose());
            if is_settled && wanting.len() == stored.len() {
                wanting.into_iter().zip(stored).for_each(|(value, (_, stored))| *value = Some(stored));
            } else {
                free.extend(stored);
            }
        }
    }
    let is_none_missing = free.iter().all(|(_, value)| value == MASK);
    let mut unpaired = masks.iter().zip(&values).filter(|(_, value)| value.is_none()).map(|(mask, _)| mask);
    let lost = unpaired.find(|mask| !(mask.is_in_prose() && is_none_missing));
    lost.map(|mask| unknown(&mask.path)).map_or(Ok(values), Err)
}

fn unknown(path: &[String]) -> Error {
    Error::new(format!("`{}` holds a mask that stands for no stored value there", path.join(".")))
        .with_field(path.join("."))
        .with_help("type the value in its place, or leave the mask and the name before it as they were")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn restored(typed: Value, stored: Value) -> Result<Value, String> {
        Masking::Credentials.restore(&typed, &stored).map_err(|error| error.field().unwrap().to_owned())
    }

    #[test]
    fn what_was_shown_restores_to_what_is_stored() {
        let stored = json!({
            "args": ["--token", "first", "--token", "second", MASK],
            "env": {"PORT": 80, "API_KEY": "hunter2", "DB": "postgres://me:pw@host/db?password=other"},
            "content": "********\nAPI_KEY=abc123\n-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n",
        });
        for masking in [Masking::Credentials, Masking::Guarded] {
            assert!(!masking.apply(&stored).to_string().contains("hunter2"));
            assert_eq!(masking.restore(&masking.apply(&stored), &stored).unwrap(), stored);
        }
    }

    #[test]
    fn a_credential_follows_its_name_through_an_edit() {
        for (stored, typed, expected) in [
            (
                json!(["--token", "first", "--api-key", "second"]),
                json!(["-v", "--api-key", MASK, "--token", MASK]),
                json!(["-v", "--api-key", "second", "--token", "first"]),
            ),
            (
                json!("https://old/mcp?token=first&api_key=second"),
                json!("https://new/v2?api_key=********"),
                json!("https://new/v2?api_key=second"),
            ),
            (
                json!({"content": "dev KEY=first\nlive KEY=second"}),
                json!({"content": "********\nlive KEY=********\ndev KEY=********"}),
                json!({"content": "********\nlive KEY=second\ndev KEY=first"}),
            ),
            (json!(["--key", "first"]), json!(["--token", MASK]), json!(["--token", "first"])),
            (json!({"KEY": "first"}), json!({"KEY": "second"}), json!({"KEY": "second"})),
        ] {
            assert_eq!(restored(typed, stored), Ok(expected));
        }
    }

    #[test]
    fn a_mask_that_is_in_doubt_is_refused() {
        for (stored, typed, field) in [
            (json!({"env": {"A_TOKEN": "first"}}), json!({"env": {"B_TOKEN": MASK}}), "env.B_TOKEN"),
            (json!({"args": ["--key", "first", "--key", "second"]}), json!({"args": ["--key", MASK]}), "args"),
            (json!({"content": "API_KEY=first"}), json!({"content": "the KEY is ********"}), "content"),
            (json!({"content": "API_KEY=first"}), json!({"content": "KEY ********"}), "content"),
            (json!({"args": ["--key", "first"]}), json!({"args": ["--shown", MASK]}), "args"),
            (json!(null), json!({"api_key": MASK}), "api_key"),
        ] {
            assert_eq!(restored(typed, stored), Err(field.into()));
        }
    }
}
