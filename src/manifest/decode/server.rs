//! `mcp-server` blocks.

use std::collections::HashMap;
use std::path::Path;

use indexmap::IndexMap;

use super::block::Block;
use super::expand::{folder_of, path_text};
use crate::error::{Error, Result};
use crate::manifest::keys;
use crate::manifest::tree::{Entry, Node, clipped, given_twice, place, unusual_space};
use crate::model::{Metadata, Piece, Remote, RemoteKind, Server, Stdio, Template, Transport};

const STDIO_KEYS: [&str; 4] = ["command", "args", "env", "cwd"];
const REMOTE_KEYS: [&str; 2] = ["url", "headers"];

pub fn decode(block: &Block) -> Option<(Server, Metadata)> {
    let transport = transport(block);
    let server = Server {
        install_as: block.get("install-as", |node| installed_name(block, node)),
        enabled: block.flag("enabled").unwrap_or(true),
        startup_timeout: block.duration("startup-timeout"),
        tool_timeout: block.duration("tool-timeout"),
        allow_tools: block.words("allow-tools"),
        deny_tools: block.words("deny-tools").unwrap_or_default(),
        native: block.native(),
        ..Server::new(Transport::Stdio(Stdio::default()))
    };
    let metadata = Metadata {
        name: block.text("name"),
        description: block.text("description"),
        homepage: block.text("homepage"),
        docs: block.text("docs"),
        tags: block.list("tags", |_, node| block.replaced("tags", node)).unwrap_or_default(),
    };
    Some((Server { transport: transport?, ..server }, metadata))
}

fn installed_name(block: &Block, node: &Node) -> Result<String> {
    let name = block.word("install-as", node)?;
    if name != clipped(&name) || name.contains(crate::text::drives_terminal) {
        return Err(Error::new("`install-as` takes a short name on one line").with_help("shorten it"));
    }
    Ok(name)
}

fn transport(block: &Block) -> Option<Transport> {
    let declared = block.get("type", |node| Block::choice("type", &block.word("type", node)?, keys::TRANSPORTS));
    let command = block.get("command", |node| command(block, node));
    let args = block.list("args", |flag, node| block.template("args", flag, block.scalar("args", node)?, &node.span));
    let env = named_values(block, "env", variable);
    let cwd = block.get("cwd", |node| anchored(block, "cwd", node, |text| !text.starts_with('/')));
    let url = block.get("url", |node| url(block, "url", node));
    let headers = named_values(block, "headers", header);

    if !block.has("command") && !block.has("url") {
        block.lacks("a `command` or a `url`", "add the program to start, or a remote server's address");
        return None;
    }
    let remote = declared.map_or(!block.has("command"), |declared| declared != "stdio");
    let (foreign, sort) =
        if remote { (&STDIO_KEYS[..], "is reached by URL") } else { (&REMOTE_KEYS[..], "runs a command") };
    let cause = if declared.is_some() {
        "type"
    } else if remote {
        "url"
    } else {
        "command"
    };
    for key in foreign.iter().filter(|key| block.has(key)) {
        let help = "keep either `command`, `args`, `env` and `cwd` (stdio), or `url` and `headers` (http, sse)";
        block.refuse(key, format!("`{key}` doesn't go with this `{cause}`, by which {block} {sort}"), help);
    }
    Some(if remote {
        let kind = if declared == Some("sse") { RemoteKind::Sse } else { RemoteKind::Http };
        Transport::Remote(Remote { kind, url: url?, headers })
    } else {
        Transport::Stdio(Stdio { command: command?, args: args.unwrap_or_default(), env, cwd })
    })
}

fn command(block: &Block, node: &Node) -> Result<Template> {
    let command = anchored(block, "command", node, |text| text.starts_with("./") || text.starts_with("../"))?;
    if block.trimmed("command", node)?.split_once(' ').is_some_and(|(program, _)| !program.contains(['/', '\\', '$'])) {
        block.warn("`command` is run without a shell, so its arguments belong in `args`".into(), &node.span);
    }
    Ok(command)
}

/// A path for the agent, with `~` and a relative start resolved.
fn anchored(block: &Block, key: &str, node: &Node, is_relative: impl Fn(&str) -> bool) -> Result<Template> {
    let template = block.template(key, None, block.trimmed(key, node)?, &node.span)?;
    let (start, rest) = match template.pieces() {
        [] => return Err(Error::new(format!("`{key}` is empty")).with_help("give its variable a value")),
        [Piece::Text(start), rest @ ..] if is_relative(start) || block.below_home(start)?.is_some() => (start, rest),
        _ => return Ok(template),
    };
    // A last component that a reference completes is no name yet, so it is kept as written.
    let whole = if rest.is_empty() { start.len() } else { start.rfind('/').map_or(0, |slash| slash + 1) };
    let (folder, partial) = start.split_at(whole);
    let resolved = block.resolve(folder)?;
    let mut text = match (block.reader.project, folder_of(block.file) == block.reader.folder) {
        (false, _) => path_text(&resolved)?.to_owned(),
        (true, true) => return Ok(template),
        (true, false) => from_project(block, &resolved)?,
    };
    if !rest.is_empty() {
        text = format!("{}/{partial}", text.trim_end_matches('/'));
    }
    Ok([Piece::Text(text)].into_iter().chain(rest.iter().cloned()).collect())
}

/// Agents start a project's servers in its top folder, wherever the included file lies.
fn from_project(block: &Block, path: &Path) -> Result<String> {
    let relative = path.strip_prefix(block.reader.folder).map_err(|_| {
        Error::new("this path leaves the project's folder").with_help("declare the server in the main file")
    })?;
    Ok(format!("./{}", path_text(relative)?))
}

pub fn url(block: &Block, key: &str, node: &Node) -> Result<Template> {
    let url = block.template(key, None, block.trimmed(key, node)?, &node.span)?;
    let sample = url.spell(str::to_ascii_lowercase, |_| "x".into());
    let host = sample.strip_prefix("https://").or(sample.strip_prefix("http://"));
    let (fault, help) = match (url.pieces().first(), host) {
        _ if sample.contains(|c: char| c.is_whitespace() || c.is_control()) => ("holds a space", "write it as `%20`"),
        (Some(Piece::Env(_)), _) => return Ok(url),
        (_, None) => ("must start with https:// or http://", "write the whole address"),
        (_, Some(host)) if host.is_empty() || host.starts_with(['/', '?', '#', ':']) => {
            ("names no host", "write the whole address")
        }
        _ => return Ok(url),
    };
    Err(Error::new(format!("`{key}` {fault}")).with_help(help))
}

/// `check` validates a name and its value, and gives the spelling by which two names are the same.
fn named_values(block: &Block, key: &str, check: fn(&str, &str) -> Result<String>) -> IndexMap<String, Template> {
    let mut values = IndexMap::new();
    let mut seen = HashMap::new();
    let Some(map) = block.entry(key) else { return values };
    block.each_entry(key, &map.node, |Entry { key: name, key_span, node }| {
        let (name, here) = (name.trim(), || place(block.file, key_span));
        let text = block.scalar(name.split('=').next().unwrap_or(name), node);
        let identity = check(name, text.as_ref().map_or("", |text| text)).map_err(|error| error.at(&here()))?;
        if let Some(first) = seen.insert(identity, key_span.clone()) {
            return Err(given_twice(name, &place(block.file, &first)).at(&here()));
        }
        values.insert(name.to_owned(), block.template(key, Some(name), text?, &node.span)?);
        Ok(())
    });
    values
}

fn variable(name: &str, _value: &str) -> Result<String> {
    if name.is_empty() || name.contains(|c: char| c == '=' || c.is_whitespace() || c.is_control()) {
        return Err(Error::new("this can't be an environment variable's name")
            .with_help("write the name alone, with no `=` or space, and then its value"));
    }
    Ok(name.into())
}

fn header(name: &str, value: &str) -> Result<String> {
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c)) {
        return Err(Error::new("this can't be a header's name")
            .with_help("write the name alone, in ASCII with no `:` or space, and then its value"));
    }
    if value.contains(['\r', '\n']) {
        return Err(Error::new("a header's value can't hold a line break").with_help("put it on one line"));
    }
    if let Some(error) = unusual_space(value.chars()) {
        return Err(error);
    }
    Ok(name.to_ascii_lowercase())
}
