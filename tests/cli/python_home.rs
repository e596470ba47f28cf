//! Homes of the Python agent-box open in place.

use std::path::PathBuf;

use serde_json::json;

use crate::sandbox::{SERVER, Sandbox, files, parse};

const STATE: &str = "{\"userID\": \"kept\", \"mcpServers\": {\"mine\": {\"command\": \"m\"}}}\n";
const HOOKS: &str = r#"{"Stop": [{"matcher": "*", "hooks": [{"type": "command", "command": "echo done"}]}]}"#;
const WORK: &str = "[profile.work]\nagent = 'claude'\n";

/// The folders of a Claude profile made from a preset, and of an OpenCode one. Every version has them.
fn with_folders() -> (Sandbox, PathBuf) {
    let sandbox = Sandbox::new();
    let work = sandbox.home.join("profiles/work");
    sandbox.write(work.join("dot-claude.json"), STATE);
    sandbox.write(work.join("dot-claude/settings.json"), "{\"cleanupPeriodDays\": 7}\n");
    sandbox.write(work.join("dot-claude/CLAUDE.md"), "");
    sandbox.write(work.join("dot-claude/hooks/hooks.json"), HOOKS);
    sandbox.write(sandbox.home.join("profiles/oc/dot-opencode/opencode.jsonc"), "{\"mcp\": {\"servers\": {}},}");
    sandbox.write(sandbox.home.join("profiles/oc/dot-opencode-data/auth.json"), "{}");
    (sandbox, work)
}

/// Version 0.4 has no library, and calls Claude `cc`.
fn with_records() -> (Sandbox, PathBuf) {
    let (sandbox, work) = with_folders();
    sandbox.write(
        work.join("meta.yaml"),
        "name: work\nagent_type: cc\ndisplay_name: [W\ndescription: 'Job: it''s paid'\n",
    );
    sandbox.write(sandbox.home.join("profiles/oc/meta.yaml"), "name: oc\nagent_type: opencode\n");
    sandbox.write(sandbox.home.join("sessions.db"), "");
    (sandbox, work)
}

/// Version 1.0 has only profiles and sessions in its database, and keeps its shell's history in a file.
fn with_database(prompt_column: &str) -> (Sandbox, PathBuf) {
    let (sandbox, work) = with_folders();
    sandbox.write(sandbox.home.join("history"), "list profiles");
    let schema = format!(
        "CREATE TABLE schema_versions (version INTEGER PRIMARY KEY, applied_at TEXT);
         CREATE TABLE sessions (id INTEGER PRIMARY KEY, profile TEXT NOT NULL);
         CREATE TABLE profiles (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, agent_type TEXT NOT NULL,
             display_name TEXT NOT NULL DEFAULT '', description TEXT NOT NULL DEFAULT '', provider_ref TEXT,
             {prompt_column} TEXT, created_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP);
         INSERT INTO profiles (name, agent_type, display_name, description, {prompt_column})
             VALUES ('work', 'claude', 'Work', 'Job: it''s paid', 'style'), ('oc', 'opencode', '', '', NULL);
         INSERT INTO sessions VALUES (1, 'work');"
    );
    sandbox.database().execute_batch(&schema).unwrap();
    (sandbox, work)
}

fn homes() -> [(Sandbox, PathBuf); 3] {
    [with_records(), with_database("claude_md_ref"), with_database("prompt_ref")]
}

#[test]
fn reading_shows_every_profile_and_changes_nothing() {
    for (sandbox, work) in homes() {
        // Where a second agent's folder has appeared, only the record tells which one is meant.
        sandbox.write(work.join("dot-codex/config.toml"), "");
        let before = files(&sandbox.home);
        let listed = sandbox.ok("profile list --json").json();
        let facts = |index: usize| ["name", "agent_type", "description"].map(|key| listed[index][key].clone());
        assert_eq!(
            json!([facts(0), facts(1)]),
            json!([["oc", "opencode", null], ["work", "claude", "Job: it's paid"]])
        );
        sandbox.ok("status").says("work");
        sandbox.ok("history");
        for noun in ["mcp-server", "skill", "provider", "claude-md"] {
            assert_eq!(sandbox.ok(&format!("{noun} list --json")).json(), json!([]));
        }
        assert_eq!(files(&sandbox.home), before);
    }
}

#[test]
fn the_state_file_moves_as_a_step_that_launch_asks_for() {
    for (sandbox, work) in homes() {
        sandbox.run("launch --print work").exits(2).says("dot-claude.json").says("agent-box apply");
        sandbox.manifest(&format!("{SERVER}{WORK}"));
        sandbox.ok("plan").says("moves to dot-claude/.claude.json");
        let before = files(&work);
        sandbox.ok("apply -y");
        let state = parse(&work.join("dot-claude/.claude.json"));
        assert_eq!([&state["userID"], &state["mcpServers"]["mine"]["command"]], ["kept", "m"]);
        assert!(state["mcpServers"]["notes"].is_object() && !work.join("dot-claude.json").exists());
        sandbox.ok("check");
        sandbox.ok("launch --print work");

        sandbox.ok("undo -y");
        assert_eq!(files(&work), before);
        sandbox.ok("profile create work --type claude").says("dot-claude.json");
        assert_eq!(sandbox.read(work.join("dot-claude/.claude.json")), STATE);
        assert_eq!(sandbox.ok("profile show work --json").json()["description"], "Job: it's paid");
    }
}

#[test]
fn the_first_write_backs_the_database_up_and_keeps_what_we_do_not_know() {
    for column in ["claude_md_ref", "prompt_ref"] {
        let (sandbox, work) = with_database(column);
        sandbox.apply(&format!("[instructions.a]\ntext = 'one'\n{WORK}"));
        sandbox.apply(&format!("[instructions.a]\ntext = 'two'\n{WORK}"));
        sandbox.ok("profile create new");
        assert_eq!(sandbox.read(work.join("dot-claude/CLAUDE.md")), "two");
        assert_eq!(sandbox.read(sandbox.home.join("history")), "list profiles");
        assert_eq!(
            sandbox.column(&format!("SELECT display_name || {column} FROM profiles WHERE id = 1")),
            ["Workstyle"]
        );
        assert_eq!(sandbox.column("SELECT profile FROM sessions"), ["work"]);
        let backup = rusqlite::Connection::open(sandbox.home.join("agent-box.db.v0.bak")).unwrap();
        let count =
            "SELECT (SELECT count(*) FROM profiles), (SELECT count(*) FROM sqlite_schema WHERE name = 'skills')";
        assert_eq!(backup.query_row(count, [], |row| Ok((row.get(0)?, row.get(1)?))), Ok((2, 0)));
    }
}

#[test]
fn hooks_that_never_ran_stay_off_until_they_are_upserted() {
    let (sandbox, work) = with_records();
    sandbox.apply(WORK).says("dot-claude/hooks/hooks.json").says("hooks upsert work");
    assert_eq!(sandbox.ok("hooks show work --json").json(), json!({}));
    sandbox.pipe("hooks upsert work", sandbox.read(work.join("dot-claude/hooks/hooks.json"))).exits(0);
    assert_eq!(parse(&work.join("dot-claude/settings.json"))["hooks"]["Stop"][0]["hooks"][0]["command"], "echo done");
}

#[test]
fn what_cannot_carry_over_is_named_and_left_alone() {
    let (sandbox, work) = with_records();
    sandbox.write(sandbox.home.join("profiles/工作/dot-claude/CLAUDE.md"), "");
    sandbox.ok("profile list").says("工作 is left out");
    let guard = HOOKS.replace("echo done", "~/.claude/hooks/guard.sh");
    sandbox.write(work.join("dot-claude/settings.json"), format!("{{\"hooks\": {guard}}}"));
    sandbox.manifest(WORK);
    sandbox.ok("plan").says("names ~/.claude");
    sandbox.write(work.join("dot-claude/.claude.json"), "{}");
    sandbox.ok("apply -y").says("and not dot-claude.json");
    assert_eq!(
        [sandbox.read(work.join("dot-claude.json")), sandbox.read(work.join("dot-claude/.claude.json"))],
        [STATE, "{}"]
    );
}
