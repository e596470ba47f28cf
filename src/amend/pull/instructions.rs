//! Drift in an instruction file, which may be joined from several blocks.

use similar::{Algorithm, DiffTag};

use super::subject::{Subject, changed_twice};
use super::{Edit, Finding, spelling};
use crate::engine::place::joined;
use crate::error::{Error, Result};
use crate::model::Hash;
use crate::plan::Piece;
use crate::receipt::Locator;
use crate::{limits, text};

const LINE_ENDS: [char; 2] = ['\r', '\n'];

pub fn examine(subject: &Subject) -> Result<Finding> {
    let Some(Piece::Text { file, text: wanted }) = subject.item.pieces.first() else { return Ok(Finding::default()) };
    let last = subject.files.last(file, Locator::Text).and_then(|last| last.fields.values().next());
    let Some(last) = last else { return Ok(Finding::default()) };
    let found = text::read_typed(&subject.files.root.join(file), limits::INPUT_BYTES)?.unwrap_or_default();
    if found == *wanted || Hash::of(&found) == *last {
        return Ok(Finding::default());
    }
    let found = text::strip_bom(&found);
    if found.trim().is_empty() || subject.item.agent.is_stock_instructions(found) {
        return Err(subject.gone());
    }
    if Hash::of(wanted) != *last {
        return Err(changed_twice(file));
    }
    spelling::refuse_credentials(file, wanted, found)?;

    let blocks = subject.item.id.split('+').map(|id| subject.declared(&subject.manifest.instructions, id));
    let blocks = blocks.collect::<Result<Vec<_>>>()?;
    let old: Vec<&str> = blocks.iter().map(|block| block.item.text.as_str()).collect();
    let new = divide(&old, found).ok_or_else(|| {
        Error::new(format!("an edit in {file} reaches across the blocks that it is joined from"))
            .with_help("keep the blank line between them, or make the change in their sources")
    })?;
    let mut edits = Vec::new();
    for (block, new) in blocks.into_iter().zip(new).filter(|(block, new)| block.item.text != *new) {
        edits.push(match &block.item.file {
            Some(file) => Edit::Text { file: file.clone(), old: block.item.text.clone(), new },
            None => Edit::Key { block: subject.block(&block.id)?, path: vec!["text".into()], value: Some(new.into()) },
        });
    }
    Ok(Finding { edits, has_drifted: true, left: Vec::new() })
}

/// The texts that join to `found`, each being the one of `parts` with the edits that were made in it.
fn divide(parts: &[&str], found: &str) -> Option<Vec<String>> {
    let wanted = joined(parts.iter().copied());
    // The part that each line comes from. The blank line after a part is nobody's.
    let mut owners: Vec<Option<usize>> = Vec::new();
    let last = parts.len().checked_sub(1)?;
    for (index, part) in parts.iter().enumerate() {
        let body = if index == last { part } else { part.trim_end_matches(LINE_ENDS) };
        owners.extend(body.lines().map(|_| Some(index)));
        owners.extend((index < last && !body.is_empty()).then_some(None));
    }
    let [old, new] = [wanted.as_str(), found].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let mut texts = vec![String::new(); parts.len()];
    for operation in similar::capture_diff_slices(Algorithm::Patience, &old, &new) {
        let (from, lines) = (operation.old_range(), new.get(operation.new_range())?);
        let touched = owners.get(from.clone())?;
        if operation.tag() == DiffTag::Equal {
            for (owner, line) in touched.iter().zip(lines).filter_map(|(owner, line)| Some(((*owner)?, line))) {
                texts.get_mut(owner)?.push_str(line);
            }
            continue;
        }
        // New lines go to the part that they replace lines of, else to the one that they follow or come before.
        let above = from.start.checked_sub(1).and_then(|line| *owners.get(line)?);
        let below = owners.get(from.end..)?.iter().flatten().next().copied();
        let owner = touched.iter().flatten().next().copied().or(above).or(below).unwrap_or(last);
        if touched.iter().flatten().any(|other| *other != owner) && !lines.is_empty() {
            return None;
        }
        texts.get_mut(owner)?.extend(lines.iter().copied());
    }
    for (text, part) in texts.iter_mut().zip(parts).take(last) {
        let ending = part.get(part.trim_end_matches(LINE_ENDS).len()..)?;
        *text = format!("{}{ending}", text.trim_end_matches(LINE_ENDS));
    }
    (joined(texts.iter().map(String::as_str)) == found).then_some(texts)
}

#[cfg(test)]
mod tests {
    use super::divide;

    #[test]
    fn each_edit_goes_to_its_own_part() {
        let parts = ["a\nb\n\n", "c", "d\n"];
        for (found, texts) in [
            ("a\nB\n\nc\n\nd\n", ["a\nB\n\n", "c", "d\n"]),
            ("0\na\nb\n\nc\nC\n\nd\ne", ["0\na\nb\n\n", "c\nC", "d\ne"]),
            ("b\n\nnew\nc\n\nd\n", ["b\n\n", "new\nc", "d\n"]),
        ] {
            assert_eq!(divide(&parts, found).unwrap(), texts);
        }
        assert_eq!(divide(&parts, "a\nall in one\nd\n"), None);
        assert_eq!(divide(&["a\r\n"], "\nb\r\n\r\n").unwrap(), ["\nb\r\n\r\n"]);
    }
}
