use std::fs;

use super::repository;
use crate::sandbox::{Sandbox, TOKEN, chmod, files, profiles};

#[test]
fn a_skill_comes_back_file_by_file() {
    let sandbox = Sandbox::new();
    for name in ["run.sh", "old.md", "logo.png"] {
        chmod(&sandbox.write(format!("skills/review/{name}"), name), 0o644);
    }
    sandbox.apply(&(sandbox.skill("review") + &profiles(&["claude"])));
    let (source, copy) = (sandbox.repo.join("skills/review"), sandbox.dot("claude").join("skills/review"));
    let before = files(&source);
    sandbox.edit(copy.join("SKILL.md"), "Knows about", "Does a");
    sandbox.write(copy.join("logo.png"), b"\x89\0\xff");
    chmod(&sandbox.write(copy.join("notes/new.md"), "new"), 0o644);
    chmod(&copy.join("run.sh"), 0o755);
    fs::remove_file(copy.join("old.md")).unwrap();

    sandbox.ok("pull -y").says("+description: Does a review").says("notes/new.md");
    assert!(!source.join("notes").exists());
    sandbox.ok("check");
    sandbox.ok("pull -y --additions skill.review");
    assert_eq!(files(&source), files(&copy));
    sandbox.ok("check");
    (0..2).for_each(|_| drop(sandbox.ok("undo -y")));
    assert_eq!(files(&source), before);
}

#[test]
fn a_skill_is_refused_for_a_credential_a_disagreement_or_a_changed_source() {
    let sandbox = Sandbox::new();
    sandbox.apply(&(sandbox.skill("review") + &profiles(&["claude", "codex"])));
    let [claude, codex] = ["claude", "codex"].map(|agent| sandbox.dot(agent).join("skills/review/SKILL.md"));
    sandbox.edit(&claude, "thorough", TOKEN);
    sandbox.run("pull -y").exits(2).says("credential").never_says(TOKEN);
    sandbox.edit(&claude, TOKEN, "brief, as in `token = read_token()`");
    sandbox.edit(&codex, "thorough", "kind");
    sandbox.run("pull -y").exits(2).says("disagree");
    sandbox.edit("skills/review/SKILL.md", "thorough", "fair");
    sandbox.run("pull -y profile.codex").exits(2).says("has changed both");
    assert!(sandbox.read("skills/review/SKILL.md").contains("fair"));
}

#[test]
fn a_git_skill_is_refused() {
    let sandbox = Sandbox::new();
    let upstream = repository(&sandbox, &[""]);
    sandbox.apply(&format!("[skill.charts]\ngit = '{}'\n{}", upstream.display(), profiles(&["claude"])));
    sandbox.edit(sandbox.dot("claude").join("skills/charts/SKILL.md"), "thorough", "brief");
    sandbox.run("pull -y").exits(2).says("comes from git");
    sandbox.ok("apply -y");
    assert!(sandbox.read(sandbox.dot("claude").join("skills/charts/SKILL.md")).contains("thorough"));
}

#[test]
fn instructions_go_back_to_the_blocks_that_they_were_joined_from() {
    let sandbox = Sandbox::new();
    sandbox.write("style.md", "\u{feff}# Style\nBe brief.\n");
    let blocks = "[instructions.style]\nfile = 'style.md'\n[instructions.tone]\ntext = \"Be kind.\"\n";
    sandbox.apply(&(profiles(&["claude"]) + blocks));
    let file = sandbox.dot("claude").join("CLAUDE.md");
    sandbox.write(&file, format!("# Style\nUse {TOKEN}\n\nBe kind."));
    sandbox.run("pull -y").exits(2).says("credential").never_says(TOKEN);
    sandbox.write(&file, "# Style\nBe everything.");
    sandbox.run("pull -y").exits(2).says("across");
    sandbox.write(&file, "# Style\nBe brief.\nUse ${var.x}.\n\nBe frank.");
    sandbox.ok("pull -y instructions.tone");
    assert_eq!(sandbox.read("style.md"), "\u{feff}# Style\nBe brief.\nUse ${var.x}.\n");
    assert!(sandbox.read("agent-box.toml").ends_with(&blocks.replace("kind", "frank")));
    sandbox.ok("check");
}
