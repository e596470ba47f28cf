//! Project manifests, and what `check` reports in CI.

use std::fs;

use crate::git::{clone_of, git};
use crate::sandbox::{HOOK, Ran, SERVER, Sandbox, TOKEN, files, parse};

const CLAUDE: &str = "[project]\nagents = ['claude']\n";

fn for_every_agent(sandbox: &Sandbox) -> String {
    let most = "agents = ['claude', 'codex', 'opencode', 'gemini']\n";
    let server = "[mcp-server.db]\ncommand = './tools/db'\nenv = { KEY = '${DB_KEY}' }\n";
    let rest = "[instructions.style]\ntext = 'Be brief.'\n[project]\nagents = ['claude', 'codex', 'opencode', 'hermes', 'gemini']\n";
    [server, most, &sandbox.skill("review"), most, HOOK, rest].concat()
}

#[test]
fn a_project_comes_out_the_same_everywhere_and_leaves_the_library_alone() {
    let [first, second] = [Sandbox::new(), Sandbox::new()];
    first.write("../own.toml", "[mcp-server.db]\ncommand = 'my-own'\n");
    first.ok("apply -y -f ../own.toml");
    first.apply(&for_every_agent(&first));
    second.manifest(&for_every_agent(&second));
    Ran::of(second.command("apply -y").current_dir(second.repo.join("skills")).env("DB_KEY", TOKEN), None).exits(0);
    assert_eq!(files(&first.repo), files(&second.repo));
    assert_eq!(parse(&first.repo.join(".mcp.json"))["mcpServers"]["db"]["command"], "./tools/db");
    first.ok("check -f ../own.toml");
    assert!(second.column("select id from mcp_servers union select id from skills").is_empty());
}

#[test]
fn a_fresh_clone_checks_and_prunes_with_no_home() {
    let sandbox = Sandbox::new();
    let by_hand = "{\n\t\"mcpServers\": { \"theirs\": {\"command\": \"x\"} }\n}";
    sandbox.write(".mcp.json", by_hand);
    sandbox.apply(&for_every_agent(&sandbox));
    let ci = clone_of(&sandbox);
    ci.ok("check");
    ci.manifest(CLAUDE);
    ci.run("check").exits(1).says("no longer declared");
    assert!(!ci.home.exists());
    ci.ok("apply -y");
    ci.ok("check");
    ci.ok("destroy -y");
    assert_eq!(ci.read(".mcp.json"), by_hand);
    let mut left: Vec<_> = fs::read_dir(&ci.repo).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    left.sort();
    assert_eq!(left, [".git", ".mcp.json", "agent-box.toml", "skills"]);
}

#[test]
fn what_differs_between_machines_is_refused() {
    let sandbox = Sandbox::new();
    for (text, options) in [
        (format!("{SERVER}cwd = '~/x'\n"), ""),
        (format!("{SERVER}cwd = '${{path.manifest}}'\n"), ""),
        (format!("{SERVER}when.os = 'linux'\n"), ""),
        (SERVER.replace("fast", TOKEN), ""),
        ("include-optional = 'local.toml'\n".into(), ""),
        ("vars.a = 'b'\n".into(), "--var a=c"),
        ("[profile.a]\nagent = 'claude'\n".into(), ""),
    ] {
        sandbox.manifest(&(text + CLAUDE));
        sandbox.run(&format!("apply -y {options}")).exits(2).says("project").never_says(TOKEN);
        assert_eq!(files(&sandbox.root).len(), 1);
    }
}

#[test]
fn annotations_point_at_the_declaring_line_from_the_checkout() {
    let sandbox = Sandbox::new();
    sandbox.write("app/parts/a,b.toml", format!("\n\n{SERVER}"));
    sandbox.write("app/agent-box.toml", format!("include = 'parts/a,b.toml'\n{CLAUDE}"));
    sandbox.ok("apply -y -f app");
    assert_eq!(sandbox.ok("check -f app --format github").stdout, "No changes.\n");
    sandbox.edit("app/.mcp.json", "fast", TOKEN);
    let check = || {
        let mut command = sandbox.command("check --format github");
        command.current_dir(sandbox.repo.join("app/parts"));
        command
    };
    let annotation = "::error file=app/parts/a%2Cb.toml,line=3,title=project.mcp-server.notes::";
    Ran::of(check().env("GITHUB_WORKSPACE", &sandbox.repo), None).exits(1).says(annotation).never_says(TOKEN);
    git(&sandbox.repo, "init -q");
    Ran::of(&mut check(), None).exits(1).says(annotation);

    sandbox.edit("app/parts/a,b.toml", "args", "argz");
    Ran::of(&mut check(), None)
        .exits(2)
        .says("::error file=app/parts/a%2Cb.toml,line=5,")
        .says("%0Ahelp: did you mean");
    sandbox.run("check -f app --format markdown").exits(2).says("### agent-box: the check failed");
}

#[test]
fn text_from_files_stays_text_in_both_reports() {
    use pulldown_cmark::{Event, Parser};

    let sandbox = Sandbox::new();
    sandbox.apply(&format!("{SERVER}{CLAUDE}exclusive = true\n"));
    let text = r"\n::notice::MARK\r##[group]MARK%0A\n````\n<b>MARK</b> \u001b[2J";
    sandbox.edit(".mcp.json", "/srv", text);
    sandbox.edit(".mcp.json", "\"notes\":", &format!("\"{text}\": {{\"command\": \"x\"}}, \"notes\":"));
    for status in [1, 2] {
        let github =
            sandbox.run("check --format github").exits(status).says("MARK%250A").never_says("##[").never_says("\x1b");
        let text_of_both = github.text();
        let commands = text_of_both.split(['\n', '\r']).filter(|line| line.trim_start().starts_with("::"));
        assert!(commands.clone().count() > 0 && commands.clone().all(|line| line.starts_with("::error file=")));

        let markdown = sandbox.run("check --format markdown").exits(status).says("MARK").stdout;
        let mut is_code = false;
        for event in Parser::new(&markdown) {
            match event {
                Event::Start(tag) => is_code = matches!(tag, pulldown_cmark::Tag::CodeBlock(_)),
                Event::End(_) => is_code = false,
                other => assert!(is_code || !format!("{other:?}").contains("MARK"), "{markdown}"),
            }
        }
        sandbox.manifest(&format!("\"{text}\" = 1\n{CLAUDE}"));
    }
}

#[test]
fn a_set_does_not_find_the_copies_of_its_own_skills() {
    for target in ["[project]\nagents = ['claude', 'codex']", "[profile.work]\nagent = 'claude'"] {
        let sandbox = Sandbox::new();
        sandbox.skill("review");
        sandbox.manifest(&format!("[skill-set.all]\npath = '.'\n{target}"));
        sandbox.ok("apply -y --home box").says("review");
        sandbox.ok("check --home box");
    }
}
