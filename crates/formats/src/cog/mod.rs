//! Writing Cloud Optimized GeoTIFF: `f32`, `u8` or `u32` bands, DEFLATE, a tile at a time.
//!
//! The directories come first in the file but are written last, once the tiles' sizes are known.
//! Their length is known from the start, so no tile is ever held back or moved.

mod deflate;
pub(crate) mod directory;
mod samples;
mod tile;

use serde::{Deserialize, Serialize};
use swathe_crs::GeoKeys;

use self::directory::{Directory, Field};
pub use self::samples::levels;
pub use self::tile::{TILE_SIDE, Tile};

/// Tells GDAL that it may rely on the layout. The size counts the lines after the first.
pub(crate) const LAYOUT_NOTE: &str = "GDAL_STRUCTURAL_METADATA_SIZE=000140 bytes\nLAYOUT=IFDS_BEFORE_DATA\n\
    BLOCK_ORDER=ROW_MAJOR\nBLOCK_LEADER=SIZE_AS_UINT4\nBLOCK_TRAILER=LAST_4_BYTES_REPEATED\n\
    KNOWN_INCOMPATIBLE_EDITION=NO\n ";

/// Everything about a raster but its cells.
pub struct Description {
    /// Columns and rows.
    pub size: [u32; 2],
    /// Each band's name and unit.
    pub bands: Vec<(String, Option<String>)>,
    /// GDAL's geotransform.
    pub geotransform: Option<[f64; 6]>,
    /// The coordinate reference system.
    pub keys: Option<GeoKeys>,
    /// The type of the cells.
    pub samples: Samples,
    /// Names and values for the dataset's metadata.
    pub metadata: Vec<(String, String)>,
}

/// The type of a raster's cells.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Samples {
    /// `f32`, with the floating-point predictor or none.
    Floats {
        /// The value of an empty cell.
        nodata: f32,
    },
    /// `u8`, in tiles with the horizontal predictor. An empty cell is 0.
    Levels,
    /// The same, in red, green and blue. With a fourth band, of opacity, an empty cell is transparent instead.
    Colors,
    /// `u32`, in which each bit is a flag. An empty cell is 0.
    Flags,
}

/// One band of one tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TilePlace {
    /// 0 is full resolution; each further level halves it, rounding up.
    pub level: usize,
    /// The band, counted from 0.
    pub band: usize,
    /// The column and row of the tile's north-west cell.
    pub corner: [u32; 2],
}

/// Lays out a COG. Append every tile in the order of [`tiles`](Self::tiles), then write the [`head`](Self::head) at the
/// start of the file.
pub struct CogWriter {
    description: Description,
    /// The size of each level, from full resolution down to a single tile.
    levels: Vec<[u32; 2]>,
    /// Whether the tiles of each level have the predictor.
    is_predicted: Vec<bool>,
    big: bool,
    /// The offset and length of each tile so far.
    placed: Vec<[u64; 2]>,
    end: u64,
}

impl CogWriter {
    /// Chooses BigTIFF if cells that do not compress could pass 4 GiB.
    pub fn new(description: Description) -> Self {
        let halve = |size: &[u32; 2]| {
            size.iter().any(|&cells| cells as usize > TILE_SIDE).then(|| size.map(|cells| cells.div_ceil(2)))
        };
        let levels: Vec<_> = std::iter::successors(Some(description.size), halve).collect();
        let is_predicted = vec![true; levels.len()];
        let mut writer = Self { description, levels, is_predicted, big: false, placed: Vec::new(), end: 0 };
        let tiles: usize = (0..writer.levels.len()).map(|level| writer.tile_count(level)).sum();
        let cell_bytes =
            if matches!(writer.description.samples, Samples::Levels | Samples::Colors) { 1 } else { 4 };
        writer.big = tiles as u64 * (TILE_SIDE * TILE_SIDE * cell_bytes) as u64 > 4_000_000_000;
        writer.end = writer.head().len() as u64;
        writer
    }

    /// The columns and rows of each level, from full resolution down.
    pub fn levels(&self) -> &[[u32; 2]] {
        &self.levels
    }

    /// States whether the tiles of `level` have the predictor.
    pub fn set_predicted(&mut self, level: usize, is_predicted: bool) {
        self.is_predicted[level] = is_predicted;
    }

    /// How many tiles `level` has, over all bands.
    pub fn tile_count(&self, level: usize) -> usize {
        let [across, down] = self.levels[level].map(|cells| (cells as usize).div_ceil(TILE_SIDE));
        across * down * self.description.bands.len()
    }

    /// Every tile, in file order: the coarsest level first.
    pub fn tiles(&self) -> Vec<TilePlace> {
        let mut tiles = Vec::new();
        for (level, &[cols, rows]) in self.levels.iter().enumerate().rev() {
            for band in 0..self.description.bands.len() {
                for row in (0..rows).step_by(TILE_SIDE) {
                    tiles.extend((0..cols).step_by(TILE_SIDE).map(|col| TilePlace {
                        level,
                        band,
                        corner: [col, row],
                    }));
                }
            }
        }
        tiles
    }

    /// Takes the next compressed tile, and adds the file's next bytes to `out`.
    pub fn append(&mut self, tile: &[u8], out: &mut Vec<u8>) {
        out.extend((tile.len() as u32).to_le_bytes());
        out.extend(tile);
        out.extend_from_within(out.len() - 4..);
        self.placed.push([self.end + 4, tile.len() as u64]);
        self.end += tile.len() as u64 + 8;
    }

    /// The length of the file so far.
    pub fn length(&self) -> u64 {
        self.end
    }

    /// The start of the file, up to the first tile.
    pub fn head(&self) -> Vec<u8> {
        let mut first = 0;
        let mut directories = Vec::new();
        for level in (0..self.levels.len()).rev() {
            let count = self.tile_count(level);
            let placed =
                (first..first + count).map(|tile| self.placed.get(tile).copied().unwrap_or_default());
            directories.insert(0, self.directory(level, placed.collect()));
            first += count;
        }
        directory::serialise(&directories, LAYOUT_NOTE, self.big)
    }

    fn directory(&self, level: usize, placed: Vec<[u64; 2]>) -> Directory {
        let Description { bands, geotransform, keys, samples, .. } = &self.description;
        // Floating point with its own predictor, or unsigned with the horizontal one.
        let (bits, format, predictor, nodata) = match *samples {
            Samples::Floats { nodata } if nodata.abs() > 1e15 => {
                (32, 3, 3, format!("{:e}", f64::from(nodata)))
            }
            Samples::Floats { nodata } => (32, 3, 3, f64::from(nodata).to_string()),
            Samples::Levels | Samples::Colors => (8, 1, 2, "0".to_owned()),
            Samples::Flags => (32, 1, 1, "0".to_owned()),
        };
        let [cols, rows] = self.levels[level];
        let (side, count) = (TILE_SIDE as u16, bands.len());
        let short = |value: u16| Field::Shorts(vec![value]);
        let mut tags = Directory::from([
            (254, Field::Longs(vec![u32::from(level > 0)])), // NewSubfileType: reduced resolution
            (256, Field::Longs(vec![cols])),
            (257, Field::Longs(vec![rows])),
            (258, Field::Shorts(vec![bits; count])), // BitsPerSample
            (259, short(8)),                         // Compression: DEFLATE
            (262, short(1)),                         // Photometric: black is zero
            (277, short(count as u16)),              // SamplesPerPixel
            (284, short(1 + u16::from(count > 1))),  // PlanarConfiguration: a band at a time
            (317, short(if self.is_predicted[level] { predictor } else { 1 })),
            (322, short(side)),
            (323, short(side)),
            (324, Field::Offsets(placed.iter().map(|tile| tile[0]).collect())),
            (325, Field::Longs(placed.iter().map(|tile| tile[1] as u32).collect())),
            (339, Field::Shorts(vec![format; count])), // SampleFormat
            (42113, Field::Ascii(nodata)),             // GDAL_NODATA
        ]);
        if count > 1 {
            tags.insert(338, Field::Shorts(vec![0; count - 1])); // ExtraSamples: unspecified
        }
        if matches!(samples, Samples::Colors) {
            tags.insert(262, short(2)); // Photometric: RGB
            if count == 4 {
                tags.insert(338, short(2)); // ExtraSamples: unassociated alpha
            }
            tags.remove(if count == 4 { &42113 } else { &338 });
        }
        if level == 0 {
            match *geotransform {
                Some([west, dx, 0.0, north, 0.0, dy]) if dx > 0.0 && dy < 0.0 => {
                    tags.insert(33550, Field::Doubles(vec![dx, -dy, 0.0])); // ModelPixelScale
                    tags.insert(33922, Field::Doubles(vec![0.0, 0.0, 0.0, west, north, 0.0])); // ModelTiepoint
                }
                Some([x, a, b, y, c, d]) => {
                    let matrix = [[a, b, 0.0, x], [c, d, 0.0, y], [0.0; 4], [0.0, 0.0, 0.0, 1.0]];
                    tags.insert(34264, Field::Doubles(matrix.concat())); // ModelTransformation
                }
                None => {}
            }
            tags.insert(42112, Field::Ascii(self.gdal_metadata()));
            if let Some(keys) = keys {
                tags.insert(34735, Field::Shorts(keys.directory.clone()));
                tags.extend(
                    (!keys.doubles.is_empty()).then(|| (34736, Field::Doubles(keys.doubles.clone()))),
                );
                tags.extend((!keys.ascii.is_empty()).then(|| (34737, Field::Ascii(keys.ascii.clone()))));
            }
        }
        tags
    }

    fn gdal_metadata(&self) -> String {
        let mut xml = String::from("<GDALMetadata>");
        let mut item = |attributes: String, value: &str| xml += &metadata_item(&attributes, value);
        for (name, value) in &self.description.metadata {
            item(format!(r#"name="{name}""#), value);
        }
        for (band, (name, unit)) in self.description.bands.iter().enumerate() {
            item(format!(r#"name="DESCRIPTION" sample="{band}" role="description""#), name);
            if let Some(unit) = unit {
                item(format!(r#"name="UNITTYPE" sample="{band}" role="unittype""#), unit);
            }
        }
        xml + "</GDALMetadata>"
    }
}

/// One item of GDAL's metadata. GDAL unescapes a value twice, and values come from users' files.
pub(crate) fn metadata_item(attributes: &str, value: &str) -> String {
    let plain = value.replace(char::is_control, " ");
    let escaped = plain.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('&', "&amp;");
    format!("<Item {attributes}>{escaped}</Item>")
}
