//! Reading GeoTIFF, BigTIFF and COG.

mod bands;
mod codec;
mod companions;
mod cursor;
mod directory;
mod georeference;
mod image;
mod labels;
mod locate;
mod pages;
mod picture;
mod row;
mod table;
mod unpack;

use futures::{
    StreamExt,
    stream::{self, LocalBoxStream},
};
use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{File, NumberType, Result, fail};
use tiff_core::constants::TAG_NEW_SUBFILE_TYPE;

use self::{
    codec::Codec,
    companions::Companions,
    directory::{Directory, Tiff},
    image::Image,
    locate::Locator,
};
pub use self::{
    labels::{Labels, Relabelled, is_plain_name, relabel, tags},
    pages::{TiffPage, pages},
    unpack::Unpacker,
};
use crate::{
    Detail, Piece, Reader,
    raster::{self, Layout, Raster, RasterArgs, Windows},
    raster_points::{self, RasterFile},
};

/// An image has at most 31 overviews that halve it, and each may have a mask.
const MAX_DIRECTORIES: usize = 128;
const SUBFILE_OVERVIEW: u64 = 1;
const SUBFILE_MASK: u64 = 4;

/// GeoTIFF, BigTIFF and COG.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GeoTiffArgs {
    /// Reads the coarsest overview whose cells are no larger than this, in the file's own units. Default: full
    /// resolution.
    pub resolution: Option<f64>,
    #[serde(flatten)]
    #[allow(missing_docs, reason = "its fields have their own")]
    pub raster: RasterArgs,
}

struct GeoTiff {
    layout: Layout,
    image: Image,
    mask: Option<Image>,
    /// The bytes of the `.msk` file, if the mask is in one.
    mask_file: Option<Vec<u8>>,
}

/// The first image, or one of its overviews or masks.
struct Level<'a> {
    directory: Directory<'a>,
    size: [u32; 2],
    is_mask: bool,
}

/// Reads the directories, but not the block tables.
pub async fn open(file: &dyn File, args: GeoTiffArgs) -> Result<Box<dyn Reader>> {
    let tiff = Tiff::open(file).await?;
    let (levels, has_more_pages) = levels(&tiff).await?;
    let full = &levels[0];
    let mut georeference = georeference::read(file, &full.directory).await?;
    if has_more_pages {
        georeference.warnings.push("it holds several images, and only the first is read".to_owned());
    }
    let (mut image, companions) = (Image::read(&full.directory).await?, Companions::read(file).await?);
    let mut bands = bands::read(&full.directory, &image, georeference.heights).await?;
    companions.amend(&image, &mut georeference, &mut bands)?;
    let mask_file = companions.mask.filter(|_| mask_of(&levels, full).is_none());
    let mut level = full;
    // A `.msk` file fits only the full resolution, so overviews cannot be used with one.
    if let Some(resolution) = args.resolution.filter(|_| mask_file.is_none()) {
        level = choose(&levels, georeference.geotransform, resolution)?;
        image = Image::read(&level.directory).await?;
        if image.samples != bands.len() {
            fail!(Damaged, "its overview has another number of bands");
        }
    }
    let mask = read_mask(mask_of(&levels, level), mask_file.as_ref(), image.size).await;
    let mask = mask.map_err(|error| error.within("the mask"))?;
    let layout = Layout {
        size: image.size,
        number: image.encoding.number,
        bands,
        geotransform: georeference.geotransform.map(|geotransform| coarsened(geotransform, full, level)),
        block: image.best_block(),
        block_origin: [0; 2],
    };
    let container = if tiff.is_big_tiff { "BigTIFF" } else { "GeoTIFF" };
    let format = format!("{container}, {}", image.encoding.codec.name());
    let warnings = [&georeference.declared.warnings[..], &georeference.warnings].concat();
    let companion = mask_file
        .as_ref()
        .map(|bytes| (format!("{}.msk", file.name()), format!("mask {:x}", crc32c::crc32c(bytes))));
    let about =
        RasterFile { format, declared: georeference.declared, warnings, companion, ..RasterFile::default() };
    raster_points::reader(Box::new(GeoTiff { layout, image, mask, mask_file }), about, &args.raster)
}

async fn read_mask(
    inside: Option<&Level<'_>>,
    beside: Option<&Vec<u8>>,
    size: [u32; 2],
) -> Result<Option<Image>> {
    let mask = match (inside, beside) {
        (Some(level), _) => Image::read(&level.directory).await?,
        (None, Some(file)) => {
            let tiff = Tiff::open(file).await?;
            Image::read(&tiff.directory(tiff.first).await?).await?
        }
        (None, None) => return Ok(None),
    };
    if mask.samples > 1 || mask.encoding.number != NumberType::U8 {
        fail!(Unsupported, "several bands or more than 8 bits are not supported");
    }
    if mask.size != size {
        fail!(Damaged, "its size is not the raster's");
    }
    Ok(Some(mask))
}

/// The first image with its overviews and masks, and whether another image follows.
async fn levels<'a>(tiff: &'a Tiff<'a>) -> Result<(Vec<Level<'a>>, bool)> {
    let (mut levels, mut offset) = (Vec::new(), tiff.first);
    while levels.len() < MAX_DIRECTORIES {
        let directory = tiff.directory(offset).await?;
        let kind = directory.integer(TAG_NEW_SUBFILE_TYPE, 0).await?;
        if !levels.is_empty() && kind & (SUBFILE_OVERVIEW | SUBFILE_MASK) == 0 {
            return Ok((levels, true));
        }
        offset = directory.next;
        let is_mask = !levels.is_empty() && kind & SUBFILE_MASK != 0;
        levels.push(Level { size: image::size(&directory).await?, is_mask, directory });
        if offset == 0 {
            return Ok((levels, false));
        }
    }
    fail!(Damaged, "its directories run in a loop, or it has more than {MAX_DIRECTORIES} overviews and masks")
}

fn mask_of<'a>(levels: &'a [Level<'a>], image: &Level) -> Option<&'a Level<'a>> {
    levels.iter().find(|level| level.is_mask && level.size == image.size)
}

fn choose<'a>(
    levels: &'a [Level<'a>],
    geotransform: Option<[f64; 6]>,
    resolution: f64,
) -> Result<&'a Level<'a>> {
    let (full, Some(geotransform)) = (&levels[0], geotransform) else {
        fail!(InvalidArgument, "`resolution` needs a cell size, and the raster has no geotransform");
    };
    if resolution <= 0.0 {
        fail!(InvalidArgument, "`resolution` must be above zero");
    }
    let suits = |level: &&Level| {
        let [_, a, b, _, c, d] = coarsened(geotransform, full, level);
        // An overview's size is rounded to whole cells, which stretches them a little.
        let fits = |cell: f64, cells: u32| cell * f64::from(cells) < resolution * (f64::from(cells) + 1.0);
        let keeps_mask = mask_of(levels, level).is_some() || mask_of(levels, full).is_none();
        !level.is_mask && keeps_mask && fits(a.hypot(c), level.size[0]) && fits(b.hypot(d), level.size[1])
    };
    Ok(levels.iter().filter(suits).min_by_key(|level| level.size).unwrap_or(full))
}

fn coarsened([x, a, b, y, c, d]: [f64; 6], full: &Level, level: &Level) -> [f64; 6] {
    let [wider, taller] = [0, 1].map(|axis| f64::from(full.size[axis]) / f64::from(level.size[axis]));
    [x, a * wider, b * taller, y, c * wider, d * taller]
}

impl Raster for GeoTiff {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn bands_mut(&mut self) -> &mut [raster::Band] {
        &mut self.layout.bands
    }

    fn alpha(&self) -> Option<usize> {
        self.image.alpha
    }

    fn as_stored(&self, nodata: f64) -> Option<f64> {
        bands::as_stored(nodata, &self.image)
    }

    fn bands_in_a_block(&self) -> usize {
        self.image.encoding.interleaved
    }

    fn finds_damage_late(&self) -> bool {
        let is_streamed = |image: &Image| image.is_read_by_rows() && image.encoding.codec != Codec::None;
        is_streamed(&self.image) || self.mask.as_ref().is_some_and(is_streamed)
    }

    fn unpacker(&self, bands: &[usize]) -> Result<raster::Unpacker> {
        Ok(raster::Unpacker::GeoTiff(Detail::new(&Unpacker {
            image: self.image.encoding.clone(),
            mask: self.mask.as_ref().map(|mask| mask.encoding.clone()),
            bands: bands.iter().map(|&band| (band, self.layout.bands[band].nodata.unwrap_or(0.0))).collect(),
        })?))
    }

    fn locate<'a>(
        &'a self,
        file: &'a dyn File,
        windows: Windows<'a>,
        bands: &[usize],
    ) -> LocalBoxStream<'a, Result<Piece>> {
        let mut locators = vec![Locator::new(&self.image, bands)];
        locators.extend(self.mask.as_ref().map(|mask| Locator::of_mask(mask, self.mask_file.as_ref())));
        let pieces =
            stream::unfold((windows.peekable(), locators), move |(mut windows, mut locators)| async move {
                let (window, next) = (windows.next()?, windows.peek().copied());
                let piece = locate::piece(file, &mut locators, window, next).await;
                Some((piece, (windows, locators)))
            });
        pieces.boxed_local()
    }
}
