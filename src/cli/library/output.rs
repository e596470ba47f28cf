//! Printing what the library holds. Any of it may hold a credential, or drive a terminal.

use serde::Serialize;

use super::item::Listing;
use crate::cli::App;
use crate::error::{Error, Result};
use crate::model::Value;
use crate::model::value::{dotted, leaves};
use crate::{render, secret, text};

/// The most columns that one cell of free text takes in a table.
const WIDEST_CELL: usize = 60;

pub fn line(app: &App, text: &str) -> String {
    if app.show_secrets { text::escape_controls(text).into_owned() } else { text::presentable(text) }
}

pub fn optional(app: &App, text: Option<&str>) -> String {
    line(app, text.unwrap_or_default())
}

/// Free text on one line, short enough for a table.
pub fn cell(app: &App, text: Option<&str>) -> String {
    let words: Vec<&str> = text.unwrap_or_default().split_whitespace().collect();
    render::clipped(&line(app, &words.join(" ")), WIDEST_CELL)
}

pub fn agents(app: &App, agents: &[String]) -> String {
    if agents.is_empty() { "none".into() } else { line(app, &agents.join(", ")) }
}

fn to_value(item: &impl Serialize) -> Result<Value> {
    serde_json::to_value(item).map_err(|cause| Error::new(format!("cannot write JSON: {cause}")))
}

pub fn masked(app: &App, value: &Value) -> Value {
    if app.show_secrets { value.clone() } else { secret::mask_value(None, value) }
}

pub fn masked_json(app: &App, item: &impl Serialize) -> Result<()> {
    app.json(&masked(app, &to_value(item)?))
}

/// `facts` and then each leaf of `config`, one on a line.
pub fn details(app: &App, facts: Vec<(&str, String)>, config: &Value) {
    let config = masked(app, config);
    let leaf = |(path, value): (Vec<String>, &Value)| {
        let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        (dotted(&path), text::escape_controls(&value).into_owned())
    };
    let leaves: Vec<_> = config.as_object().map(leaves).into_iter().flatten().map(leaf).collect();
    app.say(render::pairs(facts.into_iter().chain(leaves.iter().map(|(path, value)| (path.as_str(), value.clone())))));
}

/// How one kind of item is listed.
pub struct List<T> {
    pub plural: &'static str,
    /// The command that adds the first one.
    pub first_step: &'static str,
    /// The key that only `show --json` has.
    pub body: Option<&'static str>,
    pub headings: &'static [&'static str],
    pub row: fn(&App, &T) -> Vec<String>,
}

impl<T: Serialize> List<T> {
    pub fn print(&self, items: &[T], listing: &Listing, app: &App) -> Result<()> {
        app.mention_pending()?;
        if listing.json {
            let mut items = items.iter().map(to_value).collect::<Result<Vec<_>>>()?;
            for item in items.iter_mut().filter_map(Value::as_object_mut) {
                item.retain(|key, _| self.body != Some(key));
            }
            return app.json(&items);
        }
        app.say(match &listing.agent {
            _ if !items.is_empty() => render::table(self.headings, items.iter().map(|item| (self.row)(app, item))),
            Some(agent) => line(app, &format!("There are no {} for {agent}.", self.plural)),
            None => format!("There are no {} yet. Start with `agent-box {}`.", self.plural, self.first_step),
        });
        Ok(())
    }
}
