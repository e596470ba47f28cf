//! Valid texts in the many layouts that people write.

use crate::document::trial::Dice;
use crate::model::Syntax;

pub fn text(syntax: Syntax, dice: &mut Dice) -> String {
    let mut writer = Writer { syntax, dice, names: 0 };
    let mut text = match syntax {
        Syntax::Toml => writer.toml_table(&[], 3),
        Syntax::Yaml => {
            let head = writer.dice.pick(&["", "", "---\n", "# top\n\n", "%YAML 1.1\n---  # c\n"]);
            head.to_owned() + &writer.yaml_block(0, true, 3) + writer.dice.pick(&["", "", "", "...\n"])
        }
        _ => writer.gap(0) + &writer.collection(true, 0, 3) + &writer.gap(0) + "\n",
    };
    if dice.one_in(4) {
        text.pop();
    }
    if dice.one_in(4) {
        text = text.replace('\n', "\r\n");
    }
    if syntax != Syntax::JsonWithComments && dice.one_in(8) {
        text.insert(0, '\u{feff}');
    }
    text
}

struct Writer<'d> {
    syntax: Syntax,
    dice: &'d mut Dice,
    names: usize,
}

impl Writer<'_> {
    fn key(&mut self) -> String {
        self.names += 1;
        match (self.syntax, self.dice.below(6)) {
            (Syntax::Toml | Syntax::Yaml, 0) => format!("'k.{}'", self.names),
            (Syntax::Toml | Syntax::Yaml, 2..) => format!("k{}", self.names),
            _ => format!("\"é {}\"", self.names),
        }
    }

    fn scalar(&mut self) -> String {
        let own: &[&str] = match self.syntax {
            Syntax::Toml => {
                &["0xFF", "1_000", "'x\\y'", "1979-05-27 07:32:00Z", "\"\"\"\n[not]\n# this\n\"\"\"", "inf"]
            }
            Syntax::Yaml => &["yes", "~", "null", "'it''s'", "two words", "0755", "!!str 1", "é"],
            _ => &["null", "1e400", "123456789012345678901234567890", "\"\\ud83d\"", "-0"],
        };
        let shared = ["1", "1.0", "true", "\"a, b]\"", "\"# // /*\""];
        if self.dice.one_in(2) { self.dice.pick(own) } else { self.dice.pick(&shared) }.to_owned()
    }

    /// Whatever may stand between two tokens inside brackets.
    fn gap(&mut self, column: usize) -> String {
        let line = format!("\n{}", " ".repeat(column));
        match (self.dice.below(24), self.syntax) {
            (0, _) => " ".to_owned(),
            (1, _) => line,
            (2, _) => format!("  \n{line}"),
            (3, Syntax::Toml | Syntax::Yaml) => format!(" # c,]{line}"),
            (3, Syntax::Jsonc | Syntax::JsonWithComments) => format!(" // c,]{line}"),
            (4, Syntax::Jsonc | Syntax::JsonWithComments) => self.dice.pick(&[" /* c */", "/* c,\n */ "]).to_owned(),
            _ => String::new(),
        }
    }

    fn flow(&mut self, column: usize, levels: usize) -> String {
        let is_map = self.dice.one_in(2);
        if levels == 0 || self.dice.one_in(2) { self.scalar() } else { self.collection(is_map, column, levels - 1) }
    }

    fn collection(&mut self, is_map: bool, column: usize, levels: usize) -> String {
        let inner = column + 2;
        let (line, last_line) = (format!("\n{}", " ".repeat(inner)), format!("\n{}", " ".repeat(column)));
        let (first, before_comma, after_comma, last) = self.dice.pick(&[
            ("", "", " ", ""),
            (" ", "", " ", " "),
            ("", "", "", ""),
            (line.as_str(), "", line.as_str(), last_line.as_str()),
            (&line, "", &line, &last_line),
            (" ", &last_line, " ", &last_line),
        ]);
        let mut text = String::from(if is_map { '{' } else { '[' }) + &self.gap(inner);
        let count = self.dice.below(4);
        for index in 0..count {
            text +=
                &if index == 0 { first.to_owned() } else { format!("{before_comma},{}{after_comma}", self.gap(inner)) };
            if is_map {
                text += &match self.syntax {
                    Syntax::Toml => self.toml_keys() + self.dice.pick(&[" = ", "="]),
                    Syntax::Yaml => self.key() + ": ",
                    _ => self.key() + self.dice.pick(&[": ", ":", " : "]),
                };
            }
            text += &(self.flow(inner, levels) + &self.gap(inner));
        }
        if count > 0 && !matches!(self.syntax, Syntax::Json | Syntax::JsonWithComments) && self.dice.one_in(3) {
            text += &format!(",{}", self.gap(inner));
        }
        text + if count > 0 { last } else { "" } + if is_map { "}" } else { "]" }
    }

    fn line_end(&mut self) -> &'static str {
        self.dice.pick(&[
            "\n",
            "\n",
            "\n",
            "\n",
            "  \n",
            "  # c\n",
            "\n\n",
            "\n# c\n",
            "\n\n# c\n",
            "\n      # c\n\n\n",
        ])
    }

    fn toml_keys(&mut self) -> String {
        self.dice.pick(&["", "", "", "d.", "d . e."]).to_owned() + &self.key()
    }

    fn toml_table(&mut self, keys: &[String], levels: usize) -> String {
        let indent = self.dice.pick(&["", "", "  ", "\t"]);
        let mut text = self.dice.pick(&["", "", "", "", "# c\n", "\n"]).to_owned();
        for _ in 0..self.dice.below(4) {
            text += &format!("{indent}{} = {}{}", self.toml_keys(), self.flow(0, 2), self.line_end());
        }
        let mut tables = Vec::new();
        for _ in 0..self.dice.below(levels + 1) {
            let mut keys = keys.to_vec();
            keys.extend(self.dice.one_in(2).then(|| "implied".to_owned()));
            keys.push(self.key());
            let (open, close, count) = self.dice.pick(&[("[", "]", 1), ("[ ", " ]", 1), ("[[", "]]", 2)]);
            for _ in 0..count {
                let header = format!("{indent}{open}{}{close}{}", keys.join("."), self.line_end());
                tables.push(header + &self.toml_table(&keys, levels - 1));
            }
        }
        text + &tables.concat()
    }

    fn yaml_block(&mut self, column: usize, is_map: bool, levels: usize) -> String {
        let indent = " ".repeat(column);
        let member = |_| {
            let head = if is_map { self.key() + ":" } else { "-".to_owned() };
            format!("{indent}{head}{}", self.yaml_value(column, is_map, levels))
        };
        (0..=(column + levels) % 3).map(member).collect()
    }

    fn yaml_value(&mut self, column: usize, follows_key: bool, levels: usize) -> String {
        let (is_map, inner) = (self.dice.one_in(2), column + self.dice.pick(&[2, 2, 4]));
        let indent = " ".repeat(inner);
        match self.dice.below(if levels == 0 { 5 } else { 10 }) {
            0 => self.line_end().to_owned(),
            1 => {
                let header = self.dice.pick(&["|", ">", "|-", "|+", "|  # c"]);
                format!(" {header}\n{indent}a\n\n{indent}# text\n{}", self.dice.pick(&["", "\n", "# c\n"]))
            }
            2 => {
                let value =
                    self.dice.pick(&["a\n{}b", "\"a\n{}b\"", "\n{}a", "\n{}null", "\n{}[]"]).replace("{}", &indent);
                format!(" {value}{}", self.line_end())
            }
            3 | 4 => format!(" {}{}", self.flow(inner, 2), self.line_end()),
            5 | 6 if !follows_key => format!(" {}", self.yaml_block(column + 2, is_map, levels - 1).trim_start()),
            5 if !is_map => self.line_end().to_owned() + &self.yaml_block(column, false, levels - 1),
            _ => self.line_end().to_owned() + &self.yaml_block(inner, is_map, levels - 1),
        }
    }
}
