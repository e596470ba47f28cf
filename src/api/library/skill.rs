//! Skills on their way into the library.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::input::refuse_unknown;
use super::put;
use crate::api::Request;
use crate::engine::World;
use crate::error::{IoContext, Result};
use crate::model::{Id, Kind, Row, RowKey, Value};
use crate::plan::DIRECTORY;
use crate::store::items::Fields;
use crate::{secret, source};

/// What `skill upsert` sets. A field that is `None` keeps its value, and empty text clears it.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SkillFields {
    /// Defaults to the frontmatter's, and then to the id.
    pub name: Option<String>,
    /// Defaults to the frontmatter's.
    pub description: Option<String>,
    /// The folder that holds SKILL.md.
    pub directory: Option<PathBuf>,
    /// The owner of the repository that it came from.
    pub repo_owner: Option<String>,
    /// That repository's name.
    pub repo_name: Option<String>,
    /// Defaults to `main`.
    pub repo_branch: Option<String>,
    /// Where to read about it.
    pub readme_url: Option<String>,
}

impl SkillFields {
    /// Reads an object with any of these fields. What `skill show --json` prints will do.
    pub fn from_json(json: &Value) -> Result<Self> {
        let mut fields = Fields::new(json, "")?;
        let mut text = |key: &str| {
            let is_given = json.get(key).is_some_and(Value::is_string);
            fields.text(key).map(|text| text.or_else(|| is_given.then(String::new)))
        };
        let read = Self {
            name: text("name")?,
            description: text("description")?,
            directory: text(DIRECTORY)?.filter(|folder| !folder.is_empty()).map(PathBuf::from),
            repo_owner: text("repo_owner")?,
            repo_name: text("repo_name")?,
            repo_branch: text("repo_branch")?,
            readme_url: text("readme_url")?,
        };
        let known = ["name", "description", DIRECTORY, "repo_owner", "repo_name", "repo_branch", "readme_url"];
        refuse_unknown(fields.rest(), &known).map(|()| read)
    }
}

impl Request {
    /// Adds a skill, or changes the fields that are given and hashes its files again.
    pub fn upsert_skill(id: &str, fields: SkillFields) -> Result<Self> {
        let id = Id::new(id)?;
        Ok(Self::new(format!("skill upsert {id}"), move |world| {
            let key = RowKey::new(Kind::Skill, &id);
            let mut row = Row {
                fields: world.rows.get(&key).map(|row| row.fields.clone()).unwrap_or_default(),
                ..Row::default()
            };
            let SkillFields { name, description, directory, repo_owner, repo_name, repo_branch, readme_url } = &fields;
            let given = [
                ("name", name),
                ("description", description),
                ("repo_owner", repo_owner),
                ("repo_name", repo_name),
                ("repo_branch", repo_branch),
                ("readme_url", readme_url),
            ];
            for (column, text) in given.into_iter().filter_map(|(column, text)| Some((column, text.as_deref()?))) {
                row.set(column, if column == "readme_url" { secret::mask(None, text) } else { text.into() });
            }
            let mut warnings = Vec::new();
            if let Some(folder) = directory.clone().or_else(|| row.text(DIRECTORY).map(PathBuf::from)) {
                let folder = expanded(world, &folder)?;
                let skill = source::read_skill(&folder, &world.cache).map_err(|error| error.with_field(DIRECTORY))?;
                row.set(DIRECTORY, skill.folder.to_string_lossy());
                row.set("content_hash", skill.content_hash().to_string());
                row.set("name", row.text("name").map(str::to_owned).or(skill.frontmatter.name));
                row.set(
                    "description",
                    row.text("description")
                        .map(str::to_owned)
                        .or(skill.frontmatter.description.filter(|_| description.is_none())),
                );
                warnings = skill.warnings;
            }
            row.set("name", row.text("name").unwrap_or(&id).to_owned());
            row.set("repo_branch", row.text("repo_branch").unwrap_or("main").to_owned());
            put(world, key, row, warnings)
        }))
    }
}

fn expanded(world: &World, folder: &Path) -> Result<PathBuf> {
    let folder =
        folder.strip_prefix("~").map_or_else(|_| folder.to_owned(), |below| world.home.machine().user_home.join(below));
    std::path::absolute(&folder).cannot("find", &folder).map_err(|error| error.with_field(DIRECTORY))
}
