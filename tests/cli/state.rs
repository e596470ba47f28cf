//! All that an operation may change in a sandbox, in a form that can be compared, and ways to interrupt one.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::Value;

use crate::sandbox::{Ran, Sandbox};

/// Each file, folder and link by its path, with its mode and content.
pub type Tree = BTreeMap<String, String>;

pub fn tree(folder: &Path) -> Tree {
    let entry = |entry: walkdir::DirEntry| {
        let path = entry.path();
        let content = match (fs::read_link(path), fs::read(path)) {
            (Ok(target), _) => format!("-> {}", target.display()),
            (_, Ok(bytes)) => String::from_utf8_lossy(&bytes).into_owned(),
            _ => "folder".into(),
        };
        let mode = path.symlink_metadata().unwrap().permissions().mode() & 0o7777;
        (path.strip_prefix(folder).unwrap().display().to_string(), format!("{mode:o} {content}"))
    };
    walkdir::WalkDir::new(folder).min_depth(1).into_iter().flatten().map(entry).collect()
}

#[track_caller]
pub fn assert_same(found: &Tree, expected: &Tree, when: &str) {
    for name in found.keys().chain(expected.keys()) {
        assert_eq!(found.get(name), expected.get(name), "{name}, {when}");
    }
}

impl Sandbox {
    /// The profiles and the library: what an undo puts back.
    pub fn state(&self) -> Tree {
        const QUERIES: [&str; 8] = [
            "SELECT id || name || server_config FROM mcp_servers",
            "SELECT mcp_server_id || agent_type FROM mcp_server_agents",
            "SELECT id || name || content_hash FROM skills",
            "SELECT skill_id || agent_type FROM skill_agents",
            "SELECT id || app_type || content FROM prompts",
            "SELECT id || app_type || settings_config FROM providers",
            "SELECT name || agent_type FROM profiles",
            "SELECT kind || id || agent || manifest || hash FROM row_owners",
        ];
        let mut state = tree(&self.home.join("profiles"));
        if self.home.join("agent-box.db").exists() {
            let rows = QUERIES.iter().map(|query| (query.to_string(), self.column(query).join("\n")));
            state.extend(rows.filter(|(_, rows)| !rows.is_empty()));
        }
        state
    }

    /// Newest first.
    pub fn history(&self) -> Vec<Value> {
        self.ok("history --json").json().as_array().unwrap().clone()
    }

    pub fn is_pending(&self) -> bool {
        self.history().first().is_some_and(|newest| newest["state"] == "pending")
    }

    /// `order` is `abort:N` or `error:N`, which only a debug build obeys.
    pub fn fail(&self, line: &str, order: &str) -> Ran {
        Ran::of(self.command(line).env("AGENT_BOX_FAIL", order), None)
    }

    /// A write with nothing of its own to do.
    pub fn recover(&self) -> Ran {
        self.ok("destroy -y --owner nobody")
    }
}

/// A scratch folder that no rename from `sandbox` can reach, where the machine has such a place.
pub fn other_file_system(sandbox: &Sandbox) -> Option<tempfile::TempDir> {
    use std::os::unix::fs::MetadataExt;
    let device = |path: &Path| path.metadata().unwrap().dev();
    tempfile::tempdir_in("/dev/shm").ok().filter(|other| device(other.path()) != device(&sandbox.root))
}
