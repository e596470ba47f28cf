//! The profile itself: who declares it, which agent it is for, and its removal.

use super::{Planner, ledger};
use crate::model::Kind;
use crate::plan::Draft;
use crate::plan::intent::{Intent, Role, Site, SiteIntent};
use crate::plan::report::{Action, Change, Field, Notice, Reason};
use crate::plan::snapshot::SiteSnapshot;
use crate::plan::step::Step;
use crate::receipt::Owner;

fn change(site: &SiteIntent, action: Action, reason: Reason) -> Option<Change> {
    let Site::Profile(name, agent) = &site.site else { return None };
    Some(Change {
        profile: Some(name.to_string()),
        agents: vec![agent.to_string()],
        file: Some(site.site.root().display().to_string()),
        place: site.place.clone(),
        ..Change::new(Kind::Profile, name, action, reason)
    })
}

pub fn delete(intent: &Intent, site: &SiteIntent, seen: &SiteSnapshot) -> Draft {
    let mut draft = Draft::default();
    if let Some(name) = seen.receipt.manifests.first().filter(|_| !intent.take_over) {
        draft.conflicts.push(Notice::new(site.site.address(), format!("manifest \"{name}\" owns it; remove it there")));
    } else if seen.folders.contains("") {
        let change = change(site, Action::Delete, Reason::Removed);
        draft.changes.extend(change.map(|change| change.with_note("its folder goes to the trash")));
        draft.steps.push(Step::Move { path: site.site.root(), to: None });
    }
    draft
}

impl Planner<'_> {
    pub(super) fn settle_profile(&mut self) {
        let Site::Profile(_, agent) = self.site.site else { return };
        let old_agent = self.receipt.agent.replace(agent).filter(|old| *old != agent);
        let name = self.intent.owner.manifest();
        let change = match self.site.role {
            Role::Declares => {
                self.receipt.by_hand = name.is_none();
                let is_new = name.is_some_and(|name| self.receipt.manifests.insert(name.to_owned()));
                match old_agent {
                    Some(old) => self.switch_agent(old.name(), agent.name()),
                    None if name.is_none() && !self.seen.moves.is_empty() => {
                        change(self.site, Action::Adopt, Reason::Declared)
                    }
                    None if !self.seen.folders.contains("") || name.is_none() => {
                        change(self.site, Action::Create, Reason::Declared)
                    }
                    None => change(self.site, Action::Adopt, Reason::Declared).filter(|_| is_new),
                }
            }
            Role::Leaves if name.is_some_and(|name| self.receipt.manifests.remove(name)) => {
                let action = if self.receipt.manifests.is_empty() { Action::Delete } else { Action::Adopt };
                let change =
                    change(self.site, action, Reason::Removed).map(|change| Change { redeclared: true, ..change });
                change.map(|change| change.with_note("its folder stays"))
            }
            _ => None,
        };
        self.draft.changes.extend(change);
        self.move_legacy_files();
    }

    fn switch_agent(&mut self, old: &str, new: &str) -> Option<Change> {
        let declarers = self.receipt.manifests.iter().cloned().map(Owner::Manifest);
        let mut owners = declarers.chain(self.receipt.claims().map(|claim| claim.owner.clone()));
        if let Some(other) = owners.find(|owner| *owner != self.intent.owner).filter(|_| !self.intent.take_over) {
            let message = format!("{other} uses it as a profile for {old}; give the one for {new} another name");
            self.draft.conflicts.push(Notice::new(self.site.site.address(), message).at(self.site.place.as_ref()));
            return None;
        }
        let fields = vec![Field::new(vec!["agent_type".into()], Some(old.into()), Some(new.into()))];
        change(self.site, Action::Update, Reason::Changed).map(|change| Change { fields, redeclared: true, ..change })
    }

    fn move_legacy_files(&mut self) {
        for (from, to) in &self.seen.moves {
            let change = Change::new(Kind::File, from, Action::Update, Reason::Changed);
            let change = change.with_note(format!("moves to {to}, where the agent reads it"));
            self.draft.changes.push(ledger::in_site(&self.site.site, change, from));
            self.draft.steps.push(Step::Move { path: self.root.join(from), to: Some(self.root.join(to)) });
        }
        let notice = |message: &String| Notice::new(self.site.site.address(), message);
        self.draft.warnings.extend(self.seen.leftovers.iter().map(notice));
    }
}
