use crate::sandbox::{SERVER, Sandbox};

#[test]
fn an_id_leaves_every_list_in_every_file() {
    let sandbox = Sandbox::new();
    let main = "include \"team.toml\"\nprofile a agent=claude {\n    mcp-servers notes other // both\n}\n\
                profile b agent=codex mcp-servers=notes { when host=elsewhere }\n";
    sandbox.write("agent-box.kdl", main);
    sandbox.write("team.toml", format!("[mcp-server.other]\ncommand = 'o'\n\n{SERVER}"));
    sandbox.ok("remove mcp-server notes");
    assert_eq!(sandbox.read("team.toml"), "[mcp-server.other]\ncommand = 'o'\n");
    let emptied = main
        .replace("notes other", "other")
        .replace(" mcp-servers=notes { when host=elsewhere", " { when host=elsewhere; mcp-servers");
    assert_eq!(sandbox.read("agent-box.kdl"), emptied);
    sandbox.run("remove mcp-server othr").exits(2).says("did you mean `other`");
    sandbox.run("remove sever other").exits(2).says("mcp-server");
}

#[test]
fn a_project_lists_items_too() {
    for (name, kept, list, block) in [
        ("agent-box.kdl", "project {\n  agents claude\n  hooks LIST\n}\n", " \"h\"", "hook h event=Stop command=x\n"),
        (
            "agent-box.toml",
            "[project]\nagents = 'claude'\nhooks = [ LIST]\n",
            "'h'",
            "[hook.h]\nevent = 'Stop'\ncommand = 'x'\n",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(name, kept.replace(" LIST", list) + block);
        sandbox.ok("remove hook h");
        assert_eq!(sandbox.read(name), kept.replace(" LIST", ""));
    }
}

#[test]
fn a_skill_leaves_its_set_and_a_set_takes_its_skills_along() {
    let sandbox = Sandbox::new();
    ["a", "b"].iter().for_each(|id| drop(sandbox.skill(id)));
    sandbox.write("agent-box.kdl", "skill-set all path=skills\nprofile p agent=claude { skills a b }\n");
    sandbox.ok("remove skill a");
    assert_eq!(
        sandbox.read("agent-box.kdl"),
        "skill-set all path=skills {\n    except \"a\"\n}\nprofile p agent=claude { skills b }\n"
    );
    sandbox.ok("remove skill-set all");
    assert_eq!(sandbox.read("agent-box.kdl"), "profile p agent=claude { skills }\n");
    assert!(sandbox.repo.join("skills/a/SKILL.md").exists());
}

#[test]
fn extends_is_respected() {
    let sandbox = Sandbox::new();
    let base = "[provider.a]\nmodel = 'a'\n[profile.base]\nagent = 'claude'\nprovider = 'a'\n[profile.heir]\nextends = 'base'\n";
    sandbox.manifest(&format!("{base}provider = 'b'\n[provider.b]\nmodel = 'b'\n"));
    sandbox.run("remove profile base").exits(2).says("\"heir\" extends");
    sandbox.ok("remove provider b");
    assert_eq!(sandbox.read("agent-box.toml"), format!("{base}provider = []\n"));
}

#[test]
fn a_broken_block_can_be_removed_and_another_is_reported() {
    let sandbox = Sandbox::new();
    sandbox.manifest(&format!("{SERVER}[instructions.lost]\nfile = 'lost.md'\n"));
    sandbox.run("remove mcp-server notes").exits(2).says("lost.md");
    sandbox.ok("remove instructions lost");
    assert_eq!(sandbox.read("agent-box.toml"), SERVER);
}
