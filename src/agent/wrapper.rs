//! A small `sh -c` around a server, for what an agent's own fields can't say.
//!
//! The script is `set -- WORDS && cd WORD && export WORDS && exec "$@"`, less the steps that aren't needed. Whatever
//! the agent can spell stays outside it. Variables reach it through the environment, so no value is ever parsed.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::dialect::{self, Dialect};
use super::shell::{read_word, word};
use crate::error::{Error, Result};
use crate::model::{Piece, Stdio, Template};

const AND: &str = " && ";
const CD_TO_ARGUMENT: &str = "cd \"$0\"";
const EXEC: &str = "exec \"$@\"";

/// The same process, in fields that an agent with this dialect has. `None` where it needs no wrapper.
pub(super) fn wrap(stdio: &Stdio, dialect: Dialect, has_cwd: bool) -> Result<Option<Stdio>> {
    let argv = || std::iter::once(&stdio.command).chain(&stdio.args);
    let mut needed: BTreeSet<&str> =
        argv().chain(&stdio.cwd).filter(|text| !dialect.fits(text)).flat_map(Template::variables).collect();
    let mut steps = Vec::new();

    if argv().any(|text| !dialect.fits(text)) {
        let mut count = 0;
        let words = argv().map(|text| {
            count += usize::from(dialect.fits(text));
            if dialect.fits(text) { positional(count) } else { word(text) }
        });
        steps.push(format!("set -- {}", words.collect::<Vec<_>>().join(" ")));
    }

    let (mut cwd, mut zeroth) = (None, Template::literal("sh"));
    match &stdio.cwd {
        Some(folder) if !dialect.fits(folder) => steps.push(format!("cd {}", word(&anchored(folder)))),
        Some(folder) if !has_cwd => {
            zeroth = anchored(folder);
            steps.push(CD_TO_ARGUMENT.into());
        }
        other => cwd.clone_from(other),
    }

    // A variable that the script reads must reach it with the user's value, so the script sets the server's own.
    let mut exported = IndexMap::new();
    while let Some((name, value)) = stdio.env.iter().find(|(name, value)| {
        let in_script = !dialect.fits(value) || needed.contains(name.as_str());
        in_script && value.as_variable() != Some(name) && !exported.contains_key(name)
    }) {
        needed.extend(value.variables());
        exported.insert(name, word(&dialect::prefixed(&format!("{name}="), value)));
    }
    if !exported.is_empty() {
        steps.push(format!("export {}", exported.values().cloned().collect::<Vec<_>>().join(" ")));
    }

    if steps.is_empty() {
        return Ok(None);
    }
    if let Some(name) = stdio.env.keys().find(|name| !Template::is_variable_name(name)) {
        return Err(Error::new(format!("this agent needs a shell around the server, and a shell drops `{name}`"))
            .with_field("env")
            .with_help("name the variable with letters, digits and `_`"));
    }
    steps.push(EXEC.into());
    let mut env = stdio.env.clone();
    env.retain(|name, _| !exported.contains_key(name));
    // The agent looks the shell up in the server's PATH.
    let shell = if env.contains_key("PATH") { "/bin/sh" } else { "sh" };
    env.extend(needed.into_iter().map(|name| (name.to_owned(), dialect::variable(name))));
    let head = [Template::literal("-c"), Template::literal(steps.join(AND)), zeroth];
    let args = head.into_iter().chain(argv().filter(|text| dialect.fits(text)).cloned()).collect();
    Ok(Some(Stdio { command: Template::literal(shell), args, env, cwd }))
}

/// The inverse of [`wrap`]. `None` for anything but our wrapper.
pub(super) fn unwrap(stdio: &Stdio) -> Option<Stdio> {
    let [flag, script, zeroth, given @ ..] = stdio.args.as_slice() else { return None };
    if !matches!(stdio.command.as_literal()?, "sh" | "/bin/sh") || flag.as_literal()? != "-c" {
        return None;
    }
    let mut rest = script.as_literal()?.strip_suffix(EXEC).filter(|steps| !steps.is_empty())?;
    let mut in_script = Vec::new();
    let mut next_word = |rest: &mut &str| {
        let (template, after) = read_word(rest.strip_prefix(' ')?)?;
        *rest = after;
        in_script.extend(template.variables().map(str::to_owned));
        Some(template)
    };

    let mut argv = given.to_vec();
    if let Some(after) = rest.strip_prefix("set --") {
        (rest, argv) = (after, Vec::new());
        let mut used = 0;
        while !rest.starts_with(AND) {
            match rest.strip_prefix(&format!(" {}", positional(used + 1))) {
                Some(after) => {
                    argv.push(given.get(used)?.clone());
                    (rest, used) = (after, used + 1);
                }
                None => argv.push(next_word(&mut rest)?),
            }
        }
        rest = rest.strip_prefix(AND).filter(|_| used == given.len())?;
    }

    let mut cwd = None;
    if let Some(after) = rest.strip_prefix(CD_TO_ARGUMENT) {
        (cwd, rest) = (Some(zeroth.clone()), after.strip_prefix(AND)?);
    } else if let Some(mut after) = rest.strip_prefix("cd") {
        cwd = Some(next_word(&mut after)?);
        rest = after.strip_prefix(AND)?;
    }

    let mut exported = IndexMap::new();
    if let Some(mut after) = rest.strip_prefix("export") {
        while after != AND {
            let assignment = next_word(&mut after)?;
            let [Piece::Text(first), others @ ..] = assignment.pieces() else { return None };
            let (name, start) = first.split_once('=')?;
            exported.insert(name.to_owned(), dialect::prefixed(start, &others.iter().cloned().collect()));
        }
        rest = "";
    }

    let (command, args) = argv.split_first().filter(|_| rest.is_empty() && (cwd.is_none() || stdio.cwd.is_none()))?;
    let mut env = stdio.env.clone();
    for name in in_script {
        // Set by the entry itself, it isn't the user's variable that the script reads.
        if stdio.env.get(&name)?.as_variable() != Some(&name) {
            return None;
        }
        env.shift_remove(&name);
    }
    env.extend(exported);
    Some(Stdio { command: command.clone(), args: args.to_vec(), env, cwd: cwd.or_else(|| stdio.cwd.clone()) })
}

impl super::Agent {
    /// Whether `argument` is the script of a wrapper.
    pub fn is_wrapper_script(argument: &str) -> bool {
        argument.strip_suffix(EXEC).is_some_and(|steps| steps.ends_with(AND))
    }
}

fn positional(number: usize) -> String {
    if number < 10 { format!("\"${number}\"") } else { format!("\"${{{number}}}\"") }
}

/// `cd` would take `-x` for an option, and look `x` up in CDPATH.
fn anchored(folder: &Template) -> Template {
    match folder.pieces() {
        [Piece::Text(text), ..] if !matches!(text.split('/').next(), Some("" | "." | "..")) => {
            dialect::prefixed("./", folder)
        }
        _ => folder.clone(),
    }
}
