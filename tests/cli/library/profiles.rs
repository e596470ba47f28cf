use serde_json::json;

use super::with_profiles;
use crate::sandbox::{Sandbox, files, profiles};

#[test]
fn a_new_profile_has_its_folder_and_outlives_the_database() {
    let sandbox = Sandbox::new();
    sandbox.ok("profile create claude").says("agent-box launch claude").says("agent-box env claude").says("logged out");
    assert!(sandbox.dot("claude").is_dir());
    sandbox.rejects("profile create claude --type codex", "").says("already exists");
    sandbox.rejects("profile create Claude", "").says("already exists");
    sandbox.install_files("claude");
    sandbox.ok("mcp-server remove claude files");
    std::fs::remove_file(sandbox.home.join("agent-box.db")).unwrap();
    let listed = &sandbox.shown("profile list")[0];
    assert_eq!([&listed["name"], &listed["agent_type"]], ["claude", "claude"]);
}

#[test]
fn show_says_what_is_in_it_and_what_has_drifted() {
    let sandbox = with_profiles(&["codex", "hermes"]);
    sandbox.install_files("codex");
    sandbox.ok("profile list --type codex").says("codex  codex  command line").never_says("hermes");
    sandbox.ok("profile show codex").says("mcp-server  files  command line  as written");
    sandbox.edit(sandbox.config("codex"), "mcp-files", "other");
    sandbox.ok("profile show codex").says("edited outside agent-box");
    assert_eq!(sandbox.shown("profile show codex")["in_sync"], false);
}

#[test]
fn delete_moves_the_folder_to_the_trash() {
    let sandbox = with_profiles(&["claude"]);
    sandbox.write(sandbox.dot("claude").join(".credentials.json"), "login");
    sandbox.rejects("profile delete claude", "").says("--force");
    sandbox.ok("profile delete claude --force");
    assert!(!sandbox.home.join("profiles/claude").exists());
    assert!(files(&sandbox.home.join("trash")).values().any(|(bytes, _)| bytes == b"login"));
    assert_eq!(sandbox.shown("profile list"), json!([]));
}

#[test]
fn a_manifest_adopts_a_profile_that_was_made_by_hand() {
    let sandbox = with_profiles(&["claude"]);
    sandbox.apply(&format!("name = \"dotfiles\"\n{}", profiles(&["claude"])));
    assert_eq!(sandbox.shown("profile show claude")["owners"], json!(["dotfiles"]));
    sandbox.ok("destroy -y");
    assert_eq!(sandbox.shown("profile list"), json!([]));
    assert!(sandbox.dot("claude").is_dir());
}
