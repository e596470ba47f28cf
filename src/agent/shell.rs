//! Templates as words of a POSIX shell.

use super::dialect::{self, Token};
use crate::model::{Piece, Template};

/// One double-quoted word. It never holds `${`, which some agents would expand into the script's text.
pub fn word(template: &Template) -> String {
    let mut word = String::from('"');
    let mut after_variable = false;
    for piece in template.pieces() {
        match piece {
            Piece::Env(name) => word.extend(["$", name]),
            Piece::Text(text) => {
                if after_variable && text.starts_with(dialect::is_name_char) {
                    word.push_str("\"\"");
                }
                let escaped = text.replace('\\', "\\\\").replace('"', "\\\"").replace('`', "\\`").replace('$', "\\$");
                word.push_str(&escaped.replace("${", "$\"\"{"));
            }
        }
        after_variable = matches!(piece, Piece::Env(_));
    }
    word + "\""
}

/// The inverse of [`word`], for the word that `text` starts with. Also gives what follows it.
pub(super) fn read_word(text: &str) -> Option<(Template, &str)> {
    let body = text.strip_prefix('"')?;
    let mut characters = body.char_indices().peekable();
    let end = loop {
        match characters.next()? {
            (_, '\\') => drop(characters.next()),
            (at, '"') if characters.next_if(|(_, next)| *next == '"').is_none() => break at,
            _ => {}
        }
    };
    let (inside, after) = body.split_at(end);
    let template = dialect::scan(inside, |rest| {
        if let Some(after) = rest.strip_prefix("\"\"") {
            return Some(Token::Text("", after));
        }
        if let Some((escaped @ ("\\" | "\"" | "`" | "$"), after)) =
            rest.strip_prefix('\\').and_then(|rest| rest.split_at_checked(1))
        {
            return Some(Token::Text(escaped, after));
        }
        dialect::bare_token(rest).or_else(|| rest.starts_with(['$', '`', '\\']).then_some(Token::Foreign))
    })?;
    Some((template, after.strip_prefix('"')?))
}

/// Text as one word, quoted only where it has to be.
pub fn quoted(text: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-./:@+,".contains(c);
    if !text.is_empty() && text.chars().all(plain) { text.into() } else { format!("'{}'", text.replace('\'', "'\\''")) }
}
