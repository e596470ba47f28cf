//! Reads the skills in an agent's folder.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use super::credentials::spot;
use super::findings::{Findings, Found, FoundSkill};
use crate::agent::Agent;
use crate::engine::World;
use crate::error::Result;
use crate::model::{Metadata, Row, Skill};
use crate::source::{self, SKILL_FILE};
use crate::text::counted;
use crate::{limits, text};

/// Folders that agents fill for themselves.
const AGENTS_OWN: &[&str] = &[".system", ".hub", ".archive", ".curator_backups"];
/// Lists, as `name:hash`, the skills that an agent installs into every new profile.
const BUNDLED: &str = ".bundled_manifest";

pub fn read_folder(world: &World, folder: &Path, agent: Agent, profile: &str, findings: &mut Findings) -> Result<()> {
    if !folder.is_dir() {
        return Ok(());
    }
    let listed = fs::read_to_string(folder.join(BUNDLED)).unwrap_or_default();
    let is_bundled = |name: &str| listed.lines().any(|line| line.split(':').next() == Some(name));
    let mut bundled = 0;
    for (name, path) in source::find_skills(folder)? {
        if AGENTS_OWN.iter().any(|own| path.starts_with(folder.join(own))) {
            continue;
        }
        let is_linked = || path.canonicalize().is_ok_and(|real| real != path) || path.join(SKILL_FILE).is_symlink();
        if findings.project.is_some() && (path.parent() != Some(folder) || is_linked()) {
            findings.notes.leave_out(findings.shown(&path), "a linked or nested skill stays where it is");
            continue;
        }
        match read(world, &name, &path, findings) {
            Some(found) if is_bundled(found.item.skill.frontmatter.name.as_deref().unwrap_or(&name)) => bundled += 1,
            found => findings.skills.extend(found.map(|found| found.held_by(agent, profile))),
        }
    }
    if bundled > 0 {
        let what = format!("{} in {}", counted(bundled, "skill"), findings.shown(folder));
        findings
            .notes
            .leave_out(what, format_args!("{} installs them itself; copy any that you have changed", agent.title()));
    }
    for entry in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if !entry.exists() {
            findings.notes.leave_out(findings.shown(&entry), "it is a link to nothing");
        }
    }
    Ok(())
}

/// `None`, and a note, where it can't be read.
pub fn read(world: &World, name: &str, path: &Path, findings: &mut Findings) -> Option<Found<FoundSkill>> {
    // Dotfile managers link file by file, and then the skill is where its SKILL.md really lies.
    let real = path.join(SKILL_FILE).canonicalize().ok().filter(|file| file.ends_with(SKILL_FILE));
    let skill = source::read_skill(path, &world.cache).or_else(|error| {
        real.as_deref()
            .and_then(Path::parent)
            .and_then(|folder| source::read_skill(folder, &world.cache).ok())
            .ok_or(error)
    });
    let skill = skill.map_err(|error| findings.notes.refuse(format_args!("skill \"{name}\""), &error)).ok()?;
    let item = FoundSkill { skill: Arc::new(skill), path: path.to_owned(), metadata: Metadata::default() };
    Some(Found::new(name, item, &findings.shown(path.parent().unwrap_or(path))))
}

/// Takes from a store's row what the frontmatter doesn't say already.
pub fn describe(found: &mut Found<FoundSkill>, row: &Row) {
    let front = &found.item.skill.frontmatter;
    let news = |column, known: Option<&str>| row.text(column).filter(|text| Some(*text) != known).map(str::to_owned);
    found.item.metadata.name = news("name", front.name.as_deref().or(Some(&found.name)));
    found.item.metadata.description = news("description", front.description.as_deref());
    let repository = row.text("repo_owner").zip(row.text("repo_name"));
    found.comment = repository.map(|(owner, name)| format!("A copy, from the repository {owner}/{name}."));
}

/// The first file that seems to hold a credential. A copy gets committed, so this looks harder than a plan does.
pub fn file_with_credential(skill: &Skill) -> Option<&String> {
    skill.files.keys().find(|path| {
        let bytes = text::read_bytes(&skill.folder.join(path), limits::INPUT_BYTES).ok().flatten();
        let text = bytes.and_then(|bytes| String::from_utf8(bytes).ok());
        text.is_some_and(|text| spot::is_in_skill_file(path, &text))
    })
}
