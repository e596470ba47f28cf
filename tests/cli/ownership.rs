//! The ownership table, row by row, in every agent's syntax.

use crate::sandbox::{AGENTS, SERVER, Sandbox, files, profiles};

#[test]
fn a_second_apply_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.apply(&format!("{SERVER}{}{}", sandbox.skill("review"), profiles(&AGENTS)));
    let before = files(&sandbox.home.join("profiles"));
    sandbox.ok("apply -y").says("No changes.");
    assert_eq!(files(&sandbox.home.join("profiles")), before);
}
