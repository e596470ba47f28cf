use serde_json::{Value, json};

use super::with_profiles;
use crate::sandbox::{HOOK, Sandbox, TOKEN, parse, profiles};

fn group(commands: &[&str]) -> Value {
    json!({"hooks": commands.iter().map(|command| json!({"type": "command", "command": command})).collect::<Value>()})
}

#[test]
fn what_is_upserted_is_what_is_shown() {
    for agent in ["claude", "codex", "gemini"] {
        let sandbox = with_profiles(&[agent]);
        assert_eq!(sandbox.ok(&format!("hooks show {agent}")).stdout, "{}\n");
        for events in [
            json!({"SessionStart": [group(&["a", "b"])], "SessionEnd": [group(&["c"])]}),
            json!({"SessionStart": [group(&["b", "a"])]}),
            json!({"SessionStart": [group(&["c"]), group(&["b"]), group(&["a"])]}),
            json!({}),
        ] {
            let before = sandbox.holdings();
            assert_eq!(sandbox.upsert(&format!("hooks upsert {agent}"), &events).json(), events);
            sandbox.ok("undo -y");
            assert_eq!(sandbox.holdings(), before);
            sandbox.upsert(&format!("hooks upsert {agent}"), json!({"hooks": events}));
            assert_eq!(sandbox.shown(&format!("hooks show {agent}")), events);
            assert_eq!(sandbox.shown(&format!("profile show {agent}"))["in_sync"], true);
        }
    }
}

#[test]
fn hand_written_hooks_are_replaced_and_other_settings_stay() {
    let sandbox = with_profiles(&["claude"]);
    let text = r#"{"theme": "dark", "hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": "old"}, {"type": "command", "command": "a", "timeout": 4}]}],
        "PreToolUse": [{"type": "command", "command": "misshapen"}]}}"#;
    let path = sandbox.write(sandbox.dot("claude").join("settings.json"), text);
    let events = json!({"Stop": [group(&["a", "a"])]}).to_string();
    sandbox.pipe("hooks upsert claude", events).exits(0).says("Removed hook").says("old");
    assert_eq!(parse(&path), json!({"theme": "dark", "hooks": {"Stop": [group(&["a"])]}}));
    sandbox.ok("undo -y");
    assert_eq!(sandbox.read(&path), text);
}

#[test]
fn a_manifests_hooks_stay_its_own() {
    let sandbox = Sandbox::new();
    sandbox.apply(&format!("name = \"dotfiles\"\n{HOOK}{}", profiles(&["claude"])));
    let declared = sandbox.shown("hooks show claude");
    let both = sandbox.upsert("hooks upsert claude", json!({"PostToolUse": [group(&["mine"])]})).json();
    assert_eq!(both["PostToolUse"], json!([declared["PostToolUse"][0], group(&["mine"])]));
    let (before, history) = (sandbox.holdings(), sandbox.shown("history"));
    sandbox.upsert("hooks upsert claude", &both);
    assert_eq!((sandbox.holdings(), sandbox.shown("history")), (before, history));

    let mut changed = both;
    changed["PostToolUse"][0]["hooks"][0]["timeout"] = 5.into();
    sandbox.rejects("hooks upsert claude", changed.to_string()).says("dotfiles");
    assert_eq!(sandbox.upsert("hooks upsert claude", "{}").json(), declared);
    sandbox.ok("check");
}

#[test]
fn a_shape_that_would_void_the_settings_is_refused() {
    let sandbox = with_profiles(&["claude", "codex", "opencode"]);
    let handler = |handler: Value| json!({"PreToolUse": [{"hooks": [handler]}]});
    for (events, field) in [
        (json!([]), "should be an object"),
        (json!({"PreToolUse": {}}), "`PreToolUse` must be a list"),
        (json!({"PreToolUse": [{"type": "command", "command": "a"}]}), "`PreToolUse[0].hooks`"),
        (json!({"PreToolUse": [{"matcher": ["Bash"], "hooks": group(&["a"])["hooks"]}]}), "`matcher`"),
        (handler(json!("a")), "`PreToolUse[0].hooks[0]`"),
        (handler(json!({"command": "a"})), "`type`"),
        (handler(json!({"type": "command"})), "`command`"),
        (handler(json!({"type": "command", "command": "a", "timeout": "5"})), "`timeout`"),
        (handler(json!({"type": "http", "url": "nowhere"})), "`url`"),
    ] {
        sandbox.rejects("hooks upsert claude", events.to_string()).says(field);
    }
    sandbox
        .rejects("hooks upsert codex", handler(json!({"type": "http", "url": "https://a"})).to_string())
        .says("`http`");
    sandbox.rejects("hooks upsert opencode", "{}").says("has no hooks");
    sandbox.upsert("hooks upsert claude", json!({"Stopp": [group(&["a"])]})).says("did you mean `Stop`");
}

#[test]
fn hermes_takes_its_own_flat_shape() {
    let sandbox = with_profiles(&["hermes"]);
    for commands in [["a", "b"], ["b", "a"]] {
        let events = json!({"pre_tool_call": commands.map(|command| json!({"command": command, "matcher": "web"}))});
        sandbox.upsert("hooks upsert hermes", &events);
        assert_eq!(parse(&sandbox.config("hermes"))["hooks"], events);
    }
}

#[test]
fn hooks_that_codex_reads_elsewhere_are_not_copied() {
    let sandbox = with_profiles(&["codex"]);
    sandbox.write(sandbox.config("codex"), "[[hooks.Stop]]\nhooks = [{ type = \"command\", command = \"a\" }]\n");
    let shown = sandbox.shown("hooks show codex");
    assert_eq!(shown, json!({"Stop": [group(&["a"])]}));
    assert_eq!(sandbox.upsert("hooks upsert codex", &shown).says("config.toml stay").json(), shown);
}

#[test]
fn a_credential_in_a_hook_is_masked_and_not_lost() {
    let sandbox = with_profiles(&["claude"]);
    sandbox.upsert("hooks upsert claude", json!({"Stop": [group(&[&format!("notify {TOKEN}")])]})).never_says(TOKEN);
    let masked = sandbox.ok("hooks show claude").never_says(TOKEN);
    sandbox.rejects("hooks upsert claude", masked.stdout).says("show --json");
    sandbox.ok("hooks show claude --json").says(TOKEN);
}
