//! The `raster_metadata` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, Spelling, fail};
use swathe_formats::geotiff::{Labels, is_plain_name};

use super::{
    dem::Dem,
    hook::{Chunking, Inputs, OutputKind, OutputOptions, RasterHook, Replaces},
    raster_warp::KeepHeights,
};

/// Gives tags and band names to the DEM that the run made last, in place, or else to a copy of each raster entry.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RasterMetadataArgs {
    /// Names and values, as in `Project=CRM,Author=NOAA`.
    pub tags: Option<String>,
    /// Names for the bands, from the first: a list, or text with commas.
    pub bands: Option<Spelling>,
    /// Lets a raster of several bands be written with only its first.
    pub strip_bands: bool,
    #[serde(flatten)]
    pub output: OutputOptions,
    #[serde(flatten)]
    #[doc(hidden)]
    pub _chunking: Chunking,
}

/// A comma that no `name=` follows is part of a value. The last of two tags with one name counts.
fn parse_tags(text: &str) -> Result<Vec<(String, String)>> {
    let mut tags: Vec<(String, String)> = Vec::new();
    for part in text.split(',').filter(|part| !part.trim().is_empty()) {
        match (part.split_once('='), tags.last_mut()) {
            (Some((name, value)), _) if is_plain_name(name.trim()) => {
                tags.retain(|(earlier, _)| !earlier.eq_ignore_ascii_case(name.trim()));
                tags.push((name.trim().to_owned(), value.trim().to_owned()));
            }
            (None, Some((_, value))) => *value += &format!(",{}", part.trim_end()),
            _ => fail!(
                InvalidArgument,
                "`{part}` in `tags` is not NAME=VALUE, with no quote, <, > or & in the name"
            ),
        }
    }
    Ok(tags)
}

impl RasterHook for RasterMetadataArgs {
    const NAMES: &'static [&'static str] = &["raster_metadata", "raster-metadata"];
    const OUTPUT: OutputKind = OutputKind::dem("_tagged");
    const REPLACES: Replaces = Replaces::ItsDem;
    type Operation = KeepHeights;

    fn output(&self) -> &OutputOptions {
        &self.output
    }

    fn inputs(&self) -> Result<Inputs> {
        let tags = parse_tags(self.tags.as_deref().unwrap_or_default())?;
        let band_names = self.bands.as_ref().map(|names| names.parted_at(&[','])).unwrap_or_default();
        if tags.is_empty() && band_names.is_empty() {
            fail!(InvalidArgument, "it needs `tags` or `bands`");
        }
        Ok(Inputs {
            labels: Some(Labels { tags, band_names }),
            keeps_bands: !self.strip_bands,
            ..Inputs::default()
        })
    }

    fn plan(&self, _: &Dem) -> Result<KeepHeights> {
        Ok(KeepHeights)
    }
}
