//! Plans the reverse of a past operation against what is there now.

mod files;
mod rows;
mod work;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::work::Work;
use super::report::{Action, Change, Notice, Reason};
use super::step::{ConfigEdit, ReceiptEdit, Step};
use super::{Draft, PROFILES_FOLDER};
use crate::error::Result;
use crate::model::{FileState, Kind, Row, RowChange, Rows};
use crate::receipt::{self, Receipt};

/// What stands where a step acted, and what it put aside.
pub trait Present {
    fn text(&self, edit: &ConfigEdit) -> Result<Option<Arc<String>>>;
    fn file(&self, path: &Path) -> Result<Option<FileState>>;
    fn exists(&self, path: &Path) -> bool;
    fn is_link(&self, path: &Path) -> bool;
    /// A link on the way to `path` that the operation didn't go through.
    fn new_link(&self, path: &Path) -> Option<PathBuf>;
    /// `path` and all that is below it.
    fn entries(&self, path: &Path) -> Vec<PathBuf>;
    fn receipt(&self, path: &Path) -> Result<Receipt>;
    /// Where the step at `index` kept what it replaced or removed.
    fn kept(&self, index: usize, step: &Step) -> PathBuf;
    fn name(&self, path: &Path) -> String;
}

/// `skipped` are the steps that were never made.
pub fn plan(changes: &[Change], work: &Work, skipped: &[usize], rows: &Rows, present: &impl Present) -> Result<Draft> {
    let mut planner = Planner {
        present,
        work,
        skipped: skipped.iter().filter_map(|index| work.steps.get(*index)).map(Step::path).collect(),
        draft: Draft { changes: changes.iter().map(reversed).collect(), ..Draft::default() },
        vacated: BTreeSet::new(),
        receipts: BTreeMap::new(),
    };
    for (index, step) in work.steps.iter().enumerate().rev().filter(|(index, _)| !skipped.contains(index)) {
        planner.step(index, step)?;
    }
    for change in &work.rows {
        planner.row(change, rows.get(&change.key));
    }
    Ok(planner.finish())
}

fn reversed(change: &Change) -> Change {
    let (action, reason) = match change.action {
        Action::Create => (Action::Delete, Reason::Removed),
        Action::Delete => (Action::Create, Reason::Declared),
        action => (action, Reason::Changed),
    };
    let mut change = Change { action, reason, notes: Vec::new(), ..change.clone() };
    change.fields.iter_mut().for_each(|field| std::mem::swap(&mut field.before, &mut field.after));
    change
}

/// A profile's or a project's receipt.
struct Account {
    now: Receipt,
    reverted: Receipt,
    /// The operation began it, and later ones have added to it.
    is_outgrown: bool,
}

struct Planner<'a, P> {
    present: &'a P,
    work: &'a Work,
    skipped: Vec<&'a Path>,
    draft: Draft,
    /// Paths that earlier steps of the undo will have emptied.
    vacated: BTreeSet<PathBuf>,
    /// By the folder that each stands in. A receipt is its site's last step, and so the first to be reverted.
    receipts: BTreeMap<&'a Path, Account>,
}

impl<'a, P: Present> Planner<'a, P> {
    fn refuse(&mut self, path: &Path, why: impl Into<String>) {
        self.draft.conflicts.push(Notice::new(format!("{}.{}", Kind::File, path.display()), why));
    }

    /// Corrects the changes that the undo turns out not to make.
    fn leave(&mut self, is_meant: impl Fn(&Change) -> bool, why: &str) {
        for change in self.draft.changes.iter_mut().filter(|change| is_meant(change)) {
            (change.action, change.fields, change.notes) = (Action::Adopt, Vec::new(), vec![why.into()]);
        }
    }

    fn row(&mut self, change: &RowChange, now: Option<&Row>) {
        let (key, address) = (&change.key, format!("{}.{}", change.key.kind, change.key.id));
        let mut after = match rows::revert(change, now) {
            Ok(after) => after,
            // Where a manifest was last applied from is only a note.
            Err(_) if key.kind == Kind::Manifest => return,
            Err(_) => {
                self.draft.conflicts.push(Notice::new(address, "its library row has changed since"));
                return;
            }
        };
        if let (Kind::Profile, None, Some(now)) = (key.kind, &change.before, now)
            && let Some(account) = self.receipts.get(Path::new(PROFILES_FOLDER).join(&key.id).as_path())
            && account.is_outgrown
        {
            let mut kept = now.clone();
            kept.owners.retain(|name, _| account.reverted.manifests.contains(name));
            after = Some(kept);
        }
        if change.before.is_none() && after.is_some() {
            self.leave(|change| change.address == address, "stays, since a later operation needs it");
        }
        if now != after.as_ref() {
            self.draft.rows.push(RowChange { key: key.clone(), before: now.cloned(), after });
        }
    }

    fn receipt(&mut self, edit: &'a ReceiptEdit) -> Result<()> {
        let (now, root) = (self.present.receipt(&edit.path)?, edit.root());
        let mut reverted = now.clone();
        if now.agent.is_some_and(|agent| edit.after.agent.is_some_and(|then| then != agent)) {
            self.refuse(root, format!("{} is now a profile for another agent", self.present.name(root)));
        } else if let Err(key) = reverted.merge(&edit.achieved(&self.skipped), &edit.before) {
            self.refuse(&root.join(&key.file), format!("a later operation changed the same item in {}", key.file));
        } else {
            let is_outgrown = edit.before.is_empty() && !reverted.is_empty();
            if is_outgrown && edit.after.by_hand {
                self.refuse(root, format!("{} has had items put into it since", self.present.name(root)));
            } else if is_outgrown {
                let owners: BTreeSet<&str> = reverted.claims().filter_map(|claim| claim.owner.manifest()).collect();
                let staying: Vec<String> =
                    now.manifests.iter().filter(|name| owners.contains(name.as_str())).cloned().collect();
                reverted.manifests.extend(staying);
            }
            self.receipts.insert(root, Account { now, reverted, is_outgrown });
        }
        Ok(())
    }

    fn finish(mut self) -> Draft {
        for path in self.skipped.clone() {
            let is_in_it = |change: &Change| change.file.as_ref().is_some_and(|file| path.ends_with(file));
            self.leave(is_in_it, "was skipped, so there is nothing to revert");
        }
        // Receipts go after the files that they account for, and before the folders that they stand in.
        let is_root = |step: &mut Step| matches!(step, Step::Folder { path, make: false } if self.receipts.contains_key(path.as_path()));
        let roots: Vec<Step> = self.draft.steps.extract_if(.., is_root).collect();
        for (root, Account { now, reverted, .. }) in std::mem::take(&mut self.receipts) {
            let is_remade = |step: &Step| matches!(step, Step::Folder { path, make: true } if path == root);
            if !reverted.is_empty() && !self.present.exists(root) && !self.draft.steps.iter().any(is_remade) {
                self.refuse(root, format!("{} is gone", self.present.name(root)));
            }
            let unneeded = now.folders.iter().rev().filter(|folder| !reverted.holds_below(folder));
            self.draft.steps.extend(unneeded.map(|folder| Step::Folder { path: root.join(folder), make: false }));
            self.draft.steps.extend(Step::receipt(root.join(receipt::FILE_NAME), &now, reverted));
        }
        self.draft.steps.extend(roots);
        self.draft.conflicts.dedup_by(|a, b| a.message == b.message);
        self.draft
    }
}
