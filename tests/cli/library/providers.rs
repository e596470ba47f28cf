//! Providers, instructions and settings, by hand and from a manifest.

use serde_json::json;

use super::with_profiles;
use crate::sandbox::{AGENTS, Ran, Sandbox, TOKEN, files, parse};

const INSTRUCTION_FILES: [&str; 5] = ["CLAUDE.md", "AGENTS.md", "AGENTS.md", "SOUL.md", "GEMINI.md"];

/// The text of every file in the agent's folder.
fn written(sandbox: &Sandbox, agent: &str) -> String {
    files(&sandbox.dot(agent)).into_values().map(|(bytes, _)| String::from_utf8(bytes).unwrap()).collect()
}

#[test]
fn another_provider_leaves_nothing_of_the_first() {
    let sandbox = with_profiles(&AGENTS);
    for agent in AGENTS {
        for id in ["first", "second"] {
            let key = format!("${{{id}_key}}");
            let provider = json!({"base_url": format!("https://{id}.example"), "api_key": key, "model": id});
            assert_eq!(sandbox.upsert(&format!("provider upsert {agent} {id}"), provider).json()["name"], id);
            sandbox.ok(&format!("provider apply {agent} {id}"));
        }
        let text = written(&sandbox, agent);
        assert!(text.contains("https://second.example") && text.contains("second_key"), "{text}");
        assert!(!text.contains("first"), "{text}");
        sandbox.ok(&format!("provider delete {agent} second --force"));
        assert_eq!(written(&sandbox, agent), "");
    }
    assert_eq!(sandbox.shown("provider list").as_array().unwrap().len(), AGENTS.len());
    sandbox
        .ok("provider list --type codex")
        .says("first  codex  first  first  https://first.example")
        .never_says("claude");
}

#[test]
fn variables_merge_into_claudes_settings_and_keep_a_personal_key_out() {
    let sandbox = with_profiles(&["claude"]);
    let text = r#"{"env": {"MINE": "1"}}"#;
    let path = sandbox.write(sandbox.dot("claude").join("settings.json"), text);
    let provider =
        json!({"name": "G", "env": {"ANTHROPIC_BASE_URL": "https://g.example", "ANTHROPIC_AUTH_TOKEN": TOKEN}});
    sandbox.upsert("provider upsert claude g", provider).never_says(TOKEN);
    for line in ["provider apply claude g", "provider show claude g", "provider list"] {
        sandbox.ok(line).says("https://g.example").never_says(TOKEN);
    }
    sandbox.ok("provider list --json").never_says(TOKEN);
    let env = &parse(&path)["env"];
    assert_eq!([&env["MINE"], &env["ANTHROPIC_AUTH_TOKEN"], &env["ANTHROPIC_API_KEY"]], ["1", TOKEN, ""]);
    sandbox.upsert("provider upsert claude g", sandbox.shown("provider show claude g")).never_says("out of date");
    sandbox.ok("provider remove claude g");
    assert_eq!(sandbox.read(&path), text);
}

#[test]
fn a_bad_provider_names_its_field() {
    let sandbox = Sandbox::new();
    for (agent, provider, field) in [
        ("claude", json!({"name": "x"}), "`base_url`"),
        ("claude", json!({"baseurl": "https://a"}), "did you mean `base_url`"),
        ("claude", json!({"base_url": "a.example"}), "`base_url`"),
        ("claude", json!({"base_url": "${URL}/v1"}), "`base_url`"),
        ("claude", json!({"env": []}), "`env`"),
        ("claude", json!({"model": 4}), "`model`"),
        ("codex", json!({"env": {"A": "b"}}), "`env`"),
    ] {
        sandbox
            .pipe(&format!("provider upsert {agent} x"), provider.to_string())
            .exits(2)
            .says(field)
            .never_says("`agents`");
    }
    assert!(!sandbox.home.exists());
}

#[test]
fn instructions_become_each_agents_own_file() {
    let (sandbox, text) = (with_profiles(&AGENTS), "# 风格\r\n\tBe brief.");
    for (agent, file) in AGENTS.into_iter().zip(INSTRUCTION_FILES) {
        let path = sandbox.dot(agent).join(file);
        sandbox.upsert(&format!("claude-md upsert {agent} long"), "Be long.\n");
        sandbox.upsert(&format!("instructions upsert {agent} brief"), format!("\u{feff}{text}"));
        ["long", "brief"].iter().for_each(|id| drop(sandbox.ok(&format!("claude-md apply {agent} {id}"))));
        sandbox.ok(&format!("claude-md delete {agent} long --force"));
        assert_eq!(sandbox.read(&path), text);
        sandbox.ok(&format!("claude-md remove {agent} brief"));
        assert!(!path.exists());
    }
    assert_eq!(sandbox.shown("claude-md show codex brief")["content"], text);
    assert_eq!(sandbox.ok("claude-md show codex brief").stdout, "# 风格\n\tBe brief.\n");
    sandbox.ok("claude-md list --type codex").says("brief  codex  brief  # 风格");
    sandbox.rejects("claude-md upsert claude x", " \n").says("empty");
    sandbox.rejects("claude-md upsert claude x", "PK\u{3}\0").says("NUL");
}

#[test]
fn hand_written_instructions_are_in_the_way() {
    let sandbox = with_profiles(&["claude"]);
    sandbox.write(sandbox.dot("claude").join("CLAUDE.md"), "mine\n");
    sandbox.upsert("claude-md upsert claude x", "ours\n");
    sandbox.rejects("claude-md apply claude x", "").says("--take-over");
    sandbox.ok("claude-md apply claude x --take-over");
    assert!(files(&sandbox.home.join("trash")).values().any(|(bytes, _)| bytes == b"mine\n"));
}

#[test]
fn a_manifest_gives_every_agent_instructions_a_provider_and_settings() {
    let sandbox = Sandbox::new();
    let profile = |agent| {
        format!(
            "[profile.{agent}]\nagent = \"{agent}\"\nprovider = \"g\"\nsettings = {{ look = {{ tone = \"dim\" }} }}\n"
        )
    };
    sandbox.manifest(&format!(
        "[provider.g]\nbase-url = \"https://g.example\"\napi-key = \"${{G_KEY}}\"\nmodel = \"house\"\n\
         [instructions.style]\ntext = \"Be brief.\"\n{}",
        AGENTS.map(profile).concat()
    ));
    Ran::of(sandbox.command("apply -y").env("G_KEY", TOKEN), None).exits(0).never_says(TOKEN);
    sandbox.assert_in_no_file(TOKEN);
    for (agent, file) in AGENTS.into_iter().zip(INSTRUCTION_FILES) {
        let settings = if agent == "claude" { sandbox.dot(agent).join("settings.json") } else { sandbox.config(agent) };
        assert_eq!(parse(&settings)["look"]["tone"], "dim");
        assert_eq!(sandbox.read(sandbox.dot(agent).join(file)).trim_end(), "Be brief.");
        let text = written(&sandbox, agent);
        assert!(["https://g.example", "G_KEY", "house"].iter().all(|word| text.contains(word)), "{text}");
    }
    sandbox.ok("check");
    sandbox.ok("destroy -y");
    assert_eq!(AGENTS.map(|agent| written(&sandbox, agent)).concat(), "");
}
