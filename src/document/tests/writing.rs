//! What new text looks like.

use super::{File, map};
use crate::model::Syntax;

const SERVERS: &str = r#"{"model": "m", "servers": {
    "a.b": {"command": "npx", "args": ["-y", "0755"], "env": {"MODE": "on"}},
    "c": {"url": "https://example.com/mcp", "timeout": 1.5}
}}"#;

#[track_caller]
fn assert_new_file(syntax: Syntax, expected: &str) {
    let mut file = File::new(syntax, "");
    file.write(&map(SERVERS)).unwrap();
    assert_eq!(file.text, expected);
    assert_eq!(file.values().unwrap(), map(SERVERS));
    file.write(&map("{}")).unwrap();
    assert_eq!(file.text, "");
}

#[test]
fn a_new_json_file() {
    let expected = r#"{
  "model": "m",
  "servers": {
    "a.b": {
      "command": "npx",
      "args": ["-y", "0755"],
      "env": {
        "MODE": "on"
      }
    },
    "c": {
      "url": "https://example.com/mcp",
      "timeout": 1.5
    }
  }
}
"#;
    assert_new_file(Syntax::Json, expected);
}

#[test]
fn a_new_toml_file() {
    let expected = r#"model = "m"

[servers."a.b"]
command = "npx"
args = ["-y", "0755"]

[servers."a.b".env]
MODE = "on"

[servers.c]
url = "https://example.com/mcp"
timeout = 1.5
"#;
    assert_new_file(Syntax::Toml, expected);
}

#[test]
fn a_new_yaml_file() {
    let expected = r#"model: m
servers:
  a.b:
    command: npx
    args:
      - -y
      - "0755"
    env:
      MODE: "on"
  c:
    url: https://example.com/mcp
    timeout: 1.5
"#;
    assert_new_file(Syntax::Yaml, expected);
}
