//! Turns this process into a profile's agent, which sees the profile and not the real config.

mod bubblewrap;
mod cover;
mod exports;
mod prepare;

use std::convert::Infallible;
use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use rustix::fs::Access;

use self::bubblewrap::{Bubblewrap, Namespace};
use self::cover::Mount;
pub use self::exports::Shell;
use crate::agent::{Agent, Machine, Mode, Probe, Setup, shell};
use crate::error::{Error, IoContext, Result};
use crate::model::{Piece, Template};
use crate::secret;

/// How the real config is kept from the agent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Isolation {
    /// Hide every agent's real folder with bubblewrap
    Bwrap,
    /// Only set the agent's own variables
    Env,
}

pub struct Target<'a> {
    pub agent: Agent,
    /// The profile's.
    pub folder: &'a Path,
    pub machine: &'a Machine,
    pub probe: &'a dyn Probe,
}

/// An agent that is ready to start.
pub struct Launch {
    program: PathBuf,
    setup: Setup,
    cover: Option<Cover>,
    /// Such as why nothing is hidden, and what that leaves in sight.
    pub notices: Vec<String>,
}

struct Cover {
    bubblewrap: Bubblewrap,
    mounts: Vec<Mount>,
    namespace: Namespace,
}

impl Cover {
    /// Starting bubblewrap is the test of whether it works. A rehearsal mounts nothing, as that could make a mount point.
    fn start(bubblewrap: Bubblewrap, mounts: Vec<Mount>, rehearsal: bool) -> Result<Self, String> {
        let namespace = bubblewrap.start(if rehearsal { &[] } else { &mounts })?;
        Ok(Self { bubblewrap, mounts, namespace })
    }
}

/// What a shell evaluates to make a profile its everyday config.
pub struct Exports {
    pub script: String,
    pub notices: Vec<String>,
}

impl Target<'_> {
    /// Without a choice of `isolation`, takes bubblewrap if it works. A `rehearsal` is only for printing.
    pub fn launch(&self, isolation: Option<Isolation>, rehearsal: bool) -> Result<Launch> {
        let mut notices = Vec::new();
        let program = match self.program() {
            Err(missing) if rehearsal => {
                notices.push(format!(
                    "There is no `{}` in PATH yet: {}.",
                    self.agent,
                    missing.help().unwrap_or_default()
                ));
                self.agent.name().into()
            }
            found => found?,
        };

        if isolation != Some(Isolation::Env) {
            let setup = self.prepared(Mode::Covered)?;
            let cover = match Bubblewrap::find() {
                Ok(bubblewrap) => Cover::start(bubblewrap, cover::mounts(self, &setup, &program)?, rehearsal),
                Err(why) => Err(why),
            };
            match cover {
                Ok(cover) => return Ok(Launch { program, setup, cover: Some(cover), notices }),
                Err(why) if isolation.is_none() => notices.push(format!("{why}.")),
                Err(why) => {
                    let help = "install bubblewrap and allow user namespaces, or use `--isolation env`";
                    return Err(Error::new(why).with_help(help));
                }
            }
        }

        let setup = self.prepared(Mode::Uncovered)?;
        notices.push(match setup.leaks {
            [] => "The real config isn't hidden.".into(),
            leaks => {
                format!("The real config isn't hidden, and {} still reads {}.", self.agent.title(), leaks.join(", "))
            }
        });
        if !setup.stand_ins.is_empty() {
            notices.push(
                "New folders that its commands make below XDG_CONFIG_HOME or XDG_DATA_HOME land in the profile.".into(),
            );
        }
        Ok(Launch { program, setup, cover: None, notices })
    }

    pub fn exports(&self, shell: Shell) -> Result<Exports> {
        let setup = self.prepared(Mode::Session)?;
        let lines = setup.variables.iter().map(|(name, value)| shell.export(name, value.as_ref()) + "\n");
        let values = setup.variables.iter().filter_map(|(name, value)| Some((name, value.as_ref()?)));
        let mut notices: Vec<String> =
            values.filter_map(|(name, value)| Some(resolve(name, value).err()?.message())).collect();
        if !setup.leaks.is_empty() {
            let (title, leaks) = (self.agent.title(), setup.leaks.join(", "));
            notices.push(format!("{title} still reads {leaks}. `agent-box launch` hides more."));
        }
        Ok(Exports { script: lines.collect(), notices })
    }

    fn program(&self) -> Result<PathBuf> {
        let agent = self.agent;
        find_program(agent.name()).ok_or_else(|| {
            Error::new(format!("cannot find {}: there is no `{agent}` in PATH", agent.title()))
                .with_help(format!("install it, as with `{}`", agent.installer()))
        })
    }

    fn prepared(&self, mode: Mode) -> Result<Setup> {
        // Made afresh, it would start an agent with none of what the profile is meant to hold.
        if !self.folder.is_dir() {
            return Err(Error::new(format!("the profile's folder {} is gone", self.folder.display()))
                .with_help("run `agent-box apply` or `agent-box profile create` to make it again"));
        }
        let setup = self.agent.setup(mode, self.folder, self.machine, self.probe)?;
        prepare::prepare(&setup)?;
        Ok(setup)
    }
}

impl Launch {
    /// Returns only if the agent can't be started.
    pub fn exec(self, arguments: &[OsString]) -> Result<Infallible> {
        let mut command = Command::new(&self.program);
        if let Some(Cover { bubblewrap, mounts, namespace }) = self.cover
            && !namespace.enter()?
        {
            command = bubblewrap.command(&mounts);
            command.arg(&self.program);
        }
        for (name, value) in &self.setup.variables {
            match value {
                Some(value) => command.env(name, resolve(name, value)?),
                None => command.env_remove(name),
            };
        }
        Err(command.args(self.setup.arguments).args(arguments).exec()).cannot("run", &self.program)
    }

    /// A shell command that does the same. References stay references, and literal credentials are masked.
    pub fn command_line(&self, arguments: &[OsString], show_secrets: bool) -> String {
        let variables = &self.setup.variables;
        let mut words = vec!["env".to_owned()];
        words.extend(variables.iter().filter(|(_, value)| value.is_none()).map(|(name, _)| format!("-u {name}")));
        words.extend(variables.iter().filter_map(|(name, value)| {
            let value = value.as_ref()?;
            let masked = value
                .as_literal()
                .filter(|_| !show_secrets)
                .map(|text| Template::literal(secret::mask(Some(name), text)));
            Some(format!("{name}={}", Shell::Sh.word(masked.as_ref().unwrap_or(value))))
        }));
        let outer = self.cover.as_ref().map(|cover| cover.bubblewrap.command(&cover.mounts));
        let outer = outer.iter().flat_map(|command| std::iter::once(command.get_program()).chain(command.get_args()));
        let ours = self.setup.arguments.iter().map(AsRef::as_ref);
        let all = outer.chain([self.program.as_os_str()]).chain(ours).chain(arguments.iter().map(OsString::as_os_str));
        words.extend(all.map(|word| shell::quoted(&word.to_string_lossy())));
        words.join(" ")
    }
}

/// The value of the variable `name`. An empty key would make the agent fall back on a personal one.
fn resolve(name: &str, value: &Template) -> Result<OsString> {
    let mut resolved = OsString::new();
    for piece in value.pieces() {
        match piece {
            Piece::Text(text) => resolved.push(text),
            Piece::Env(source) => {
                resolved.push(env::var_os(source).filter(|found| !found.is_empty()).ok_or_else(|| {
                    Error::new(format!("{source} is not set, and this profile takes {name} from it"))
                        .with_help(format!("export {source} first"))
                })?)
            }
        }
    }
    Ok(resolved)
}

fn search_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .filter_map(|folder| path::absolute(folder).ok())
        .collect()
}

fn find_program(name: &str) -> Option<PathBuf> {
    let mut candidates = search_path().into_iter().map(|folder| folder.join(name));
    candidates.find(|path| path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok())
}
