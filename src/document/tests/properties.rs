use super::{File, generate};
use crate::document::trial::{Dice, try_all};
use crate::model::{Syntax, Value};

fn hold_for(syntax: Syntax) {
    for seed in 0..300 {
        let mut dice = Dice(seed);
        let text = generate::text(syntax, &mut dice);
        File::new(syntax, &text).values().unwrap_or_else(|error| panic!("{error} in {text:?}"));
        try_all(syntax, &text, &mut dice);
        comments_outlive_removals(syntax, &text, &mut dice);
    }
}

pub fn comments_outlive_removals(syntax: Syntax, text: &str, dice: &mut Dice) {
    fn thin_out(value: &mut Value, dice: &mut Dice) {
        match value {
            Value::Object(map) => map.retain(|_, inner| {
                thin_out(inner, dice);
                !dice.one_in(3)
            }),
            Value::Array(items) if dice.one_in(2) => items.retain(|_| dice.one_in(2)),
            Value::Array(items) => items.iter_mut().take(1).for_each(|item| thin_out(item, dice)),
            _ => {}
        }
    }
    let count = |text: &str| ["# c", "// c", "/* c"].map(|comment| text.matches(comment).count());
    let mut file = File::new(syntax, text);
    let mut after = Value::from(file.values().unwrap());
    thin_out(&mut after, dice);
    file.write(after.as_object().unwrap()).unwrap_or_else(|error| panic!("{error} in {text:?} for {after}"));
    assert_eq!(count(&file.text), count(text), "{text:?} became {:?}", file.text);
}

#[test]
fn hold_for_json() {
    [Syntax::Json, Syntax::JsonWithComments, Syntax::Jsonc].into_iter().for_each(hold_for);
}

#[test]
fn hold_for_toml() {
    hold_for(Syntax::Toml);
}

#[test]
fn hold_for_yaml() {
    hold_for(Syntax::Yaml);
}
