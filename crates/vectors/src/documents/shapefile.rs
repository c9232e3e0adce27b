//! A shapefile, and the files beside it.

use swathe_core::{Extent, File, Result, fail};
use swathe_formats::features::{Feature, Features, decode_text};

use super::{dbase::add_dbase, parts};

const MAX_COMPANION_BYTES: u64 = 1 << 30;
const HEADER_BYTES: usize = 100;
const RECORD_HEAD_BYTES: usize = 8;

/// Reads a shapefile, with its CRS and attributes if the `.prj` and `.dbf` exist. The name and checksum of each
/// file that is read beside it are added to `companions`.
pub async fn read_shapefile(
    file: &dyn File,
    bytes: &[u8],
    companions: &mut Vec<(String, u32)>,
) -> Result<Features> {
    let (stem, own) = file.name().rsplit_once('.').unwrap_or_default();
    let mut beside = async |ending: &str| {
        let mut endings = [ending.to_owned(), ending.to_uppercase()];
        endings.rotate_left(usize::from(own == "SHP"));
        for name in endings.map(|ending| format!("{stem}.{ending}")) {
            if let Some(bytes) = file.read_beside(&name, MAX_COMPANION_BYTES).await? {
                // A member of a zip has no entry, and its companions are in the zip.
                companions.extend(file.entry().map(|_| (name, crc32c::crc32c(&bytes))));
                return Ok(Some(bytes));
            }
        }
        Result::Ok(None)
    };
    let text = |bytes: Vec<u8>| decode_text(&bytes);
    let records = after_header(bytes)?;
    let mut features = match beside("shx").await? {
        Some(index) => indexed_shapes(bytes, &index).map_err(|error| error.within("its .shx"))?,
        None => consecutive_shapes(records)?,
    };
    let crs = beside("prj").await?.map(text);
    if let Some(table) = beside("dbf").await? {
        add_dbase(&mut features, &table, beside("cpg").await?.map(text).as_deref())?;
    }
    Ok(Features { features, crs })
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
        (11, &[x, y, z, ..]) => return Some(Feature { raised: vec![[x, y, z]], ..Feature::at([x, y]) }),
        (1 | 11 | 21, &[x, y, ..]) => return Some(Feature::at([x, y])),
        (_, &[west, south, east, north]) => Extent { west, east, south, north },
        _ => return None,
    };
    let count = |word: &[u8; 4]| u32::from_le_bytes(*word) as usize;
    // The last digit of the type is the kind of shape, and the tens say whether it has z.
    let (starts, points, words) = match (kind % 10, shape[32..].as_chunks::<4>().0) {
        // The box of a shape with no vertices is zeros.
        (_, [[0, 0, 0, 0], ..]) => return Some(Feature::default()),
        (8, [points, words @ ..]) => (&[[0; 4]][..], points, words),
        (3 | 5, [paths, points, words @ ..]) => {
            let (starts, words) = words.split_at_checked(count(paths))?;
            (starts, points, words)
        }
        (3 | 5 | 8, _) => return None,
        _ => return Some(Feature { extent, has_lines: true, ..Feature::default() }),
    };
    let (xy, rest) = words.split_at_checked(count(points).checked_mul(4)?)?;
    let xy = doubles(xy.as_flattened());
    // The heights follow their range.
    let z =
        rest.get(4..).filter(|_| kind / 10 == 1).map_or(Vec::new(), |words| doubles(words.as_flattened()));
    let (mut feature, mut paths) = (Feature { extent, ..Feature::default() }, Vec::new());
    for (start, end) in starts.iter().zip(starts.iter().skip(1).chain([points])) {
        let path = xy.as_chunks::<2>().0.get(count(start)..count(end))?;
        let heights = z.get(count(start)..count(end)).unwrap_or_default();
        feature.raise(path.iter().zip(heights).map(|(&[x, y], &z)| [x, y, z]).collect());
        paths.push(path.to_vec());
    }
    match kind % 10 {
        8 => feature.points = paths.concat(),
        5 => feature.polygons = parts::polygons(paths),
        _ => (feature.lines, feature.has_lines) = (paths, true),
    }
    Some(feature)
}
