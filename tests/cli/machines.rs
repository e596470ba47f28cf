//! One manifest in several files, on several machines.

use serde_json::json;

use crate::sandbox::{HOOK, Ran, SERVER, Sandbox, files, parse, profiles};

fn names(sandbox: &Sandbox, agent: &str) -> Vec<String> {
    sandbox.servers(agent).as_object().unwrap().keys().cloned().collect()
}

#[test]
fn a_variable_comes_from_the_last_that_sets_it() {
    let sandbox = Sandbox::new();
    sandbox
        .write("parts/servers.kdl", "mcp-server \"fs\" command=\"./fs\" { args \"${var.root}\" \"${path.manifest}\" }");
    let head = "include = 'parts/servers.kdl'\ninclude-optional = 'local.toml'\nvars = { root = 'default' }\n";
    sandbox.manifest(&(head.to_owned() + &profiles(&["claude"])));
    let expect = |line: &str, variable: &str, root: &str| {
        Ran::of(sandbox.command(line).env(variable, "environment"), None).exits(0);
        let (server, parts) = (&sandbox.servers("claude")["fs"], sandbox.repo.join("parts"));
        assert_eq!((&server["command"], &server["args"]), (&json!(parts.join("fs")), &json!([root, parts])));
    };
    expect("apply -y", "AGENT_BOX_VAR_other", "default");
    sandbox.write("local.toml", "vars.root = 'local'\n");
    expect("apply -y", "AGENT_BOX_VAR_other", "local");
    expect("apply -y", "AGENT_BOX_VAR_root", "environment");
    expect("apply -y --var root=a=b", "AGENT_BOX_VAR_root", "a=b");
    sandbox.run("plan --var rot=x").exits(2).says("did you mean `root`?");
}

#[test]
fn cycles_show_their_chain_and_a_duplicate_both_places() {
    let sandbox = Sandbox::new();
    sandbox.manifest(&format!("include = 'a.kdl'\n{SERVER}"));
    sandbox.write("a.kdl", "include \"agent-box.toml\"");
    sandbox.run("validate").exits(2).says("agent-box.toml -> a.kdl -> agent-box.toml");
    sandbox
        .write("a.kdl", "mcp-server \"notes\" command=\"x\"\nprofile \"a\" extends=\"b\"\nprofile \"b\" extends=\"a\"");
    sandbox.run("validate").exits(2).says("a -> b -> a").says("a.kdl:1:").says("agent-box.toml:2:");
}

#[test]
fn an_item_or_profile_exists_only_where_all_its_conditions_hold() {
    let sandbox = Sandbox::new();
    let here = format!("when = {{ os = '{}', host = '*' }}\n", std::env::consts::OS);
    let elsewhere = here.replace('*', "no-such-host-*");
    let manifest = |second: &str| {
        let servers = format!("[mcp-server.a]\ncommand = 'a'\n{here}[mcp-server.b]\ncommand = 'b'\n{second}");
        format!("{servers}{}mcp-servers = ['a', 'b']\n{}{elsewhere}", profiles(&["claude"]), profiles(&["codex"]))
    };
    sandbox.apply(&manifest(&here));
    assert_eq!(names(&sandbox, "claude"), ["a", "b"]);
    sandbox.apply(&manifest(&elsewhere));
    assert_eq!(names(&sandbox, "claude"), ["a"]);
    assert!(!sandbox.dot("codex").exists());
}

#[test]
fn a_profile_replaces_the_keys_that_it_extends_and_merges_settings() {
    let sandbox = Sandbox::new();
    let base =
        "[profile.base]\nagent = 'claude'\nmcp-servers = []\nhooks = []\nsettings = { model = 'a', env.A = '1' }\n";
    let child =
        "[profile.claude]\nextends = 'base'\nmcp-servers = ['notes']\nsettings = { model = 'b', env.B = '2' }\n";
    sandbox.apply(&[SERVER, HOOK, base, child].concat());
    assert_eq!(names(&sandbox, "claude"), ["notes"]);
    assert_eq!(parse(&sandbox.dot("claude").join("settings.json")), json!({"model": "b", "env": {"A": "1", "B": "2"}}));
}

#[test]
fn exclusive_removes_what_nobody_declared() {
    let sandbox = Sandbox::new();
    sandbox
        .write("other.toml", format!("name = 'other'\n[mcp-server.theirs]\ncommand = 'x'\n{}", profiles(&["claude"])));
    sandbox.ok("apply -y -f other.toml");
    sandbox.apply(&(profiles(&["claude"]) + "exclusive = true\n" + SERVER + HOOK));
    let (settings, skills) = (sandbox.dot("claude").join("settings.json"), sandbox.dot("claude").join("skills"));
    sandbox.write(skills.join(".system/own/SKILL.md"), "the agent's");
    let before = files(&sandbox.dot("claude"));
    sandbox.ok("check");

    sandbox.write(skills.join("stray/SKILL.md"), "by hand");
    sandbox.edit(sandbox.config("claude"), "\"theirs\":", "\"stray\": {\"command\": \"x\"},\n    \"theirs\":");
    let handler = "\"PostToolUse\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"stray\"}]},";
    sandbox.edit(&settings, "\"PostToolUse\": [", handler);
    sandbox.run("check").exits(1).says("3 to destroy");
    sandbox.ok("apply -y");
    assert_eq!(names(&sandbox, "claude"), ["theirs", "notes"]);
    assert!(files(&sandbox.dot("claude")).keys().eq(before.keys()));
    assert!(!sandbox.read(&settings).contains("stray") && sandbox.read(&settings).contains("cargo fmt"));
    assert!(files(&sandbox.home.join("trash")).values().any(|(bytes, _)| bytes == b"by hand"));
}
