//! A block as TOML text.

use super::WIDTH;
use crate::model::{Map, Value};

pub fn block(keyword: &str, id: Option<&str>, keys: &Map) -> String {
    let mut tables = Vec::new();
    table(&id.map_or(keyword.into(), |id| format!("{keyword}.{}", key(id))), keys, true, &mut tables);
    tables.join("\n\n")
}

/// A table that holds only tables needs no header, unless it is `the_block`.
fn table(path: &str, map: &Map, the_block: bool, tables: &mut Vec<String>) {
    let (mut lines, mut below) = (vec![format!("[{path}]")], Vec::new());
    for (name, value) in present(map) {
        match value {
            Value::Object(inner) if !is_small(name, inner) => below.push((format!("{path}.{}", key(name)), inner)),
            _ => lines.push(pair(name, value)),
        }
    }
    if the_block || lines.len() > 1 || below.is_empty() {
        tables.push(lines.join("\n"));
    }
    below.into_iter().for_each(|(path, inner)| table(&path, inner, false, tables));
}

fn is_small(name: &str, map: &Map) -> bool {
    let text = inline_table(map);
    !map.values().any(Value::is_object) && name.len() + text.len() < WIDTH && !text.contains('\n')
}

pub fn pair(name: &str, value: &Value) -> String {
    let line = format!("{} = {}", key(name), inline(value));
    match value {
        Value::Array(items) if line.len() > WIDTH => {
            let lines: String = inline_items(items).map(|item| format!("    {item},\n")).collect();
            format!("{} = [\n{lines}]", key(name))
        }
        _ => line,
    }
}

fn inline(value: &Value) -> String {
    match value {
        Value::String(text) => toml_edit::Value::from(text).to_string(),
        Value::Array(items) => format!("[{}]", inline_items(items).collect::<Vec<_>>().join(", ")),
        Value::Object(map) => inline_table(map),
        // TOML's integers end at 63 bits.
        Value::Number(number) if number.is_u64() && !number.is_i64() => format!("{number}.0"),
        _ => value.to_string(),
    }
}

fn inline_items(items: &[Value]) -> impl Iterator<Item = String> {
    items.iter().filter(|item| !item.is_null()).map(inline)
}

fn inline_table(map: &Map) -> String {
    let pairs: Vec<String> = present(map).map(|(name, value)| format!("{} = {}", key(name), inline(value))).collect();
    if pairs.is_empty() { "{}".into() } else { format!("{{ {} }}", pairs.join(", ")) }
}

fn present(map: &Map) -> impl Iterator<Item = (&String, &Value)> {
    map.iter().filter(|(_, value)| !value.is_null())
}

fn key(name: &str) -> String {
    toml_edit::Key::new(name).to_string()
}
