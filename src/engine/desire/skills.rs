//! A manifest's skills, each loaded once however many profiles get it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use crate::engine::world::World;
use crate::error::Result;
use crate::manifest::Declared;
use crate::model::{Id, Kind, Skill};
use crate::plan::{Intent, Notice, Site};
use crate::source::{Resolved, Sources};

pub struct Skills<'a> {
    world: &'a World<'a>,
    sources: &'a Sources,
    /// The sites whose receipts may stand in for a pinned skill, so that judging them needs no network.
    witnesses: Option<Vec<Site>>,
    loaded: RefCell<BTreeMap<Id, Arc<Skill>>>,
}

impl<'a> Skills<'a> {
    pub fn new(world: &'a World<'a>, sources: &'a Sources, witnesses: Option<Vec<Site>>) -> Self {
        Self { world, sources, witnesses, loaded: RefCell::default() }
    }

    pub fn declared(&self) -> &'a [Declared<Resolved>] {
        self.sources.skills()
    }

    pub fn files(&self, declared: &Declared<Resolved>) -> Result<Arc<Skill>> {
        if let Some(skill) = self.loaded.borrow().get(declared.id.as_str()) {
            return Ok(Arc::clone(skill));
        }
        let skill = match self.witnessed(declared)? {
            Some(skill) => Arc::new(skill),
            None => self.sources.load(&declared.id, &self.world.cache, &self.world.progress())?,
        };
        self.loaded.borrow_mut().insert(declared.id.clone(), Arc::clone(&skill));
        Ok(skill)
    }

    /// As [`files`](Self::files), for a library row. Its pin is enough to judge that by.
    pub fn for_row(&self, declared: &Declared<Resolved>) -> Result<Arc<Skill>> {
        if self.witnesses.is_some() && !self.sources.is_loaded(&declared.id) {
            return Ok(Arc::new(Skill::known_by(&BTreeMap::new())));
        }
        self.files(declared)
    }

    fn witnessed(&self, declared: &Declared<Resolved>) -> Result<Option<Skill>> {
        for site in self.witnesses.iter().flatten().filter(|_| !self.sources.is_loaded(&declared.id)) {
            let receipt = self.world.receipt(site)?;
            let trees =
                receipt.units.values().filter(|record| record.claims.iter().any(|claim| *claim.id == *declared.id));
            let mut known = trees.map(|record| Skill::known_by(&record.files));
            if let Some(skill) = known.find(|skill| skill.content_hash() == declared.item.content_hash) {
                return Ok(Some(skill));
            }
        }
        Ok(None)
    }

    /// Adds the warnings and the folders of the skills that were loaded.
    pub fn report(self, intent: &mut Intent) {
        let loaded = self.loaded.borrow();
        for (declared, skill) in
            self.declared().iter().filter_map(|declared| Some((declared, loaded.get(&declared.id)?)))
        {
            let notice = |message| {
                Notice::new(format!("{}.{}", Kind::Skill, declared.id), message).at(Some(&declared.spans.block))
            };
            intent.warnings.extend(skill.warnings.iter().map(notice));
            intent.sources.extend(skill.is_at_hand().then(|| skill.folder.clone()));
        }
    }
}
