//! Plans the reverse of a past operation against what is there now.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Draft;
use super::report::{Action, Change, Notice, Reason};
use super::step::{ConfigEdit, Content, FileSwap, Step};
use crate::document::Splice;
use crate::error::Result;
use crate::model::value::same_or_both_absent;
use crate::model::{FileState, Hash, Row, RowChange, Rows};
use crate::receipt::{Receipt, folders_above};

/// What an operation did, as history keeps it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Work {
    pub rows: Vec<RowChange>,
    pub steps: Vec<Step>,
}

/// What stands where a step acted, and what it put aside.
pub trait Present {
    fn text(&self, edit: &ConfigEdit) -> Result<Option<Arc<String>>>;
    fn file(&self, path: &Path) -> Result<Option<FileState>>;
    fn exists(&self, path: &Path) -> bool;
    fn receipt(&self, path: &Path) -> Result<Receipt>;
    /// Where the step at `index` kept what it replaced or removed.
    fn kept(&self, index: usize, step: &Step) -> PathBuf;
    fn name(&self, path: &Path) -> String;
}

/// `skipped` are the steps that were never made.
pub fn plan(changes: &[Change], work: &Work, skipped: &[usize], rows: &Rows, present: &impl Present) -> Result<Draft> {
    let draft = Draft { changes: changes.iter().map(reversed).collect(), ..Draft::default() };
    let mut planner = Planner { present, draft, vacated: BTreeSet::new() };
    for change in &work.rows {
        planner.row(change, rows.get(&change.key));
    }
    let skipped_paths: Vec<&Path> = skipped.iter().filter_map(|index| work.steps.get(*index)).map(Step::path).collect();
    for (index, step) in work.steps.iter().enumerate().rev().filter(|(index, _)| !skipped.contains(index)) {
        planner.step(index, step, &skipped_paths)?;
    }
    // Receipts go after the files that they account for, and before the folders that they stand in.
    let mut draft = planner.draft;
    let receipts: Vec<PathBuf> =
        draft.steps.iter().filter(|step| matches!(step, Step::Receipt(_))).map(|step| step.path().into()).collect();
    draft.steps.sort_by_key(|step| match step {
        Step::Receipt(_) => 1,
        Step::Folder { path, make: false } if receipts.iter().any(|receipt| receipt.parent() == Some(path)) => 2,
        _ => 0,
    });
    Ok(draft)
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

struct Planner<'a, P> {
    present: &'a P,
    draft: Draft,
    /// Paths that earlier steps of the undo will have emptied.
    vacated: BTreeSet<PathBuf>,
}

impl<P: Present> Planner<'_, P> {
    fn refuse(&mut self, path: &Path, why: impl Into<String>) {
        self.draft.conflicts.push(Notice::new(format!("file.{}", path.display()), why));
    }

    fn row(&mut self, change: &RowChange, now: Option<&Row>) {
        let reverted = match (now, &change.after, &change.before) {
            (Some(now), Some(after), Some(before)) => revert_row(now, after, before).map(Some),
            (now, _, before) if now == before.as_ref() => return,
            (now, after, before) => (now == after.as_ref()).then(|| before.clone()),
        };
        match reverted {
            Some(after) => self.draft.rows.push(RowChange { key: change.key.clone(), before: now.cloned(), after }),
            // Where a manifest was last applied from is only a note.
            None if change.key.kind == crate::model::Kind::Manifest => {}
            None => {
                let address = format!("{}.{}", change.key.kind, change.key.id);
                self.draft.conflicts.push(Notice::new(address, "its library row has changed since"));
            }
        }
    }

    fn step(&mut self, index: usize, step: &Step, skipped: &[&Path]) -> Result<()> {
        match step {
            Step::Edit(edit) => self.edit(edit)?,
            Step::File(swap) => self.file(swap, self.present.kept(index, step))?,
            Step::Tree { path, files, .. } => {
                for (name, state) in files {
                    let created = FileSwap { after: Some(*state), ..FileSwap::of_bytes(path.join(name), None, None) };
                    self.file(&created, PathBuf::new())?;
                }
                let folders: BTreeSet<&str> = files.keys().flat_map(|name| folders_above(name)).collect();
                let folders = folders.into_iter().rev().map(|folder| path.join(folder)).chain([path.clone()]);
                self.draft.steps.extend(folders.map(|path| Step::Folder { path, make: false }));
                self.vacated.insert(path.clone());
            }
            Step::Move { path, to } => {
                let from = to.clone().unwrap_or_else(|| self.present.kept(index, step));
                if !self.present.exists(&from) {
                    self.refuse(path, format!("{} is gone", self.present.name(&from)));
                } else if self.present.exists(path) && !self.vacated.contains(path) {
                    self.refuse(path, format!("{} exists again", self.present.name(path)));
                }
                self.draft.steps.push(Step::Move { path: from, to: Some(path.clone()) });
            }
            Step::Folder { path, make } => {
                self.vacated.extend(make.then(|| path.clone()));
                self.draft.steps.push(Step::Folder { path: path.clone(), make: !make });
            }
            Step::Receipt(edit) => {
                let (now, root) = (self.present.receipt(&edit.path)?, edit.path.parent().unwrap_or(&edit.path));
                let mut reverted = now.clone();
                match reverted.merge(&edit.after, &edit.before, |file| skipped.contains(&root.join(file).as_path())) {
                    Ok(()) => self.draft.steps.extend(Step::receipt(edit.path.clone(), &now, reverted)),
                    Err(key) => self.refuse(
                        &root.join(&key.file),
                        format!("a later operation changed the same item in {}", key.file),
                    ),
                }
            }
        }
        Ok(())
    }

    fn edit(&mut self, edit: &ConfigEdit) -> Result<()> {
        let text = self.present.text(edit)?;
        let patches = edit.patches.iter().rev().map(|patch| patch.inverse()).collect();
        let inverse = ConfigEdit { patches, disposable: edit.before.is_none(), splices: Vec::new(), ..edit.clone() };
        let inverse = if text.as_ref().map(|text| Hash::of(text.as_bytes())) == edit.after {
            inverse.with_splices(text, Splice::invert(&edit.splices))
        } else {
            inverse.remade(&self.present.name(&edit.path), text)
        };
        match inverse {
            Ok(inverse) if inverse.before == inverse.after => {}
            Ok(inverse) => self.draft.steps.push(Step::Edit(inverse)),
            Err(error) => self.refuse(&edit.path, error.raw_message()),
        }
        Ok(())
    }

    fn file(&mut self, swap: &FileSwap, kept: PathBuf) -> Result<()> {
        let now = self.present.file(&swap.path)?;
        if now == swap.before {
            return Ok(());
        }
        let name = self.present.name(&swap.path);
        if now != swap.after || now.is_none() && self.present.exists(&swap.path) && !self.vacated.contains(&swap.path) {
            self.refuse(&swap.path, format!("{name} has changed since"));
        } else if swap.before.is_some()
            && self.present.file(&kept)?.map(|kept| kept.hash) != swap.before.map(|old| old.hash)
        {
            self.refuse(&swap.path, format!("the copy of the old {name} is gone"));
        }
        self.vacated.insert(swap.path.clone());
        let content = if swap.before.is_some() { Content::Restored(kept) } else { Content::None };
        let path = swap.path.clone();
        self.draft.steps.push(Step::File(FileSwap {
            path,
            before: now,
            after: swap.before,
            mode: None,
            to_trash: false,
            content,
        }));
        Ok(())
    }
}

/// `now` with each column that the operation changed put back. `None` where one has changed again.
fn revert_row(now: &Row, after: &Row, before: &Row) -> Option<Row> {
    let mut reverted = now.clone();
    for column in after.fields.keys().chain(before.fields.keys()) {
        let [now, after, before] = [now, after, before].map(|row| row.fields.get(column));
        if same_or_both_absent(now, after) {
            reverted.set(column, before.cloned());
        } else if !same_or_both_absent(after, before) && !same_or_both_absent(now, before) && column != "updated_at" {
            return None;
        }
    }
    for name in after
        .owners
        .keys()
        .chain(before.owners.keys())
        .filter(|name| after.owners.get(*name) != before.owners.get(*name))
    {
        reverted.owners.remove(name);
        reverted.owners.extend(before.owners.get(name).map(|hash| (name.clone(), *hash)));
    }
    Some(reverted)
}
