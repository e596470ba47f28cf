//! The library rows that a manifest declares.

use std::collections::BTreeSet;

use super::skills::Skills;
use crate::engine::world::World;
use crate::error::Result;
use crate::manifest::{Declared, Manifest, Targets};
use crate::model::{Kind, Row, RowKey};
use crate::plan::{DIRECTORY, Intent, Site, WantedRow};
use crate::source::Resolved;
use crate::store::items;

/// All of them where the intent prunes, and otherwise those that its sites need.
pub fn wanted(world: &World, manifest: &Manifest, skills: &Skills, intent: &Intent) -> Result<Vec<WantedRow>> {
    let placed = intent.sites.iter().filter(|_| !intent.prunes_rows).flat_map(|site| &site.items);
    let placed: BTreeSet<(Kind, &str)> = placed.flat_map(|item| item.id.split('+').map(|id| (item.kind, id))).collect();
    let needed = |kind, id: &str| intent.prunes_rows || placed.contains(&(kind, id));
    let mut rows = Vec::new();
    for server in manifest.servers.iter().filter(|server| needed(Kind::McpServer, &server.id)) {
        rows.push(associated(
            Kind::McpServer,
            server,
            items::server_row(&server.id, items::server_config(&server.item.0), &server.item.1),
        ));
    }
    for skill in skills.declared().iter().filter(|skill| needed(Kind::Skill, &skill.id)) {
        rows.push(associated(Kind::Skill, skill, skill_row(world, skills, skill)?));
    }
    for text in manifest.instructions.iter().filter(|text| needed(Kind::Instructions, &text.id)) {
        rows.extend(for_each_agent(Kind::Instructions, text, Row::default().with("content", text.item.text.as_str())));
    }
    for provider in manifest.providers.iter().filter(|provider| needed(Kind::Provider, &provider.id)) {
        rows.extend(for_each_agent(
            Kind::Provider,
            provider,
            Row::default().with("settings_config", items::provider_config(&provider.item)),
        ));
    }
    let Targets::Profiles(profiles) = &manifest.targets else { return Ok(rows) };
    for profile in profiles {
        if intent.sites.iter().any(|site| matches!(&site.site, Site::Profile(name, _) if *name == profile.name)) {
            let row = Row::default()
                .with("agent_type", profile.agent.name())
                .with("description", profile.description.as_deref());
            rows.push(WantedRow {
                key: RowKey::new(Kind::Profile, &profile.name),
                row,
                place: Some(profile.selection.spans.block.clone()),
            });
        }
    }
    Ok(rows)
}

fn associated<T>(kind: Kind, declared: &Declared<T>, mut row: Row) -> WantedRow {
    items::set_agents(&mut row, declared.agents.iter().map(ToString::to_string).collect());
    WantedRow { key: RowKey::new(kind, &declared.id), row, place: Some(declared.spans.block.clone()) }
}

fn for_each_agent<T>(kind: Kind, declared: &Declared<T>, row: Row) -> impl Iterator<Item = WantedRow> {
    let row = row.with("name", declared.id.as_str());
    declared.agents.iter().map(move |agent| WantedRow {
        key: RowKey::for_agent(kind, &declared.id, agent.name()),
        row: row.clone(),
        place: Some(declared.spans.block.clone()),
    })
}

fn skill_row(world: &World, skills: &Skills, declared: &Declared<Resolved>) -> Result<Row> {
    let (skill, Resolved { name, description, repo, content_hash, .. }) = (skills.for_row(declared)?, &declared.item);
    // Without its files there is no frontmatter, but the row was made from the same one.
    let stored = world.rows.get(&RowKey::new(Kind::Skill, &declared.id)).filter(|_| !skill.is_at_hand());
    let stored = |column| stored.and_then(|row| row.text(column));
    let front = &skill.frontmatter;
    Ok(Row::default()
        .with("name", name.as_deref().or(front.name.as_deref()).or(stored("name")).unwrap_or(&declared.id))
        .with("description", description.as_deref().or(front.description.as_deref()).or(stored("description")))
        .with(DIRECTORY, skill.folder.to_string_lossy())
        .with("repo_owner", repo.as_ref().map(|repo| repo.owner.as_str()))
        .with("repo_name", repo.as_ref().map(|repo| repo.name.as_str()))
        .with("repo_branch", repo.as_ref().and_then(|repo| repo.branch.as_deref()))
        .with("readme_url", repo.as_ref().and_then(|repo| repo.readme_url.as_deref()))
        .with("content_hash", content_hash.to_string()))
}
