use std::fmt;

use crate::error::{Error, Result};

/// Text with references to environment variables that the agent reads when it runs.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Template(Vec<Piece>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    Env(String),
}

impl Template {
    pub fn literal(text: impl Into<String>) -> Self {
        [Piece::Text(text.into())].into_iter().collect()
    }

    /// Reads `${NAME}` references and the `$${` escape.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_with(text, |_| Ok(None))
    }

    /// As [`parse`](Self::parse), but asks `expand` first about whatever stands between `${` and `}`.
    pub fn parse_with(text: &str, mut expand: impl FnMut(&str) -> Result<Option<Template>>) -> Result<Self> {
        let mut template = Self::default();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once("${") {
            // Before a brace each pair of dollars is one literal dollar, so `$$${A}` is a dollar and then a reference.
            let plain = before.trim_end_matches('$');
            let dollars = before.len() - plain.len() + 1;
            template.push(Piece::Text(format!("{plain}{}", "$".repeat(dollars / 2))));
            if dollars.is_multiple_of(2) {
                template.push(Piece::Text("{".into()));
                rest = after;
                continue;
            }
            let (name, after) = after.split_once('}').ok_or_else(|| malformed("a `${` has no closing `}`"))?;
            match expand(name)? {
                Some(expanded) => expanded.0.into_iter().for_each(|piece| template.push(piece)),
                None if Self::is_variable_name(name) => template.push(Piece::Env(name.into())),
                None => return Err(malformed("a `${…}` holds something other than a variable's name")),
            }
            rest = after;
        }
        template.push(Piece::Text(rest.into()));
        Ok(template)
    }

    pub fn is_variable_name(name: &str) -> bool {
        name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    }

    /// No text is empty, and no two are adjacent.
    pub fn pieces(&self) -> &[Piece] {
        &self.0
    }

    pub fn push(&mut self, piece: Piece) {
        match (self.0.last_mut(), piece) {
            (_, Piece::Text(text)) if text.is_empty() => {}
            (Some(Piece::Text(last)), Piece::Text(text)) => last.push_str(&text),
            (_, piece) => self.0.push(piece),
        }
    }

    /// The text, when it has no reference.
    pub fn as_literal(&self) -> Option<&str> {
        match self.pieces() {
            [] => Some(""),
            [Piece::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// The variable's name, when the whole text is one reference.
    pub fn as_variable(&self) -> Option<&str> {
        match self.pieces() {
            [Piece::Env(name)] => Some(name),
            _ => None,
        }
    }

    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Env(name) => Some(name.as_str()),
            Piece::Text(_) => None,
        })
    }

    /// Joins the pieces, each spelled by the function for its sort.
    pub fn spell(&self, text: impl Fn(&str) -> String, variable: impl Fn(&str) -> String) -> String {
        let spelled = self.0.iter().map(|piece| match piece {
            Piece::Text(literal) => text(literal),
            Piece::Env(name) => variable(name),
        });
        spelled.collect()
    }
}

fn malformed(message: &str) -> Error {
    Error::new(message).with_help("write `${NAME}` for an environment variable, or `$${` for a literal `${`")
}

impl FromIterator<Piece> for Template {
    fn from_iter<I: IntoIterator<Item = Piece>>(pieces: I) -> Self {
        let mut template = Self::default();
        pieces.into_iter().for_each(|piece| template.push(piece));
        template
    }
}

/// The manifest's spelling, which [`Template::parse`] reads back.
impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, piece) in self.0.iter().enumerate() {
            match piece {
                Piece::Env(name) => write!(f, "${{{name}}}")?,
                Piece::Text(text) => {
                    for run in text.split_inclusive('{') {
                        let (body, brace) = run.split_at(run.len() - usize::from(run.ends_with('{')));
                        let doubled = !brace.is_empty() || index + 1 < self.0.len();
                        let dollars = if doubled { &body[body.trim_end_matches('$').len()..] } else { "" };
                        write!(f, "{body}{dollars}{brace}")?;
                    }
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_and_escapes_read_back() {
        for (text, meaning) in [
            ("a-${X}-z", "a-<X>-z"),
            ("$${X}", "${X}"),
            ("pa$word$$", "pa$word$$"),
            ("$$${X}", "$<X>"),
            ("$$$${X}{", "$${X}{"),
            ("", ""),
        ] {
            let template = Template::parse(text).unwrap();
            assert_eq!(template.spell(str::to_owned, |name| format!("<{name}>")), meaning);
            assert_eq!(template.to_string(), text);
        }
    }

    #[test]
    fn malformed_references_are_refused() {
        for text in ["${", "${}", "${A:-b}", "${1A}", "${var.x}"] {
            assert!(Template::parse(text).is_err(), "{text}");
        }
    }
}
