//! The few colours that everything shares.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const CAUTION: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const QUIET: Style = AnsiColor::Cyan.on_default();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();

/// `text` in `style`, with whatever could drive the terminal shown as an escape.
pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}", crate::text::escape_controls(&text.to_string()))
}

pub fn plain(painted: &str) -> String {
    anstream::adapter::strip_str(painted).to_string()
}

/// Columns on screen, where a Chinese character takes two.
pub fn width(painted: &str) -> usize {
    unicode_width::UnicodeWidthStr::width(plain(painted).as_str())
}

pub fn padded(painted: &str, columns: usize) -> String {
    format!("{painted}{}", " ".repeat(columns.saturating_sub(width(painted))))
}
