use std::process::Command;

use super::*;
use crate::model::Skill;

impl Scratch {
    fn git(&self, arguments: &str) -> String {
        let mut command = Command::new("git");
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir(self.at("up"));
        let output = command.args(["-c", "user.name=t", "-c", "user.email=t@example.com"]).args(arguments.split(' '));
        let output = output.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    fn commit(&self, version: &str) -> String {
        self.write("up/skills/pdf/SKILL.md", format!("{HEAD}{version}\n"));
        self.write("up/skills/.curated/lint/SKILL.md", HEAD);
        self.git("init -qb main");
        self.git("add .");
        self.git("commit -qm next");
        self.git("rev-parse HEAD")
    }

    fn pdf(&self, reference: Option<&str>) -> [Declared<SkillSpec>; 1] {
        let (reference, path) = (reference.map(str::to_owned), Some("skills/pdf".into()));
        [self.block("pdf", Origin::Git { url: "./up".into(), reference, path }, None)]
    }

    fn team(&self, filter: Option<SetFilter>) -> [Declared<SkillSpec>; 1] {
        let origin = Origin::Git { url: "./up".into(), reference: None, path: Some("skills".into()) };
        [self.block("team", origin, Some(filter.unwrap_or_default()))]
    }

    /// Opens the sources and writes the lock, as an apply does.
    fn settle(&self, blocks: &[Declared<SkillSpec>], pins: Pins) -> Sources {
        let sources = self.open(blocks, pins).unwrap();
        if let Some(LockChange { path, after: Some(text), .. }) = sources.lock_change() {
            fs::write(path, text).unwrap();
        }
        sources
    }

    fn edit_lock(&self, old: &str, new: &str) {
        let text = fs::read_to_string(self.at("agent-box.lock")).unwrap();
        assert!(text.contains(old), "{text}");
        self.write("agent-box.lock", text.replace(old, new));
    }
}

fn load(sources: &Sources) -> Result<Arc<Skill>> {
    sources.load("pdf", &StatCache::default(), &|_| {})
}

fn version(sources: &Sources) -> String {
    fs::read_to_string(load(sources).unwrap().folder.join(SKILL_FILE)).unwrap().replace(HEAD, "").trim().into()
}

#[test]
fn a_pin_holds_until_it_is_updated() {
    let scratch = Scratch::new();
    let first = scratch.commit("one");
    assert_fails(scratch.open(&scratch.team(None), Pins::Locked), "has no pin");
    assert_eq!(ids(&scratch.settle(&scratch.team(None), Pins::Keep)), ["lint", "pdf"]);
    let second = scratch.commit("two");

    fs::remove_dir_all(scratch.at("home")).unwrap();
    let homeless = scratch.open(&scratch.team(None), Pins::Locked).unwrap();
    assert!(!homeless.is_loaded("pdf") && homeless.lock_change().is_none());
    assert_eq!(version(&homeless), "one");
    assert!(homeless.is_loaded("pdf") && !scratch.at("home").exists());

    fs::create_dir(scratch.at("home")).unwrap();
    let narrowed = scratch.team(scratch.except("lint"));
    let sources = scratch.settle(&narrowed, Pins::Keep);
    assert_eq!((ids(&sources), version(&sources).as_str()), (vec!["pdf"], "one"));
    assert_fails(scratch.open(&narrowed, Pins::Update(vec!["pdg".into()])), "did you mean `pdf`");
    let updated = scratch.settle(&narrowed, Pins::Update(vec!["pdf".into()]));
    let line = format!("~ skill-set \"team\": {} -> {}, pdf changed (SKILL.md changed)", &first[..7], &second[..7]);
    assert_eq!((updated.lock_change().unwrap().lines.clone(), version(&updated)), (vec![line], "two".into()));

    fs::remove_dir_all(scratch.at("up")).unwrap();
    assert_eq!(version(&scratch.open(&narrowed, Pins::Locked).unwrap()), "two");
    assert_fails(scratch.open(&narrowed, Pins::Update(vec![])), "cannot fetch ./up");
}

#[test]
fn a_ref_is_a_branch_a_tag_or_a_commit_and_changing_it_replaces_the_pin() {
    let scratch = Scratch::new();
    let first = scratch.commit("one");
    scratch.git("tag -am note v1");
    scratch.commit("two");
    scratch.git("branch team/next");
    scratch.commit("three");
    for (reference, expected) in
        [("v1", "one"), ("team/next", "two"), (&first, "one"), ("main", "three"), (&first[..8], "one")]
    {
        assert_eq!(version(&scratch.settle(&scratch.pdf(Some(reference)), Pins::Keep)), expected, "{reference}");
    }
    assert_fails(scratch.open(&scratch.pdf(None), Pins::Locked), "has changed since");
    for reference in ["nope", "abcdef12"] {
        assert_fails(scratch.open(&scratch.pdf(Some(reference)), Pins::Keep), "no branch, tag or commit");
    }
}

#[test]
fn pins_ignore_when_and_go_with_their_block() {
    let scratch = Scratch::new();
    scratch.commit("one");
    let mut blocks = scratch.pdf(None);
    blocks[0].item.active = false;
    let sources = scratch.settle(&blocks, Pins::Keep);
    assert!(ids(&sources).is_empty() && sources.lock_change().is_some());
    assert!(scratch.open(&[], Pins::KeepAll).unwrap().lock_change().is_none());
    assert_fails(scratch.open(&[], Pins::Locked), "no longer declared");
    assert_eq!(scratch.open(&[], Pins::Keep).unwrap().lock_change().unwrap().after, None);
}

#[test]
fn files_are_as_git_stores_them_and_no_link_leads_out() {
    let scratch = Scratch::new();
    scratch.write("up/.gitattributes", "* text eol=crlf export-ignore ident\n");
    scratch.script("up/skills/pdf/bin/run.sh");
    scratch.link("up/skills/pdf/inside", "bin/run.sh");
    scratch.link("up/skills/pdf/absolute", scratch.write("private", "x"));
    scratch.link("up/skills/pdf/round-trip", "../skill/SKILL.md");
    let commit = scratch.commit("one");
    scratch.git(&format!("update-index --add --cacheinfo 160000,{commit},skills/pdf/module"));
    scratch.git("commit -qm module");
    let fetched = load(&scratch.settle(&scratch.pdf(None), Pins::Keep)).unwrap();
    let local = read_skill(&scratch.at("up/skills/pdf"), &StatCache::default()).unwrap();
    assert_eq!(Vec::from_iter(fetched.files.keys()), ["SKILL.md", "bin/run.sh", "inside"]);
    assert_eq!((fetched.content_hash(), fetched.warnings.len()), (local.content_hash(), 3));
    assert!(!fetched.folder.join("absolute").is_symlink());
    assert_eq!(load(&scratch.open(&scratch.pdf(None), Pins::Locked).unwrap()).unwrap(), fetched);
}

#[test]
fn a_damaged_cache_is_fetched_again_and_a_wrong_hash_is_an_error() {
    let scratch = Scratch::new();
    scratch.commit("one");
    let skill = load(&scratch.settle(&scratch.pdf(None), Pins::Keep)).unwrap();
    fs::write(skill.folder.join(SKILL_FILE), "damaged").unwrap();
    assert_eq!(version(&scratch.open(&scratch.pdf(None), Pins::Locked).unwrap()), "one");
    scratch.edit_lock(&skill.content_hash().to_string(), &"0".repeat(32));
    assert_fails(load(&scratch.open(&scratch.pdf(None), Pins::Locked).unwrap()), "doesn't match its hash");
}

#[test]
fn a_lock_is_input() {
    let scratch = Scratch::new();
    let commit = scratch.commit("one");
    scratch.settle(&scratch.team(None), Pins::Keep);
    let good = fs::read(scratch.at("agent-box.lock")).unwrap();
    for (old, new, words) in [
        ("version = 1", "version = 2\nskill = 1", "newer agent-box"),
        (&commit, "--upload-pack=x", "no full commit id"),
        ("skills/pdf", "../pdf", "leaves the repository"),
        ("skills.pdf", "skills.\"../x\"", "not a valid id"),
        ("commit =", "<<<<<<< ours\ncommit =", "merge conflict"),
    ] {
        scratch.edit_lock(old, new);
        assert_fails(scratch.open(&scratch.team(None), Pins::Keep), words);
        scratch.write("agent-box.lock", &good);
    }
    scratch.edit_lock("\n", "\r\n");
    assert!(scratch.open(&scratch.team(None), Pins::Locked).unwrap().lock_change().is_none());
}

#[test]
fn the_library_learns_the_repository_without_its_token() {
    let scratch = Scratch::new();
    let url = "https://me:hunter2@github.com/team/skills.git";
    let repo = crate::source::git::Address::new(url, Some("v1".into()), None, &scratch.place()).repo("abc", "a/b");
    assert_eq!((&*repo.owner, &*repo.name, repo.branch.as_deref()), ("team", "skills", Some("v1")));
    assert_eq!(repo.readme_url.unwrap(), "https://github.com/team/skills/blob/abc/a/b/SKILL.md");
}
