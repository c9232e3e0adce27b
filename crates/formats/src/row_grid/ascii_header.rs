//! The header of an ESRI or a GRASS ASCII grid: a key and a value on each line, in any order and letter case.

use swathe_core::{ErrorCode, File, Result, fail};

use super::ascii_rows::number;
use crate::raster::Band;

/// The keys by which each kind of header is known.
pub const SIGNATURES: [&[u8]; 2] = [b"ncols\nnrows\nxll", b"north\nsouth\nrows\ncols"];
const ESRI_KEYS: &str = "ncols nrows xllcorner yllcorner xllcenter yllcenter cellsize dx dy nodata_value";
const GRASS_KEYS: &str = "north south east west rows cols null type multiplier proj zone";
const MAX_BYTES: u64 = 4 << 10;
const MAX_SIDE: f64 = (1 << 22) as f64;

pub struct Header {
    pub format: &'static str,
    /// Where the values start.
    pub length: u64,
    pub size: [u32; 2],
    pub geotransform: [f64; 6],
    pub band: Band,
    /// The word for an empty cell.
    pub null: String,
}

struct Keys(Vec<(String, String)>);

pub async fn read(file: &dyn File) -> Result<Header> {
    let head = file.read(0..file.size().min(MAX_BYTES)).await?;
    let (mut keys, mut length) = (Keys(Vec::new()), 0);
    for bytes in head.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
        let line = String::from_utf8_lossy(bytes);
        let line = line.trim_start_matches('\u{feff}').trim();
        if !line.is_empty() {
            let (key, value) = line.split_once([' ', '\t', ':']).unwrap_or_default();
            let key = key.to_lowercase().replace("centre", "center");
            if !ESRI_KEYS.split(' ').chain(GRASS_KEYS.split(' ')).any(|known| known == key) {
                // A title may stand above the header.
                if !keys.0.is_empty() {
                    break;
                }
            } else {
                keys.0.push((key, value.trim_start_matches([' ', '\t', ':']).to_owned()));
            }
        }
        length += bytes.len() as u64;
    }
    let is_grass = keys.text("north").is_some();
    let (size, geotransform) = if is_grass { keys.grass_lattice()? } else { keys.esri_lattice()? };
    if !(geotransform[1] > 0.0 && geotransform[5] < 0.0) {
        fail!(Damaged, "its header gives the cells no area");
    }
    // Each value takes a character and a gap, so a small file cannot claim a huge grid.
    if 2 * u64::from(size[0]) * u64::from(size[1]) > file.size() - length + 1 {
        fail!(
            Damaged,
            "cut short: it cannot hold the {} by {} cells that its header gives",
            size[0],
            size[1]
        );
    }
    let null = keys.text("nodata_value").or(keys.text("null")).unwrap_or("*").to_owned();
    let scale = keys.text("multiplier").map_or(Ok(1.0), |_| keys.number("multiplier"))?;
    let band = Band { nodata: number(null.as_bytes()), scale, ..Band::default() };
    let format = if is_grass { "GRASS ASCII grid" } else { "ESRI ASCII grid" };
    Ok(Header { format, length, size, geotransform, band, null })
}

impl Keys {
    fn text(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|(own, _)| own == key).map(|(_, value)| value.as_str())
    }

    fn number(&self, key: &str) -> Result<f64> {
        let Some(text) = self.text(key) else {
            fail!(
                Damaged,
                "it begins like an ASCII grid, but its header has no `{key}`; if it is a table of points, set reader=text"
            );
        };
        let value = number(text.as_bytes()).or_else(|| degrees(text)).filter(|value| value.is_finite());
        value.ok_or_else(|| {
            ErrorCode::Damaged.error(format!("its `{key}` is `{text:.40}`, which is not a number"))
        })
    }

    fn size(&self, keys: [&str; 2]) -> Result<[u32; 2]> {
        let size = [self.number(keys[0])?, self.number(keys[1])?];
        if !size.iter().all(|side| side.fract() == 0.0 && (1.0..=MAX_SIDE).contains(side)) {
            fail!(Damaged, "its grid is {} by {}, and a side must be from 1 to {MAX_SIDE}", size[0], size[1]);
        }
        Ok(size.map(|side| side as u32))
    }

    fn esri_lattice(&self) -> Result<([u32; 2], [f64; 6])> {
        let size = self.size(["ncols", "nrows"])?;
        let axis = |name: char| -> Result<[f64; 2]> {
            let [own_step, centre, corner] =
                [format!("d{name}"), format!("{name}llcenter"), format!("{name}llcorner")];
            let step = self.number(if self.text(&own_step).is_some() { &own_step } else { "cellsize" })?;
            match self.text(&centre) {
                Some(_) => Ok([self.number(&centre)? - step / 2.0, step]),
                None => Ok([self.number(&corner)?, step]),
            }
        };
        let ([west, width], [south, height]) = (axis('x')?, axis('y')?);
        Ok((size, [west, width, 0.0, south + f64::from(size[1]) * height, 0.0, -height]))
    }

    fn grass_lattice(&self) -> Result<([u32; 2], [f64; 6])> {
        let (size, west, north) = (self.size(["cols", "rows"])?, self.number("west")?, self.number("north")?);
        let [width, height] = [self.number("east")? - west, north - self.number("south")?];
        Ok((size, [west, width / f64::from(size[0]), 0.0, north, 0.0, -height / f64::from(size[1])]))
    }
}

/// GRASS writes longitudes and latitudes like `123:30:15W`.
fn degrees(text: &str) -> Option<f64> {
    let sign = if text.ends_with(['S', 'W']) { -1.0 } else { 1.0 };
    let parts = text.strip_suffix(['N', 'S', 'E', 'W'])?.splitn(3, ':').zip([1.0, 60.0, 3600.0]);
    parts.map(|(part, per_degree)| Some(sign * part.parse::<f64>().ok()? / per_degree)).sum()
}
