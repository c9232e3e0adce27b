//! The files of a geodatabase, which are in a folder or in a zip.

use swathe_core::{Entry, ErrorCode, File, Result, paths};
use swathe_formats::archive::Section;

use crate::inflating::Inflating;

pub enum Folder {
    /// That of this file.
    Around(Entry),
    /// These members of a zip.
    Zipped(Vec<Section>),
}

/// A file of the folder, by name, and where it should be.
pub struct Located(String, Option<Place>);

enum Place {
    Path(String),
    Member(Section),
}

impl Folder {
    pub fn locate(&self, name: String) -> Located {
        let is_named = |section: &&Section| {
            section.name.as_ref().is_some_and(|own| paths::split(own).1.eq_ignore_ascii_case(&name))
        };
        let place = match self {
            Self::Around(entry) => Some(Place::Path(entry.beside(&name))),
            Self::Zipped(sections) => sections.iter().find(is_named).cloned().map(Place::Member),
        };
        Located(name, place)
    }
}

impl Located {
    /// `file` is the zip, or any file in the folder.
    pub async fn open<'a>(&'a self, file: &'a dyn File) -> Result<Box<dyn File + 'a>> {
        let found = match &self.1 {
            Some(Place::Path(path)) => file.open_other(path).await?,
            Some(Place::Member(section)) => Some(Box::new(Inflating::new(file, section)) as _),
            None => None,
        };
        found.ok_or_else(|| {
            ErrorCode::Unsupported.error(format!(
                "its file {} is missing, as it is if ArcGIS has compressed the table; uncompress it there",
                self.0
            ))
        })
    }
}
