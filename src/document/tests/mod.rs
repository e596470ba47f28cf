mod writing;

use super::{Document, Splice, Vacancies};
use crate::error::Result;
use crate::model::{Map, Syntax, Value};

/// A text under edit, with the vacancies that a receipt would keep.
struct File {
    syntax: Syntax,
    text: String,
    vacancies: Vacancies,
}

impl File {
    fn new(syntax: Syntax, text: &str) -> Self {
        Self { syntax, text: text.to_owned(), vacancies: Vacancies::new() }
    }

    fn values(&self) -> Result<Map> {
        Document::parse("file", self.syntax, &self.text)?.read_all()
    }

    fn write(&mut self, after: &Map) -> Result<()> {
        let document = Document::parse("file", self.syntax, &self.text)?;
        let edited = document.edit(&document.read_all()?, after, &self.vacancies)?;
        self.text = Splice::apply(&self.text, &edited.splices).unwrap();
        self.vacancies.extend(edited.filled);
        Ok(())
    }
}

fn map(json: &str) -> Map {
    serde_json::from_str::<Value>(json).unwrap().as_object().unwrap().clone()
}
