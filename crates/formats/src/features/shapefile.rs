//! A shapefile, and the files beside it.

use swathe_core::{Extent, File, Result, fail};

use super::{Feature, Features, decode_text};

const MAX_COMPANION_BYTES: u64 = 1 << 30;

impl Features {
    /// With its CRS and its attributes, if their files are there.
    pub(super) async fn read_shapefile(file: &dyn File, bytes: &[u8]) -> Result<Self> {
        let (stem, own) = file.name().rsplit_once('.').unwrap_or_default();
        let beside = async |ending: &str| {
            let ending = if own == "SHP" { ending.to_uppercase() } else { ending.to_owned() };
            file.read_beside(&format!("{stem}.{ending}"), MAX_COMPANION_BYTES).await
        };
        let text = |bytes: Vec<u8>| decode_text(&bytes);
        let mut features = Self::from_shapefile(bytes, beside("prj").await?.map(text).as_deref())?;
        if let Some(table) = beside("dbf").await? {
            features.add_dbase(&table, beside("cpg").await?.map(text).as_deref())?;
        }
        Ok(features)
    }

    /// The records of a `.shp`. `prj` is the text of the file beside it.
    pub fn from_shapefile(bytes: &[u8], prj: Option<&str>) -> Result<Self> {
        let Some((header @ [0, 0, 0x27, 0x0a, ..], mut rest)) = bytes.split_first_chunk::<100>() else {
            fail!(Damaged, "not a shapefile");
        };
        let claimed = 2 * u64::from(u32::from_be_bytes(header.as_chunks().0[6]));
        if claimed > bytes.len() as u64 {
            fail!(Damaged, "cut short: it should have {claimed} bytes, but has {}", bytes.len());
        }
        let mut features = Vec::new();
        while let Some(([_, _, _, _, length @ ..], after)) = rest.split_first_chunk::<8>() {
            let length = (u32::from_be_bytes(*length) as usize).saturating_mul(2);
            let Some(feature) = after.get(..length).and_then(shape) else {
                fail!(Damaged, "a shape is cut short")
            };
            features.push(feature);
            rest = &after[length..];
        }
        Ok(Self { features, crs: prj.map(str::to_owned) })
    }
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
    if !matches!(kind, 5 | 15 | 25) {
        return Some(Feature { extent, has_lines: true, ..Feature::default() });
    }
    let words = shape[32..].as_chunks::<4>().0;
    let count = |word: &[u8; 4]| u32::from_le_bytes(*word) as usize;
    let ([parts, points], words) = words.split_first_chunk()?;
    let (starts, words) = words.split_at_checked(count(parts))?;
    let numbers = doubles(words.get(..count(points).checked_mul(4)?)?.as_flattened());
    let ends = starts.iter().skip(1).chain([points]);
    let ring = |(start, end)| Some(numbers.as_chunks().0.get(count(start)..count(end))?.to_vec());
    let polygons = vec![starts.iter().zip(ends).map(ring).collect::<Option<_>>()?];
    Some(Feature { extent, polygons, ..Feature::default() })
}
