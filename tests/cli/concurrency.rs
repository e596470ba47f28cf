//! Other writers: more agent-box processes, and a running agent.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use crate::sandbox::{HOOK, Ran, SERVER, Sandbox, parse, profiles};

/// Runs `line`, and `meanwhile` once it has said that it is waiting.
fn while_it_waits(sandbox: &Sandbox, line: &str, meanwhile: impl FnOnce()) -> Ran {
    let mut child = sandbox.command(line).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut pipe, mut stderr) = (BufReader::new(child.stderr.take().unwrap()), String::new());
    while !stderr.contains("Waiting for") {
        assert_ne!(pipe.read_line(&mut stderr).unwrap(), 0, "it never waited:\n{stderr}");
    }
    meanwhile();
    pipe.read_to_string(&mut stderr).unwrap();
    Ran { status: child.wait().unwrap().code().unwrap(), stdout: String::new(), stderr }
}

/// Applies, and runs `meanwhile` after the plan and before any rename in a profile that comes after Claude's.
fn apply_while_claude_holds_its_lock(sandbox: &Sandbox, meanwhile: impl FnOnce()) -> Ran {
    let lock = sandbox.dot("claude").join(".claude.json.lock");
    fs::create_dir_all(&lock).unwrap();
    while_it_waits(sandbox, "apply -y", || {
        meanwhile();
        fs::remove_dir(&lock).unwrap();
    })
}

#[test]
fn a_second_process_waits_and_plans_only_when_its_turn_comes() {
    let sandbox = Sandbox::new();
    sandbox.apply(&profiles(&["codex"]));
    let lock = File::open(sandbox.home.join("lock")).unwrap();
    lock.lock().unwrap();
    sandbox.ok("check");
    let ran = while_it_waits(&sandbox, "apply -y", || {
        sandbox.manifest(&[SERVER, &profiles(&["codex"])].concat());
        lock.unlock().unwrap();
    });
    ran.exits(0).says("another agent-box");
    sandbox.ok("check");
}

#[test]
fn processes_that_start_at_once_in_a_new_home_each_have_their_turn() {
    let sandbox = Sandbox::new();
    sandbox.manifest(&[SERVER, HOOK, &sandbox.skill("review"), &profiles(&["claude"])].concat());
    std::thread::scope(|scope| {
        for number in 0..4 {
            let sandbox = &sandbox;
            scope.spawn(move || sandbox.ok("apply -y"));
            scope.spawn(move || sandbox.pipe(&format!("mcp-server upsert s{number}"), r#"{"command": "x"}"#).exits(0));
        }
    });
    sandbox.ok("check");
    assert_eq!((sandbox.history().len(), sandbox.column("SELECT id FROM mcp_servers").len()), (5, 5));
    assert_eq!(sandbox.read(sandbox.dot("claude").join("settings.json")).matches("cargo fmt").count(), 1);
}

#[test]
fn a_reader_never_sees_half_a_file() {
    let sandbox = Sandbox::new();
    let config = sandbox.write(sandbox.config("claude"), format!("{{\"history\": \"{}\"}}", "x".repeat(200_000)));
    std::thread::scope(|scope| {
        let applies = scope.spawn(|| {
            for version in 0..8 {
                sandbox.apply(&[SERVER.replace("fast", &format!("v{version}")), profiles(&["claude"])].concat());
            }
        });
        while !applies.is_finished() {
            assert!(serde_json::from_str::<serde_json::Value>(&sandbox.read(&config)).unwrap()["history"].is_string());
        }
    });
}

#[test]
fn a_write_between_the_plan_and_the_rename_survives_with_ours_and_outlasts_an_undo() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.config("claude"), r#"{"numStartups": 1}"#);
    sandbox.manifest(&[SERVER, &profiles(&["claude", "codex"])].concat());
    let agents_write = || {
        sandbox.write(sandbox.config("claude"), r#"{"numStartups": 2}"#);
        sandbox.write(sandbox.config("codex"), "model = 'theirs'\n");
    };
    apply_while_claude_holds_its_lock(&sandbox, agents_write).exits(0);
    sandbox.ok("check");
    sandbox.ok("undo -y");
    assert_eq!(sandbox.read(sandbox.config("claude")), r#"{"numStartups": 2}"#);
    assert_eq!(sandbox.read(sandbox.config("codex")), "model = 'theirs'\n");
}

#[test]
fn a_file_that_no_longer_merges_is_skipped_and_blocks_nothing() {
    for theirs in ["[mcp_servers.notes]\nurl = 'http://localhost:1/mcp'\n", "half = [written"] {
        let sandbox = Sandbox::new();
        sandbox.manifest(&[SERVER, &profiles(&["claude", "codex", "hermes"])].concat());
        let ran = apply_while_claude_holds_its_lock(&sandbox, || drop(sandbox.write(sandbox.config("codex"), theirs)));
        ran.exits(2).says("skipped").says("config.toml");
        assert_eq!(sandbox.history()[0]["state"], "partial");
        sandbox.ok("check --profile claude --profile hermes");
        // It never became ours.
        sandbox.run("apply -y").exits(2);
        sandbox.ok("undo -y").says("was skipped");
        assert_eq!(sandbox.read(sandbox.config("codex")), theirs);
        assert!(!sandbox.config("hermes").exists());
    }
}

#[test]
fn a_skill_file_that_someone_else_wrote_first_does_not_become_ours() {
    let sandbox = Sandbox::new();
    let manifest = [sandbox.skill("review") + "agents = ['codex']\n", profiles(&["claude", "codex"])].concat();
    sandbox.apply(&manifest);
    sandbox.write("skills/review/extra.md", "ours");
    sandbox.manifest(&[SERVER, &manifest].concat());
    let theirs = sandbox.dot("codex").join("skills/review/extra.md");
    apply_while_claude_holds_its_lock(&sandbox, || drop(sandbox.write(&theirs, "theirs"))).exits(2);
    sandbox.run("apply -y").exits(2).says("extra.md");
    sandbox.ok("destroy -y");
    assert_eq!(sandbox.read(theirs), "theirs");
}

#[test]
fn a_lock_that_the_agent_abandoned_is_taken_over() {
    let sandbox = Sandbox::new();
    let lock = sandbox.dot("claude").join(".claude.json.lock");
    fs::create_dir_all(&lock).unwrap();
    File::open(&lock).unwrap().set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
    sandbox.apply(&[SERVER, &profiles(&["claude"])].concat()).never_says("Waiting");
    assert!(parse(&sandbox.config("claude"))["mcpServers"]["notes"].is_object() && !lock.exists());
}
