use std::path::PathBuf;

use super::FILES;
use crate::sandbox::{Ran, SERVER, Sandbox, chmod, files};

/// Runs `line` with an editor that is `script`, which gets the file as `$1`.
fn with_editor(sandbox: &Sandbox, line: &str, script: &str) -> Ran {
    sandbox.write("editor.sh", script);
    std::fs::create_dir_all(scratch(sandbox)).unwrap();
    let mut command = sandbox.command(line);
    command.env("EDITOR", "sh editor.sh").env("TMPDIR", scratch(sandbox)).env("BOX", env!("CARGO_BIN_EXE_agent-box"));
    Ran::of(&mut command, None)
}

fn scratch(sandbox: &Sandbox) -> PathBuf {
    sandbox.root.join("tmp")
}

const FILL_IN: &str = r#"text=$(sed 's/"command": "[^"]*"/"command": "typed"/' "$1"); echo "$text" > "$1""#;

#[test]
fn add_and_edit_save_what_was_typed() {
    let sandbox = Sandbox::new();
    with_editor(&sandbox, "mcp-server add new", FILL_IN).exits(0);
    assert_eq!(sandbox.shown("mcp-server show new")["server_config"]["command"], "typed");
    with_editor(&sandbox, "mcp-server add new", FILL_IN).exits(2).says("mcp-server edit new");

    sandbox.upsert("mcp-server upsert files", FILES);
    sandbox.ok("mcp-server agents files --enable codex");
    let mut expected = sandbox.shown("mcp-server show files");
    expected["server_config"]["command"] = "typed".into();
    assert_eq!(with_editor(&sandbox, "mcp-server edit files", FILL_IN).exits(0).json(), expected);
    assert!(files(&scratch(&sandbox)).is_empty());
}

#[test]
fn a_file_that_is_left_alone_changes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.upsert("mcp-server upsert files", FILES);
    let before = sandbox.holdings();
    with_editor(&sandbox, "mcp-server edit files", "true").exits(0).says("No changes.");
    with_editor(&sandbox, "mcp-server add new", "true").exits(2).says("no server was added");
    with_editor(&sandbox, "mcp-server edit files", "exit 3").exits(2).says("exit status: 3");
    sandbox.run("mcp-server edit files").exits(2).says("$EDITOR");
    assert_eq!(sandbox.holdings(), before);
    assert!(files(&scratch(&sandbox)).is_empty());
}

#[test]
fn an_edit_that_cannot_be_saved_is_kept_in_a_private_file() {
    let meanwhile = format!(r#"{FILL_IN}; echo '{{"command": "other"}}' | "$BOX" mcp-server upsert files"#);
    for (script, cause, command) in [
        (r#"echo '{"command": "typed"' > "$1""#, "files.json:", "mcp-files"),
        (r#"echo '{"name": "typed"}' > "$1""#, "is missing", "mcp-files"),
        (&format!("{FILL_IN}; exit 1"), "exit status: 1", "mcp-files"),
        (&meanwhile, "while the editor was open", "other"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.upsert("mcp-server upsert files", FILES);
        let ran = with_editor(&sandbox, "mcp-server edit files", script).exits(2).says(cause);
        let (name, (bytes, mode)) = files(&scratch(&sandbox)).pop_first().unwrap();
        ran.says(&format!("kept in {}", scratch(&sandbox).join(name).display()));
        assert!(String::from_utf8(bytes).unwrap().contains("typed") && mode == 0o600);
        assert_eq!(sandbox.shown("mcp-server show files")["server_config"]["command"], command);
    }
}

#[test]
fn the_editors_path_may_hold_spaces() {
    let sandbox = Sandbox::new();
    let editor = sandbox.write("my editor", format!("#!/bin/sh\n{FILL_IN}\n"));
    chmod(&editor, 0o755);
    Ran::of(sandbox.command("mcp-server add new").env("EDITOR", editor), None).exits(0).says("typed");
}

#[test]
fn a_manifests_server_is_refused_before_the_editor_opens() {
    let sandbox = Sandbox::new();
    sandbox.apply(&format!("name = \"dotfiles\"\n{SERVER}"));
    with_editor(&sandbox, "mcp-server edit notes", "touch opened").exits(2).says("dotfiles");
    assert!(!sandbox.repo.join("opened").exists());
    with_editor(&sandbox, "mcp-server edit notes --take-over", FILL_IN).exits(0).says("typed");
}
