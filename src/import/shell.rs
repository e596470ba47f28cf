//! Just enough of the shell's quoting to put something into a command.

/// The quote that is open at the end of `text`, and where it opened.
fn open_quote(text: &str) -> Option<(char, usize)> {
    let mut open: Vec<(char, usize)> = Vec::new();
    let mut chars = text.char_indices().peekable();
    let mut starts_word = true;
    while let Some((at, c)) = chars.next() {
        match (open.last().map(|(mark, _)| *mark), c) {
            (Some('\''), '\'') | (Some('"'), '"') | (Some('('), ')') | (Some('#'), '\n') => drop(open.pop()),
            (Some('\'' | '#'), _) => {}
            (_, '\\') => drop(chars.next()),
            (_, '$') => open.extend(chars.next_if(|(_, next)| *next == '(').map(|_| ('(', at))),
            (Some('"'), _) => {}
            (_, '"' | '\'' | '(') => open.push((c, at)),
            (_, '#') if starts_word => open.push((c, at)),
            _ => {}
        }
        starts_word = c.is_whitespace();
    }
    open.pop().filter(|(mark, _)| matches!(mark, '"' | '\''))
}

pub fn is_single_quoted(before: &str) -> bool {
    matches!(open_quote(before), Some(('\'', _)))
}

/// A variable's value as part of the word that `before` ends in.
pub fn variable(before: &str, name: &str) -> String {
    match open_quote(before) {
        Some(('"', _)) => format!("${{{name}}}"),
        Some(_) => format!("'\"${{{name}}}\"'"),
        None => format!("\"${{{name}}}\""),
    }
}

/// The quote that a path needs after `before`, where that is inside the script of an `sh -c`.
pub fn inner_quote(before: &str) -> &'static str {
    let Some((mark, at)) = open_quote(before) else { return "" };
    let (outside, inside) = before.split_at(at);
    let runs_script = outside.split_whitespace().next_back().is_some_and(is_script_flag);
    match mark {
        _ if !runs_script || inside.chars().skip(1).filter(|c| matches!(c, '"' | '\'')).count() % 2 == 1 => "",
        '"' => "'",
        _ => "\"",
    }
}

/// The quote that a path needs after `before`, where the whole text is a script that nothing else quotes.
pub fn own_quote(before: &str) -> &'static str {
    if open_quote(before).is_some() { "" } else { "\"" }
}

pub fn is_script_flag(word: &str) -> bool {
    matches!(word, "-c" | "-lc" | "-ec" | "-ic")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_is_read_in_any_quotes() {
        for (before, spelled) in [
            ("a --key ", "\"${K}\""),
            ("a \"it's ", "${K}"),
            ("a 'say \"", "'\"${K}\"'"),
            ("# don't\na \"$(b ", "\"${K}\""),
        ] {
            assert_eq!(variable(before, "K"), spelled, "{before}");
        }
    }
}
