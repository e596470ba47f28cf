//! A site's items as units, checked against each other.

use std::sync::Arc;

use indexmap::IndexMap;

use super::hooks;
use crate::error::{Error, Result};
use crate::model::value::{self, same, same_maps};
use crate::model::{Handler, Hash, KeyPath, Map, Part, Skill, Value};
use crate::plan::intent::{Item, Piece, SiteIntent};
use crate::receipt::{Key, Locator, Record};
use crate::secret;

pub struct Wanted<'a> {
    /// The items that ask for it. A change is shown under the first.
    pub item: &'a Item,
    pub also: Vec<&'a Item>,
    pub body: Body<'a>,
}

#[derive(Clone, Copy)]
pub enum Body<'a> {
    Entry(&'a Map, &'static [&'static str]),
    Setting(&'a Value),
    Member(&'a Value),
    Handler(&'a Handler),
    Text(&'a str),
    Tree(&'a Arc<Skill>),
}

impl Body<'_> {
    fn same(self, other: Self) -> bool {
        match (self, other) {
            (Self::Entry(a, _), Self::Entry(b, _)) => same_maps(a, b),
            (Self::Setting(a), Self::Setting(b)) | (Self::Member(a), Self::Member(b)) => same(a, b),
            (Self::Handler(a), Self::Handler(b)) => a.same(b),
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::Tree(a), Self::Tree(b)) => a.files == b.files,
            _ => false,
        }
    }

    /// What the receipt says once this is written, claims aside.
    pub fn record(self) -> Record {
        match self {
            Self::Entry(fields, _) => record_of(value::leaves(fields)),
            Self::Handler(handler) => record_of(value::leaves(&hooks::flattened(handler))),
            Self::Setting(value) => record_of(vec![(KeyPath::new(), value)]),
            Self::Member(_) => Record::default(),
            Self::Text(text) => Record { fields: [(KeyPath::new(), Hash::of(text))].into(), ..Record::default() },
            Self::Tree(skill) => {
                let files = skill.files.iter().map(|(name, file)| (name.clone(), file.state));
                Record { files: files.collect(), ..Record::default() }
            }
        }
    }
}

fn record_of(leaves: Vec<(KeyPath, &Value)>) -> Record {
    let references = leaves.iter().filter(|(_, leaf)| secret::may_expand(leaf)).map(|(path, _)| path.clone()).collect();
    let fields = leaves.into_iter().map(|(path, leaf)| (path, Hash::of_value(leaf))).collect();
    Record { fields, references, ..Record::default() }
}

/// In the order declared, which is the order in which they are added to a file.
pub fn units(site: &SiteIntent) -> Result<IndexMap<Key, Wanted<'_>>> {
    let mut units: IndexMap<Key, Wanted> = IndexMap::new();
    let mut errors = Vec::new();
    for item in &site.items {
        for (mut key, body) in item.pieces.iter().filter_map(unit) {
            while let Some(other) = units.get(&key).filter(|other| !other.body.same(body)) {
                match &mut key.locator {
                    Locator::Handler { twin, .. } => *twin += 1,
                    _ => {
                        errors.push(overlap(&key, other.item, item));
                        break;
                    }
                }
            }
            units.entry(key).and_modify(|wanted| wanted.also.push(item)).or_insert(Wanted {
                item,
                also: Vec::new(),
                body,
            });
        }
    }
    for (key, wanted) in &units {
        let Some(path) = key.locator.path() else { continue };
        let whole = usize::from(!matches!(key.locator, Locator::Entry(_) | Locator::Setting(_)));
        for above in (1..path.len() + whole).map(|length| &path[..length]) {
            for locator in [Locator::Entry(above.to_vec()), Locator::Setting(above.to_vec())] {
                let outer = units.get(&Key { file: key.file.clone(), locator });
                let holds_anything = |outer: &&Wanted| matches!(outer.body, Body::Setting(Value::Object(_)));
                errors.extend(
                    outer.filter(|outer| !holds_anything(outer)).map(|outer| overlap(key, outer.item, wanted.item)),
                );
            }
        }
    }
    Error::gather(errors).map(|()| units)
}

fn unit(piece: &Piece) -> Option<(Key, Body<'_>)> {
    let (file, locator, body) = match piece {
        Piece::Part(Part::Entry { file, path, fields, rivals }) => {
            (&file.path, Locator::Entry(path.clone()), Body::Entry(fields, rivals))
        }
        Piece::Part(Part::Setting { file, path, value }) => {
            (&file.path, Locator::Setting(path.clone()), Body::Setting(value))
        }
        Piece::Part(Part::Element { file, path, value }) => {
            (&file.path, Locator::Member(path.clone(), Hash::of_value(value)), Body::Member(value))
        }
        Piece::Part(Part::Handler { file, path, handler }) => {
            let identity = handler.identity(path.last()?);
            (
                &file.path,
                Locator::Handler { path: path.clone(), shape: handler.shape(), identity, twin: 0 },
                Body::Handler(handler),
            )
        }
        Piece::Text { file, text } => (file, Locator::Text, Body::Text(text)),
        Piece::Tree { folder, skill } => (folder, Locator::Tree, Body::Tree(skill)),
        Piece::Omitted(_) => return None,
    };
    Some((Key { file: file.clone(), locator }, body))
}

fn overlap(key: &Key, first: &Item, second: &Item) -> Error {
    let spot = super::spot(key);
    let name = |item: &Item| format!("{} \"{}\" for {}", item.kind, item.id, item.agent);
    let error = Error::new(format!("{} and {} both write {spot}, differently", name(first), name(second)))
        .with_help("make the two agree, or declare it in only one of them");
    match second.place.as_ref().or(first.place.as_ref()) {
        Some(place) => error.at(place),
        None => error,
    }
}
