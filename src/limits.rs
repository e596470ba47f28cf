//! Bounds on input. Each is far above real use, and low enough to refuse before memory or the stack runs out.

use crate::model::Syntax;

const MB: u64 = 1 << 20;

/// One manifest file, or a lock file.
pub const MANIFEST_BYTES: u64 = 2 * MB;
/// A manifest with its includes and instruction files, after variables and `extends` are expanded.
pub const EXPANDED_BYTES: u64 = 32 * MB;
/// Items and profiles in a manifest and its includes.
pub const MANIFEST_BLOCKS: usize = 10_000;
/// Values and skill files that a manifest places, counted once for each profile that gets them.
pub const PLACED_VALUES: usize = 500_000;
/// The text of those values and of the instruction files.
pub const PLACED_BYTES: u64 = 64 * MB;
/// JSON or Markdown on standard input, and an instruction file.
pub const INPUT_BYTES: u64 = 8 * MB;
/// A JSON config. Claude keeps its history in one.
pub const JSON_BYTES: u64 = 200 * MB;
/// A TOML or YAML config, whose parsers need many times the text's size.
pub const CONFIG_BYTES: u64 = 4 * MB;
pub const RECEIPT_BYTES: u64 = 64 * MB;
pub const SKILL_BYTES: u64 = 1024 * MB;
pub const SKILL_FILES: usize = 20_000;
/// Levels of nesting in any file, and of folders in a skill.
pub const DEPTH: usize = 64;
/// Values read from one config, with YAML aliases expanded; and lines of a receipt.
pub const VALUES: usize = 1_000_000;
/// Keys and values of a TOML file.
pub const TOML_VALUES: usize = 300_000;

/// Where a TOML text passes [`TOML_VALUES`]. Its parser takes a kilobyte for some and can't be stopped on the way, so
/// they are counted beforehand, by the marks that come before one.
pub fn toml_excess(text: &str) -> Option<usize> {
    let bytes = text.bytes().enumerate().filter(|_| text.len() > TOML_VALUES);
    bytes.filter(|(_, byte)| b"=,.[{".contains(byte)).nth(TOML_VALUES).map(|(at, _)| at)
}

pub fn config_bytes(syntax: Syntax) -> u64 {
    if matches!(syntax, Syntax::Toml | Syntax::Yaml) { CONFIG_BYTES } else { JSON_BYTES }
}

/// A limit as the manual writes it.
pub fn megabytes(bytes: u64) -> String {
    format!("{} MB", bytes / MB)
}
