//! Errors as miette draws them, with an excerpt that is safe to print.

use std::fmt;

use miette::{Diagnostic, GraphicalReportHandler, GraphicalTheme, LabeledSpan, NamedSource, SourceCode};

use crate::error::Error;
use crate::model::Place;
use crate::secret;
use crate::text::{self, escape_controls};

const MOST_ERRORS: usize = 20;
const LONGEST_MESSAGE: usize = 2000;
/// Bytes of a long line that are shown on each side of the fault.
const REACH: usize = 80;

#[derive(Debug)]
struct Shown {
    message: String,
    help: Option<String>,
    excerpt: Option<(NamedSource<String>, LabeledSpan)>,
}

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Shown {}

impl Diagnostic for Shown {
    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(self.help.as_ref()?))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.excerpt.as_ref()?.0)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(std::iter::once(self.excerpt.as_ref()?.1.clone())))
    }
}

pub fn report(error: &Error) -> String {
    let handler =
        GraphicalReportHandler::new_themed(GraphicalTheme::unicode()).with_context_lines(0).with_wrap_lines(false);
    let (mut all, mut text) = (Vec::new(), String::new());
    flatten(error, &mut all);
    let mut seen = std::collections::HashSet::new();
    all.retain(|error| seen.insert(error.to_string()));
    for error in all.iter().take(MOST_ERRORS) {
        let mut message = error.message();
        message.truncate(message.floor_char_boundary(LONGEST_MESSAGE));
        let shown = Shown { message, help: error.help(), excerpt: error.place().map(excerpt) };
        if handler.render_report(&mut text, &shown).is_err() {
            text.push_str(&format!("{error}\n"));
        }
        text.push('\n');
    }
    if all.len() > MOST_ERRORS {
        text.push_str(&format!("  and {} more", all.len() - MOST_ERRORS));
    }
    text.trim_end().to_owned()
}

fn flatten<'e>(error: &'e Error, all: &mut Vec<&'e Error>) {
    all.push(error);
    error.related().iter().for_each(|related| flatten(related, all));
}

/// The one line at fault, after enough empty ones to keep its number.
fn excerpt(place: &Place) -> (NamedSource<String>, LabeledSpan) {
    let source = &place.file.text;
    let at = source.floor_char_boundary(place.span.start);
    let start = source[..at].rfind('\n').map_or(source.len() - text::strip_bom(source).len(), |end| end + 1).min(at);
    let line = source[start..].lines().next().unwrap_or_default();
    let clean = |text: &str| escape_controls(&text.replace('\t', " ")).into_owned();
    let masked = mask_line(source[..start].lines().next_back().unwrap_or_default(), line);

    let (from, to) = ((at - start).min(line.len()), line.floor_char_boundary(place.span.end.saturating_sub(start)));
    // Masking moves what follows it, so the mark is kept only where everything before it is untouched.
    let from = if masked.as_bytes().starts_with(&line.as_bytes()[..from]) {
        from
    } else {
        masked.len() - masked.trim_start().len()
    };
    let to = if masked == line { to.max(from) } else { masked.len() };
    let to = masked.floor_char_boundary(to.min(from + REACH));
    let before = clean(&masked[masked.floor_char_boundary(from.saturating_sub(REACH))..from]);
    let (marked, after) = (clean(&masked[from..to]), clean(&masked[to..masked.floor_char_boundary(to + REACH)]));

    let padding = "\n".repeat(place.line() - 1);
    let label = LabeledSpan::underline((padding.len() + before.len(), marked.len().max(1)));
    let name = escape_controls(&place.file.path.to_string_lossy()).into_owned();
    (NamedSource::new(name, format!("{padding}{before}{marked}{after} \n")), label)
}

/// Also masks a string that follows a flag such as `"--token"`, which may stand on the line before.
fn mask_line(previous: &str, line: &str) -> String {
    let mut flag = previous.rsplit(['"', '\'']).nth(1).and_then(secret::flag_name);
    let pieces = line.split_inclusive(['"', '\'']).enumerate().map(|(index, piece)| {
        if index % 2 == 0 {
            return piece.to_owned();
        }
        let string = piece.trim_end_matches(['"', '\'']);
        format!(
            "{}{}",
            secret::mask(std::mem::replace(&mut flag, secret::flag_name(string)), string),
            &piece[string.len()..]
        )
    });
    secret::mask(None, &pieces.collect::<String>()).into_owned()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::model::SourceFile;
    use crate::render::style::plain;

    fn shown(text: &str, marked: &str) -> String {
        let start = text.find(marked).unwrap();
        let file = Arc::new(SourceFile { path: "agent-box.kdl".into(), text: text.into() });
        plain(&report(&Error::new("wrong").at(&Place { file, span: start..start + marked.len() })))
    }

    #[test]
    fn the_excerpt_keeps_its_line_and_column() {
        let report = shown("a\r\nb\r\n  argz \"x\"\r\nd", "argz");
        assert!(report.contains("agent-box.kdl:3:3") && report.contains("3 │   argz \"x\""), "{report}");
    }

    #[test]
    fn the_excerpt_holds_no_credential_or_control_character() {
        for text in
            ["argz \"--token\" \"hunter22\" \"\x1b[2J\"", "\"--token\"\n\"hunter22\" argz", "argz TOKEN=\"hunter22\""]
        {
            let report = shown(text, "argz");
            assert!(report.contains("argz") && !report.contains("hunter22") && !report.contains('\x1b'), "{report}");
        }
    }
}
