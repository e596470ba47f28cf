//! `when`: the machines on which a block exists.

use super::block::Block;
use crate::manifest::keys;

/// A condition with an error counts as met, so that the rest of the block is checked in full.
pub fn holds(block: &Block) -> bool {
    let Some(entry) = block.entry("when") else { return true };
    if let Err(error) = block.reader.personal("`when`", "move the block to a personal manifest") {
        block.report(error, &entry.key_span);
        return true;
    }
    let when = Block::new(block.reader, block.file, "when", None, keys::CONDITIONS, &entry.node);
    if !when.has("os") && !when.has("host") {
        when.lacks("an `os` or a `host`", "add a condition, or remove `when`");
    }
    let context = block.reader.context;
    let systems = when.list("os", |_, node| match when.word("os", node)? {
        word if word.eq_ignore_ascii_case("darwin") => Ok("macos"),
        word => Block::choice("os", &word, keys::SYSTEMS),
    });
    // macOS adds `.local` or the network's domain to a machine's name, and changes it as the machine moves.
    let host = context.host.to_lowercase();
    let names = [host.as_str(), host.split('.').next().unwrap_or(&host)];
    let is_host = |pattern: &String| names.iter().any(|name| matches(&pattern.to_lowercase(), name));
    let hosts = when.words("host");
    systems.is_none_or(|systems| systems.contains(&context.os.as_str()))
        && hosts.is_none_or(|patterns| patterns.iter().any(is_host))
}

/// `*` is any run of characters, and `?` any one.
fn matches(pattern: &str, name: &str) -> bool {
    let name: Vec<char> = name.chars().collect();
    // The lengths of the name's beginnings that the pattern so far matches, ascending.
    let mut ends = vec![0];
    for wanted in pattern.chars() {
        let Some(&shortest) = ends.first() else { return false };
        ends = match wanted {
            '*' => (shortest..=name.len()).collect(),
            _ => {
                let fits = |end: &usize| name.get(*end).is_some_and(|c| wanted == '?' || *c == wanted);
                ends.into_iter().filter(fits).map(|end| end + 1).collect()
            }
        };
    }
    ends.contains(&name.len())
}
