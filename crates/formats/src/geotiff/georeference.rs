//! A TIFF's georeferencing, from its GeoTIFF tags or else a world file.

use swathe_core::{File, Result, fail};
use swathe_crs::{Declared, GeoKeys};

use super::directory::Directory;
use crate::{features::decode_text, raster::is_usable};

const PIXEL_SCALE: u16 = 33550;
const TIEPOINTS: u16 = 33922;
const TRANSFORMATION: u16 = 34264;
const KEY_DIRECTORY: u16 = 34735;
const KEY_DOUBLES: u16 = 34736;
const KEY_ASCII: u16 = 34737;
/// The key, and its value, that put tiepoints at cell centres.
const PIXEL_IS_POINT: [u16; 4] = [1025, 0, 1, 2];
const MAX_WORLD_FILE_BYTES: u64 = 64 << 10;

pub struct Georeference {
    pub geotransform: Option<[f64; 6]>,
    pub declared: Declared,
    /// The scale and offset of heights, where the tags give them along with those of x and y.
    pub heights: Option<[f64; 2]>,
    pub warnings: Vec<String>,
}

pub async fn read(file: &dyn File, directory: &Directory<'_>) -> Result<Georeference> {
    let keys = GeoKeys {
        directory: directory.integers(KEY_DIRECTORY).await?.iter().map(|&short| short as u16).collect(),
        doubles: directory.doubles(KEY_DOUBLES).await?,
        ascii: directory.text(KEY_ASCII).await?,
    };
    let declared = Declared::from_las(None, (!keys.directory.is_empty()).then_some(&keys), false);
    let mut warnings = Vec::new();
    let (scale, ties) = (directory.doubles(PIXEL_SCALE).await?, directory.doubles(TIEPOINTS).await?);
    let from_tags = match (&scale[..], &ties[..], &directory.doubles(TRANSFORMATION).await?[..]) {
        (&[dx, dy, ..], &[column, row, _, x, y, ..], _) if dx != 0.0 && dy != 0.0 => {
            if dy < 0.0 {
                warnings
                    .push("the cell height is negative; as in GDAL, the first row is taken as north".into());
            }
            Some([x - column * dx, dx, 0.0, y + row * dy.abs(), 0.0, -dy.abs()])
        }
        (_, _, matrix) if matrix.len() == 16 => Some([3, 0, 1, 7, 4, 5].map(|index| matrix[index])),
        _ => None,
    };
    let mut geotransform = match from_tags {
        Some(tags) if keys.directory.as_chunks().0.contains(&PIXEL_IS_POINT) => Some(from_centre(tags)),
        Some(tags) => Some(tags),
        None => world_file(file).await?,
    };
    if geotransform.take_if(|geotransform| !is_usable(geotransform)).is_some() {
        warnings.push("the geotransform gives its cells no area or no position, and is not used".into());
    } else if geotransform.is_none() && ties.len() > 6 {
        warnings.push("ground control points are not supported; warp the raster to give it a place".into());
    }
    let heights = match (&scale[..], &ties[..]) {
        (&[_, _, dz, ..], &[_, _, stored, _, _, z, ..]) if dz != 0.0 && declared.heights.datum.is_some() => {
            Some([dz, z - stored * dz])
        }
        _ => None,
    };
    Ok(Georeference { geotransform, declared, heights, warnings })
}

fn from_centre([x, a, b, y, c, d]: [f64; 6]) -> [f64; 6] {
    [x - (a + b) / 2.0, a, b, y - (c + d) / 2.0, c, d]
}

async fn world_file(file: &dyn File) -> Result<Option<[f64; 6]>> {
    let Some((stem, extension)) = file.name().rsplit_once('.') else { return Ok(None) };
    let is_upper = extension.starts_with(char::is_uppercase);
    for ending in ["tfw", &format!("{extension}w"), "wld"] {
        let name = format!("{stem}.{}", if is_upper { ending.to_uppercase() } else { ending.to_owned() });
        let Some(bytes) = file.read_beside(&name, MAX_WORLD_FILE_BYTES).await? else { continue };
        let text = decode_text(&bytes).replace(',', ".");
        let numbers: Vec<f64> = text.split_whitespace().map_while(|number| number.parse().ok()).collect();
        let &[a, c, b, d, x, y, ..] = &numbers[..] else {
            fail!(Damaged, "the world file {name} does not begin with six numbers");
        };
        return Ok(Some(from_centre([x, a, b, y, c, d])));
    }
    Ok(None)
}
