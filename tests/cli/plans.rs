//! Plans as people and scripts read them. `cargo insta review` updates the snapshots.

use insta::assert_snapshot;

use crate::sandbox::{HOOK, SERVER, Sandbox, chmod, profiles};

const REST: &str = r#"
[mcp-server.docs]
url = "https://mcp.example.com/mcp"
headers = { Authorization = "Bearer ${DOCS_TOKEN}" }
agents = ["claude", "codex"]

[instructions.style]
text = "Be brief.\nCite files.\n"

[profile.codex]
agent = "codex"
skills = []

[profile.claude]
agent = "claude"
settings = { permissions.allow = ["Read", "Edit"] }
"#;

fn declared() -> Sandbox {
    let sandbox = Sandbox::new();
    chmod(&sandbox.write("skills/review/run.sh", "#!/bin/sh\n"), 0o755);
    sandbox.write(sandbox.config("codex"), "model = \"big\" # mine\n");
    sandbox.manifest(&format!("{SERVER}{HOOK}{}{}{REST}", sandbox.skill("review"), sandbox.skill("old")));
    sandbox
}

/// Something of each kind has changed, in the manifest or by hand.
fn changed() -> Sandbox {
    let sandbox = declared();
    sandbox.ok("apply -y");
    sandbox.edit("agent-box.toml", &sandbox.skill("old"), "");
    sandbox.edit("agent-box.toml", "\"/srv\"", "\"/srv\", \"--read-only\"");
    sandbox.edit("agent-box.toml", "\"Read\", \"Edit\"", "\"Read\", \"Grep\"");
    sandbox.edit("agent-box.toml", "matcher = \"Edit\"", "matcher = \"Write|Edit\"");
    sandbox.edit("agent-box.toml", "Cite files.", "Cite lines.");
    sandbox.edit("skills/review/SKILL.md", "thorough", "kind");
    chmod(&sandbox.repo.join("skills/review/run.sh"), 0o644);
    sandbox.edit(sandbox.config("claude"), "${DOCS_TOKEN}", "pasted");
    sandbox
}

#[test]
fn a_first_plan() {
    assert_snapshot!(declared().ok("plan").text());
}

#[test]
fn a_plan_of_changes() {
    assert_snapshot!(changed().ok("plan").text());
}

#[test]
fn a_plan_as_diffs() {
    let text = changed().ok("plan --diff").stdout;
    assert_snapshot!(&text[text.find("--- ").unwrap()..]);
}

#[test]
fn a_plan_as_json() {
    let sandbox = Sandbox::new();
    sandbox.apply(&format!("{SERVER}{}", profiles(&["claude"])));
    sandbox.edit(sandbox.config("claude"), "/srv", "/tmp");
    assert_snapshot!(sandbox.ok("plan --json").stdout);
}

#[test]
fn conflicts_and_taking_over() {
    let sandbox = declared();
    sandbox.write(sandbox.config("codex"), "[mcp_servers.docs]\ncommand = \"docs\"\nrequired = true\n");
    sandbox.write(sandbox.dot("codex").join("AGENTS.md"), "My own.\n");
    assert_snapshot!("conflicts", sandbox.refuses("plan --profile codex").text());
    assert_snapshot!("taking_over", sandbox.ok("plan --profile codex --take-over").text());
}

#[test]
fn destroying() {
    let sandbox = declared();
    sandbox.ok("apply -y");
    sandbox.edit(sandbox.config("codex"), "command =", "lazy = true\ncommand =");
    assert_snapshot!(sandbox.ok("destroy -y").text());
}

#[test]
fn colour_adds_nothing_but_colour() {
    let sandbox = changed();
    let coloured = sandbox.ok("plan --diff --color always").says("\u{1b}[33m~").stdout;
    assert_eq!(anstream::adapter::strip_str(&coloured).to_string(), sandbox.ok("plan --diff").stdout);
}

#[test]
fn detailed_exit_codes_are_terraforms() {
    let sandbox = declared();
    sandbox.run("plan --detailed-exitcode").exits(2);
    sandbox.ok("apply -y");
    assert!(sandbox.ok("plan --detailed-exitcode").stdout.starts_with("No changes."));
    sandbox.write("skills/review/notes.md", "ours");
    sandbox.write(sandbox.dot("claude").join("skills/review/notes.md"), "mine");
    sandbox.run("plan --detailed-exitcode").exits(1).says("1 conflict");
    sandbox.run("check").exits(1);
    sandbox.run("plan --detailed-exitcode -f nowhere").exits(1);
}

#[test]
fn a_change_far_along_one_line_is_in_its_diff() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.config("claude"), format!("{{\"history\":\"{}\"}}", "x".repeat(50_000)));
    sandbox.manifest(&format!("{SERVER}{}", profiles(&["claude"])));
    assert!(sandbox.ok("plan --diff").says("\"command\":\"notes-mcp\"").stdout.len() < 5000);
}
