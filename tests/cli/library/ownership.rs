use serde_json::json;

use super::FILES;
use crate::sandbox::{SERVER, Sandbox, profiles};

#[test]
fn what_a_manifest_owns_changes_only_with_take_over() {
    let sandbox = Sandbox::new();
    sandbox.apply(&format!(
        "name = \"dotfiles\"\n{SERVER}{}[instructions.style]\ntext = \"a\"\n[provider.g]\nmodel = \"m\"\n{}provider = \"g\"\n",
        sandbox.skill("review"),
        profiles(&["claude"])
    ));
    sandbox.upsert("provider upsert claude mine", json!({"model": "mine"}));
    sandbox.upsert("claude-md upsert claude mine", "mine");
    for (line, stdin) in [
        ("mcp-server upsert notes", FILES),
        ("mcp-server agents notes --disable codex", ""),
        ("mcp-server remove claude notes", ""),
        ("mcp-server delete notes --force", ""),
        ("skill upsert review --name Other", ""),
        ("skill remove claude review", ""),
        ("skill delete review --force", ""),
        ("provider upsert claude g", r#"{"model": "other"}"#),
        ("provider apply claude mine", ""),
        ("provider delete claude g --force", ""),
        ("claude-md upsert claude style", "other"),
        ("claude-md apply claude mine", ""),
        ("claude-md delete claude style --force", ""),
        ("profile delete claude --force", ""),
    ] {
        sandbox.rejects(line, stdin).says("manifest \"dotfiles\"").says("--take-over");
        sandbox.upsert(&format!("{line} --take-over"), stdin);
        sandbox.run("check").exits(1);
        sandbox.ok("undo -y");
        sandbox.ok("check");
    }
}

#[test]
fn every_change_is_one_operation_that_undo_reverts() {
    let sandbox = Sandbox::new();
    sandbox.skill("review");
    let steps = [
        ("profile create work", ""),
        ("mcp-server upsert files", FILES),
        ("mcp-server agents files --enable claude", ""),
        ("mcp-server apply work files", ""),
        ("mcp-server upsert files", r#"{"url": "https://files.example"}"#),
        ("mcp-server apply work files", ""),
        ("mcp-server remove work files", ""),
        ("mcp-server delete files --force", ""),
        ("skill upsert review --directory skills/review", ""),
        ("skill agents review --enable claude", ""),
        ("skill apply work review", ""),
        ("skill delete review --force", ""),
        ("hooks upsert work", r#"{"Stop": [{"hooks": [{"type": "command", "command": "a"}]}]}"#),
        ("provider upsert claude g", r#"{"base_url": "https://g.example"}"#),
        ("provider apply work g", ""),
        ("provider delete claude g --force", ""),
        ("claude-md upsert claude style", "Be brief."),
        ("claude-md apply work style", ""),
        ("claude-md delete claude style --force", ""),
        ("profile delete work --force", ""),
    ];
    let mut states = Vec::new();
    for (line, stdin) in steps {
        states.push((line, sandbox.holdings()));
        sandbox.upsert(line, stdin);
    }
    for (line, state) in states.into_iter().rev() {
        assert_ne!(sandbox.holdings(), state, "{line}");
        sandbox.ok("undo -y");
        assert_eq!(sandbox.holdings(), state, "{line}");
    }
    assert!(!sandbox.home.join("profiles/work").exists());
}
