//! Settings leaf by leaf, and set-like lists member by member.

use serde_json::{Value, json};

use super::{for_each_agent, placed};
use crate::sandbox::{SERVER, Sandbox, parse, profiles};

fn claude(settings: &str) -> String {
    format!("{}settings = {{ {settings} }}\n", profiles(&["claude"]))
}

fn settings(sandbox: &Sandbox) -> Value {
    parse(&sandbox.dot("claude").join("settings.json"))
}

#[test]
fn each_leaf_has_its_own_owner() {
    for_each_agent(|sandbox, agent, profile| {
        let path = if agent == "claude" { sandbox.dot(agent).join("settings.json") } else { sandbox.config(agent) };
        sandbox.rewrite(&path, |values| values["ui"] = json!({"font": "mono", "size": 12}));
        sandbox.apply(&format!("{profile}settings.ui.theme = \"dark\"\n"));
        sandbox.manifest(&format!("{profile}settings.ui.size = 14\n"));
        sandbox.refuses("apply -y").says("`ui.size`");
        sandbox.ok("apply -y --take-over");
        assert_eq!(parse(&path), json!({"ui": {"font": "mono", "size": 14}}));
        sandbox.apply(profile).says("agent-box didn't create it");
        assert_eq!(parse(&path), json!({"ui": {"font": "mono"}}));
    });
}

#[test]
fn a_setting_may_change_between_a_map_and_a_value() {
    let sandbox = Sandbox::new();
    for (declared, written) in [
        ("a.b.c = 1", json!({"a": {"b": {"c": 1}}})),
        ("a = 1", json!({"a": 1})),
        ("a.b = [1]", json!({"a": {"b": [1]}})),
        ("a = {}", json!({"a": {}})),
        ("a.c = 2", json!({"a": {"c": 2}})),
        ("z = 1", json!({"z": 1})),
    ] {
        sandbox.apply(&claude(declared));
        assert_eq!(settings(&sandbox), written);
        sandbox.ok("check");
    }
}

#[test]
fn an_ordinary_list_is_owned_whole() {
    let sandbox = Sandbox::new();
    sandbox.apply(&claude("order = [\"a\", \"b\"]"));
    sandbox.rewrite(&sandbox.dot("claude").join("settings.json"), |values| values["order"] = json!(["b", "a"]));
    assert_eq!(placed(&sandbox), ["settings.order update drift"]);
}

#[test]
fn permissions_are_owned_member_by_member() {
    let sandbox = Sandbox::new();
    let path = sandbox.write(sandbox.dot("claude").join("settings.json"), r#"{"permissions": {"allow": ["Mine"]}}"#);
    sandbox.apply(&claude("permissions.allow = [\"Read\", \"Edit\"]"));
    sandbox.rewrite(&path, |values| values["permissions"]["allow"] = json!(["Edit", "Later", "Mine", "Read"]));
    sandbox.ok("check");
    sandbox.apply(&claude("permissions.allow = [\"Read\", \"Bash\"]"));
    assert_eq!(settings(&sandbox)["permissions"]["allow"], json!(["Later", "Mine", "Read", "Bash"]));
    sandbox.rewrite(&path, |values| values["permissions"]["allow"] = json!(["Mine", "Bash"]));
    assert_eq!(placed(&sandbox), ["settings.permissions update drift"]);
    sandbox.apply(&profiles(&["claude"]));
    assert_eq!(settings(&sandbox), json!({"permissions": {"allow": ["Mine"]}}));
}

#[test]
fn a_member_that_two_items_want_stays_until_both_are_gone() {
    let sandbox = Sandbox::new();
    let denied = claude("permissions.deny = [\"mcp__notes__wipe\"]");
    sandbox.apply(&format!("{SERVER}deny-tools = [\"wipe\"]\n{denied}"));
    sandbox.apply(&denied);
    assert_eq!(settings(&sandbox), json!({"permissions": {"deny": ["mcp__notes__wipe"]}}));
    sandbox.ok("check");
    sandbox.apply(&profiles(&["claude"]));
    assert!(!sandbox.dot("claude").join("settings.json").exists());
}

#[test]
fn one_text_where_the_agent_needs_a_list_is_refused() {
    let sandbox = Sandbox::new();
    for (agent, key) in [("codex", "sandbox_workspace_write.writable_roots"), ("opencode", "instructions")] {
        sandbox.manifest(&format!("{}settings.{key} = 'a'", profiles(&[agent])));
        sandbox.refuses("apply -y").says(key).says("(array)");
    }
}

#[test]
fn a_reference_that_claude_would_take_as_text_is_named() {
    let manifest = profiles(&["claude"]) + "settings.env = { GH = '${T}', MODE = 'fast' }";
    Sandbox::new().apply(&manifest).says("GH gets the text as typed").never_says("MODE gets");
}
