//! Files as people save them, and files past the limits.

use std::fs::File;
use std::process::Command;

use crate::sandbox::{AGENTS, Ran, SERVER, Sandbox, profiles};

const MB: u64 = 1 << 20;
const KDL: &str =
    "// Für mich\nmcp-server \"notes\" {\n    command \"笔记 mcp\"\n}\nprofile \"codex\" agent=\"codex\"\n";
const TOML: &str = "# Für mich\n[mcp-server.notes]\ncommand = \"笔记 mcp\"\n[profile.codex]\nagent = \"codex\"\n";

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect()
}

fn ordinary_variants(text: &str) -> Vec<Vec<u8>> {
    let texts =
        [format!("\u{feff}{text}"), text.replace('\n', "\r\n"), text.replace('\n', " \t\n\n"), text.trim_end().into()];
    texts
        .map(String::into_bytes)
        .into_iter()
        .chain([utf16(text, u16::to_le_bytes), utf16(text, u16::to_be_bytes)])
        .collect()
}

#[test]
fn a_manifest_means_the_same_however_it_was_saved() {
    let sandbox = Sandbox::new();
    sandbox.apply(TOML);
    assert_eq!(sandbox.servers("codex")["notes"]["command"], "笔记 mcp");
    for (name, text) in [("mine.kdl", KDL), ("mine.toml", TOML)] {
        for variant in ordinary_variants(text) {
            sandbox.write(format!("Meine Einstellungen ü/{name}"), variant);
            sandbox.ok(&format!("check -f 'Meine Einstellungen ü/{name}'"));
        }
    }
}

#[test]
fn an_ambiguous_manifest_gets_the_cause() {
    let sandbox = Sandbox::new();
    for (name, text) in [("mine.kdl", KDL), ("mine.toml", TOML)] {
        for (variant, cause) in [
            (text.replace("\"笔记 mcp\"", "“笔记 mcp”").into_bytes(), "curly quotes"),
            (text.replace("command", "Command").into_bytes(), "did you mean `command`?"),
            ([b"\n\xfc".as_slice(), text.as_bytes()].concat(), ":2:1: this is not UTF-8"),
        ] {
            sandbox.write(name, variant);
            sandbox.run(&format!("validate -f {name}")).exits(2).says(cause);
        }
    }
}

#[test]
fn instructions_reach_the_agent_as_utf8() {
    let sandbox = Sandbox::new();
    sandbox.write("a.md", "\u{feff}één\r\n");
    sandbox.write("b.md", utf16("二\r\n", u16::to_le_bytes));
    sandbox.apply(&format!(
        "[instructions.a]\nfile = \"a.md\"\n[instructions.b]\nfile = \"b.md\"\n{}",
        profiles(&["claude"])
    ));
    assert_eq!(sandbox.read(sandbox.dot("claude").join("CLAUDE.md")), "één\r\n\r\n二\r\n");
}

#[test]
fn a_config_or_skill_that_the_agent_could_not_read_gets_the_cause() {
    for agent in AGENTS {
        let sandbox = Sandbox::new();
        sandbox.manifest(&format!("{SERVER}{}{}", sandbox.skill("review"), profiles(&[agent])));
        sandbox.write("skills/review/SKILL.md", utf16("---\nname: review\n---\n", u16::to_le_bytes));
        sandbox.ok("plan").says("saved as UTF-16");
        sandbox.write(sandbox.config(agent), utf16("{}", u16::to_le_bytes));
        sandbox.refuses("apply -y").says("saved as UTF-16");
    }
}

/// Plans with a gigabyte of address space, where the system can limit that.
#[track_caller]
fn assert_refused_briefly(sandbox: &Sandbox, cause: &str) {
    let mut command = Command::new("sh");
    command.args(["-c", "ulimit -v 1000000 2>/dev/null; exec \"$0\" plan", env!("CARGO_BIN_EXE_agent-box")]);
    command.current_dir(&sandbox.repo).env_clear().env("HOME", &sandbox.user).env("AGENT_BOX_HOME", &sandbox.home);
    assert!(Ran::of(&mut command, None).exits(2).says(cause).stderr.len() < 2000);
}

fn many_tables() -> String {
    format!("a = [{}]", format!("{{{}a=1}},", "a.".repeat(40)).repeat(20_000))
}

#[test]
fn a_manifest_past_a_limit_is_refused() {
    let profiles: String = (0..600).map(|number| format!("[profile.p{number}]\nagent = \"codex\"\n")).collect();
    for (name, text, cause) in [
        ("agent-box.kdl", "a {".repeat(50_000), "limit of 64 levels"),
        ("agent-box.kdl", "a /-{".repeat(50_000), "limit of 64 levels"),
        ("agent-box.kdl", " ".repeat(3 << 20), "limit of 2 MB"),
        ("agent-box.toml", format!("a = {}", "[".repeat(100_000)), "limit of 64 levels"),
        ("agent-box.toml", many_tables(), "limit of 300000 keys and values"),
        (
            "agent-box.toml",
            format!("[mcp-server.a]\ncommand = \"x\"\nargs = [{}]\n{profiles}", "1,".repeat(1000)),
            "limit of 500000 values",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(name, text);
        assert_refused_briefly(&sandbox, cause);
    }
}

#[test]
fn a_config_past_a_limit_is_refused() {
    let aliases: String = (1..60).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    for (agent, text, cause) in [
        (
            "claude",
            format!("{{\"mcpServers\": {0}{1}}}", "[".repeat(100_000), "]".repeat(100_000)),
            "limit of 64 levels",
        ),
        ("codex", format!("a = {}", "{a = ".repeat(100_000)), "limit of 64 levels"),
        ("codex", many_tables(), "limit of 300000 keys and values"),
        ("hermes", "- ".repeat(100_000), "limit of 64 levels"),
        ("hermes", format!("a0: &a0 x\n{aliases}"), "aliases expand"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.manifest(&format!("{SERVER}{}", profiles(&[agent])));
        sandbox.write(sandbox.config(agent), text);
        assert_refused_briefly(&sandbox, cause);
    }
}

#[test]
fn an_oversized_file_is_refused_unread() {
    for (path, megabytes) in [
        ("../home/profiles/claude/dot-claude/.claude.json", 200),
        ("../home/profiles/claude/agent-box.receipt", 64),
        ("../home/profiles/hermes/dot-hermes/config.yaml", 4),
        ("skills/review/data", 1024),
    ] {
        let sandbox = Sandbox::new();
        sandbox.manifest(&format!("{SERVER}{}{}", sandbox.skill("review"), profiles(&["claude", "hermes"])));
        File::create(sandbox.write(path, "")).unwrap().set_len(megabytes * MB + 1).unwrap();
        assert_refused_briefly(&sandbox, &format!("limit of {megabytes} MB"));
    }
}

#[test]
fn nothing_is_written_that_could_not_be_read_back() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.config("codex"), format!("#{}\n", "x".repeat((4 << 20) - 10)));
    sandbox.manifest(&format!("{SERVER}{}", profiles(&["codex"])));
    sandbox.run("apply -y").exits(2).says("would grow past the limit of 4 MB");
}
