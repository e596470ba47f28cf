//! What reaches the screen: no credential, no control character, and all the rest.

use serde_json::json;

use crate::sandbox::{AGENTS, SERVER, Sandbox, TOKEN, profiles};

/// Looks like nothing in particular, so only its place tells that it is secret.
const PLAIN: &str = "correct-horse";
const LOOKS: [&str; 7] = [
    "plan",
    "plan --json",
    "plan --diff",
    "check --format markdown",
    "check --format github",
    "status",
    "plan --out saved",
];
const WRITES: [&str; 5] =
    ["apply -y --take-over --diff", "history 2", "history 2 --json", "undo -y", "history 3 --json"];

#[track_caller]
fn assert_never_printed(sandbox: &Sandbox, secret: &str) {
    LOOKS.iter().for_each(|line| drop(sandbox.run(line).never_says(secret)));
    assert!(!std::fs::read_to_string(sandbox.repo.join("saved")).unwrap_or_default().contains(secret));
    WRITES.iter().for_each(|line| drop(sandbox.ok(line).never_says(secret)));
}

#[test]
fn a_variable_that_was_replaced_on_disk_is_drift_and_masked() {
    for agent in AGENTS {
        let sandbox = Sandbox::new();
        sandbox.apply(&format!("{SERVER}{}", profiles(&[agent])));
        sandbox.edit(sandbox.config(agent), "fast", PLAIN);
        sandbox.ok("plan").says("edited outside agent-box").says("\"********\" -> \"fast\"");
        sandbox.ok("plan --diff --show-secrets").says(PLAIN).never_says("****");
        assert_never_printed(&sandbox, PLAIN);
        assert!(sandbox.read(sandbox.config(agent)).contains(PLAIN), "undo brings it back");
    }
}

#[test]
fn what_an_agent_wrote_back_in_place_of_a_reference_is_masked_wherever_it_stands() {
    let referring = format!("{}{}", SERVER.replace("/srv", "${T}"), profiles(&["gemini"]));
    for next in [&referring, &format!("{SERVER}{}", profiles(&["gemini"])), &profiles(&["gemini"])] {
        let sandbox = Sandbox::new();
        sandbox.apply(&referring);
        sandbox.edit(sandbox.config("gemini"), "${T}", PLAIN);
        sandbox.manifest(next);
        assert_never_printed(&sandbox, PLAIN);
    }
}

#[test]
fn someone_elses_entry_is_masked_in_a_conflict_and_beside_a_change() {
    let sandbox = Sandbox::new();
    sandbox.apply(&profiles(&["claude"]));
    let theirs = json!({
        "mine": {"url": format!("https://example.com/?key={PLAIN}"), "headers": {"X-Team": PLAIN}},
        "notes": {"command": "x", "args": [PLAIN], "env": {"DB": PLAIN}, "oauth": {"id": PLAIN}},
    });
    sandbox.write(sandbox.config("claude"), json!({"primaryApiKey": PLAIN, "mcpServers": theirs}).to_string());
    sandbox.manifest(&format!("{}{}", SERVER.replace("/srv", "${T}"), profiles(&["claude"])));
    assert_never_printed(&sandbox, PLAIN);
}

#[test]
fn a_literal_credential_is_written_warned_of_and_masked() {
    let sandbox = Sandbox::new();
    sandbox.apply(&profiles(&["claude"]));
    let server =
        format!("[mcp-server.a]\ncommand = \"x\"\nargs = [\"--token\", \"{PLAIN}\"]\nenv = {{ A = \"{TOKEN}\" }}\n");
    let hook = format!("[hook.h]\nevent = \"Stop\"\ncommand = \"curl -H 'Authorization: Bearer {PLAIN}'\"\n");
    sandbox.manifest(&format!("{server}{hook}{}", profiles(&["claude"])));
    sandbox.ok("plan --diff").says("looks like a credential").never_says(TOKEN);
    assert_never_printed(&sandbox, PLAIN);
    sandbox.ok("apply -y").never_says(TOKEN);
    assert_eq!(sandbox.servers("claude")["a"]["env"]["A"], TOKEN);
}

#[test]
fn errors_quote_no_credential() {
    let sandbox = Sandbox::new();
    for mistake in [
        format!("mcp-server \"a\" comand=\"x\" {{ env {{ password \"{PLAIN}\" }} }}"),
        format!("mcp-server \"a\" {{ argz \"--api-key\" \"{PLAIN}\" \"{TOKEN}\" }}"),
        format!("mcp-server \"a\" {{ url https://me:{PLAIN}@example.com/{TOKEN} }}"),
        format!("provider \"a\" {{ api-key “{PLAIN}” }}"),
        format!("profile \"a\" agent=\"{TOKEN}\""),
    ] {
        sandbox.write("bad.kdl", mistake);
        sandbox.run("validate -f bad.kdl").exits(2).says("bad.kdl:1:").never_says(PLAIN).never_says(TOKEN);
    }
    for agent in AGENTS {
        sandbox.manifest(&format!("{SERVER}{}", profiles(&[agent])));
        sandbox.write(sandbox.config(agent), format!("{{\"a\": [\"{PLAIN}\" {PLAIN} }}"));
        sandbox.refuses("plan").says(":1:").never_says(PLAIN);
    }
}

#[test]
fn what_is_no_secret_stays_readable() {
    let sandbox = Sandbox::new();
    sandbox
        .apply(&format!("{SERVER}description = \"Basic Usage\"\n{}", profiles(&["claude"])))
        .never_says("credential");
    sandbox.edit(sandbox.config("claude"), "notes-mcp", "by-hand");
    sandbox.edit("agent-box.toml", "notes-mcp", "newer");
    sandbox.ok("plan --diff").says("\"by-hand\" -> \"newer\"").says("\"MODE\": \"fast\"").never_says("****");
}

#[test]
fn our_own_words_are_not_taken_for_a_secret() {
    let sandbox = Sandbox::new();
    sandbox.apply("[mcp-server.api-key]\ncommand = \"x\"\n");
    sandbox.write("other/agent-box.toml", "name = \"other\"\n[mcp-server.api-key]\ncommand = \"y\"\n");
    sandbox.refuses("apply -y -f other").says("api-key: manifest \"default\"").never_says("****");
}

#[test]
fn text_from_any_file_is_shown_escaped() {
    const LOUD: &str = "a\u{1b}[2J\r\u{9b}\u{202e}z";
    let sandbox = Sandbox::new();
    let quoted = "\"a\\u001b[2J\\r\\u009b\\u202ez\"";
    sandbox.write(sandbox.config("claude"), json!({"mcpServers": {LOUD: {LOUD: LOUD}}}).to_string());
    sandbox.write(sandbox.dot("claude").join("skills").join(LOUD).join("SKILL.md"), LOUD);
    sandbox.link(format!("skills/review/{LOUD}"), "nowhere");
    let items = format!(
        "[mcp-server.a]\ncommand = {quoted}\n[instructions.a]\ntext = {quoted}\n[hook.a]\nevent = {quoted}\ncommand = \"x\"\n"
    );
    sandbox.manifest(&format!("{items}{}{}exclusive = true\n", sandbox.skill("review"), profiles(&["claude"])));
    sandbox.write("bad.toml", format!("{quoted} = 1 # \u{202e}\n"));
    let more = ["apply -y", "history 1", "history 1 --json", "mcp-server show a", "undo -y", "validate -f bad.toml"];
    for line in LOOKS.iter().filter(|line| **line != "status").chain(&more) {
        let text = sandbox.run(line).says("a\\u001b[2J").text();
        assert!(!text.contains(['\u{1b}', '\r', '\u{9b}', '\u{202e}']), "{line}: {text:?}");
    }
}
