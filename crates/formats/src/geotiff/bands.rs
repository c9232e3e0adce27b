//! The bands' nodata, scale, offset, unit and name, from GDAL's two TIFF tags.

use swathe_core::{ErrorCode, NumberType, Result, fail};

use super::{directory::Directory, image::Image};
use crate::raster::Band;

pub const GDAL_METADATA: u16 = 42112;
const GDAL_NODATA: u16 = 42113;

/// Describes each band. `heights` is the scale and offset to use for a lone band if GDAL's tags give none.
pub async fn read(directory: &Directory<'_>, image: &Image, heights: Option<[f64; 2]>) -> Result<Vec<Band>> {
    // GDAL writes nodata as text, but THREDDS long wrote it as a number.
    let nodata = match directory.number(GDAL_NODATA).await? {
        Some(number) => as_stored(number, image),
        None => nodata(&directory.text(GDAL_NODATA).await?, image)?,
    };
    let [scale, offset] = heights.filter(|_| image.samples == 1).unwrap_or([1.0, 0.0]);
    let mut bands = vec![Band { nodata, scale, offset, ..Band::default() }; image.samples];
    // Users' own items may not be valid XML, so the items that matter here are parsed one by one.
    let metadata = directory.text(GDAL_METADATA).await?;
    for item in metadata.split("<Item ").skip(1).filter_map(|rest| Some(rest.split_once('<')?.0)) {
        if item.contains("role=") {
            apply(&format!("<Item {item}</Item>"), &mut bands)
                .map_err(|error| error.within("GDAL metadata"))?;
        }
    }
    if let Some(band) = bands.iter().position(|band| !(band.scale.is_finite() && band.offset.is_finite())) {
        fail!(Damaged, "the scale or offset of band {} is not a number", band + 1);
    }
    Ok(bands)
}

fn apply(item: &str, bands: &mut [Band]) -> Result<()> {
    let document =
        roxmltree::Document::parse(item).map_err(|cause| ErrorCode::Damaged.error(cause.to_string()))?;
    let item = document.root_element();
    let band = item.attribute("sample").and_then(|sample| bands.get_mut(sample.parse::<usize>().ok()?));
    let (Some(band), Some(text)) = (band, item.text().map(str::trim)) else { return Ok(()) };
    // GDAL escapes text twice.
    let plain = || unescaped(text);
    match item.attribute("role") {
        Some("scale") => band.scale = text.parse().unwrap_or(f64::NAN),
        Some("offset") => band.offset = text.parse().unwrap_or(f64::NAN),
        Some("unittype") => band.unit = Some(plain()),
        Some("description") => band.name = Some(plain()),
        _ => {}
    }
    Ok(())
}

pub fn unescaped(text: &str) -> String {
    let escapes = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&amp;", "&")];
    escapes.iter().fold(text.to_owned(), |text, (escape, plain)| text.replace(escape, plain))
}

pub fn nodata(text: &str, image: &Image) -> Result<Option<f64>> {
    let text = text.split('\0').next().unwrap_or_default().trim();
    Ok(match text.replace(',', ".").parse::<f64>() {
        // The largest `f64` overflows once it is rounded to 15 digits.
        Ok(nodata) if text.ends_with(|last: char| last.is_ascii_digit()) => {
            as_stored(nodata.clamp(f64::MIN, f64::MAX), image)
        }
        Ok(nodata) => as_stored(nodata, image),
        _ if text.is_empty() => None,
        // Windows once wrote `1.#QNAN` and `-1.#INF`.
        _ if text.contains(".#") => as_stored(f64::NAN, image),
        _ => {
            fail!(Damaged, "the nodata value `{}` is not a number", text.chars().take(40).collect::<String>())
        }
    })
}

/// The nodata value rounded to the image's number type. None if no cell can hold it.
pub fn as_stored(nodata: f64, image: &Image) -> Option<f64> {
    let bits = 8 * image.encoding.number.size() as i32;
    let within = |least: f64| (least..=least + 2_f64.powi(bits) - 1.0).contains(&nodata).then_some(nodata);
    match image.encoding.number {
        NumberType::F32 if image.encoding.bits == 16 => Some(half::f16::from_f64(nodata).to_f64()),
        NumberType::F32 if nodata.is_finite() => Some((nodata as f32).clamp(f32::MIN, f32::MAX).into()),
        NumberType::F32 | NumberType::F64 => Some(nodata),
        NumberType::U8 | NumberType::U16 | NumberType::U32 | NumberType::U64 => within(0.0),
        NumberType::I8 | NumberType::I16 | NumberType::I32 | NumberType::I64 => {
            within(-(2_f64.powi(bits - 1)))
        }
    }
}
