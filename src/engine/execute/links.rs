//! The links that an operation went through. Finishing or undoing it later must not go through others.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::plan::Step;

type Links = BTreeMap<PathBuf, PathBuf>;

/// The path of a step that writes or removes whole files. A config is only ever edited, wherever it has gone.
pub fn whole_file(step: &Step) -> Option<&Path> {
    matches!(step, Step::File(_) | Step::Tree { .. }).then(|| step.path())
}

fn way_to(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().filter(|above| !above.as_os_str().is_empty())
}

pub fn of_steps(home: &Path, steps: &[Step]) -> Links {
    let ways: BTreeSet<&Path> = steps.iter().filter_map(whole_file).flat_map(way_to).collect();
    ways.into_iter().filter_map(|path| Some((path.to_owned(), fs::read_link(home.join(path)).ok()?))).collect()
}

/// A link on the way to `path` that isn't among the `known`.
pub fn new_link(home: &Path, path: &Path, known: &Links) -> Option<PathBuf> {
    let is_new = |link: &&Path| fs::read_link(home.join(link)).is_ok_and(|target| known.get(*link) != Some(&target));
    way_to(path).find(is_new).map(Path::to_owned)
}
