//! Where new text goes in each layout, and what is left when text goes.

use super::{File, map};
use crate::model::Syntax::{self, Json, Jsonc, Toml, Yaml};
use crate::model::value::overlay;

/// Each row is a text, the values to lay over it, and the result. Taking them out again must give the text back.
#[track_caller]
fn assert_added(syntax: Syntax, rows: &[(&str, &str, &str)]) {
    for (text, added, expected) in rows {
        let mut file = File::new(syntax, text);
        let original = file.values().unwrap();
        let mut after = original.clone();
        overlay(&mut after, &map(added));
        file.write(&after).unwrap();
        assert_eq!(file.text, *expected);
        file.write(&original).unwrap();
        assert_eq!(file.text, *text);
    }
}

/// Each row is a text, all the values that it is to hold, and the result.
#[track_caller]
fn assert_edited(syntax: Syntax, rows: &[(&str, &str, &str)]) {
    for (text, after, expected) in rows {
        let mut file = File::new(syntax, text);
        file.write(&map(after)).unwrap();
        assert_eq!(file.text, *expected);
    }
}

const KEY: &str = r#"{"n": 1}"#;
const ENTRY: &str = r#"{"s": {"n": {"c": "x"}}}"#;

#[test]
#[rustfmt::skip]
fn json_follows_the_file() {
    assert_added(Json, &[
        (r#"{"a":[1,2]}"#, ENTRY, r#"{"a":[1,2],"s":{"n":{"c":"x"}}}"#),
        (r#"{ "a": 1 }"#, ENTRY, r#"{ "a": 1, "s": { "n": { "c": "x" } } }"#),
        ("{\r\n\t\"s\": { }\r\n}", ENTRY, "{\r\n\t\"s\": {\r\n\t\t\"n\": {\r\n\t\t\t\"c\": \"x\"\r\n\t\t}\r\n\t}\r\n}"),
        ("{\n    \"a\" : 1.0\n}\n", KEY, "{\n    \"a\" : 1.0,\n    \"n\" : 1\n}\n"),
        ("{\n  \"s\": null\n}", ENTRY, "{\n  \"s\": {\n    \"n\": {\n      \"c\": \"x\"\n    }\n  }\n}"),
        ("{ \"a\": 1\n, \"b\": 2\n}", KEY, "{ \"a\": 1\n, \"b\": 2\n, \"n\": 1\n}"),
        ("{\n  \"l\": [\n    1\n  ]\n}", r#"{"l": [0, 1, 2]}"#, "{\n  \"l\": [\n    0,\n    1,\n    2\n  ]\n}"),
        ("\u{feff}", KEY, "\u{feff}{\n  \"n\": 1\n}\n"),
        ("\n\n", KEY, "{\n  \"n\": 1\n}\n\n"),
        ("{}", KEY, "{\n  \"n\": 1\n}"),
    ]);
    assert_added(Jsonc, &[
        ("{\n  \"a\": 1 // why\n  // later\n}", KEY, "{\n  \"a\": 1, // why\n  \"n\": 1\n  // later\n}"),
        ("{\n  \"a\": 1,\n}", r#"{"s": {"n": 1}}"#, "{\n  \"a\": 1,\n  \"s\": {\n    \"n\": 1,\n  },\n}"),
        ("{\n  // none\n}", KEY, "{\n  // none\n  \"n\": 1\n}"),
        ("{ /* none */ }", KEY, "{ /* none */ \"n\": 1 }"),
        ("// only this", KEY, "// only this\n{\n  \"n\": 1\n}"),
        ("// only this\n", KEY, "// only this\n{\n  \"n\": 1\n}\n"),
    ]);
}

#[test]
#[rustfmt::skip]
fn toml_follows_the_file() {
    assert_added(Toml, &[
        ("[s.a]\nc = 1\n# d = 2\n\n[t]\n", ENTRY, "[s.a]\nc = 1\n# d = 2\n\n[s.n]\nc = \"x\"\n\n[t]\n"),
        ("[s.a]\nc=1\n# about t\n[t]\n", ENTRY, "[s.a]\nc=1\n[s.n]\nc=\"x\"\n# about t\n[t]\n"),
        ("[s]\n\n  [s.a]\n    c = 1\n", ENTRY, "[s]\n\n  [s.a]\n    c = 1\n\n  [s.n]\n    c = \"x\"\n"),
        ("[s]\na = { c = 1 }\n", ENTRY, "[s]\na = { c = 1 }\nn = { c = \"x\" }\n"),
        ("s = {}\n", ENTRY, "s = { n = { c = \"x\" } }\n"),
        ("s = { a.c = 1 }\n", r#"{"s": {"a": {"d": 2}}}"#, "s = { a.c = 1, a.d = 2 }\n"),
        ("s.a.c = 1\nm = 2\n", ENTRY, "s.a.c = 1\ns.n.c = \"x\"\nm = 2\n"),
        ("[s.a]\ne = { K = 1 }\n", r#"{"s": {"n": {"c": 1, "e": {"K": 2}}}}"#, "[s.a]\ne = { K = 1 }\n\n[s.n]\nc = 1\ne = { K = 2 }\n"),
        ("\u{feff}m = 1\r\nk = 2", ENTRY, "\u{feff}m = 1\r\nk = 2\r\n\r\n[s.n]\r\nc = \"x\""),
        ("# about t\n[t]\n", KEY, "n = 1\n\n# about t\n[t]\n"),
        ("#:schema x\n\n[t]\n", KEY, "#:schema x\n\nn = 1\n\n[t]\n"),
        ("[t.u]\na = 1\n", r#"{"t": {"n": 1}}"#, "[t]\nn = 1\n\n[t.u]\na = 1\n"),
        ("[[h]]\na = 1\n\n[t]\n", r#"{"h": [{"a": 1}, {"a": 2}]}"#, "[[h]]\na = 1\n\n[[h]]\na = 2\n\n[t]\n"),
        ("l = [\n    1,  # one\n]\n", r#"{"l": [1, 2]}"#, "l = [\n    1,  # one\n    2,\n]\n"),
    ]);
}

#[test]
#[rustfmt::skip]
fn yaml_follows_the_file() {
    assert_added(Yaml, &[
        ("s:  # none\nt: 1\n", ENTRY, "s:  # none\n  \"n\":\n    c: x\nt: 1\n"),
        ("s: ~\r\nt: 1", ENTRY, "s:\r\n  \"n\":\r\n    c: x\r\nt: 1"),
        ("s: {}  # c\n", ENTRY, "s:  # c\n  \"n\":\n    c: x\n"),
        ("s: {a: 1}\n", ENTRY, "s: {a: 1, \"n\": {c: x}}\n"),
        ("s:\n    a:\n        c: 1\n        # d: 2\n    # b:\n", ENTRY, "s:\n    a:\n        c: 1\n        # d: 2\n    \"n\":\n        c: x\n    # b:\n"),
        ("l:\n- a\n", r#"{"m": [{"k": 1, "v": [2]}]}"#, "l:\n- a\nm:\n- k: 1\n  v:\n  - 2\n"),
        ("a: 1\n\nb: 2\n", r#"{"c": 3}"#, "a: 1\n\nb: 2\n\nc: 3\n"),
        ("a: 1\np: |\n  text", r#"{"c": 3}"#, "a: 1\nc: 3\np: |\n  text"),
        ("p: |-\n  text", r#"{"c": 3}"#, "p: |-\n  text\nc: 3"),
        ("p: |+\n  text\n\n", r#"{"c": 3}"#, "p: |+\n  text\n\nc: 3\n"),
        ("---\n# c\n...\n", r#"{"c": 3}"#, "---\n# c\nc: 3\n...\n"),
        ("l:\n  - ~\n", r#"{"l": [{"c": 3}]}"#, "l:\n  - {c: 3}\n"),
        ("b: &b {t: 1}\ns:\n  <<: *b\n", r#"{"s": {"c": 3}}"#, "b: &b {t: 1}\ns:\n  <<: *b\n  c: 3\n"),
        ("p: |  # c", r#"{"c": 3}"#, "p: |  # c\nc: 3"),
        ("?", r#"{"c": 3}"#, "?\nc: 3"),
        ("? long key\n: 1\n", r#"{"c": 3}"#, "? long key\n: 1\nc: 3\n"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_changed_value_keeps_its_comment_and_quotes() {
    assert_edited(Jsonc, &[(r#"{"a": /* x */ 1 /* y */}"#, r#"{"a": 2}"#, r#"{"a": /* x */ 2 /* y */}"#)]);
    assert_edited(Toml, &[
        ("a = 'x'  # why\n", r#"{"a": "y"}"#, "a = 'y'  # why\n"),
        ("a = 'x'\n", r#"{"a": "it's"}"#, "a = \"it's\"\n"),
    ]);
    assert_edited(Yaml, &[
        ("a: \"x\"  # why\n", r#"{"a": "z"}"#, "a: \"z\"  # why\n"),
        ("a: x  # why\n", r#"{"a": ["z"]}"#, "a:  # why\n  - z\n"),
        ("a:  # why\n  - x\n", r#"{"a": 1}"#, "a: 1  # why\n"),
        ("a: |  # why\n  x\nb: 1\n", r#"{"a": "z", "b": 1}"#, "a: z  # why\nb: 1\n"),
        ("a: !!str 1\n", r#"{"a": 1}"#, "a: 1\n"),
    ]);
}

#[test]
#[rustfmt::skip]
fn comments_outlive_the_entry() {
    assert_edited(Jsonc, &[
        ("{\n  \"a\": 1,\n  // above\n  \"b\": 2 // after\n}", r#"{"a": 1}"#, "{\n  \"a\": 1\n  // above\n  // after\n}"),
        ("{\n  \"s\": {\n    // above\n    \"b\": \"// text\"\n  }\n}", "{}", "{\n  // above\n}"),
    ]);
    assert_edited(Toml, &[
        ("m = 1\n\n# above\n[s.a]\nc = '#'  # beside\nd = 1\n# after\n", r#"{"m": 1}"#, "m = 1\n\n# above\n# beside\n# after\n"),
    ]);
    assert_edited(Yaml, &[
        ("m: 1\ns:\n  # above\n  a: |\n    # text\n  b: 1  # after\n", r#"{"m": 1}"#, "m: 1\n# above\n# after\n"),
        ("p: |\n  text\ns:\n  a: 1\n  # after\n", r#"{"p": "text\n"}"#, "p: |\n  text\n# after\n"),
        ("p: |+\n  text\ns: 1\n\nt: 2\n", r#"{"p": "text\n", "t": 2}"#, "p: |+\n  text\nt: 2\n"),
        ("p: |\n  text\ns: 1", r#"{"p": "text\n"}"#, "p: |\n  text\n"),
    ]);
}

#[test]
#[rustfmt::skip]
fn untouched_items_keep_their_bytes() {
    assert_edited(Json, &[
        (r#"{"l": [1.0, "\u0061", 2]}"#, r#"{"l": [0, 1, "a"]}"#, r#"{"l": [0, 1.0, "\u0061"]}"#),
        (r#"{"l": ["\u0061", "a"]}"#, r#"{"l": ["a"]}"#, r#"{"l": ["\u0061"]}"#),
        (r#"{"l": [[null], null]}"#, r#"{"l": [[1], [null]]}"#, r#"{"l": [[1], [null]]}"#),
        // Of two changed items, the one that has most in common with what is wanted stays.
        (r#"{"l": [{"m": "x"}, {"t": 3.0, "h": [1, 2]}]}"#, r#"{"l": [{"t": 3, "h": [1]}]}"#, r#"{"l": [{"t": 3.0, "h": [1]}]}"#),
    ]);
    assert_edited(Yaml, &[
        ("l:\n  - a: 1\n    b: yes\n", r#"{"l": [{"b": true}]}"#, "l:\n  - b: yes\n"),
        ("l:\n  - 'a'  # one\n  - b\n  - 'c'\n", r#"{"l": ["a", "c", "d"]}"#, "l:\n  - 'a'  # one\n  - 'c'\n  - d\n"),
    ]);
}

#[test]
fn an_emptied_parent_stays_if_it_is_wanted() {
    let after = r#"{"s": {}}"#;
    assert_edited(Json, &[("{\"s\": {\n  \"a\": 1\n}}", after, "{\"s\": {}}")]);
    assert_edited(Toml, &[("[s.a]\nc = 1\n", after, "[s]\n"), ("[s]\nc = 1\n", after, "[s]\n")]);
    assert_edited(Yaml, &[("s:\n  a: 1\n", after, "s: {}\n")]);
}

#[test]
fn an_emptied_yaml_document_stays_well_formed() {
    assert_edited(Yaml, &[("a: 1\n...\n", "{}", "{}\n...\n"), ("--- !!map\na: 1\n", "{}", "--- !!map\n{}\n")]);
}

#[test]
fn an_emptied_map_returns_to_the_null_that_it_filled() {
    for (syntax, text) in [(Yaml, "s:\n"), (Yaml, "s:   NULL  # c\n"), (Yaml, "{s: }"), (Json, r#"{"s": null}"#)] {
        let mut file = File::new(syntax, text);
        file.write(&map(ENTRY)).unwrap();
        file.write(&map(r#"{"s": {}}"#)).unwrap();
        assert_eq!(file.text, text);
    }
}

#[test]
fn a_vacancy_that_spells_anything_else_is_ignored() {
    for (syntax, text, expected) in [(Yaml, "s:\n  a: 1\n", "s: {}\n"), (Jsonc, r#"{"s": {"a": 1}}"#, r#"{"s": {}}"#)] {
        for vacancy in ["{} # c", "{/* c */}", "[]", "1"] {
            let mut file = File::new(syntax, text);
            file.vacancies.insert(vec!["s".to_owned()], vacancy.to_owned());
            file.write(&map(r#"{"s": {}}"#)).unwrap();
            assert_eq!(file.text, expected);
        }
    }
}
