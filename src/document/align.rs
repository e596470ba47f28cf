//! Decides which item of an old list becomes which item of a new one.

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use crate::model::Value;
use crate::model::value::canonical;

/// The most pairs of items that are weighed against each other. Longer lists are first cut at their equal items.
const MOST_WEIGHED: usize = 1 << 16;
/// Outweighs any likeness between unequal items.
const EQUAL: u64 = 1 << 32;

struct Item {
    canonical: String,
    /// A sorted hash of each scalar inside, with its keys.
    traits: Vec<u64>,
}

/// Pairs of (old index, new index), both rising. Equal items pair first, then those that have most in common.
pub fn align(old: &[Value], new: &[Value]) -> Vec<(usize, usize)> {
    let (old, new): (Vec<_>, Vec<_>) = (old.iter().map(Item::new).collect(), new.iter().map(Item::new).collect());
    let anchors = if old.len().saturating_mul(new.len()) > MOST_WEIGHED { equal_items(&old, &new) } else { Vec::new() };
    let mut pairs = Vec::new();
    let mut from = (0, 0);
    for anchor in anchors {
        pairs.extend(best_pairs(&old, from.0..anchor.0, &new, from.1..anchor.1));
        pairs.push(anchor);
        from = (anchor.0 + 1, anchor.1 + 1);
    }
    pairs.extend(best_pairs(&old, from.0..old.len(), &new, from.1..new.len()));
    pairs
}

/// The longest run in order of the pairs that the first, second, … occurrences of each value make.
fn equal_items(old: &[Item], new: &[Item]) -> Vec<(usize, usize)> {
    let mut places: HashMap<&str, VecDeque<usize>> = HashMap::new();
    for (index, item) in old.iter().enumerate() {
        places.entry(&item.canonical).or_default().push_back(index);
    }
    let pair = |(index, item): (usize, &Item)| Some((places.get_mut(item.canonical.as_str())?.pop_front()?, index));
    let pairs: Vec<_> = new.iter().enumerate().filter_map(pair).collect();

    // `ends[n]` is the pair that ends the best run of n + 1, and `links` leads back through that run.
    let (mut ends, mut links) = (Vec::<usize>::new(), Vec::new());
    for (index, pair) in pairs.iter().enumerate() {
        let length = ends.partition_point(|&end| pairs[end].0 < pair.0);
        links.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let backwards = std::iter::successors(ends.last().copied(), |&index| links[index]);
    let mut run: Vec<_> = backwards.map(|index| pairs[index]).collect();
    run.reverse();
    run
}

fn best_pairs(old: &[Item], olds: Range<usize>, new: &[Item], news: Range<usize>) -> Vec<(usize, usize)> {
    let (rows, columns) = (olds.len(), news.len());
    if rows.saturating_mul(columns) > MOST_WEIGHED {
        return olds.zip(news).collect();
    }
    let likeness = |row: usize, column: usize| old[olds.start + row].likeness(&new[news.start + column]);
    // `best[row][column]` is the highest total that the items from there on can reach.
    let mut best = vec![vec![0; columns + 1]; rows + 1];
    for row in (0..rows).rev() {
        for column in (0..columns).rev() {
            let paired = likeness(row, column) + best[row + 1][column + 1];
            best[row][column] = paired.max(best[row + 1][column]).max(best[row][column + 1]);
        }
    }
    let (mut row, mut column, mut pairs) = (0, 0, Vec::new());
    while row < rows && column < columns {
        if best[row][column] == likeness(row, column) + best[row + 1][column + 1] {
            pairs.push((olds.start + row, news.start + column));
            (row, column) = (row + 1, column + 1);
        } else if best[row][column] == best[row][column + 1] {
            column += 1;
        } else {
            row += 1;
        }
    }
    pairs
}

impl Item {
    fn new(value: &Value) -> Self {
        let mut traits = Vec::new();
        collect_traits(value, &DefaultHasher::new(), &mut traits);
        traits.sort_unstable();
        Self { canonical: canonical(value), traits }
    }

    fn likeness(&self, other: &Self) -> u64 {
        if self.canonical == other.canonical {
            return EQUAL;
        }
        let (few, many) = if self.traits.len() < other.traits.len() { (self, other) } else { (other, self) };
        1 + 2 * few.traits.iter().filter(|hash| many.traits.binary_search(hash).is_ok()).count() as u64
    }
}

fn collect_traits(value: &Value, keys: &DefaultHasher, traits: &mut Vec<u64>) {
    let with = |text: &str| {
        let mut hasher = keys.clone();
        text.hash(&mut hasher);
        hasher
    };
    match value {
        Value::Object(map) => map.iter().for_each(|(key, inner)| collect_traits(inner, &with(key), traits)),
        Value::Array(items) => items.iter().for_each(|item| collect_traits(item, &with("[]"), traits)),
        scalar => traits.push(with(&canonical(scalar)).finish()),
    }
}
