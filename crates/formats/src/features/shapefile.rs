//! A shapefile, and the files beside it.

use swathe_core::{Extent, File, Result, fail};

use super::{Feature, Features, decode_text, parts};

const MAX_COMPANION_BYTES: u64 = 1 << 30;
const HEADER_BYTES: usize = 100;
const RECORD_HEAD_BYTES: usize = 8;

impl Features {
    /// Reads a shapefile, with its CRS and attributes if the `.prj` and `.dbf` exist.
    pub(super) async fn read_shapefile(file: &dyn File, bytes: &[u8]) -> Result<Self> {
        let (stem, own) = file.name().rsplit_once('.').unwrap_or_default();
        let beside = async |ending: &str| {
            let mut endings = [ending.to_owned(), ending.to_uppercase()];
            endings.rotate_left(usize::from(own == "SHP"));
            for ending in endings {
                if let Some(bytes) =
                    file.read_beside(&format!("{stem}.{ending}"), MAX_COMPANION_BYTES).await?
                {
                    return Ok(Some(bytes));
                }
            }
            Result::Ok(None)
        };
        let text = |bytes: Vec<u8>| decode_text(&bytes);
        let records = after_header(bytes)?;
        let features = match beside("shx").await? {
            Some(index) => indexed_shapes(bytes, &index).map_err(|error| error.within("its .shx"))?,
            None => consecutive_shapes(records)?,
        };
        let mut features = Self { features, crs: beside("prj").await?.map(text) };
        if let Some(table) = beside("dbf").await? {
            features.add_dbase(&table, beside("cpg").await?.map(text).as_deref())?;
        }
        Ok(features)
    }
}

/// Checks the header that a `.shp` and a `.shx` share, and returns the bytes after it.
fn after_header(bytes: &[u8]) -> Result<&[u8]> {
    let Some((header @ [0, 0, 0x27, 0x0a, ..], rest)) = bytes.split_first_chunk::<HEADER_BYTES>() else {
        fail!(Damaged, "not a shapefile");
    };
    let claimed = in_bytes(header.as_chunks().0[6]);
    if claimed > bytes.len() {
        fail!(Damaged, "cut short: it should have {claimed} bytes, but has {}", bytes.len());
    }
    Ok(rest)
}

/// Converts a length or offset, which shapefiles count in 16-bit words.
fn in_bytes(words: [u8; 4]) -> usize {
    (u32::from_be_bytes(words) as usize).saturating_mul(2)
}

fn consecutive_shapes(mut rest: &[u8]) -> Result<Vec<Feature>> {
    let mut features = Vec::new();
    while rest.len() >= RECORD_HEAD_BYTES {
        let Some((feature, length)) = first_record(rest) else { fail!(Damaged, "a shape is cut short") };
        features.push(feature);
        rest = &rest[length..];
    }
    Ok(features)
}

/// Reads the shapes that the `.shx` lists. Editing in place leaves gaps and old shapes, so only the index can be
/// trusted.
fn indexed_shapes(bytes: &[u8], index: &[u8]) -> Result<Vec<Feature>> {
    let mut total = 0;
    let listed = |&[offset, _]: &[[u8; 4]; 2]| {
        let start = in_bytes(offset);
        match bytes.get(start..).filter(|_| start >= HEADER_BYTES).and_then(first_record) {
            // Records that overlap could take any amount of memory.
            Some((feature, length)) if length <= bytes.len() - total => {
                total += length;
                Ok(feature)
            }
            _ => {
                fail!(Damaged, "it lists a shape at byte {start}, where the .shp has no whole one of its own")
            }
        }
    };
    after_header(index)?.as_chunks().0.as_chunks().0.iter().map(listed).collect()
}

/// The shape in the first record of `bytes`, and that record's length.
fn first_record(bytes: &[u8]) -> Option<(Feature, usize)> {
    let ([_, _, _, _, words @ ..], after) = bytes.split_first_chunk::<RECORD_HEAD_BYTES>()?;
    let record = after.get(..in_bytes(*words))?;
    Some((shape(record)?, RECORD_HEAD_BYTES + record.len()))
}

fn shape(record: &[u8]) -> Option<Feature> {
    let ([kind, ..], shape) = record.split_first_chunk::<4>()?;
    let doubles =
        |bytes: &[u8]| -> Vec<f64> { bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect() };
    let extent = match (kind, &doubles(&shape[..shape.len().min(32)])[..]) {
        (0, _) => return Some(Feature::default()),
        (1 | 11 | 21, &[x, y, ..]) => return Some(Feature::at([x, y])),
        (_, &[west, south, east, north]) => Extent { west, east, south, north },
        _ => return None,
    };
    let words = shape[32..].as_chunks::<4>().0;
    let count = |word: &[u8; 4]| u32::from_le_bytes(*word) as usize;
    let vertices = |points: &[u8; 4], words: &[[u8; 4]]| {
        Some(doubles(words.get(..count(points).checked_mul(4)?)?.as_flattened()).as_chunks::<2>().0.to_vec())
    };
    // The box of a shape with no vertices is zeros.
    match (kind, words) {
        (_, [[0, 0, 0, 0], ..]) => Some(Feature::default()),
        (8 | 18 | 28, [points, words @ ..]) => {
            Some(Feature { extent, points: vertices(points, words)?, ..Feature::default() })
        }
        (5 | 15 | 25, [rings, points, words @ ..]) => {
            let (starts, words) = words.split_at_checked(count(rings))?;
            let (vertices, ends) = (vertices(points, words)?, starts.iter().skip(1).chain([points]));
            let ring = |(start, end)| Some(vertices.get(count(start)..count(end))?.to_vec());
            let rings = starts.iter().zip(ends).map(ring).collect::<Option<_>>()?;
            Some(Feature { extent, polygons: parts::polygons(rings), ..Feature::default() })
        }
        (5 | 15 | 25, _) => None,
        _ => Some(Feature { extent, has_lines: true, ..Feature::default() }),
    }
}
