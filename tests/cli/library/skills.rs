use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use super::with_profiles;
use crate::sandbox::{Sandbox, chmod, files};

#[test]
fn a_skill_is_copied_and_taken_out_again() {
    let sandbox = with_profiles(&["codex"]);
    sandbox.skill("review");
    chmod(&sandbox.write("skills/review/run.sh", "true\n"), 0o755);
    let (source, copy) = (sandbox.repo.join("skills/review"), sandbox.dot("codex").join("skills/review"));
    sandbox.ok("skill upsert review --directory skills/review");
    sandbox.run("skill apply codex review").exits(2).says("skill agents review --enable codex");
    sandbox.ok("skill agents review --enable codex");
    sandbox.ok("skill list --type codex").says("review  review  codex   Knows about review");
    sandbox.ok("skill show review").says(&source.to_string_lossy());
    for leave in ["skill remove codex review", "skill delete review --force"] {
        sandbox.ok("skill apply codex review");
        assert_eq!(files(&copy)["SKILL.md"].0, files(&source)["SKILL.md"].0);
        assert_ne!(files(&copy)["run.sh"].1 & 0o100, 0);
        sandbox.ok(leave);
        assert!(!copy.exists() && files(&source).len() == 2);
    }
    assert_eq!(sandbox.shown("skill list"), json!([]));
}

#[test]
fn upsert_keeps_what_it_is_not_given_and_stamps_only_a_change() {
    let sandbox = with_profiles(&["claude"]);
    sandbox.skill("review");
    let piped = json!({"repo_owner": "acme", "repo_name": "piped"});
    sandbox.upsert("skill upsert review --directory skills/review --name Review --repo-name skills", piped);
    sandbox.ok("skill agents review --enable claude");
    sandbox.ok("skill apply claude review");
    sandbox.database().execute("update skills set installed_at = 1, updated_at = 2", []).unwrap();
    let mut expected = sandbox.shown("skill show review");
    let fields = ["name", "repo_owner", "repo_name", "repo_branch"].map(|key| &expected[key]);
    assert_eq!(fields, ["Review", "acme", "skills", "main"]);
    assert_eq!(sandbox.upsert("skill upsert review", &expected).never_says("out of date").json(), expected);

    sandbox.write("skills/review/more.md", "more");
    let changed = sandbox.ok("skill upsert review --description ''").says("skill apply claude review").json();
    assert!(changed["content_hash"] != expected["content_hash"] && changed["updated_at"].as_i64() > Some(1 << 40));
    expected["description"] = json!(null);
    ["content_hash", "updated_at"].iter().for_each(|key| expected[key] = changed[key].clone());
    assert_eq!(changed, expected);
}

#[test]
fn a_silent_pipe_is_waited_for_only_on_request() {
    let sandbox = Sandbox::new();
    let start = |line| {
        sandbox.command(line).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let (mut patient, mut hasty) = (start("skill upsert patient --stdin"), start("skill upsert hasty"));
    let _open = hasty.stdin.take();
    let hasty = hasty.wait_with_output().unwrap();
    assert!(hasty.status.success() && String::from_utf8_lossy(&hasty.stderr).contains("--stdin"));
    patient.stdin.take().unwrap().write_all(br#"{"repo_owner": "late"}"#).unwrap();
    assert!(patient.wait().unwrap().success());
    assert_eq!(sandbox.shown("skill show patient")["repo_owner"], "late");
}

#[test]
fn bad_fields_and_folders_are_named() {
    let sandbox = with_profiles(&["claude"]);
    sandbox.write("empty/notes.md", "");
    sandbox.rejects("skill upsert x", r#"{"repo_ownr": "a"}"#).says("did you mean `repo_owner`");
    sandbox.rejects("skill upsert x", r#"{"repo_name": 1}"#).says("`repo_name` should be text");
    sandbox.rejects("skill upsert x", "{").says("stdin:1:");
    sandbox.rejects("skill upsert x --directory gone", "").says("no folder");
    sandbox.rejects("skill upsert x --directory empty", "").says("no SKILL.md");
    sandbox.ok("skill upsert x");
    sandbox.ok("skill agents x --enable claude");
    sandbox.rejects("skill apply claude x", "").says("--directory");
}

#[test]
fn a_hand_made_skill_is_in_the_way() {
    let sandbox = with_profiles(&["claude"]);
    sandbox.skill("review");
    let theirs = sandbox.write(sandbox.dot("claude").join("skills/review/SKILL.md"), "mine\n");
    sandbox.ok("skill upsert review --directory skills/review");
    sandbox.ok("skill agents review --enable claude");
    sandbox.rejects("skill apply claude review", "").says("--take-over");
    sandbox.ok("skill apply claude review --take-over");
    assert!(sandbox.read(theirs).contains("Be thorough."));
    assert!(files(&sandbox.home.join("trash")).values().any(|(bytes, _)| bytes == b"mine\n"));
}
