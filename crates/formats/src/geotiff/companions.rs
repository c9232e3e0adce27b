//! The `.aux.xml` and `.msk` files beside a TIFF, where GIS programs keep extra metadata and masks.

use swathe_core::{File, Result, is_url};

use super::{bands, georeference::Georeference, image::Image};
use crate::{
    auxiliary::{Auxiliary, MAX_BYTES},
    raster::Band,
};

/// What GDAL's `.aux.xml` and `.msk` hold.
#[derive(Default)]
pub struct Companions {
    auxiliary: Auxiliary,
    /// The bytes of the `.msk`, which is itself a TIFF.
    pub mask: Option<Vec<u8>>,
}

impl Companions {
    /// Reads the companion files. A remote file's are ignored, since looking would triple the requests to open it.
    pub async fn read(file: &dyn File) -> Result<Self> {
        if is_url(file.location()) {
            return Ok(Self::default());
        }
        let auxiliary = Auxiliary::read(file).await?;
        Ok(Self { auxiliary, mask: file.read_beside(&format!("{}.msk", file.name()), MAX_BYTES).await? })
    }

    /// Applies the `.aux.xml`, which outranks the TIFF's tags.
    pub fn amend(&self, image: &Image, georeference: &mut Georeference, bands: &mut [Band]) -> Result<()> {
        let Georeference { declared, geotransform, .. } = georeference;
        self.auxiliary.amend(declared, geotransform, bands, &|text| bands::nodata(text, image))
    }
}
