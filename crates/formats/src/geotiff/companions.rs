//! The `.aux.xml` and `.msk` files beside a TIFF, where GIS programs keep extra metadata and masks.

use roxmltree::{Document, Node};
use swathe_core::{File, Result, fail, is_url};
use swathe_crs::Declared;

use super::{
    bands,
    codec::damaged,
    georeference::{self, Georeference},
    image::Image,
};
use crate::{features::decode_text, raster::Band};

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
    if let Some(wkt) = child(root, "SRS") {
        georeference.declared = Declared::from_las(Some(wkt), None, true);
    }
    if let Some(text) = child(root, "GeoTransform") {
        let numbers = text.split(',').map(number).collect::<Result<Vec<_>>>()?;
        georeference.geotransform = numbers.try_into().ok().filter(georeference::is_usable);
        if georeference.geotransform.is_none() {
            fail!(Damaged, "its geotransform is not six numbers that give the cells an area");
        }
    }
    for node in root.children().filter(|node| node.has_tag_name("PAMRasterBand")) {
        let index = node.attribute("band").and_then(|band| band.parse::<usize>().ok()?.checked_sub(1));
        let Some(band) = index.and_then(|index| bands.get_mut(index)) else { continue };
        band.scale = child(node, "Scale").map_or(Ok(band.scale), number)?;
        band.offset = child(node, "Offset").map_or(Ok(band.offset), number)?;
        band.unit = child(node, "UnitType").map(String::from).or(band.unit.take());
        band.name = child(node, "Description").map(String::from).or(band.name.take());
        if let Some(exact) = exact_nodata(node) {
            band.nodata = bands::as_stored(exact, image);
        } else if let Some(text) = child(node, "NoDataValue") {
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

fn child<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.children()
        .find(|child| child.has_tag_name(name))?
        .text()
        .map(str::trim)
        .filter(|text| !text.is_empty())
}

fn number(text: &str) -> Result<f64> {
    let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    number.ok_or_else(|| damaged(format_args!("`{:.40}` is not a number", text.trim())))
}
