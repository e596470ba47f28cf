use serde_json::json;

use super::{FILES, with_profiles};
use crate::sandbox::{AGENTS, Sandbox, TOKEN};

#[test]
fn a_server_goes_into_each_agent_and_out_again() {
    let sandbox = with_profiles(&AGENTS);
    assert_eq!(sandbox.upsert("mcp-server upsert files", FILES).json()["agent_types"], json!([]));
    for agent in AGENTS {
        sandbox
            .run(&format!("mcp-server apply {agent} files"))
            .exits(2)
            .says(&format!("agent-box mcp-server agents files --enable {agent}"));
        sandbox.install_files(agent);
        assert!(sandbox.servers(agent)["files"].to_string().contains("mcp-files"), "{agent}");
        sandbox.ok(&format!("mcp-server apply {agent} files")).says("No changes.");
    }
    sandbox.ok("mcp-server remove codex files");
    assert_eq!(sandbox.servers("codex"), json!({}));
    assert_eq!(sandbox.shown("mcp-server agents files"), json!(AGENTS));

    sandbox.rejects("mcp-server delete files", "y\n").says("--force");
    sandbox.ok("mcp-server delete files --force");
    assert!(AGENTS.iter().all(|agent| sandbox.servers(agent) == json!({})));
    assert!(sandbox.column("select agent_type from mcp_server_agents").is_empty());
}

#[test]
fn only_show_has_the_config() {
    let sandbox = Sandbox::new();
    let printed = sandbox.upsert("mcp-server upsert files", FILES).json();
    let mut listed = json!({"id": "files", "name": "Files", "description": "Reads files", "homepage": null,
        "docs": null, "tags": ["disk"], "agent_types": [], "owners": []});
    assert_eq!(sandbox.shown("mcp-server list"), json!([listed]));
    listed["server_config"] =
        json!({"type": "stdio", "command": "mcp-files", "args": ["/srv"], "env": {"MODE": "fast"}});
    assert_eq!((&printed, &sandbox.shown("mcp-server show files")), (&listed, &listed));
    assert_eq!(sandbox.shown("mcp-server list --type codex"), json!([]));
    sandbox.ok("mcp-server show files").says("env.MODE     fast");
}

#[test]
fn the_name_is_the_flags_else_the_jsons_else_the_id() {
    let sandbox = Sandbox::new();
    for (flag, json, name) in [("--name Flag", FILES, "Flag"), ("", FILES, "Files"), ("", r#"{"command": "a"}"#, "x")] {
        assert_eq!(sandbox.upsert(&format!("mcp-server upsert x {flag}"), json).json()["name"], name);
    }
}

#[test]
fn upsert_and_disable_name_just_the_profiles_that_fall_behind() {
    let sandbox = with_profiles(&["claude", "hermes", "codex"]);
    ["claude", "hermes"].iter().for_each(|agent| sandbox.install_files(agent));
    let written = sandbox.servers("hermes");
    sandbox.upsert("mcp-server upsert files --name Other", FILES).never_says("out of date");
    let slower = FILES.replace(r#""command""#, r#""timeout": 90, "command""#);
    sandbox.upsert("mcp-server upsert files", slower).says("mcp-server apply hermes files").never_says("apply claude");
    sandbox.upsert("mcp-server upsert files", FILES).never_says("out of date");
    sandbox.ok("mcp-server agents files --disable hermes,codex").says("remove hermes files").never_says("remove codex");
    assert_eq!(sandbox.servers("hermes"), written);
}

#[test]
fn other_keys_are_written_for_hermes_and_warned_of_elsewhere() {
    let sandbox = with_profiles(&["claude", "hermes"]);
    sandbox.upsert("mcp-server upsert x", json!({"command": "a", "timeout": 9, "tools": {"include": ["t"]}, "odd": 1}));
    sandbox.ok("mcp-server agents x --enable claude --enable hermes");
    sandbox.ok("mcp-server apply claude x").says("`timeout`").says("`tools`").says("`odd`");
    sandbox.ok("mcp-server apply hermes x").says("`odd`").never_says("`timeout`");
    assert_eq!(sandbox.servers("claude")["x"], json!({"type": "stdio", "command": "a"}));
    assert_eq!(sandbox.servers("hermes")["x"], json!({"command": "a", "timeout": 9, "tools": {"include": ["t"]}}));
}

#[test]
fn apply_merges_into_an_entry_that_nobody_owns() {
    let sandbox = with_profiles(&["hermes"]);
    let text = "mcp_servers:\n  files:\n    url: https://old.example\n    timeout: 120  # slow disk\n";
    let path = sandbox.write(sandbox.config("hermes"), text);
    sandbox.install_files("hermes");
    assert_eq!(
        sandbox.servers("hermes")["files"],
        json!({"command": "mcp-files", "args": ["/srv"], "env": {"MODE": "fast"}, "timeout": 120})
    );
    assert!(sandbox.read(&path).contains("# slow disk"));
    sandbox.ok("undo -y");
    assert_eq!(sandbox.read(&path), text);
    sandbox.ok("mcp-server remove hermes files").says("removes only what it put there");
    assert_eq!(sandbox.read(&path), text);
}

#[test]
fn a_reference_is_written_in_the_agents_own_form() {
    let sandbox = with_profiles(&["codex", "opencode"]);
    let server = json!({"url": "https://mcp.example", "headers": {"Authorization": "Bearer ${KEY}"}});
    sandbox.upsert("mcp-server upsert x", server).says("Bearer ${KEY}").never_says("warning");
    sandbox.ok("mcp-server agents x --enable codex,opencode");
    ["codex", "opencode"].iter().for_each(|agent| drop(sandbox.ok(&format!("mcp-server apply {agent} x"))));
    assert_eq!(sandbox.servers("codex")["x"]["bearer_token_env_var"], "KEY");
    assert_eq!(sandbox.servers("opencode")["x"]["headers"]["Authorization"], "Bearer {env:KEY}");
}

#[test]
fn a_literal_credential_is_printed_only_on_request() {
    let sandbox = with_profiles(&["claude"]);
    let printed = sandbox.upsert("mcp-server upsert x", json!({"command": "a", "env": {"GH": TOKEN}}));
    let printed = printed.says("`env.GH` looks like a credential").never_says(TOKEN);
    sandbox.ok("mcp-server agents x --enable claude");
    for line in ["mcp-server show x", "mcp-server list", "mcp-server list --json", "mcp-server apply claude x --json"] {
        sandbox.ok(line).never_says(TOKEN);
    }
    sandbox.ok("mcp-server show x --show-secrets").says(TOKEN);
    sandbox.rejects("mcp-server upsert x", printed.stdout).says("server_config.env.GH");

    let shown = sandbox.shown("mcp-server show x");
    sandbox.upsert("mcp-server upsert x", &shown);
    assert_eq!((&sandbox.shown("mcp-server show x"), &shown["server_config"]["env"]["GH"]), (&shown, &json!(TOKEN)));
    sandbox.ok("mcp-server delete x --force --json").never_says(TOKEN);
}

#[test]
fn a_table_stays_straight_and_cannot_drive_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox.upsert("mcp-server upsert a --name 文件操作", json!({"command": "a", "description": "two\nlines"}));
    sandbox.upsert("mcp-server upsert b", json!({"url": "https://b.example", "description": "\u{1b}[2J"}));
    assert_eq!(
        sandbox.ok("mcp-server list").stdout,
        "ID  NAME      TYPE   AGENTS  DESCRIPTION\n\
         a   文件操作  stdio  none    two lines\n\
         b   b         http   none    \\u001b[2J\n"
    );
    sandbox.ok("mcp-server show b --color always").never_says("\u{1b}[2J");
}
