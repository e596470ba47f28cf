//! Links, modes and owners of the files that are written.

use std::fs;
use std::os::unix::fs::{MetadataExt, lchown, symlink};

use crate::sandbox::{AGENTS, HOOK, SERVER, Sandbox, chmod, files, profiles};
use crate::state::{assert_same, other_file_system, tree};

#[test]
fn a_chain_of_links_stays_and_the_real_file_keeps_its_mode() {
    let sandbox = Sandbox::new();
    let other = other_file_system(&sandbox);
    let folder = other.as_ref().map_or(sandbox.user.as_path(), |other| other.path());
    chmod(&sandbox.write(folder.join("codex.toml"), "# mine\n"), 0o660);
    fs::create_dir_all(sandbox.dot("codex")).unwrap();
    symlink(folder.join("codex.toml"), sandbox.home.join("middle")).unwrap();
    symlink("../../../middle", sandbox.config("codex")).unwrap();
    let before = tree(folder);
    sandbox.apply(&[SERVER, &profiles(&["codex"])].concat());
    assert!(sandbox.config("codex").is_symlink() && sandbox.home.join("middle").is_symlink());
    assert!(tree(folder)["codex.toml"].starts_with("660 # mine\n") && tree(folder)["codex.toml"].contains("notes"));
    sandbox.ok("undo -y");
    assert_same(&tree(folder), &before, "after the undo");
}

#[test]
fn a_dangling_or_read_only_target_is_an_error_when_planning() {
    let sandbox = Sandbox::new();
    sandbox.manifest(&[SERVER, &profiles(&["claude", "codex"])].concat());
    fs::create_dir_all(sandbox.dot("codex")).unwrap();
    symlink(sandbox.repo.join("codex.toml"), sandbox.config("codex")).unwrap();
    let refuses = |why| ["plan", "apply -y"].map(|line| sandbox.run(line).exits(2).says(why));
    refuses("doesn't exist");
    chmod(&sandbox.write("codex.toml", "# mine\n"), 0o444);
    refuses("read-only");
    assert!(!sandbox.dot("claude").exists());
}

#[test]
fn the_home_and_new_files_in_a_profile_are_private() {
    let sandbox = Sandbox::new();
    sandbox.apply(&[SERVER, HOOK, "[instructions.rules]\ntext = 'Be brief.'\n", &profiles(&AGENTS)].concat());
    assert_eq!(sandbox.home.metadata().unwrap().mode() & 0o777, 0o700);
    for (name, (_, mode)) in files(&sandbox.home).into_iter().filter(|(name, _)| !name.ends_with(".receipt")) {
        assert_eq!(mode, 0o600, "{name}");
    }
}

#[test]
fn root_leaves_a_users_home_to_that_user() {
    const USER: u32 = 1234;
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.dot("claude").join("CLAUDE.md"), "mine");
    sandbox.write(sandbox.config("claude"), "{}");
    let entries = || walkdir::WalkDir::new(&sandbox.home).into_iter().map(|entry| entry.unwrap().into_path());
    if entries().any(|path| lchown(path, Some(USER), Some(USER)).is_err()) {
        return;
    }
    let rules = "[instructions.rules]\ntext = 'Be brief.'\n";
    sandbox.manifest(&[SERVER, rules, &sandbox.skill("review"), &profiles(&["claude", "codex"])].concat());
    for line in ["apply -y --take-over", "destroy -y", "undo -y"] {
        sandbox.ok(line);
        for path in entries().filter(|path| !path.ends_with("stat-cache")) {
            assert_eq!(path.metadata().map(|file| (file.uid(), file.gid())).unwrap(), (USER, USER), "{path:?}");
        }
    }
}
