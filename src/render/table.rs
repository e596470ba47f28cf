//! Aligned columns. Cells are safe to print already: painted, or made presentable.

use unicode_width::UnicodeWidthStr;

use super::style::{FAINT, STRONG, padded, paint, width};

fn aligned(rows: &[Vec<String>]) -> String {
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widths: Vec<usize> = (0..columns)
        .map(|at| rows.iter().filter_map(|row| row.get(at)).map(|cell| width(cell)).max().unwrap_or(0))
        .collect();
    let line = |row: &Vec<String>| {
        row.iter().zip(&widths).map(|(cell, width)| padded(cell, width + 2)).collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let headings = headings.iter().map(|heading| paint(STRONG, heading)).collect();
    aligned(&[headings].into_iter().chain(rows).collect::<Vec<_>>())
}

/// A label and a value on each line. An empty value is left out.
pub fn pairs<'a>(pairs: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let rows =
        pairs.into_iter().filter(|(_, value)| !value.is_empty()).map(|(label, value)| vec![paint(FAINT, label), value]);
    aligned(&rows.collect::<Vec<_>>())
}

/// Unpainted `text` in at most `columns`, ending in `…` where it was cut.
pub fn clipped(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.to_owned();
    }
    let ends = text.char_indices().map(|(end, _)| &text[..end]);
    format!("{}…", ends.take_while(|start| start.width() < columns).last().unwrap_or_default().trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::render::style::plain;

    #[test]
    fn wide_characters_keep_columns_straight() {
        let rows = [vec!["文件".to_owned(), "a".into()], vec!["files".into(), "b".into()]];
        assert_eq!(plain(&table(&["NAME", "ID"], rows)), "NAME   ID\n文件   a\nfiles  b");
    }

    #[test]
    fn long_text_is_cut_by_its_width() {
        assert_eq!(
            [clipped("文件操作", 8), clipped("文件操作", 6), clipped("abc def", 5)],
            ["文件操作", "文件…", "abc…"]
        );
    }
}
