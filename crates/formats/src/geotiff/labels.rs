//! A dataset's tags and the names of its bands, which GDAL keeps as XML in one TIFF field.

use std::ops::Range;

use swathe_core::{ErrorCode, File, Result, counted, fail};
use tiff_core::TagType;

use super::{
    MAX_DIRECTORIES,
    bands::{GDAL_METADATA, unescaped},
    directory::{Directory, Tiff},
};
use crate::cog::{
    LAYOUT_NOTE,
    directory::{self, Field},
    metadata_item,
};

const SAMPLES_PER_PIXEL: u16 = 277;
const TILE_OFFSETS: u16 = 324;
/// A tile is preceded by its length.
const LEADER_BYTES: u64 = 4;

/// What is to be said of a raster.
#[derive(Clone, Default)]
pub struct Labels {
    /// Names and values. Each name [is plain](is_plain_name).
    pub tags: Vec<(String, String)>,
    /// New names for the first bands.
    pub band_names: Vec<String>,
}

/// A COG with other labels, whose tiles are as they were.
pub struct Relabelled {
    /// The start of the new file.
    pub head: Vec<u8>,
    /// The bytes of the old file that follow it.
    pub tiles: Range<u64>,
}

impl Labels {
    /// Fails if there are more names than `bands`.
    pub fn check_fit(&self, bands: usize) -> Result<()> {
        if self.band_names.len() > bands {
            let (names, bands) = (self.band_names.len(), counted(bands as u64, "band"));
            fail!(InvalidArgument, "{names} names are given for its {bands}");
        }
        Ok(())
    }

    /// The `old` metadata with these labels, in place of any of the same names.
    fn added_to(&self, old: &str) -> String {
        let tags = self.tags.iter().map(|(name, value)| (format!(r#"name="{name}""#), value));
        let of_band =
            |(band, name)| (format!(r#"name="DESCRIPTION" sample="{band}" role="description""#), name);
        let new: Vec<_> = tags.chain(self.band_names.iter().enumerate().map(of_band)).collect();
        let mut xml = String::from("<GDALMetadata>");
        for (attributes, value) in items(old) {
            if !new.iter().any(|(own, _)| own.eq_ignore_ascii_case(attributes)) {
                xml += &format!("<Item {attributes}>{value}</Item>");
            }
        }
        xml.extend(new.iter().map(|(attributes, value)| metadata_item(attributes, value)));
        xml + "</GDALMetadata>"
    }
}

/// Whether a tag's name can be written as it is, and is read back whole by GDAL.
pub fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && !name.contains(|c: char| c.is_control() || "\"<>&=".contains(c))
}

/// The names and values of a dataset's tags. A file that is no TIFF has none.
pub async fn tags(file: &dyn File) -> Result<Vec<(String, String)>> {
    let Some(tiff) = open(file).await? else { return Ok(Vec::new()) };
    let xml = tiff.directory(tiff.first).await?.text(GDAL_METADATA).await?;
    let tag = |(attributes, value): (&str, &str)| {
        let name =
            attributes.strip_prefix("name=\"")?.strip_suffix('"').filter(|name| is_plain_name(name))?;
        Some((name.to_owned(), unescaped(&unescaped(value))))
    };
    Ok(items(&xml).filter_map(tag).collect())
}

/// Adds `labels` to a COG without decoding it. `None` unless it is laid out as Swathe lays them out.
pub async fn relabel(file: &dyn File, labels: &Labels) -> Result<Option<Relabelled>> {
    let Some(tiff) = open(file).await?.filter(|tiff| !tiff.is_big_endian) else { return Ok(None) };
    let note = if tiff.is_big_tiff { 16 } else { 8 };
    if tiff.held(&(note..note + LAYOUT_NOTE.len() as u64)).as_deref() != Some(LAYOUT_NOTE.as_bytes()) {
        return Ok(None);
    }
    let (mut directories, mut offset) = (Vec::new(), tiff.first);
    while offset != 0 {
        let old = tiff.directory(offset).await?;
        let Some(mut fields) = fields_of(&old).await?.filter(|_| directories.len() < MAX_DIRECTORIES) else {
            return Ok(None);
        };
        if directories.is_empty() {
            labels.check_fit(old.integer(SAMPLES_PER_PIXEL, 1).await? as usize)?;
            fields.insert(GDAL_METADATA, Field::Ascii(labels.added_to(&old.text(GDAL_METADATA).await?)));
        }
        directories.push(fields);
        offset = old.next;
    }
    let first = tile_offsets(&mut directories).map(|offset| *offset).min();
    let start = first.and_then(|first| first.checked_sub(LEADER_BYTES));
    let Some(tiles) = start.map(|start| start..file.size()).filter(|tiles| !tiles.is_empty()) else {
        return Ok(None);
    };
    let length = |big| directory::serialise(&directories, LAYOUT_NOTE, big).len() as u64;
    let big = tiff.is_big_tiff || length(false) + tiles.end - tiles.start > u64::from(u32::MAX);
    let length = length(big);
    tile_offsets(&mut directories)
        .for_each(|offset| *offset = (*offset - tiles.start).saturating_add(length));
    Ok(Some(Relabelled { head: directory::serialise(&directories, LAYOUT_NOTE, big), tiles }))
}

async fn open(file: &dyn File) -> Result<Option<Tiff<'_>>> {
    match Tiff::open(file).await {
        Err(error) if error.code == ErrorCode::Damaged => Ok(None),
        opened => opened.map(Some),
    }
}

/// The attributes and the escaped value of each item.
fn items(xml: &str) -> impl Iterator<Item = (&str, &str)> {
    xml.split("<Item ").skip(1).filter_map(|rest| rest.split_once('<')?.0.split_once('>'))
}

/// A directory's fields, ready to be written. `None` if one has a type that the writer lacks.
async fn fields_of(old: &Directory<'_>) -> Result<Option<directory::Directory>> {
    let mut fields = directory::Directory::new();
    for (tag, kind) in old.types() {
        let field = match kind {
            _ if tag == TILE_OFFSETS => Field::Offsets(old.integers(tag).await?),
            TagType::Ascii => Field::Ascii(old.text(tag).await?),
            TagType::Short => Field::Shorts(old.integers(tag).await?.iter().map(|&n| n as u16).collect()),
            TagType::Long => Field::Longs(old.integers(tag).await?.iter().map(|&n| n as u32).collect()),
            TagType::Double => Field::Doubles(old.doubles(tag).await?),
            _ => return Ok(None),
        };
        fields.insert(tag, field);
    }
    Ok(Some(fields))
}

fn tile_offsets(directories: &mut [directory::Directory]) -> impl Iterator<Item = &mut u64> {
    let fields = directories.iter_mut().filter_map(|fields| fields.get_mut(&TILE_OFFSETS));
    fields
        .filter_map(|field| if let Field::Offsets(offsets) = field { Some(offsets) } else { None })
        .flatten()
}
