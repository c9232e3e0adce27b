//! The `.aux.xml` beside a raster, where GIS programs keep what the file itself does not.

use roxmltree::{Document, Node};
use swathe_core::{ErrorCode, File, Result, is_url};
use swathe_crs::Declared;

use crate::{
    features::decode_text,
    raster::Band,
    xml::{child_number, child_text, geotransform},
};

/// The suffixes of the files in which GIS programs override a raster's tags, mask and overviews.
pub const OVERRIDING: [&str; 3] = ["aux.xml", "msk", "ovr"];
/// The limit on a file beside a raster.
pub const MAX_BYTES: u64 = 64 << 20;

/// The text of the file, which is empty if there is none.
#[derive(Default)]
pub struct Auxiliary(String);

impl Auxiliary {
    /// A remote raster's is ignored, since looking would double the requests to open it.
    pub async fn read(file: &dyn File) -> Result<Self> {
        if is_url(file.location()) {
            return Ok(Self::default());
        }
        let bytes = file.read_beside(&format!("{}.aux.xml", file.name()), MAX_BYTES).await?;
        Ok(Self(bytes.map(|bytes| decode_text(&bytes)).unwrap_or_default()))
    }

    /// Overrides what the raster says, as GDAL does. `nodata` turns a nodata value's text into what a cell stores.
    pub fn amend(
        &self,
        declared: &mut Declared,
        place: &mut Option<[f64; 6]>,
        bands: &mut [Band],
        nodata: &dyn Fn(&str) -> Result<Option<f64>>,
    ) -> Result<()> {
        if self.0.trim().is_empty() {
            return Ok(());
        }
        let mut amend = || -> Result<()> {
            let document =
                Document::parse(&self.0).map_err(|cause| ErrorCode::Damaged.error(cause.to_string()))?;
            let root = document.root_element();
            if let Some(wkt) = child_text(root, "SRS") {
                *declared = Declared::from_las(Some(wkt), None, true);
            }
            *place = geotransform(root)?.or(*place);
            for node in root.children().filter(|node| node.has_tag_name("PAMRasterBand")) {
                let index =
                    node.attribute("band").and_then(|band| band.parse::<usize>().ok()?.checked_sub(1));
                let Some(band) = index.and_then(|index| bands.get_mut(index)) else { continue };
                band.scale = child_number(node, "Scale", band.scale)?;
                band.offset = child_number(node, "Offset", band.offset)?;
                band.unit = child_text(node, "UnitType").map(String::from).or(band.unit.take());
                band.name = child_text(node, "Description").map(String::from).or(band.name.take());
                if let Some(text) = exact_nodata(node).as_deref().or(child_text(node, "NoDataValue")) {
                    band.nodata = nodata(text)?;
                }
            }
            Ok(())
        };
        amend().map_err(|error| error.within("the .aux.xml beside it"))
    }
}

/// All the digits of the nodata value. GDAL writes 15, and adds the bytes in hex if the value needs more.
fn exact_nodata(band: Node) -> Option<String> {
    let hex = band.children().find(|child| child.has_tag_name("NoDataValue"))?.attribute("le_hex_equiv")?;
    let bits = u64::from_str_radix(hex, 16).ok().filter(|_| hex.len() == 16)?;
    Some(f64::from_bits(bits.swap_bytes()).to_string())
}
