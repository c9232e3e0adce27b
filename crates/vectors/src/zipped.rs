//! The vector files in a zip or a KMZ.

use std::{collections::BTreeMap, ops::Range};

use futures::{FutureExt, TryStreamExt, future::LocalBoxFuture};
use swathe_core::{File, Result, fail, paths};
use swathe_formats::archive::{Event, Kind, Section, Unpacker};

use crate::{
    geodatabase::{CATALOG, Folder, Geodatabase},
    s57,
    schema::Selection,
};

/// In order of preference, since a delivery often has one dataset in several formats.
const ENDINGS: [&str; 6] = ["shp", "gpkg", "fgb", "geojson", "kml", "000"];
/// The ending of a file, and that of another which belongs with it.
const COMPANIONS: [(&str, &str); 5] =
    [("shp", "shx"), ("shp", "dbf"), ("shp", "prj"), ("shp", "cpg"), ("gpkg", "gpkg-wal")];

/// A member, unpacked, and its companions by their lower-case extensions.
pub struct Member {
    name: String,
    bytes: Vec<u8>,
    companions: BTreeMap<String, Vec<u8>>,
}

pub enum Unzipped {
    /// A KMZ's main document may only link to the others, so all are read.
    Kml(Vec<Vec<u8>>),
    /// Its tables stay in the zip until they are read.
    Geodatabase(Geodatabase),
    /// A file, and whether the layer's name was used to choose it.
    File(Member, bool),
}

/// Unpacks the chosen file, which with its companions may have `limit` bytes.
pub async fn unzip(file: &dyn File, selection: &Selection, limit: u64) -> Result<Unzipped> {
    let is_wanted = |name: &str| {
        // macOS adds a twin of each file, which holds its metadata.
        let ending = paths::extension(name);
        !paths::split(name).1.starts_with("._")
            && (ENDINGS.iter().any(|&main| main == ending || accompanies(main, &ending))
                || ending.starts_with("gdbtabl"))
    };
    let sections = Kind::Zip.contents(file, file.name(), false, &is_wanted).await?.sections;
    let ending_of = |section: &Section| paths::extension(name_of(section));
    let ending = ENDINGS.into_iter().find(|&ending| sections.iter().any(|own| ending_of(own) == ending));
    let catalogs = sections.iter().filter(|own| paths::split(name_of(own)).1.eq_ignore_ascii_case(CATALOG));
    match (catalogs.count(), ending) {
        (2.., None) => fail!(Unsupported, "it is a zip archive of several geodatabases; unpack it"),
        (1, _) if ending.is_none() || selection.wants_soundings => {
            let all = Geodatabase::open(file, Folder::Zipped(sections.clone())).await?;
            if ending.is_none() || all.is_survey() {
                return Ok(Unzipped::Geodatabase(all));
            }
        }
        _ => {}
    }
    let Some(ending) = ending else {
        fail!(
            Unsupported,
            "it is a zip archive with no shapefile, GeoPackage, FlatGeobuf, GeoJSON, KML, geodatabase or chart; unpack it"
        );
    };
    let mut wanted: Vec<_> = sections.iter().filter(|section| ending_of(section) == ending).collect();
    let is_chosen_by_name = wanted.len() > 1;
    if ending != "kml" {
        // A folder is part of a layer's name only where the file's own name is not enough.
        let stems: Vec<_> = wanted.iter().map(|section| stem_of(section)).collect();
        let mut names: Vec<_> = stems.iter().map(|stem| paths::split(stem).1).collect();
        if names.iter().collect::<std::collections::HashSet<_>>().len() < names.len() {
            names.clone_from(&stems);
        }
        // A chart's layers are its classes of objects, so to name one of those chooses no cell.
        let names_no_cell =
            selection.layer.as_ref().is_none_or(|layer| layer.eq_ignore_ascii_case(s57::LAYER));
        if ending == "000" && is_chosen_by_name && names_no_cell {
            fail!(
                Unsupported,
                [selection.layer_setting.clone()],
                "it holds {} chart cells, such as {}, and a zip is read as one; unpack it, as the hook `unzip` does",
                names.len(),
                names[0]
            );
        }
        let chosen = if is_chosen_by_name { selection.choose(&names)? } else { 0 };
        let is_companion = |own: &&Section| {
            stem_of(own).eq_ignore_ascii_case(stems[chosen]) && accompanies(ending, &ending_of(own))
        };
        wanted = [wanted[chosen]].into_iter().chain(sections.iter().filter(is_companion)).collect();
    }
    let size =
        wanted.iter().filter_map(|section| section.promised).fold(0, |all, (own, _)| own.saturating_add(all));
    if size > limit {
        fail!(
            TooLarge,
            "it unpacks to {size} bytes, and the limit for such a file is {limit}; unpack it first"
        );
    }
    let mut contents = Vec::new();
    for section in &wanted {
        contents.push(unpack(file, section).await?);
    }
    if ending == "kml" {
        return Ok(Unzipped::Kml(contents));
    }
    let (name, bytes) = (paths::split(name_of(wanted[0])).1.to_owned(), contents.remove(0));
    let companions = wanted[1..].iter().map(|section| ending_of(section)).zip(contents).collect();
    Ok(Unzipped::File(Member { name, bytes, companions }, is_chosen_by_name))
}

/// Whether a file with the ending `other` belongs with one that has the ending `main`.
fn accompanies(main: &str, other: &str) -> bool {
    let is_update = other.len() == 3 && other.parse::<u16>().is_ok_and(|number| number > 0);
    COMPANIONS.contains(&(main, other)) || main == "000" && is_update
}

fn name_of(section: &Section) -> &str {
    section.name.as_deref().unwrap_or_default()
}

fn stem_of(section: &Section) -> &str {
    name_of(section).rsplit_once('.').unwrap_or_default().0
}

async fn unpack(file: &dyn File, section: &Section) -> Result<Vec<u8>> {
    let (mut unpacker, mut blocks) = (Unpacker::new(section.clone()), file.blocks(section.range.clone()));
    let (mut bytes, mut events) = (Vec::new(), Vec::new());
    while let Some(block) = blocks.try_next().await? {
        unpacker.feed(block);
        let mut is_hungry = false;
        while !is_hungry {
            is_hungry = unpacker.step(&mut events)?;
            for event in events.drain(..) {
                if let Event::Bytes(more) = event {
                    bytes.extend_from_slice(&more);
                }
            }
        }
    }
    unpacker.finish(&mut events).map(|()| bytes)
}

impl File for Member {
    fn name(&self) -> &str {
        &self.name
    }

    fn size(&self) -> u64 {
        self.bytes.size()
    }

    fn read(&self, range: Range<u64>) -> LocalBoxFuture<'_, Result<Vec<u8>>> {
        self.bytes.read(range)
    }

    fn read_beside<'a>(&'a self, name: &'a str, _: u64) -> LocalBoxFuture<'a, Result<Option<Vec<u8>>>> {
        std::future::ready(Ok(self.companions.get(&paths::extension(name)).cloned())).boxed_local()
    }
}
