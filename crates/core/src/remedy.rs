//! What a user can set to get past an error, kept as data so that each front end spells it its own way.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const RECOVER: &str = "recover";

/// What a [`Remedy`] sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RemedyKind {
    /// An option of the run or of a zonal job.
    Option,
    /// A reader argument of one file.
    ReaderArgument,
    /// An argument of the hook that failed.
    HookArgument,
    /// A hook to put ahead of the one that failed. The value holds its arguments.
    EarlierHook,
    /// An argument of the module that failed.
    ModuleArgument,
}

/// One setting that gets past an error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Remedy {
    /// The kind of setting.
    pub kind: RemedyKind,
    /// The setting's name, as JavaScript spells it.
    pub name: String,
    /// The value, as it is typed in a hook string. Null if the user has to choose one.
    pub value: Option<String>,
    /// The form of the value that the user has to choose, such as `EPSG:n`.
    pub placeholder: Option<String>,
    /// The file that a reader argument is for.
    pub file: Option<String>,
    /// What the setting does, as the end of "set it to ...".
    pub purpose: String,
}

impl Remedy {
    /// Turns on an option of the run, in order to do what `purpose` says.
    pub fn option(name: &str, purpose: impl Into<String>) -> Self {
        Self::new(RemedyKind::Option, name, purpose.into())
    }

    /// Turns on a reader argument of the file that the error names.
    pub fn reader(name: &str, purpose: impl Into<String>) -> Self {
        Self::new(RemedyKind::ReaderArgument, name, purpose.into())
    }

    /// Turns on an argument of the hook that failed.
    pub fn hook(name: &str, purpose: impl Into<String>) -> Self {
        Self::new(RemedyKind::HookArgument, name, purpose.into())
    }

    /// Puts a hook ahead of the one that failed.
    pub fn earlier_hook(name: &str, purpose: impl Into<String>) -> Self {
        Self::new(RemedyKind::EarlierHook, name, purpose.into())
    }

    /// Turns on an argument of the module that failed.
    pub fn module(name: &str, purpose: impl Into<String>) -> Self {
        Self::new(RemedyKind::ModuleArgument, name, purpose.into())
    }

    /// For an output that exists.
    pub fn overwrite() -> Self {
        Self::option("overwrite", "replace it")
    }

    /// For a damaged file, part of which can be read.
    pub fn recover(purpose: &str) -> Self {
        Self::reader(RECOVER, purpose)
    }

    /// For a job that covers too much ground.
    pub fn region(purpose: &str) -> Self {
        Self::option("region", purpose).choose("W/E/S/N")
    }

    /// For a file that has no CRS.
    pub fn source_crs() -> Self {
        Self::reader("src_srs", "give it one").choose("EPSG:n")
    }

    /// For a column that an output cannot hold.
    pub fn columns(purpose: &str) -> Self {
        Self::hook("columns", purpose).choose("LIST")
    }

    /// For a file whose datasets of x, y and z cannot be told by their names.
    pub fn dataset_paths() -> Self {
        Self::reader("z", "name the datasets, with `x` and `y` likewise").choose("PATH")
    }

    fn new(kind: RemedyKind, name: &str, purpose: String) -> Self {
        Self { kind, name: name.into(), value: Some("true".into()), placeholder: None, file: None, purpose }
    }

    /// Gives the setting a value, instead of turning it on.
    #[must_use]
    pub fn value(self, value: impl ToString) -> Self {
        Self { value: Some(value.to_string()), ..self }
    }

    /// Leaves the value to the user, in the form of `placeholder`.
    #[must_use]
    pub fn choose(self, placeholder: &str) -> Self {
        Self { value: None, placeholder: Some(placeholder.into()), ..self }
    }

    /// Applies a reader argument to `file`, where the error names another file or none.
    #[must_use]
    pub fn for_file(self, file: &str) -> Self {
        Self { file: Some(file.into()), ..self }
    }

    /// Words `cause` and then `remedies` as one sentence, with each setting as `spell` writes it.
    pub fn advise(cause: &str, remedies: &[Self], spell: impl Fn(&Self) -> String) -> String {
        let mut text = cause.to_owned();
        for (index, remedy) in remedies.iter().enumerate() {
            let separator = if index == 0 { ";" } else { ", or" };
            let verb = if remedy.kind == RemedyKind::EarlierHook { "add" } else { "set" };
            text += &format!("{separator} {verb} {} to {}", spell(remedy), remedy.purpose);
        }
        text
    }

    /// Whether this reader argument can be given to every input, because it changes nothing for the sound ones.
    pub fn is_harmless_to_other_files(&self) -> bool {
        self.name == RECOVER
    }

    /// Whether the remedy only turns something on.
    pub fn is_switch(&self) -> bool {
        self.value.as_deref() == Some("true")
    }

    /// The value, or else its placeholder.
    pub fn shown_value(&self) -> &str {
        self.value.as_deref().or(self.placeholder.as_deref()).unwrap_or_default()
    }

    /// As `name=value`, the way that hook strings and reader arguments are typed, or as a whole hook string.
    pub fn assignment(&self) -> String {
        let separator = if self.kind == RemedyKind::EarlierHook { ':' } else { '=' };
        format!("{}{separator}{}", self.name, self.shown_value())
    }
}
