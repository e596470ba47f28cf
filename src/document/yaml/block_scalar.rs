//! Block scalars (`|` and `>`), whose value depends on the lines that follow them.

use crate::document::source::{Source, WHITESPACE};
use crate::document::tree::{Kind, Node};

/// The block scalar in which `node` ends.
pub fn last_block_scalar(node: &Node) -> Option<&Node> {
    let node = node.as_written();
    match node.kind {
        Kind::BlockScalar(_) => Some(node),
        _ => last_block_scalar(&node.members().last()?.value),
    }
}

fn indicators<'t>(source: Source<'t>, node: &Node) -> Option<&'t str> {
    source.slice(last_block_scalar(node)?.span.clone()).split(WHITESPACE).find(|word| word.starts_with(['|', '>']))
}

/// Whether the line break after `node` is part of its last value.
pub fn takes_final_break(source: Source, node: &Node) -> bool {
    let has_body = last_block_scalar(node).is_some_and(|scalar| source.slice(scalar.span.clone()).contains('\n'));
    has_body && indicators(source, node).is_some_and(|indicators| !indicators.contains('-'))
}

/// Whether blank lines after `node` are part of its last value.
pub fn keeps_blank_lines(source: Source, node: &Node) -> bool {
    indicators(source, node).is_some_and(|indicators| indicators.contains('+'))
}

/// Whether the line break that ends at `end` is part of a value.
pub fn holds_break(source: Source, root: &Node, end: usize) -> bool {
    let mut holder = |node: &Node| {
        let is_last_line = matches!(node.kind, Kind::BlockScalar(_)) && source.line_end(node.span.end) == end;
        (is_last_line && takes_final_break(source, node)).then_some(())
    };
    root.find_map(&mut holder).is_some()
}
