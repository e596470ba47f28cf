//! Drift reports for CI. Whatever came from a file stays text in them.

use std::path::Path;

use super::plan::{body, remark, spelled, summary_line};
use super::style::plain;
use crate::model::{Place, value};
use crate::plan::{Action, Change, Plan};
use crate::text::escape_controls;

pub fn markdown(plan: &Plan) -> String {
    let warnings: String = plan.warnings.iter().map(|notice| plain(&super::plan::warning(notice)) + "\n").collect();
    let (heading, summary) = match plan.is_empty() {
        true => ("no drift", "No changes.".to_owned()),
        false => ("drift found", plain(&summary_line(plan))),
    };
    // Only a mark in the first column is coloured.
    let marked = plain(&body(plan)).lines().map(mark_first).collect::<String>() + &warnings;
    let longest_run = marked.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    let details =
        if marked.is_empty() { String::new() } else { format!("\n\n{fence}diff\n{}\n{fence}", marked.trim_end()) };
    format!("### agent-box: {heading}\n\n{summary}{details}")
}

fn mark_first(line: &str) -> String {
    let text = line.trim_start();
    match text.split_at_checked(2) {
        Some((mark @ ("+ " | "- " | "~ " | "! "), rest)) => {
            format!("{}{}{rest}\n", mark.replace('~', "!"), &line[..line.len() - text.len()])
        }
        _ => format!("{line}\n"),
    }
}

/// Workflow commands that annotate the manifest. Paths are given from `root`, the checkout.
pub fn github(plan: &Plan, manifest: &Path, root: &Path) -> String {
    let annotation = |level: &str, place: Option<&Place>, title: &str, message: &str| {
        let (file, line) = place.map_or((manifest, 1), |place| (&place.file.path, place.line()));
        let file = property(&file.strip_prefix(root).unwrap_or(file).to_string_lossy());
        format!("::{level} file={file},line={line},title={}::{}\n", property(title), data(message))
    };
    let changes = plan
        .changes
        .iter()
        .map(|change| annotation("error", change.place.as_ref(), &change.address, &describe(change)));
    let notices = [("error", &plan.conflicts), ("warning", &plan.warnings)].into_iter().flat_map(|(level, notices)| {
        notices.iter().map(move |notice| {
            annotation(level, notice.place.as_ref(), &notice.address, &escape_controls(&notice.message))
        })
    });
    let summary = if plan.is_empty() { "No changes.".into() } else { plain(&summary_line(plan)) };
    changes.chain(notices).chain([summary]).collect()
}

fn describe(change: &Change) -> String {
    const MOST_FIELDS: usize = 10;
    let verb = match change.action {
        Action::Create => "add",
        Action::Update => "change",
        Action::Delete => "remove",
        Action::Adopt => "adopt",
    };
    let first = format!("`agent-box apply` would {verb} {} \"{}\": {}", change.kind, change.id, remark(change));
    let fields = change.fields.iter().filter(|_| change.action == Action::Update).take(MOST_FIELDS).map(|field| {
        let [before, after] =
            [&field.before, &field.after].map(|value| value.as_ref().map_or("nothing".into(), spelled));
        format!("{}: {before} -> {after}", value::dotted(&field.path))
    });
    let lines = [first.trim_end_matches([':', ' ']).to_owned()].into_iter().chain(fields);
    lines.map(|line| escape_controls(&line).into_owned()).collect::<Vec<_>>().join("\n")
}

/// The runner also acts on `##[command]` anywhere in a line.
fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A").replace("##[", "## [")
}

fn property(text: &str) -> String {
    data(&escape_controls(text)).replace(':', "%3A").replace(',', "%2C")
}
