//! SRTM's tiles: one degree of big-endian heights with no header, whose outer cells are centred on its edges.

use swathe_core::{Result, fail};

use crate::raster::CellWindow;

/// The columns and rows of tiles at 3, 1 and 0.5 seconds of arc, and at 1 by 2 seconds above 50 degrees.
const SIZES: [[u32; 2]; 4] = [[1201, 1201], [3601, 3601], [7201, 7201], [1801, 3601]];

/// A tile's size and geotransform.
pub fn lattice(name: &str, bytes: u64) -> Result<([u32; 2], [f64; 6])> {
    let Some([west, south]) = corner(&name.to_lowercase()) else {
        fail!(
            Crs,
            "an .hgt tile's place is in its name, which must begin like N44W124; give it its first name back"
        );
    };
    let Some(size) = SIZES.into_iter().find(|[columns, rows]| 2 * u64::from(columns * rows) == bytes) else {
        fail!(
            Damaged,
            "its {bytes} bytes are not those of an .hgt tile, such as 1201 or 3601 cells a side; fetch it again"
        );
    };
    let [width, height] = size.map(|cells| 1.0 / f64::from(cells - 1));
    Ok((size, [west - width / 2.0, width, 0.0, south + 1.0 + height / 2.0, 0.0, -height]))
}

fn corner(name: &str) -> Option<[f64; 2]> {
    let degrees = |part: &str, [positive, negative]: [char; 2], most: u8| {
        let (sign, digits) = part
            .strip_prefix(positive)
            .map(|rest| (1.0, rest))
            .or(part.strip_prefix(negative).map(|rest| (-1.0, rest)))?;
        Some(sign * f64::from(digits.parse::<u8>().ok().filter(|degrees| *degrees <= most)?))
    };
    Some([degrees(name.get(3..7)?, ['e', 'w'], 180)?, degrees(name.get(..3)?, ['n', 's'], 90)?])
}

/// The cells of `window`, from the whole rows that hold it.
pub fn cells(rows: &[u8], width: u32, window: CellWindow) -> Vec<i16> {
    let columns = window.first[0] as usize..window.range(0).end as usize;
    let rows = rows.as_chunks().0.chunks_exact(width as usize);
    rows.flat_map(|row| &row[columns.clone()]).map(|&pair| i16::from_be_bytes(pair)).collect()
}
