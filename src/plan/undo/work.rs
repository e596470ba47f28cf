//! What history keeps of an operation. Its serialized form is part of the data format.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::model::RowChange;
use crate::plan::step::{ReceiptEdit, Step};
use crate::receipt::{Locator, Receipt, Record};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Work {
    pub rows: Vec<RowChange>,
    pub steps: Vec<Step>,
    /// The links that led to its whole files, and what each pointed at.
    #[serde(default)]
    pub links: BTreeMap<PathBuf, PathBuf>,
}

impl ReceiptEdit {
    /// The folder that the receipt's paths start at.
    pub fn root(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// `after`, except that a skipped file is still accounted for as it was before.
    pub fn achieved(&self, skipped: &[&Path]) -> Receipt {
        let mut achieved = self.after.clone();
        for file in skipped.iter().filter_map(|path| path.strip_prefix(self.root()).ok()?.to_str()) {
            achieved.files.remove(file);
            achieved.files.extend(self.before.files.get(file).map(|note| (file.to_owned(), note.clone())));
            achieved.units.retain(|key, _| key.file != file);
            for (key, old) in &self.before.units {
                if key.file == file {
                    achieved.units.insert(key.clone(), old.clone());
                } else if let Some((name, state)) = name_in(&key.file, file).and_then(|n| old.files.get_key_value(n)) {
                    let rest = || Record { files: BTreeMap::new(), ..old.clone() };
                    achieved.units.entry(key.clone()).or_insert_with(rest).files.insert(name.clone(), *state);
                }
            }
            for (key, new) in achieved.units.iter_mut().filter(|(key, _)| key.locator == Locator::Tree) {
                let is_new = |name: &&str| self.before.units.get(key).is_none_or(|old| !old.files.contains_key(*name));
                name_in(&key.file, file).filter(is_new).map(|name| new.files.remove(name));
            }
        }
        achieved
    }
}

fn name_in<'a>(folder: &str, file: &'a str) -> Option<&'a str> {
    file.strip_prefix(folder)?.strip_prefix('/')
}
