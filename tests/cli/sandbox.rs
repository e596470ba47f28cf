//! A scratch user with a dotfiles folder and an agent-box home.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub const SERVER: &str =
    "[mcp-server.notes]\ncommand = \"notes-mcp\"\nargs = [\"--root\", \"/srv\"]\nenv = { MODE = \"fast\" }\n";
pub const HOOK: &str = "[hook.format]\nevent = \"PostToolUse\"\nmatcher = \"Edit\"\ncommand = \"cargo fmt\"\n";
pub const AGENTS: [&str; 5] = ["claude", "codex", "opencode", "hermes", "gemini"];
/// Shaped like a real token. Put together here, so that no scanner finds one in the source.
pub const TOKEN: &str = concat!("ghp", "_", "Zq7Lm2Xw9Rt4Vb8Nc3Kd6Hs1Jf5Gp0YaEuT");

/// A profile for each agent, named after it.
pub fn profiles(agents: &[&str]) -> String {
    agents.iter().map(|agent| format!("[profile.{agent}]\nagent = \"{agent}\"\n")).collect()
}

pub struct Sandbox {
    _scratch: tempfile::TempDir,
    pub root: PathBuf,
    /// `$HOME`
    pub user: PathBuf,
    /// `$AGENT_BOX_HOME`
    pub home: PathBuf,
    /// Where commands run, and where relative paths start.
    pub repo: PathBuf,
}

#[derive(Debug)]
pub struct Ran {
    /// -1 for a signal.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command, stdin: Option<&[u8]>) -> Self {
        let input = if stdin.is_some() { Stdio::piped() } else { Stdio::null() };
        let mut child = command.stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        if let Some((mut pipe, bytes)) = child.stdin.take().zip(stdin) {
            // A command that refuses early closes the pipe.
            let _ = pipe.write_all(bytes);
        }
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(!stderr.contains("panicked at"), "{stderr}");
        Self { status: output.status.code().unwrap_or(-1), stdout, stderr }
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}", self.text());
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.text().contains(words), "no {words:?} in:\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn never_says(self, words: &str) -> Self {
        assert!(!self.text().contains(words), "{words:?} in:\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON:\n{}", self.text()))
    }
}

impl Sandbox {
    pub fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let [user, home, repo] = ["user", "home", "dot files"].map(|name| root.join(name));
        [&user, &repo].iter().for_each(|folder| fs::create_dir(folder).unwrap());
        Self { _scratch: scratch, root, user, home, repo }
    }

    /// `line` is split as a shell would split it.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_agent-box"));
        command.args(shlex::split(line).unwrap()).current_dir(&self.repo).env_clear();
        command
            .env("HOME", &self.user)
            .env("AGENT_BOX_HOME", &self.home)
            .env("PATH", std::env::var_os("PATH").unwrap());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(line), None)
    }

    pub fn pipe(&self, line: &str, stdin: impl AsRef<[u8]>) -> Ran {
        Ran::of(&mut self.command(line), Some(stdin.as_ref()))
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Ran {
        self.run(line).exits(0)
    }

    pub fn manifest(&self, toml: &str) -> PathBuf {
        self.write("agent-box.toml", toml)
    }

    #[track_caller]
    pub fn apply(&self, toml: &str) -> Ran {
        self.manifest(toml);
        self.ok("apply -y")
    }

    /// Each planned change as "address action reason".
    pub fn changes(&self) -> Vec<String> {
        let plan = self.run("plan --json").json();
        let line = |change: &Value| ["address", "action", "reason"].map(|key| change[key].as_str().unwrap()).join(" ");
        plan["changes"].as_array().unwrap().iter().map(line).collect()
    }

    /// The address of each conflict.
    pub fn conflicts(&self) -> Vec<String> {
        let plan = self.run("plan --json").json();
        plan["conflicts"].as_array().unwrap().iter().map(|found| found["address"].as_str().unwrap().into()).collect()
    }

    /// The files of every profile, receipts included.
    pub fn profile_files(&self) -> BTreeMap<String, (Vec<u8>, u32)> {
        files(&self.home.join("profiles"))
    }

    /// Runs `line`, which must exit 2 and leave every profile as it was.
    #[track_caller]
    pub fn refuses(&self, line: &str) -> Ran {
        let before = self.profile_files();
        let ran = self.run(line).exits(2);
        assert_eq!(self.profile_files(), before);
        ran
    }

    pub fn forget_database(&self) {
        fs::remove_file(self.home.join("agent-box.db")).unwrap();
    }

    /// Makes `link` point at `target`, as `target` is written.
    pub fn link(&self, link: impl AsRef<Path>, target: impl AsRef<Path>) {
        let link = self.repo.join(link);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, link).unwrap();
    }

    /// Changes a config's values and prints it anew, as an agent that saves its settings does.
    pub fn rewrite(&self, path: &Path, change: impl FnOnce(&mut Value)) {
        let mut values = if path.exists() { parse(path) } else { serde_json::json!({}) };
        change(&mut values);
        let text = match path.extension().and_then(|extension| extension.to_str()) {
            Some("toml") => toml_edit::ser::to_string_pretty(&values).unwrap(),
            Some("yaml") => serde_yaml::to_string(&values).unwrap(),
            _ => serde_json::to_string_pretty(&values).unwrap(),
        };
        self.write(path, text);
    }

    /// As [`Self::rewrite`], for the servers of the profile that is named after `agent`.
    pub fn rewrite_servers(&self, agent: &str, change: impl FnOnce(&mut Value)) {
        self.rewrite(&self.config(agent), |values| change(&mut values[server_spot(agent).1]));
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.repo.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.repo.join(path)).unwrap()
    }

    #[track_caller]
    pub fn edit(&self, path: impl AsRef<Path>, old: &str, new: &str) {
        let text = self.read(&path);
        assert!(text.contains(old), "no {old:?} in:\n{text}");
        self.write(path, text.replace(old, new));
    }

    /// Writes a skill's source, and gives the TOML that declares it.
    pub fn skill(&self, id: &str) -> String {
        self.write(
            format!("skills/{id}/SKILL.md"),
            format!("---\nname: {id}\ndescription: Knows about {id}\n---\nBe thorough.\n"),
        );
        format!("[skill.{id}]\npath = \"skills/{id}\"\n")
    }

    /// The config folder of the profile that is named after `agent`.
    pub fn dot(&self, agent: &str) -> PathBuf {
        self.home.join(format!("profiles/{agent}/dot-{agent}"))
    }

    /// The file of that profile that holds its servers.
    pub fn config(&self, agent: &str) -> PathBuf {
        self.dot(agent).join(server_spot(agent).0)
    }

    /// That profile's servers by name, read by parsers other than our own.
    pub fn servers(&self, agent: &str) -> Value {
        let path = self.config(agent);
        let servers = path.exists().then(|| parse(&path)[server_spot(agent).1].clone());
        servers.filter(|servers| !servers.is_null()).unwrap_or(serde_json::json!({}))
    }

    pub fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.home.join("agent-box.db")).unwrap()
    }

    /// The first column of a query, as text.
    pub fn column(&self, query: &str) -> Vec<String> {
        self.database().prepare(query).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }

    #[track_caller]
    pub fn assert_in_no_file(&self, secret: &str) {
        for (name, (bytes, _)) in files(&self.root) {
            assert!(!bytes.windows(secret.len()).any(|window| window == secret.as_bytes()), "{name} holds the secret");
        }
    }
}

fn server_spot(agent: &str) -> (&'static str, &'static str) {
    match agent {
        "claude" => (".claude.json", "mcpServers"),
        "codex" => ("config.toml", "mcp_servers"),
        "opencode" => ("opencode.jsonc", "mcp"),
        "hermes" => ("config.yaml", "mcp_servers"),
        _ => ("settings.json", "mcpServers"),
    }
}

#[track_caller]
pub fn parse(path: &Path) -> Value {
    let text = fs::read_to_string(path).unwrap();
    let text = text.trim_start_matches('\u{feff}');
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("toml") => toml_edit::de::from_str(text).unwrap(),
        Some("yaml") => serde_yaml::from_str(text).unwrap(),
        _ => jsonc_parser::parse_to_serde_value(text, &Default::default()).unwrap(),
    }
}

/// The bytes and permission bits of every file below `folder`.
pub fn files(folder: &Path) -> BTreeMap<String, (Vec<u8>, u32)> {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let file = |entry: walkdir::DirEntry| {
        let name = entry.path().strip_prefix(folder).unwrap().to_string_lossy().into_owned();
        (name, (fs::read(entry.path()).unwrap(), entry.path().metadata().unwrap().permissions().mode() & 0o7777))
    };
    entries.map(file).collect()
}

pub fn chmod(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}
