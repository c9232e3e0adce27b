//! The readers of one run: the user's own, then those built in.

use std::sync::Arc;

use swathe_core::{Arguments, CustomReader, File, Host, Result, deferred, unknown_name};
use swathe_crs::Unit;
use swathe_formats::{Reader, custom};
use swathe_job::options::{self, ReaderArgs};

use crate::readers::{ARGUMENTS, BuiltInFormat, FORMATS, FormatProperties, Registration, Storage};

pub struct Readers(Vec<Choice>);

/// One reader, custom or built in.
#[derive(Clone)]
pub enum Choice {
    Custom(Arc<dyn CustomReader>),
    BuiltIn(&'static Registration),
}

impl Readers {
    /// Lists the readers. If two custom readers claim one name or extension, the later wins.
    pub fn new(host: &impl Host) -> Self {
        Self(
            host.readers()
                .into_iter()
                .rev()
                .map(Choice::Custom)
                .chain(FORMATS.iter().map(Choice::BuiltIn))
                .collect(),
        )
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(Choice::name)
    }

    pub fn named(&self, name: &str) -> Result<Choice> {
        let is_named = |choice: &&Choice| match choice {
            Choice::Custom(reader) => reader.name().eq_ignore_ascii_case(name),
            Choice::BuiltIn(format) => format.names.iter().any(|own| own.eq_ignore_ascii_case(name)),
        };
        let unknown =
            || unknown_name("reader", name, self.names().collect::<Vec<_>>().iter().map(String::as_str));
        self.0.iter().find(is_named).cloned().ok_or_else(unknown)
    }

    /// The reader that claims a lower-case file name.
    pub fn by_extension(&self, name: &str) -> Option<&Choice> {
        self.0.iter().find(|choice| match choice {
            Choice::Custom(reader) => {
                let dotted = |ending: &String| format!(".{}", ending.trim_start_matches('.').to_lowercase());
                reader.extensions().iter().any(|ending| name.ends_with(&dotted(ending)))
            }
            Choice::BuiltIn(format) => {
                let ends = |ending| {
                    [name, name.strip_suffix(".gz").unwrap_or(name)].iter().any(|name| name.ends_with(ending))
                };
                format
                    .extensions
                    .iter()
                    .any(|&ending| name == ending || ending.starts_with('.') && ends(ending))
            }
        })
    }

    /// Whether `word` is a reader's name or one of its extensions.
    pub fn knows(&self, word: &str) -> bool {
        self.named(word).is_ok() || self.by_extension(&format!(".{word}")).is_some()
    }

    pub async fn of(&self, file: &dyn File) -> Result<Choice> {
        match self.by_extension(&file.name().to_lowercase()) {
            Some(custom @ Choice::Custom(_)) => Ok(custom.clone()),
            _ => BuiltInFormat::of(file).await.map(Choice::BuiltIn),
        }
    }

    /// Fails on an argument that no reader takes. `others` are further names to suggest as corrections.
    pub fn check_names(
        &self,
        what: &str,
        arguments: &Arguments,
        others: impl FnOnce() -> Vec<String>,
    ) -> Result<()> {
        if are_shared(arguments) {
            return Ok(());
        }
        let mut known = options::names::<ReaderArgs>();
        for choice in &self.0 {
            if let Choice::Custom(reader) = choice {
                known.extend(reader.arguments());
            }
        }
        known.extend(ARGUMENTS.iter().flat_map(|arguments| (arguments.names)()).chain(others()));
        options::check_names(what, arguments, &known)
    }

    /// [`check_names`](Self::check_names) for code that every run reaches. The formats' names are loaded on demand.
    pub async fn check_given(
        &self,
        what: &str,
        arguments: &Arguments,
        others: impl FnOnce() -> Vec<String>,
    ) -> Result<()> {
        if are_shared(arguments) {
            return Ok(());
        }
        deferred(async || self.check_names(what, arguments, others)).await
    }
}

/// Whether every reader takes all of `arguments`.
fn are_shared(arguments: &Arguments) -> bool {
    arguments.keys().all(|name| options::names::<ReaderArgs>().contains(name))
}

impl Choice {
    pub fn name(&self) -> String {
        match self {
            Self::Custom(reader) => reader.name(),
            Self::BuiltIn(format) => format.names[0].to_owned(),
        }
    }

    pub fn is_custom(&self) -> bool {
        matches!(self, Self::Custom(_))
    }

    pub fn revision(&self) -> Option<String> {
        match self {
            Self::Custom(reader) => Some(reader.revision()),
            Self::BuiltIn(_) => None,
        }
    }

    /// The `arguments` that this reader takes, since one set serves a directory of several formats.
    pub async fn own(&self, arguments: &Arguments) -> Result<Arguments> {
        let names = match self {
            _ if arguments.is_empty() => Vec::new(),
            Self::Custom(reader) => reader.arguments(),
            Self::BuiltIn(format) => format.arguments().await?,
        };
        Ok(arguments.clone().into_iter().filter(|(name, _)| names.contains(name)).collect())
    }

    /// A custom reader's files count as binary files of points.
    pub fn properties(&self) -> FormatProperties {
        match self {
            Self::BuiltIn(format) => format.properties,
            Self::Custom(_) => {
                FormatProperties { storage: Storage::Binary, may_hold_raster: false, converts_units: false }
            }
        }
    }

    pub fn is_text(&self) -> bool {
        self.properties().storage == Storage::Text
    }

    /// Opens a file, with `arguments` that this reader takes. A reader that converts units gives x and y in `xy_unit`.
    pub async fn open(
        &self,
        file: &dyn File,
        arguments: &Arguments,
        xy_unit: Option<Unit>,
    ) -> Result<Box<dyn Reader>> {
        match self {
            Self::Custom(reader) => deferred(|| custom::open(reader.clone(), file, arguments.clone())).await,
            Self::BuiltIn(format) => format.open(file, arguments, xy_unit).await,
        }
    }
}
