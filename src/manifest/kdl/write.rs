//! Values to KDL text. Lines end in `\n`, and the first is not indented.

use super::ITEM;
use super::cursor::{is_forbidden, is_newline};
use crate::manifest::keys::{self, Shape};
use crate::manifest::print::WIDTH;
use crate::model::{Map, Value};

pub struct Writer<'a> {
    /// One level of indentation.
    pub unit: &'a str,
}

impl Default for Writer<'_> {
    fn default() -> Self {
        Self { unit: "    " }
    }
}

impl Writer<'_> {
    /// `as_properties` says whether simple values go on the first line. Left open, they do where a short block fits there.
    pub fn block(&self, keyword: &str, id: Option<&str>, keys: &Map, as_properties: Option<bool>) -> String {
        const MOST_PROPERTIES: usize = 2;
        let shape = Shape::Keys(keys::of_block(keyword));
        let mut head = id.map_or(keyword.into(), |id| format!("{keyword} {}", quoted(id)));
        let short =
            keys.len() <= MOST_PROPERTIES && keys.values().all(is_simple) && !matches!(keyword, "mcp-server" | "hook");
        let mut children = Vec::new();
        for (key, value) in keys {
            let wanted = as_properties.unwrap_or(short) && is_simple(value);
            match wanted.then(|| property(key, value)).filter(|text| head.len() + text.len() < WIDTH) {
                Some(text) => head.extend([" ", &text]),
                None => children.extend(self.member(key, value, shape.of_child(key))),
            }
        }
        if children.is_empty() { head } else { format!("{head} {}", self.braces(&children)) }
    }

    /// One node, or for `native` one for each agent.
    pub fn member(&self, key: &str, value: &Value, shape: Shape) -> Vec<String> {
        match (shape, value) {
            (Shape::Native, Value::Object(agents)) => {
                agents.iter().map(|(agent, fields)| self.native(agent, fields)).collect()
            }
            _ => vec![self.node(key, value, shape)],
        }
    }

    pub fn native(&self, agent: &str, fields: &Value) -> String {
        self.named(&format!("native {}", quoted(agent)), fields, Shape::FreeForm)
    }

    pub fn node(&self, key: &str, value: &Value, shape: Shape) -> String {
        self.named(&name(key), value, shape)
    }

    pub fn item(&self, value: &Value) -> String {
        self.named(ITEM, value, Shape::FreeForm)
    }

    fn named(&self, head: &str, value: &Value, shape: Shape) -> String {
        match value {
            Value::Object(map) => {
                let annotation = if map.contains_key(ITEM) { "(object)" } else { "" };
                let children = map.iter().flat_map(|(key, value)| self.member(key, value, shape.of_child(key)));
                format!("{annotation}{head} {}", self.braces(&children.collect::<Vec<_>>()))
            }
            Value::Array(items) => self.list(head, items, shape),
            Value::String(text) if text.trim_end().contains('\n') || text.ends_with('\n') && text.len() > WIDTH => {
                format!("{head} {}", self.lines(text))
            }
            _ => format!("{head} {}", scalar(value)),
        }
    }

    fn list(&self, head: &str, items: &[Value], shape: Shape) -> String {
        let words: Option<Vec<String>> = items.iter().map(|item| is_simple(item).then(|| scalar(item))).collect();
        let fits = |words: &Vec<String>| head.len() + words.iter().map(|word| word.len() + 1).sum::<usize>() <= WIDTH;
        let Some(words) = words.filter(|words| shape.is_list() || words.len() < 2 || fits(words)) else {
            return format!("{head} {}", self.braces(&items.iter().map(|item| self.item(item)).collect::<Vec<_>>()));
        };
        let mut text = if words.len() < 2 && !shape.is_list() { format!("(array){head}") } else { head.into() };
        let mut line_start = 0;
        for (index, word) in words.iter().enumerate() {
            if index > 0 && text.len() - line_start + word.len() >= WIDTH {
                line_start = text.len();
                text.extend([" \\\n", self.unit, word]);
            } else {
                text.extend([" ", word]);
            }
        }
        text
    }

    pub fn braces(&self, nodes: &[String]) -> String {
        if nodes.is_empty() {
            return "{}".into();
        }
        format!("{{\n{}{}\n}}", self.unit, indented(&nodes.join("\n"), self.unit))
    }

    fn lines(&self, text: &str) -> String {
        let raw = text.contains('\\')
            && !text.contains("\"\"\"#")
            && text.split('\n').all(|line| {
                !line.contains(|c| c != '\t' && needs_escape(c)) && (line.is_empty() || !line.trim().is_empty())
            });
        let line = |line: &str| match line.chars().next() {
            _ if raw => line.to_owned(),
            // A line of nothing but spaces would be read as empty.
            Some(first) if line.trim().is_empty() => {
                format!("\\u{{{:x}}}{}", u32::from(first), escaped(&line[first.len_utf8()..], true))
            }
            _ => escaped(line, line.contains("\"\"\"")),
        };
        let (hash, body) = (if raw { "#" } else { "" }, text.split('\n').map(line).collect::<Vec<_>>().join("\n"));
        indented(&format!("{hash}\"\"\"\n{body}\n\"\"\"{hash}"), self.unit)
    }
}

/// Indents each line after the first, unless it is empty.
pub fn indented(text: &str, indent: &str) -> String {
    let lines = text.split('\n').enumerate();
    let lines =
        lines.map(|(index, line)| if index == 0 || line.is_empty() { line.into() } else { format!("{indent}{line}") });
    lines.collect::<Vec<String>>().join("\n")
}

/// Whether it reads well as an argument or a property.
pub fn is_simple(value: &Value) -> bool {
    match value {
        Value::Array(_) | Value::Object(_) => false,
        Value::String(text) => !text.contains('\n'),
        _ => true,
    }
}

pub fn property(key: &str, value: &Value) -> String {
    format!("{}={}", name(key), scalar(value))
}

pub fn scalar(value: &Value) -> String {
    match value {
        Value::String(text) => quoted(text),
        Value::Null | Value::Bool(_) => format!("#{value}"),
        _ => value.to_string(),
    }
}

fn name(key: &str) -> String {
    let bare = key.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && key.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.'))
        && !super::word::KEYWORDS.contains(&key);
    if bare { key.into() } else { quoted(key) }
}

fn quoted(text: &str) -> String {
    let raw =
        text.contains(['"', '\\']) && !text.starts_with('"') && !text.contains("\"#") && !text.contains(needs_escape);
    if raw { format!("#\"{text}\"#") } else { format!("\"{}\"", escaped(text, true)) }
}

/// Whether a character can't stand as itself on one line of a KDL file.
pub fn needs_escape(c: char) -> bool {
    c.is_control() || is_newline(c) || is_forbidden(c)
}

fn escaped(text: &str, quotes: bool) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '"' if quotes => escaped.push_str("\\\""),
            '\\' | '\n' | '\r' | '\t' => escaped.extend(c.escape_default()),
            _ if needs_escape(c) => escaped.extend(c.escape_unicode()),
            _ => escaped.push(c),
        }
    }
    escaped
}
