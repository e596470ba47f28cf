//! What texts mean, and where their values stand.

use serde_json::json;

use super::{File, map};
use crate::document::{Document, Splice, parse_pasted};
use crate::model::Syntax::{Json, JsonWithComments, Jsonc, Toml, Yaml};
use crate::model::Value;
use crate::model::value::key_path;

#[test]
fn a_text_with_no_value_is_an_empty_map() {
    let texts = [(Json, " \n"), (Json, "\u{feff}"), (JsonWithComments, "// c"), (Toml, "# c"), (Yaml, "---\n# c\n")];
    for (syntax, text) in texts {
        assert_eq!(File::new(syntax, text).values().unwrap(), map("{}"));
    }
}

#[test]
fn only_the_named_keys_are_read() {
    let document = Document::parse("file", Json, r#"{"a": {"b": 1}, "c": [2], "a": {"b": 3}}"#).unwrap();
    assert_eq!(document.read(&["a", "absent"]).unwrap(), map(r#"{"a": {"b": 3}}"#));
}

#[test]
fn values_that_cannot_be_held_are_approximated() {
    let text = r#"{"a": [1e400, 100000000000000000000000, "\ud83d!", "\ud83c\udf89\n\/"]}"#;
    assert_eq!(File::new(Json, text).values().unwrap()["a"], json!([f64::MAX, 1e23, "\u{fffd}!", "🎉\n/"]));
    let text = "a = [-inf, nan, 1979-05-27]";
    assert_eq!(File::new(Toml, text).values().unwrap()["a"], json!([f64::MIN, "NaN", "1979-05-27"]));
}

#[test]
fn yaml_scalars_have_their_1_1_types() {
    let text =
        "a: [on, No, ~, 0755, 0x1F, 0b11, 1_000, '1', !!str 1, 8080:22, 1.10, .5, 1.0e+3, 1e3, 089, y, 2024-01-02]";
    let expected = json!([
        true,
        false,
        null,
        493,
        31,
        3,
        1000,
        "1",
        "1",
        484822,
        1.1,
        0.5,
        1000.0,
        "1e3",
        "089",
        "y",
        "!!timestamp 2024-01-02"
    ]);
    assert_eq!(File::new(Yaml, text).values().unwrap()["a"], expected);
}

#[test]
fn own_keys_win_over_merged_ones_and_earlier_merges_over_later() {
    let text = "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc:\n  x: 0\n  <<: [*a, *b]\n  '<<': text\n";
    assert_eq!(File::new(Yaml, text).values().unwrap()["c"], json!({"x": 0, "y": 1, "z": 2, "<<": "text"}));
}

#[test]
fn positions_and_scalars_have_their_paths() {
    for (syntax, text, position) in [
        (Jsonc, "\u{feff}{\"a\": {\"k\": 1, // c\n\"l\": [true, \"é\"]}, \"z\": 2}", (2, 13)),
        (Toml, "a.k = 1\na.l = [true, \"é\"]\nz = 2\n", (2, 14)),
        (Yaml, "\u{feff}a:\n  k: 1\n  l: [true, \"é\"]\nz: 2\n", (3, 13)),
    ] {
        let document = Document::parse("file", syntax, text).unwrap();
        assert_eq!(document.position(&key_path(&["a", "l", "1"])), Some(position));
        assert_eq!(document.position(&key_path(&["a", "l", "2"])), None);
        let mut found = Vec::new();
        document.scalars(&mut |path, span, value| found.push(format!("{} {} {value}", path.join("."), &text[span])));
        assert_eq!(found, ["a.k 1 1", "a.l.0 true true", "a.l.1 \"é\" \"é\"", "z 2 2"]);
    }
}

#[test]
fn scattered_toml_is_visited_in_the_order_of_the_text() {
    let mut found = Vec::new();
    let document = Document::parse("file", Toml, "[s.a]\nx = 1\n[t]\nx = 2\n[s.b]\nx = 3\n").unwrap();
    document.scalars(&mut |_, _, value| found.push(value.clone()));
    assert_eq!(Value::from(found), json!([1, 2, 3]));
}

#[test]
fn pasted_json_may_be_untidy() {
    for text in ["\u{feff}{\"a\": [1,],} // c", "\"a\": [1]", "/* c */ \"a\": [1], // d"] {
        assert_eq!(parse_pasted("stdin", text).unwrap(), json!({"a": [1]}));
    }
    assert_eq!(parse_pasted("stdin", "\"a\"").unwrap(), json!("a"));
    for (text, message) in [
        ("\"a\": “b”", "stdin:1:6: this is a curly quote"),
        ("```json\n{}\n```", "stdin:1:1: this is a Markdown code fence"),
        ("{\"a\": 1, \"a\": 2}", "stdin:1:10: this key is written twice"),
        (" ", "stdin:1:1: there is no JSON here"),
    ] {
        assert_eq!(parse_pasted("stdin", text).unwrap_err().message(), message);
    }
}

#[test]
fn splices_fit_only_their_text() {
    let splices =
        [Splice { at: 1, old: "é".into(), new: String::new() }, Splice { at: 4, old: String::new(), new: "!".into() }];
    assert_eq!(Splice::apply("aéb", &splices).as_deref(), Some("ab!"));
    assert_eq!(Splice::apply("ab!", &Splice::invert(&splices)).as_deref(), Some("aéb"));
    for other in ["", "aé", "éab", "axyb"] {
        assert_eq!(Splice::apply(other, &splices), None);
    }
}
