//! The files in `schemas/`, against the code, the examples and real output.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::sandbox::{AGENTS, HOOK, SERVER, Sandbox, parse, profiles};

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn validate(subject: &str, value: &Value) -> Result<(), String> {
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.add_resource("schema.json", parse(&in_repository(&format!("schemas/{subject}.json")))).unwrap();
    let schema = compiler.compile("schema.json", &mut schemas).unwrap();
    schemas.validate(value, schema).map_err(|error| format!("{error:#}"))
}

#[test]
fn the_files_are_current() {
    let sandbox = Sandbox::new();
    for subject in ["manifest", "plan"] {
        let saved = sandbox.read(in_repository(&format!("schemas/{subject}.json")));
        let printed = sandbox.ok(&format!("schema {subject}")).stdout;
        assert!(saved == printed, "run `cargo run -- schema {subject} > schemas/{subject}.json`");
    }
}

#[test]
fn the_manifests_that_we_ship_are_valid() {
    let ours = ["examples/toml/agent-box.toml", "src/manifest/starter.toml"];
    for path in ours.into_iter().chain(["tests/fixtures/format-1/manifest/agent-box.toml"]) {
        assert_eq!(validate("manifest", &parse(&in_repository(path))), Ok(()), "{path}");
    }
}

#[test]
fn the_schema_and_the_reader_agree() {
    let sandbox = Sandbox::new();
    for (toml, valid) in [
        ("[mcp-server.a]\ncommand = 'a'\nargs = ['--port', 80]\nstartup_timeout = '2m'", true),
        ("[mcp-server.a]\nurl = 'https://example.com'\nagents = 'codex'\nnative.codex.required = true", true),
        ("[profile.a]\nagent = 'claude'\n[profile.b]\nextends = 'a'", true),
        ("[mcp-server.a]\ncommand = 'a'\narg = ['x']", false),
        ("[mcp-server.a]\nargs = ['x']", false),
        ("[mcp-server.a]\ncommand = 'a'\nstartup-timeout = 'soon'", false),
        ("[mcp-server.'..']\ncommand = 'a'", false),
        ("[profile.a]\nagent = 'cursor'", false),
    ] {
        assert_eq!(validate("manifest", &parse(&sandbox.manifest(toml))).is_ok(), valid, "{toml}");
        sandbox.run("validate").exits(if valid { 0 } else { 2 });
    }
}

#[test]
fn real_plans_are_valid() {
    let sandbox = Sandbox::new();
    let valid_plan = |line| {
        let plan = sandbox.run(line).json();
        assert_eq!(validate("plan", &plan), Ok(()), "{line}");
        plan
    };
    sandbox.manifest(&(sandbox.skill("review") + SERVER + HOOK + &profiles(&AGENTS)));
    let mut first = valid_plan("plan --json");
    sandbox.ok("apply -y");
    valid_plan("check --json");

    sandbox.edit(sandbox.config("codex"), "fast", "slow");
    sandbox.rewrite_servers("claude", |servers| servers["theirs"] = serde_json::json!({"command": "mine"}));
    sandbox.manifest(&format!("{SERVER}[mcp-server.theirs]\ncommand = 'ours'\n{}", profiles(&AGENTS)));
    assert!(valid_plan("plan --json")["conflicts"][0].is_object());

    first["changes"][0]["action"] = "explode".into();
    assert!(validate("plan", &first).is_err());
}
