//! A shapefile, and the files beside it.

use std::ops::Range;

use swathe_core::{ErrorCode, Extent, File, Result, fail};
use swathe_formats::features::{Feature, decode_text};

use super::{dbase::Table, parts};

const MAX_COMPANION_BYTES: u64 = 1 << 30;
const HEADER_BYTES: usize = 100;
const RECORD_HEAD_BYTES: usize = 8;

/// A `.shp`, whose shapes are decoded when they are asked for.
pub struct Shapes {
    bytes: Vec<u8>,
    records: Vec<Range<usize>>,
}

pub struct Shapefile {
    pub shapes: Shapes,
    pub table: Option<Table>,
    pub crs: Option<String>,
    /// The name and checksum of each file that was read beside the `.shp`.
    pub companions: Vec<(String, u32)>,
}

/// Reads a shapefile, with its CRS and attributes if the `.prj` and `.dbf` exist.
pub async fn read_shapefile(file: &dyn File, bytes: Vec<u8>) -> Result<Shapefile> {
    let ((stem, own), mut companions) = (file.name().rsplit_once('.').unwrap_or_default(), Vec::new());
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
    after_header(&bytes)?;
    let mut records = match beside("shx").await? {
        Some(index) => indexed_records(&bytes, &index).map_err(|error| error.within("its .shx"))?,
        None => consecutive_records(&bytes)?,
    };
    let crs = beside("prj").await?.map(text);
    let table = match beside("dbf").await? {
        Some(table) => Some(Table::new(table, beside("cpg").await?.map(text).as_deref(), &mut records)?),
        None => None,
    };
    Ok(Shapefile { shapes: Shapes { bytes, records }, table, crs, companions })
}

impl Shapes {
    pub fn count(&self) -> usize {
        self.records.len()
    }

    pub fn feature(&self, position: usize) -> Result<Feature> {
        shape(&self.bytes[self.records[position].clone()])
            .ok_or_else(|| ErrorCode::Damaged.error(format!("shape {position} is cut short")))
    }

    /// The x, y and z of a shape that is one sound point. Its z is NaN if it has none.
    pub fn lone_point(&self, position: usize) -> Option<[f64; 3]> {
        point(&self.bytes[self.records[position].clone()]).filter(|[x, y, _]| x.abs() + y.abs() < 1e100)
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

fn consecutive_records(bytes: &[u8]) -> Result<Vec<Range<usize>>> {
    let (mut records, mut start) = (Vec::new(), HEADER_BYTES);
    while bytes.len() - start >= RECORD_HEAD_BYTES {
        let Some(record) = record_at(bytes, start) else { fail!(Damaged, "a shape is cut short") };
        start = record.end;
        records.push(record);
    }
    Ok(records)
}

/// The records that the `.shx` lists. Editing in place leaves gaps and old shapes, so only the index can be trusted.
fn indexed_records(bytes: &[u8], index: &[u8]) -> Result<Vec<Range<usize>>> {
    let mut total = 0;
    let listed = |&[offset, _]: &[[u8; 4]; 2]| {
        let start = in_bytes(offset);
        match record_at(bytes, start).filter(|_| start >= HEADER_BYTES) {
            // Records that overlap could take any amount of memory.
            Some(record) if record.end - start <= bytes.len() - total => {
                total += record.end - start;
                Ok(record)
            }
            _ => {
                fail!(Damaged, "it lists a shape at byte {start}, where the .shp has no whole one of its own")
            }
        }
    };
    after_header(index)?.as_chunks().0.as_chunks().0.iter().map(listed).collect()
}

/// Where the contents of the record at `start` are.
fn record_at(bytes: &[u8], start: usize) -> Option<Range<usize>> {
    let ([_, _, _, _, words @ ..], after) = bytes.get(start..)?.split_first_chunk::<RECORD_HEAD_BYTES>()?;
    let (start, length) = (start + RECORD_HEAD_BYTES, after.get(..in_bytes(*words))?.len());
    Some(start..start + length)
}

fn point(record: &[u8]) -> Option<[f64; 3]> {
    let ([kind, ..], shape) = record.split_first_chunk::<4>()?;
    match (kind, shape.as_chunks().0) {
        (11, &[x, y, z, ..]) => Some([x, y, z].map(f64::from_le_bytes)),
        (1 | 11 | 21, &[x, y, ..]) => Some([f64::from_le_bytes(x), f64::from_le_bytes(y), f64::NAN]),
        _ => None,
    }
}

fn shape(record: &[u8]) -> Option<Feature> {
    if let Some([x, y, z]) = point(record) {
        return Some(Feature {
            raised: Vec::from_iter((!z.is_nan()).then_some([x, y, z])),
            ..Feature::at([x, y])
        });
    }
    let ([kind, ..], shape) = record.split_first_chunk::<4>()?;
    let doubles =
        |bytes: &[u8]| -> Vec<f64> { bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect() };
    let extent = match (kind, &doubles(&shape[..shape.len().min(32)])[..]) {
        (0, _) => return Some(Feature::default()),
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
