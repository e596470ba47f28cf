//! The example repositories, with the commands of their workflows and of the pre-commit hooks.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::git::{clone_of, git};
use crate::sandbox::{Ran, Sandbox, chmod, files, parse};

fn copy_of(example: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, (bytes, mode)) in files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(example)) {
        chmod(&sandbox.write(name, bytes), mode);
    }
    sandbox
}

/// Runs the workflow's steps that call agent-box, up to the first that fails.
fn workflow(sandbox: &Sandbox) -> Ran {
    let workflow: Value = serde_yaml::from_str(&sandbox.read(".github/workflows/agents.yml")).unwrap();
    let steps = workflow["jobs"].as_object().unwrap().values().flat_map(|job| job["steps"].as_array().unwrap());
    let lines: Vec<_> =
        steps.filter_map(|step| step["run"].as_str()).filter(|run| run.starts_with("agent-box ")).collect();
    let binaries = Path::new(env!("CARGO_BIN_EXE_agent-box")).parent().unwrap();
    let mut shell = Command::new("/bin/sh");
    shell.args(["-ec", &lines.join("\n")]).current_dir(&sandbox.repo).env_clear().env("PATH", binaries);
    shell.env("HOME", &sandbox.user).env("RUNNER_TEMP", &sandbox.root).env("GITHUB_STEP_SUMMARY", "../summary.md");
    Ran::of(&mut shell, None)
}

#[test]
fn the_dotfiles_apply_with_and_without_a_local_file() {
    let sandbox = copy_of("dotfiles");
    let servers = || parse(&sandbox.home.join("profiles/daily/dot-claude/.claude.json"))["mcpServers"].clone();
    assert_eq!(sandbox.ok("apply -y").stderr, "");
    assert_eq!(servers()["notes"]["args"][2], sandbox.user.join("notes").to_str().unwrap());
    sandbox.write("local.kdl", sandbox.read("local.example.kdl"));
    sandbox.ok("apply -y");
    assert!(servers()["notes"]["args"][2] == "/srv/notes" && servers()["tracker"].is_object());
}

#[test]
fn the_dotfiles_commit_no_login_and_pass_their_workflow() {
    let sandbox = copy_of("dotfiles");
    sandbox.write("local.kdl", sandbox.read("local.example.kdl"));
    sandbox.ok("apply -y --home home");
    let managed: Vec<_> = files(&sandbox.repo.join("home/profiles/portable")).into_keys().collect();
    for private in ["auth.json", "sessions/1.jsonl", "skills/.system/a/SKILL.md", "skills/commit-message/.env"] {
        sandbox.write(format!("home/profiles/portable/dot-codex/{private}"), "private");
    }
    let ci = clone_of(&sandbox);
    let committed = git(&ci.repo, "ls-files home local.kdl").replace("home/profiles/portable/", "");
    assert_eq!(Vec::from_iter(committed.lines()), managed);
    workflow(&ci).exits(0).says("is valid").says("Profile \"daily\"").says("No changes.");
    ci.write("habits.md", "Something else.\n");
    workflow(&ci).exits(1).says("::error file=agent-box.kdl");
}

#[test]
fn the_team_repository_is_applied_and_its_workflow_finds_drift() {
    let sandbox = copy_of("team");
    let applied = sandbox.ok("apply -y").stdout;
    assert!(applied.starts_with("No changes."), "run `agent-box apply` in examples/team:\n{applied}");
    let ci = clone_of(&sandbox);
    workflow(&ci).exits(0);
    ci.edit(".mcp.json", "tracker.example.com", "elsewhere.example.com");
    workflow(&ci).exits(1).says("::error file=agent-box.kdl,line=8,");
    assert!(ci.read("../summary.md").contains("elsewhere.example.com"));
    ci.ok("apply -y");
    assert_eq!(git(&ci.repo, "status --porcelain"), "");
}

#[test]
fn the_pre_commit_hooks_pass_a_good_repository_and_stop_a_bad_one() {
    let sandbox = copy_of("team");
    let hooks: Vec<Value> = serde_yaml::from_str(include_str!("../../.pre-commit-hooks.yaml")).unwrap();
    let statuses = || {
        let lines = hooks.iter().map(|hook| hook["entry"].as_str().unwrap().strip_prefix("agent-box ").unwrap());
        lines.map(|line| sandbox.run(line).status).collect::<Vec<_>>()
    };
    assert_eq!(statuses(), [0, 0]);
    sandbox.write("CLAUDE.md", "By hand.\n");
    assert_eq!(statuses(), [0, 1]);
    sandbox.edit("agent-box.kdl", "url", "uri");
    assert_eq!(statuses(), [2, 2]);
}
