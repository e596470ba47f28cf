//! The examples that the README starts from.

use crate::sandbox::{Sandbox, files, parse};

fn example(name: &str) -> String {
    let path = format!("{}/examples/{name}", env!("CARGO_MANIFEST_DIR"));
    format!("-f {}", shlex::try_quote(&path).unwrap())
}

#[test]
fn both_syntaxes_give_the_same_profiles() {
    let [kdl, toml] = ["kdl", "toml"].map(|name| {
        let sandbox = Sandbox::new();
        assert_eq!(sandbox.ok(&format!("apply -y {}", example(name))).stderr, "");
        sandbox.ok(&format!("check {}", example(name)));
        sandbox
    });
    let profiles = kdl.home.join("profiles");
    assert_eq!(files(&profiles), files(&toml.home.join("profiles")));

    let claude = parse(&profiles.join("work/dot-claude/.claude.json"));
    assert_eq!(claude["mcpServers"]["docs"]["headers"]["Authorization"], "Bearer ${DOCS_TOKEN}");
    let codex = parse(&profiles.join("side/dot-codex/config.toml"));
    assert_eq!(codex["mcp_servers"]["docs"]["bearer_token_env_var"], "DOCS_TOKEN");
    assert!(codex["mcp_servers"]["memory"].is_null());
    assert_eq!(files(&profiles)["work/dot-claude/skills/release-notes/scripts/since-last-tag.sh"].1 & 0o100, 0o100);
}

#[test]
fn the_readme_shows_a_real_plan() {
    let sandbox = Sandbox::new();
    for (name, (bytes, mode)) in files(format!("{}/examples", env!("CARGO_MANIFEST_DIR")).as_ref()) {
        crate::sandbox::chmod(&sandbox.write(name, bytes), mode);
    }
    sandbox.ok("apply -y -f kdl");
    sandbox.edit("kdl/agent-box.kdl", "skill \"release-notes\"", "/-skill \"release-notes\"");
    sandbox.edit("kdl/agent-box.kdl", "mcp-servers \"docs\"", "mcp-servers \"docs\" \"memory\"");
    sandbox.edit(sandbox.home.join("profiles/work/dot-claude/.claude.json"), "mcp.example.com", "old.example.com");
    let plan = crate::sandbox::Ran::of(sandbox.command("plan").current_dir(sandbox.repo.join("kdl")), None).exits(0);
    assert!(include_str!("../../README.md").contains(&plan.stdout), "the README should show:\n{}", plan.stdout);
}
