//! What must hold for every text, tried with seeded edits. The property tests and the fuzz targets share it.
#![expect(clippy::expect_used, reason = "a panic is how a trial reports a fault")]

use serde_json::json;

use super::tree::is_collection;
use super::yaml::tabs::libyaml_reads;
use super::{Document, Splice, Vacancies};
use crate::error::Result;
use crate::model::value::same;
use crate::model::{KeyPath, Map, Syntax, Value};

/// A text under edit, with the vacancies that a receipt would keep.
pub struct File {
    pub syntax: Syntax,
    pub text: String,
    pub vacancies: Vacancies,
}

impl File {
    pub fn new(syntax: Syntax, text: &str) -> Self {
        Self { syntax, text: text.to_owned(), vacancies: Vacancies::new() }
    }

    pub fn values(&self) -> Result<Map> {
        Document::parse("file", self.syntax, &self.text)?.read_all()
    }

    /// Edits the text to hold `after`, naming only the top-level keys that change.
    pub fn write(&mut self, after: &Map) -> Result<()> {
        let document = Document::parse("file", self.syntax, &self.text)?;
        let (mut before, mut changed) = (document.read_all()?, after.clone());
        changed.retain(|key, value| before.get(key) != Some(value));
        before.retain(|key, value| after.get(key) != Some(value));
        let edited = document.edit(&before, &changed, &self.vacancies)?;
        let text = Splice::apply(&self.text, &edited.splices).expect("the splices fit");
        assert_eq!(Splice::apply(&text, &Splice::invert(&edited.splices)).as_ref(), Some(&self.text));
        if self.syntax == Syntax::Yaml && libyaml_reads(&self.text) {
            assert!(libyaml_reads(&text), "{:?} became {text:?}, which libyaml refuses", self.text);
        }
        self.text = text;
        self.vacancies.extend(edited.filled);
        Ok(())
    }

    /// Like [`Self::write`], but false where the edit is refused for a stated reason.
    fn try_write(&mut self, after: &Map) -> bool {
        let Err(error) = self.write(after) else { return true };
        let reasons = [
            "alias",
            "anchor",
            "merge key",
            "written twice",
            "limit of",
            "adding a line break",
            "no colon",
            "without braces",
            "a tab",
        ];
        let is_due = reasons.iter().any(|reason| error.raw_message().contains(reason));
        assert!(is_due, "{error}\n text: {:?}\nafter: {}", self.text, Value::from(after.clone()));
        false
    }
}

/// Seeded choices (splitmix64).
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    pub fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// Text that is easy to write wrongly.
    pub fn text(&mut self) -> String {
        const PIECES: &[&str] = &[
            "a",
            "npx",
            "-y",
            "on",
            "No",
            "~",
            "null",
            "0755",
            "1.10",
            "1e3",
            "8080:22",
            "2024-01-02",
            "é日🎉",
            " ",
            "\n",
            "\r",
            "\t",
            "\"",
            "'",
            "\\",
            "#",
            ":",
            ",",
            "-",
            "?",
            ".",
            "=",
            "<<",
            "[",
            "}",
            "*",
            "&",
            "!",
            "|",
            "%",
            "${T}",
            "//",
            "/*",
            "\0",
            "\x7f",
            "\u{85}",
            "\u{a0}",
            "\u{2028}",
            "\u{feff}",
            "---",
            "...",
            "_",
            "+",
            "0x1",
            "1",
        ];
        (0..self.below(4)).map(|_| self.pick(PIECES)).collect()
    }

    pub fn value(&mut self, syntax: Syntax, levels: usize) -> Value {
        match self.below(if levels == 0 { 4 } else { 8 }) {
            0 => self.pick(&[json!(0), json!(-7), json!(2.5), json!(1e21), json!(1e-7), json!(true), json!(i64::MIN)]),
            1 if syntax != Syntax::Toml && self.one_in(3) => Value::Null,
            1..4 => self.text().into(),
            4 | 5 => (0..self.below(4)).map(|_| self.value(syntax, levels - 1)).collect(),
            _ => (0..self.below(4)).map(|_| (self.text(), self.value(syntax, levels - 1))).collect::<Map>().into(),
        }
    }
}

/// Tries every property on `text`, if it parses. Panics where one fails.
pub fn try_all(syntax: Syntax, text: &str, dice: &mut Dice) {
    let Ok(document) = Document::parse("file", syntax, text) else { return };
    let mut end = 0;
    document.scalars(&mut |_, span, _| {
        assert!(end <= span.start && text.get(span.clone()).is_some(), "{span:?} in {text:?}");
        end = span.end;
    });
    let Ok(original) = document.read_all() else { return };
    assert_eq!(document.edit(&original, &original, &Vacancies::new()).expect("nothing changes").splices, []);
    additions_come_and_go(File::new(syntax, text), &original, dice);
    any_edit_gives_its_values(File::new(syntax, text), &original, dice);
}

/// Something of ours in the map, the list or the null at `path`.
struct Addition {
    path: KeyPath,
    index: usize,
    name: String,
    value: Value,
}

fn additions_come_and_go(mut file: File, original: &Map, dice: &mut Dice) {
    let (text, root) = (file.text.clone(), Value::from(original.clone()));
    let mut places = paths(&root);
    // A null that has a YAML tag comes back without it.
    let is_vacant = |value: &Value| value.is_null() && !text.contains('!');
    places.retain(|(path, value)| (is_collection(value) || is_vacant(value)) && !is_ambiguous(&root, path));
    let favourite = dice.pick(&places);
    let additions: Vec<_> = (0..4)
        .map(|number| {
            let (path, place) = if dice.one_in(3) { dice.pick(&places) } else { favourite.clone() };
            // Vacancies go by path, so an item is never put before one that may hold some.
            let items = place.as_array().map_or(&[][..], Vec::as_slice);
            let fixed = items.iter().rposition(|it| !it.is_string() && !it.is_number()).map_or(0, |last| last + 1);
            let name = format!("ours{number}{}", dice.text());
            let value = match dice.value(file.syntax, 2) {
                // A list of TOML tables is written anew when it has to hold anything else.
                value if items.iter().any(Value::is_object) || dice.one_in(2) => json!({ &name: value }),
                _ if place.is_array() => name.as_str().into(),
                value => value,
            };
            Addition { path, index: fixed + dice.below(items.len() - fixed + 1), name, value }
        })
        .collect();
    if additions.iter().any(|addition| root.to_string().contains(&addition.name[..5])) {
        return;
    }

    for step in 0..4 {
        let mut present: Vec<_> = additions.iter().filter(|_| step < 3 && dice.one_in(2)).collect();
        present.sort_by_key(|addition| std::cmp::Reverse(addition.index));
        let mut after = root.clone();
        for Addition { path, index, name, value } in present {
            match descend(&mut after, path) {
                Value::Array(items) => items.insert(*index, value.clone()),
                place => place[name] = value.clone(),
            }
        }
        if !file.try_write(after.as_object().expect("the root is a map")) {
            return;
        }
        if step == 0 && file.vacancies.is_empty() {
            let mut written = file.text.bytes();
            assert!(text.bytes().all(|byte| written.any(|it| it == byte)), "{text:?} lost a byte: {:?}", file.text);
        }
        if step < 3 && has_only_crlf(&text) {
            assert!(has_only_crlf(&file.text), "{text:?} gained a bare line feed: {:?}", file.text);
        }
    }
    assert_eq!(file.text, text, "adding and removing left a trace");
}

fn any_edit_gives_its_values(mut file: File, original: &Map, dice: &mut Dice) {
    let mut after = Value::from(original.clone());
    for _ in 0..2 {
        for _ in 0..=dice.below(4) {
            let (path, _) = dice.pick(&paths(&after));
            let value = dice.value(file.syntax, 2);
            match (descend(&mut after, &path), dice.below(4)) {
                (Value::Object(map), 0) => map.retain(|_, _| dice.one_in(2)),
                (Value::Array(items), 0) => items.retain(|_| dice.one_in(2)),
                (Value::Object(map), 1) => drop(map.insert(dice.text(), value)),
                (Value::Array(items), 1) => items.insert(dice.below(items.len() + 1), value),
                (place, _) if !path.is_empty() => *place = value,
                _ => {}
            }
        }
        file.vacancies.clear();
        if !file.try_write(after.as_object().expect("the root is a map")) {
            return;
        }
        assert!(same(&file.values().expect("the result parses").into(), &after), "{:?} is not {after}", file.text);
    }
}

/// Whether a change at `path` could be taken for one to another item of a list.
fn is_ambiguous(value: &Value, path: &[String]) -> bool {
    let Some((key, rest)) = path.split_first() else { return false };
    let Value::Array(items) = value else { return is_ambiguous(&value[key], rest) };
    let item = &items[key.parse::<usize>().expect("an index")];
    let has_twin = items.iter().filter(|other| same(item, other)).count() > 1;
    has_twin || item.to_string().contains("null") || is_ambiguous(item, rest)
}

fn has_only_crlf(text: &str) -> bool {
    text.contains('\n') && !text.replace("\r\n", "").contains('\n')
}

fn paths(root: &Value) -> Vec<(KeyPath, &Value)> {
    let mut found = vec![(KeyPath::new(), root)];
    let mut next = 0;
    while let Some((path, value)) = found.get(next).cloned() {
        let entries = value.as_object().into_iter().flatten().map(|(key, inner)| (key.clone(), inner));
        let items = value.as_array().into_iter().flatten().enumerate().map(|(at, item)| (at.to_string(), item));
        found.extend(entries.chain(items).map(|(key, inner)| ([path.clone(), vec![key]].concat(), inner)));
        next += 1;
    }

    found
}

fn descend<'v>(root: &'v mut Value, path: &[String]) -> &'v mut Value {
    path.iter().fold(root, |value, key| match value {
        Value::Array(items) => &mut items[key.parse::<usize>().expect("an index")],
        map => &mut map[key],
    })
}
