//! The `.aux.xml` and `.msk` files beside a TIFF, where GIS programs keep extra metadata and masks.

use roxmltree::{Document, Node};
use swathe_core::{File, Result, is_url};
use swathe_crs::Declared;

use super::{bands, codec::damaged, georeference::Georeference, image::Image};
use crate::{
    features::decode_text,
    raster::Band,
    xml::{child_number, child_text, geotransform},
};

const MAX_BYTES: u64 = 64 << 20;

/// What GDAL's `.aux.xml` and `.msk` hold.
#[derive(Default)]
pub struct Companions {
    auxiliary: Option<String>,
    /// The bytes of the `.msk`, which is itself a TIFF.
    pub mask: Option<Vec<u8>>,
}

impl Companions {
    /// Reads the companion files. A remote file's are ignored, since looking would triple the requests to open it.
    pub async fn read(file: &dyn File) -> Result<Self> {
        if is_url(file.location()) {
            return Ok(Self::default());
        }
        let read = async |ending| file.read_beside(&format!("{}.{ending}", file.name()), MAX_BYTES).await;
        Ok(Self {
            auxiliary: read("aux.xml").await?.map(|bytes| decode_text(&bytes)),
            mask: read("msk").await?,
        })
    }

    /// Applies the `.aux.xml`, which outranks the TIFF's tags, as in GDAL.
    pub fn amend(&self, image: &Image, georeference: &mut Georeference, bands: &mut [Band]) -> Result<()> {
        let Some(text) = self.auxiliary.as_deref().filter(|text| !text.trim().is_empty()) else {
            return Ok(());
        };
        amend(text, image, georeference, bands).map_err(|error| error.within("the .aux.xml beside it"))
    }
}

fn amend(text: &str, image: &Image, georeference: &mut Georeference, bands: &mut [Band]) -> Result<()> {
    let document = Document::parse(text).map_err(damaged)?;
    let root = document.root_element();
    if let Some(wkt) = child_text(root, "SRS") {
        georeference.declared = Declared::from_las(Some(wkt), None, true);
    }
    georeference.geotransform = geotransform(root)?.or(georeference.geotransform);
    for node in root.children().filter(|node| node.has_tag_name("PAMRasterBand")) {
        let index = node.attribute("band").and_then(|band| band.parse::<usize>().ok()?.checked_sub(1));
        let Some(band) = index.and_then(|index| bands.get_mut(index)) else { continue };
        band.scale = child_number(node, "Scale", band.scale)?;
        band.offset = child_number(node, "Offset", band.offset)?;
        band.unit = child_text(node, "UnitType").map(String::from).or(band.unit.take());
        band.name = child_text(node, "Description").map(String::from).or(band.name.take());
        if let Some(exact) = exact_nodata(node) {
            band.nodata = bands::as_stored(exact, image);
        } else if let Some(text) = child_text(node, "NoDataValue") {
            band.nodata = bands::nodata(text, image)?;
        }
    }
    Ok(())
}

/// The exact nodata value. GDAL writes 15 digits, and adds the bytes in hex if the value needs more.
fn exact_nodata(band: Node) -> Option<f64> {
    let hex = band.children().find(|child| child.has_tag_name("NoDataValue"))?.attribute("le_hex_equiv")?;
    let bits = u64::from_str_radix(hex, 16).ok().filter(|_| hex.len() == 16)?;
    Some(f64::from_bits(bits.swap_bytes()))
}
