//! Every full image of a TIFF, which is how PROJ stores a grid and its subgrids.

use swathe_core::{File, Result, fail};
use swathe_crs::Declared;
use tiff_core::constants::TAG_NEW_SUBFILE_TYPE;

use super::{GeoTiff, SUBFILE_MASK, SUBFILE_OVERVIEW, bands, directory::Tiff, georeference, image::Image};
use crate::raster::{Layout, Raster};

const MAX_PAGES: usize = 4096;

/// One image of a TIFF.
pub struct TiffPage {
    /// Its cells.
    pub raster: Box<dyn Raster>,
    /// Its CRS and the unit of its values.
    pub declared: Declared,
    metadata: String,
}

impl TiffPage {
    /// The first item of this name in GDAL's metadata.
    pub fn item(&self, name: &str) -> Option<&str> {
        let (_, rest) = self.metadata.split_once(&format!("<Item name=\"{name}\""))?;
        Some(rest.split_once('>')?.1.split_once('<')?.0.trim())
    }
}

/// Reads the directories of one or more images. Overviews, masks and `.aux.xml` files are not used.
pub async fn pages(file: &dyn File) -> Result<Vec<TiffPage>> {
    let tiff = Tiff::open(file).await?;
    let (mut pages, mut offset) = (Vec::new(), tiff.first);
    for _ in 0..MAX_PAGES {
        let directory = tiff.directory(offset).await?;
        let kind = directory.integer(TAG_NEW_SUBFILE_TYPE, 0).await?;
        if pages.is_empty() || kind & (SUBFILE_OVERVIEW | SUBFILE_MASK) == 0 {
            let (place, image) =
                (georeference::read(file, &directory).await?, Image::read(&directory).await?);
            let bands = bands::read(&directory, &image, place.heights).await?;
            pages.push(TiffPage {
                raster: Box::new(GeoTiff {
                    layout: Layout {
                        size: image.size,
                        number: image.encoding.number,
                        bands,
                        geotransform: place.geotransform,
                        block: image.best_block(),
                        block_origin: [0; 2],
                    },
                    image,
                    mask: None,
                    mask_file: None,
                }),
                declared: place.declared,
                metadata: directory.text(bands::GDAL_METADATA).await?,
            });
        }
        offset = directory.next;
        if offset == 0 {
            return Ok(pages);
        }
    }
    fail!(Damaged, "its directories run in a loop, or it has more than {MAX_PAGES}")
}
