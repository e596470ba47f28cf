//! Edits to a manifest's files, gathered until they are checked and handed to the planner.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::engine::{ManifestOptions, World, file_state};
use crate::error::{Error, IoContext, Result};
use crate::manifest::{self, Context, Manifest, edit};
use crate::model::{Kind, Map, Place, SourceFile, Value, value};
use crate::plan::{Action, Change, Field, FileSwap, Intent, Reason, Step};
use crate::receipt::Owner;
use crate::text::Encoding;
use crate::{limits, text};

/// A block as it is written, whether or not its `when` holds.
#[derive(Clone)]
pub struct Block {
    pub keyword: &'static str,
    pub id: String,
    pub place: Place,
}

impl std::fmt::Display for Block {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} \"{}\"", self.keyword, self.id)
    }
}

#[derive(Clone)]
struct Edited {
    original: Arc<SourceFile>,
    text: String,
    fields: Vec<Field>,
    notes: Vec<String>,
}

#[derive(Clone)]
pub struct Revision {
    /// As it is on disk.
    pub manifest: Arc<Manifest>,
    context: Context,
    edited: BTreeMap<PathBuf, Edited>,
}

impl Revision {
    pub fn open(world: &World, options: &ManifestOptions) -> Result<Self> {
        let context = options.context(world.home)?;
        let manifest = Arc::new(manifest::load(&options.locate()?, &context)?);
        Ok(Self { manifest, context, edited: BTreeMap::new() })
    }

    /// Every block of this keyword, in any of the files.
    pub fn blocks(&self, keyword: &'static str) -> Result<Vec<Block>> {
        let mut blocks = Vec::new();
        for file in &self.manifest.files {
            blocks.extend(edit::ids(file, keyword)?.into_iter().map(|(id, place)| Block { keyword, id, place }));
        }
        Ok(blocks)
    }

    pub fn find(&self, keyword: &'static str, id: &str) -> Result<Option<Block>> {
        Ok(self.blocks(keyword)?.into_iter().find(|block| block.id == id))
    }

    /// The error for a block that [`find`](Self::find) doesn't find.
    pub fn undeclared(&self, keyword: &'static str, id: &str) -> Error {
        let known = self.blocks(keyword).unwrap_or_default().into_iter().map(|block| block.id);
        Error::new(format!("{} declares no {keyword} \"{id}\"", self.manifest.path.display()))
            .with_field("id")
            .with_suggestion(id, known)
    }

    /// The block's keys with the edits so far, and with no reference replaced.
    pub fn written(&self, block: &Block) -> Result<Map> {
        Ok(edit::written(&self.current(&block.place.file), block.keyword, &block.id)?.unwrap_or_default())
    }

    /// `None` removes the key.
    pub fn set(&mut self, block: &Block, path: &[String], new: Option<&Value>) -> Result<()> {
        let old = value::get(&self.written(block)?, path).cloned();
        if value::same_or_both_absent(old.as_ref(), new) {
            return Ok(());
        }
        let text = edit::set(&self.current(&block.place.file), block.keyword, &block.id, path, new)?;
        let path = [block.keyword, &block.id]
            .into_iter()
            .filter(|key| !key.is_empty())
            .map(str::to_owned)
            .chain(path.iter().cloned());
        self.record(&block.place.file, text).fields.push(Field::new(path.collect(), old, new.cloned()));
        Ok(())
    }

    fn current(&self, file: &SourceFile) -> SourceFile {
        let text = self.edited.get(&file.path).map_or(&file.text, |edited| &edited.text);
        SourceFile { path: file.path.clone(), text: text.clone() }
    }

    fn record(&mut self, file: &Arc<SourceFile>, text: String) -> &mut Edited {
        let unedited =
            || Edited { original: Arc::clone(file), text: String::new(), fields: Vec::new(), notes: Vec::new() };
        let edited = self.edited.entry(file.path.clone()).or_insert_with(unedited);
        edited.text = text;
        edited
    }

    /// The manifest as it will be.
    pub fn load(&self) -> Result<Manifest> {
        let texts = self.edited.iter().map(|(path, edited)| (path.clone(), edited.text.clone())).collect();
        manifest::load_with(&self.manifest.path, &self.context, &texts)
    }

    /// Writes the edited files and nothing else. Fails unless the manifest is still valid.
    pub fn into_intent(self) -> Result<Intent> {
        self.load().map_err(|error| error.map_each(&|error| error.about("the edit would break the manifest")))?;
        let mut intent = Intent { skips_rows: true, ..Intent::new(Owner::CommandLine) };
        for (path, edited) in self.edited.into_iter().filter(|(_, edited)| edited.text != edited.original.text) {
            let swap = rewrite(&edited.original, &edited.text)?;
            let change = file_change(&path, self.manifest.folder(), Action::Update);
            intent.writes.push((Change { fields: edited.fields, notes: edited.notes, ..change }, vec![swap]));
        }
        Ok(intent)
    }
}

/// A change to a file, named as it is seen from the manifest's `folder`.
pub fn file_change(path: &Path, folder: &Path, action: Action) -> Change {
    let name = path.strip_prefix(folder).unwrap_or(path).to_string_lossy();
    Change { file: Some(path.display().to_string()), ..Change::new(Kind::File, &name, action, Reason::Changed) }
}

/// Keeps the file's encoding, and never writes over a text other than the one that was edited.
fn rewrite(original: &SourceFile, text: &str) -> Result<Step> {
    let path = &original.path;
    let state = file_state(path).cannot("read", path)?;
    let bytes = text::read_bytes(path, limits::INPUT_BYTES)?.unwrap_or_default();
    let encoding = Encoding::of(&bytes);
    if bytes != encoding.encode(&original.text) {
        return Err(Error::new(format!("{} changed while it was being edited", path.display()))
            .with_help("run the command again"));
    }
    Ok(Step::File(FileSwap::of_bytes(path.clone(), state, Some(encoding.encode(text)))))
}
