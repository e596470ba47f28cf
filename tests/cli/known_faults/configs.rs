//! Hand-edited configs that came out damaged.

use std::fs;
use std::os::unix::fs::MetadataExt;

use serde_json::json;

use crate::sandbox::{AGENTS, HOOK, SERVER, Sandbox, chmod, parse, profiles};

#[test]
fn a_broken_file_is_never_taken_as_empty() {
    for (agent, broken, position) in [
        ("claude", "{\"a\":1,", ".claude.json:1:"),
        ("claude", "[]", ".claude.json:1:1"),
        ("claude", "{\"mcpServers\": \"x\"}", ".claude.json:1:16"),
        ("codex", "a = 1\nb = \n", "config.toml:2:"),
        ("codex", "mcp_servers = [1]\n", "config.toml:1:"),
        ("opencode", "{\"mcp\": {", "opencode.jsonc:1:"),
        ("hermes", "- a\n", "config.yaml:1:1"),
        ("gemini", "{\n\"a\": 1,\n}", "settings.json:2:"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.apply(&profiles(&AGENTS));
        sandbox.write(sandbox.config(agent), broken);
        sandbox.manifest(&format!("{SERVER}{}", profiles(&AGENTS)));
        sandbox.refuses("apply -y --take-over").says(position);
        assert_eq!(sandbox.column("SELECT id FROM mcp_servers"), [""; 0]);
    }
}

#[test]
fn an_unreadable_file_is_never_taken_as_empty() {
    let sandbox = Sandbox::new();
    sandbox.manifest(&format!("{SERVER}{}", profiles(&["claude", "codex"])));
    // Root reads a file of any mode, but no one reads a folder or a link to itself.
    fs::create_dir_all(sandbox.config("claude")).unwrap();
    sandbox.link(sandbox.config("codex"), "config.toml");
    sandbox.refuses("apply -y").says(".claude.json").says("config.toml");
    assert!(!sandbox.home.join("agent-box.db").exists());
}

#[test]
fn foreign_state_and_spellings_keep_their_bytes() {
    let codex = "[projects.\"/p\"]\ntrust_level = 'trusted'\n\n[hooks.state.\"x\"]\nok = 1.0\n\n[mcp_servers.mine]\ncommand = 'é'\n";
    let claude =
        "{\"a\": 1.0, \"b\": 123456789012345678901234567890, \"c\": \"\\ud83d\", \"d\": \"é\\u00e9\", \"e\": 1e400";
    let hermes = "streaming: yes\nmode: 0755\nat: 12:30\n";
    for (agent, kept, end) in [("codex", codex, ""), ("claude", claude, "}"), ("hermes", hermes, "")] {
        let sandbox = Sandbox::new();
        let path = sandbox.write(sandbox.config(agent), format!("{kept}{end}"));
        sandbox.apply(&format!("{SERVER}{}", profiles(&[agent])));
        assert!(sandbox.read(&path).starts_with(kept) && sandbox.read(&path).contains("notes-mcp"));
        sandbox.ok("destroy -y");
        assert_eq!(sandbox.read(&path), format!("{kept}{end}"));
    }
}

#[test]
fn hooks_neither_multiply_nor_erase_the_users_own() {
    let mut sandbox = Sandbox::new();
    let path = sandbox.dot("claude").join("settings.json");
    let mine = json!({"matcher": "Edit", "hooks": [{"type": "command", "command": "mine"}]});
    sandbox.rewrite(&path, |values| values["hooks"]["PostToolUse"] = json!([mine]));
    sandbox.apply(&format!("{HOOK}{}", profiles(&["claude"])));
    sandbox.ok("apply -y");
    fs::rename(&sandbox.repo, sandbox.root.join("moved")).unwrap();
    sandbox.repo = sandbox.root.join("moved");
    sandbox.ok("apply -y");
    sandbox.forget_database();
    sandbox.ok("apply -y");
    fs::remove_file(sandbox.home.join("profiles/claude/agent-box.receipt")).unwrap();
    sandbox.ok("apply -y");
    assert_eq!(sandbox.read(&path).matches("cargo fmt").count(), 1);
    sandbox.ok("destroy -y");
    assert_eq!(parse(&path)["hooks"]["PostToolUse"], json!([mine]));
}

#[test]
fn an_unknown_field_stays_and_is_no_drift() {
    for agent in AGENTS {
        let sandbox = Sandbox::new();
        sandbox.apply(&format!("{SERVER}{}", profiles(&[agent])));
        sandbox.rewrite_servers(agent, |servers| servers["notes"]["lazy"] = true.into());
        sandbox.ok("check");
        sandbox.edit("agent-box.toml", "/srv", "/data");
        sandbox.ok("apply -y").never_says("outside");
        assert_eq!(sandbox.servers(agent)["notes"]["lazy"], true);
    }
}

#[test]
fn reformatting_is_no_drift() {
    let sandbox = Sandbox::new();
    sandbox.apply(&format!("{SERVER}startup-timeout = 30\n{}", profiles(&["hermes", "codex"])));
    let hermes =
        "mcp_servers: {notes: {connect_timeout: 30.0, env: {MODE: fast}, args: [--root, /srv], command: notes-mcp}}";
    sandbox.write(sandbox.config("hermes"), hermes);
    let codex = "[mcp_servers]\nnotes.startup_timeout_sec = 30.0\nnotes.env.MODE = 'fast'\nnotes.command = 'notes-mcp'\n\
                 notes.args = ['--root', '/srv']\n";
    sandbox.write(sandbox.config("codex"), codex);
    let before = sandbox.profile_files();
    sandbox.ok("check");
    sandbox.ok("apply -y");
    assert_eq!(sandbox.profile_files(), before);
}

#[test]
fn a_key_is_not_appended_twice() {
    let sandbox = Sandbox::new();
    let path = sandbox.write(sandbox.config("hermes"), "model: a\r\nmcp_servers: {}\r\n");
    sandbox.apply(&format!("{SERVER}{}", profiles(&["hermes"])));
    sandbox.ok("apply -y");
    let text = sandbox.read(path);
    assert!(text.matches("mcp_servers").count() == 1 && !text.replace("\r\n", "").contains('\n'), "{text:?}");
}

#[test]
fn a_table_is_not_declared_twice_and_two_servers_make_no_hybrid() {
    for theirs in ["command = \"theirs\"", "url = \"https://theirs\""] {
        let sandbox = Sandbox::new();
        let path = sandbox.write(sandbox.config("codex"), format!("[mcp_servers.a]\n{theirs}\nrequired = true\n"));
        sandbox.manifest(&format!("[mcp-server.a]\ncommand = \"ours\"\n{}", profiles(&["codex"])));
        sandbox.refuses("apply -y");
        sandbox.ok("apply -y --take-over");
        assert_eq!(parse(&path), json!({"mcp_servers": {"a": {"command": "ours", "required": true}}}));
    }
}

#[test]
fn no_sibling_config_appears() {
    let sandbox = Sandbox::new();
    let path = sandbox.write(sandbox.dot("opencode").join("opencode.json"), "{\n  // mine\n  \"theme\": \"dark\"\n}\n");
    sandbox.apply(&format!("{SERVER}{}", profiles(&["opencode"])));
    assert!(sandbox.read(&path).contains("// mine") && parse(&path)["mcp"]["notes"].is_object());
    assert!(!sandbox.config("opencode").exists());
}

#[test]
fn a_chain_of_links_stays_and_the_real_file_is_edited() {
    let sandbox = Sandbox::new();
    let real = sandbox.write("codex.toml", "# mine\n");
    sandbox.link("middle", "codex.toml");
    sandbox.link(sandbox.config("codex"), "../../../../dot files/middle");
    sandbox.apply(&format!("{SERVER}{}", profiles(&["codex"])));
    assert!(sandbox.config("codex").is_symlink() && sandbox.repo.join("middle").is_symlink());
    assert_eq!(parse(&real)["mcp_servers"]["notes"]["command"], "notes-mcp");

    sandbox.manifest(&profiles(&["codex"]));
    chmod(&real, 0o444);
    sandbox.refuses("plan").says("read-only");
    fs::remove_file(real).unwrap();
    sandbox.refuses("plan").says("is a link to something that doesn't exist");
}

#[test]
fn mode_and_owner_are_kept() {
    for mode in [0o600, 0o660] {
        let sandbox = Sandbox::new();
        let path = sandbox.write(sandbox.config("claude"), "{}");
        chmod(&path, mode);
        // Only root may give a file away; anyone else checks that it stays their own.
        let _ = std::os::unix::fs::chown(&path, Some(1234), Some(1234));
        let status = || path.metadata().map(|status| (status.mode(), status.uid(), status.gid())).unwrap();
        let before = status();
        sandbox.apply(&format!("{SERVER}{}", profiles(&["claude", "codex"])));
        assert_eq!(status(), before);
        assert_eq!(sandbox.config("codex").metadata().unwrap().mode() & 0o777, 0o600);
    }
}
