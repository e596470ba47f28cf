//! Unified diffs of the files that a plan changes, with credentials masked.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use anstyle::Style;
use similar::{ChangeTag, TextDiff};

use super::style::{BAD, GOOD, QUIET, STRONG, paint};
use crate::document::{Document, Splice};
use crate::error::Result;
use crate::model::{Syntax, Value};
use crate::plan::{ConfigEdit, Content, Draft, Field, Step};
use crate::secret::{self, MASK};
use crate::{limits, text};

const CONTEXT_LINES: usize = 3;
const LONGEST_LINE: usize = 2000;

/// `home` is where the steps' paths start.
pub fn of_draft(draft: &Draft, home: &Path, show_secrets: bool) -> Result<String> {
    let masks = (!show_secrets).then(|| Masks::of(draft));
    let mut shown = String::new();
    for step in &draft.steps {
        let name = step.path().to_string_lossy();
        match step {
            Step::Edit(edit) => shown += &config(&name, edit, masks.as_ref())?,
            Step::File(swap) => {
                let read = |path: &Path| text::read_bytes(&home.join(path), limits::INPUT_BYTES).ok().flatten();
                let before = if swap.before.is_some() { read(&swap.path) } else { Some(Vec::new()) };
                let after = match &swap.content {
                    Content::None => Some(Vec::new()),
                    Content::Bytes(bytes) => Some(bytes.to_vec()),
                    Content::CopyOf(path) | Content::Restored(path) => read(path),
                };
                let readable =
                    |bytes: Option<Vec<u8>>| text::decode(bytes?, "").ok().filter(|text| !text.contains('\0'));
                let mask = |text: String| if show_secrets { text } else { secret::mask(None, &text).into_owned() };
                shown += &match readable(before).zip(readable(after)) {
                    Some((before, after)) => unified(&name, &mask(before), &mask(after), 0),
                    None => format!(
                        "{}\n",
                        paint(STRONG, format_args!("{name} changes, and is binary or too large to show"))
                    ),
                };
            }
            _ => {}
        }
    }
    Ok(shown)
}

/// What the plan has worked out about values, which a file's text alone doesn't tell.
struct Masks {
    /// We wrote these or are about to, so they may be shown under `env` and `headers`.
    ours: HashSet<String>,
    hidden: HashSet<String>,
}

fn strings(value: &Value, found: &mut HashSet<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| strings(item, found)),
        Value::Object(map) => map.values().for_each(|item| strings(item, found)),
        Value::String(text) => drop(found.insert(text.clone())),
        other => drop(found.insert(other.to_string())),
    }
}

impl Masks {
    fn of(draft: &Draft) -> Self {
        let values = |plan: crate::plan::Plan| {
            let mut found = HashSet::new();
            let fields = plan.changes.iter().flat_map(|change| &change.fields);
            fields
                .flat_map(|Field { before, after, .. }| before.iter().chain(after))
                .for_each(|value| strings(value, &mut found));
            found
        };
        let ours = values(draft.to_plan().masked());
        let hidden = values(draft.to_plan()).difference(&ours).cloned().collect();
        Self { ours, hidden }
    }

    /// `text[window]`, masked. A masked value within `fresh` is marked, so that its line still differs.
    fn apply(&self, syntax: Syntax, text: &str, window: Range<usize>, fresh: &[Range<usize>]) -> Result<String> {
        let (mut masked, mut done, mut previous) = (String::new(), window.start, String::new());
        Document::parse("", syntax, text)?.scalars(&mut |path, span, value| {
            let plain = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            let flag = std::mem::replace(&mut previous, plain.clone());
            if span.end <= done || span.start >= window.end || value.is_boolean() || value.is_null() {
                return;
            }
            let is_item = path.last().is_some_and(|key| key.parse::<usize>().is_ok());
            let name = if is_item { secret::flag_name(&flag) } else { path.last().map(String::as_str) };
            let is_foreign = path.iter().any(|key| secret::guards_values(key)) && !self.ours.contains(&plain);
            let shown = if is_foreign || self.hidden.contains(&plain) && secret::find(name, &plain).is_empty() {
                MASK.into()
            } else {
                secret::mask(name, &plain)
            };
            if shown != plain {
                let mark = if fresh.iter().any(|fresh| fresh.start < span.end && span.start < fresh.end) {
                    " (new)"
                } else {
                    ""
                };
                let line_breaks =
                    "\n".repeat(text[span.start.max(done)..span.end.min(window.end)].matches('\n').count());
                masked += &secret::mask(None, &text[done..span.start.max(done)]);
                masked += &format!("{}{line_breaks}", Value::from(format!("{shown}{mark}")));
                done = span.end.min(window.end);
            }
        });
        Ok(masked + &secret::mask(None, &text[done..window.end]))
    }
}

/// Only the lines around the splices are looked at, since the file may be huge.
fn config(name: &str, edit: &ConfigEdit, masks: Option<&Masks>) -> Result<String> {
    let (old, new) = (edit.text.as_str(), edit.pieces()?.concat());
    let Some((first, last)) = edit.splices.first().zip(edit.splices.last()) else { return Ok(String::new()) };
    let start = old[..first.at].rmatch_indices('\n').nth(CONTEXT_LINES + 1).map_or(0, |(at, _)| at + 1);
    let rest = &old[last.at + last.old.len()..];
    let tail = rest.len() - rest.match_indices('\n').nth(CONTEXT_LINES + 1).map_or(rest.len(), |(at, _)| at + 1);
    let fresh: Vec<_> = Splice::invert(&edit.splices)
        .iter()
        .filter(|splice| !splice.new.is_empty())
        .map(|splice| splice.at..splice.at + splice.old.len())
        .collect();
    let part = |text: &str, fresh| match masks {
        Some(masks) => masks.apply(edit.syntax, text, start..text.len() - tail, fresh),
        None => Ok(text[start..text.len() - tail].to_owned()),
    };
    Ok(unified(name, &part(old, &[])?, &part(&new, &fresh)?, old[..start].matches('\n').count()))
}

/// `skipped` is the number of lines above both texts.
fn unified(name: &str, old: &str, new: &str, skipped: usize) -> String {
    let diff = TextDiff::from_lines(old, new);
    let mut lines = vec![paint(STRONG, format_args!("--- {name}")), paint(STRONG, format_args!("+++ {name}"))];
    for hunk in diff.grouped_ops(CONTEXT_LINES) {
        let Some((first, last)) = hunk.first().zip(hunk.last()) else { continue };
        let extent =
            |start: usize, end: usize| format!("{},{}", skipped + start + usize::from(end > start), end - start);
        let extents = [
            extent(first.old_range().start, last.old_range().end),
            extent(first.new_range().start, last.new_range().end),
        ];
        lines.push(paint(QUIET, format_args!("@@ -{} +{} @@", extents[0], extents[1])));
        for change in hunk.iter().flat_map(|operation| diff.iter_changes(operation)) {
            let (mark, style) = match change.tag() {
                ChangeTag::Delete => ('-', BAD),
                ChangeTag::Insert => ('+', GOOD),
                ChangeTag::Equal => (' ', Style::new()),
            };
            let line = change.value().trim_end_matches(['\r', '\n']);
            let (kept, cut) = line.split_at(line.floor_char_boundary(LONGEST_LINE));
            lines.push(paint(
                style,
                format_args!("{mark}{}{}", kept.replace('\t', "    "), if cut.is_empty() { "" } else { "…" }),
            ));
        }
    }
    lines.join("\n") + "\n\n"
}
