//! The `las-write` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, Spelling, fail};
use swathe_engine::portable::WorkerType;
use swathe_formats::las::write::PointFormats;
use swathe_products::write::{Format, LasKind, LasSettings};

use super::write::WriteOptions;
use crate::chain::{Chain, Hook};

/// Writes LAS, LAZ or COPC, as the output's name ends in `.las`, `.laz` or `.copc.laz`, with every attribute.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LasWriteArgs {
    #[serde(flatten)]
    pub common: WriteOptions,
    #[serde(flatten)]
    pub las: LasOptions,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LasOptions {
    /// The step that coordinates are rounded to in LAS: one number, or x/y/z. Default: one that keeps the sources' precision.
    pub scale: Option<Spelling>,
    /// Where LAS counts those steps from, as x/y/z. Default: the sources', or one near the points.
    pub offset: Option<Spelling>,
    /// The LAS point format, from 0 to 10. Fields that it lacks become extra bytes. Default: the shortest that has them all.
    pub point_format: Option<u8>,
}

impl LasOptions {
    pub fn format(&self, ending: &str) -> Result<Format> {
        let kind = match ending {
            "las" => LasKind::Plain,
            "laz" => LasKind::Compressed,
            "copc.laz" => LasKind::Copc,
            _ => fail!(InvalidArgument, "the output's name must end in .las, .laz or .copc.laz"),
        };
        let formats = match self.point_format {
            None if kind == LasKind::Copc => PointFormats::Copc,
            None => PointFormats::Any,
            Some(number @ (..6 | 9..)) if kind == LasKind::Copc => {
                fail!(InvalidArgument, "`point_format` is 6, 7 or 8 in COPC, not {number}")
            }
            Some(number @ ..=10) => PointFormats::Only(number),
            Some(number) => fail!(InvalidArgument, "`point_format` is from 0 to 10, not {number}"),
        };
        let scale = axes("scale", self.scale.as_ref(), 1e-12..1e9)?;
        let offset = axes("offset", self.offset.as_ref(), -1e15..1e15)?;
        Ok(Format::Las(LasSettings { kind, formats, scale, offset }))
    }
}

fn axes(name: &str, given: Option<&Spelling>, allowed: std::ops::Range<f64>) -> Result<Option<[f64; 3]>> {
    let Some(given) = given else { return Ok(None) };
    let number = |item: &String| item.parse().ok().filter(|number| allowed.contains(number));
    match given.items().iter().map(number).collect::<Option<Vec<f64>>>().as_deref() {
        Some(&[all]) => Ok(Some([all; 3])),
        Some(&[x, y, z]) => Ok(Some([x, y, z])),
        _ => fail!(
            InvalidArgument,
            "`{name}` takes one number or three, from {:e} to {:e}, not `{given}`",
            allowed.start,
            allowed.end
        ),
    }
}

impl Hook for LasWriteArgs {
    const NAMES: &'static [&'static str] = &["las-write", "las_write"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        let format = self.las.format(&self.common.ending()?)?;
        self.common.plan(format, chain)
    }
}
