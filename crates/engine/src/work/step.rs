//! Maps from points to points.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Error, ErrorCode, Extent, Lattice, Remedy, Result, Window, fail};
use swathe_formats::Correction;
use swathe_sources::preview;

use super::{
    Tally,
    filter::{Filter, Test},
    placement::Placement,
    thin::Pick,
};
use crate::{classes::ClassFilter, custom::Handover};

/// Degrees by which the rounded rows of a global grid may overshoot a pole.
const POLE_SLACK: f64 = 0.01;

#[derive(Clone, Serialize, Deserialize)]
pub enum Step {
    /// Keeps this part of the points, for a preview.
    Sample(f64),
    Select(ClassFilter),
    Filter(Filter),
    /// Gives the points other coordinates, and removes those outside the grid if there is one.
    Move(Placement),
    /// Removes the points outside a region, and leaves the others' coordinates alone.
    Clip(Placement),
    /// Keeps the points in one task's cells, and makes the tally's extent theirs.
    Tile(Lattice, Window),
    ScaleHeights(f64),
    Constant(String, f64),
    /// Brings a source's weight and uncertainty into its points' own `w` and `u`, where those are read.
    Weigh {
        weight: f64,
        uncertainty: f64,
    },
    /// Removes the points whose `w` is zero, and refuses one that is no weight.
    DropWeightless,
    /// Gives class 0 to points that have none.
    AddClasses,
    KeepColumns(Vec<String>),
    /// A `Route` is cut here.
    Custom(#[serde(skip)] Box<Handover>),
    Correct(Correction),
    /// Refuses a piece that was read with a y beyond the poles. It holds what would swap the source's x and y.
    CheckLatitudes(Option<Remedy>),
    /// Brings x to within half a period of the middle, on a map that repeats.
    Wrap {
        middle: f64,
        period: f64,
    },
}

impl Step {
    /// The columns that it reads, beside x, y and z.
    pub fn columns(&self) -> Vec<&str> {
        match self {
            Self::Select(filter) => filter.columns(),
            Self::Filter(Filter { test, verdict }) => {
                let field = if let Test::Field(name, _) = test { Some(name.as_str()) } else { None };
                field.into_iter().chain(verdict.reads_classes().then_some("classification")).collect()
            }
            Self::Custom(handover) => handover.reads.iter().map(String::as_str).collect(),
            Self::DropWeightless => vec!["w"],
            _ => vec![],
        }
    }

    pub fn is_custom(&self) -> bool {
        matches!(self, Self::Custom(_))
    }

    pub fn thins(&self) -> bool {
        matches!(self, Self::Filter(Filter { test: Test::Thin { .. }, .. }))
    }

    /// The class that it gives to the points that it flags.
    pub fn flag(&self) -> Option<u8> {
        if let Self::Filter(filter) = self { filter.verdict.flag } else { None }
    }

    /// What it keeps of a piece, if it thins.
    pub fn pick(&self, key: u64) -> Option<Pick> {
        match self {
            Self::Filter(Filter { test: Test::Thin { picks, .. }, .. }) => picks.as_ref()?.get(&key).cloned(),
            _ => None,
        }
    }

    /// Takes a chunk of at least one point.
    pub fn apply(&self, chunk: &mut Chunk, pick: Option<&Pick>, tally: &mut Tally) -> Result<()> {
        let mut keep = None;
        match self {
            Self::Sample(part) => {
                tally.left_out.thinned += chunk.retain(&preview::sample(chunk.length, *part))
            }
            Self::Select(filter) => filter.apply(chunk, &mut tally.left_out)?,
            Self::Filter(filter) => filter.apply(chunk, pick, tally)?,
            Self::Move(placement) => keep = placement.apply(chunk.floats(["x", "y"])?, tally)?,
            Self::Clip(placement) => {
                let [mut x, mut y] = chunk.floats(["x", "y"])?.map(|column| column.to_vec());
                keep = placement.apply([&mut x, &mut y], tally)?;
            }
            Self::Tile(lattice, cells) => {
                let [x, y] = chunk.floats(["x", "y"])?;
                let held: Vec<bool> = x.iter().zip(&*y).map(|(&x, &y)| lattice.holds(cells, x, y)).collect();
                tally.left_out.outside_region += chunk.retain(&held);
                let [x, y] = chunk.floats(["x", "y"])?;
                tally.grid_extent = Extent::of(x, y);
            }
            Self::ScaleHeights(factor) => {
                ["z", "u"].into_iter().for_each(|name| map(chunk, name, |value| value * factor))
            }
            Self::Correct(correction) => tally.left_out.nodata += correction.apply(chunk)?,
            Self::CheckLatitudes(swap) => check_latitudes(&tally.source_extent, swap.as_ref())?,
            Self::Wrap { middle, period } => {
                map(chunk, "x", |x| x - period * ((x - middle) / period + 0.5).floor())
            }
            Self::Weigh { weight, uncertainty } => {
                map(chunk, "w", |w| w * weight);
                map(chunk, "u", |u| if u.is_nan() { *uncertainty } else { u.hypot(*uncertainty) });
            }
            Self::DropWeightless => {
                let [weights] = chunk.floats(["w"])?;
                if let Some(weight) = weights.iter().find(|weight| !(weight.is_finite() && **weight >= 0.0)) {
                    fail!(Damaged, "a point has the weight {weight}, and a weight must be zero or more");
                }
                let keep: Vec<bool> = weights.iter().map(|&weight| weight > 0.0).collect();
                tally.left_out.weightless += chunk.retain(&keep);
            }
            Self::Constant(name, value) => {
                chunk.columns.push((name.clone(), vec![*value; chunk.length].into()))
            }
            Self::AddClasses => {
                chunk.columns.push(("classification".into(), vec![0_u8; chunk.length].into()))
            }
            Self::Custom(_) => fail!(Internal, "a custom hook cannot run in a worker"),
            Self::KeepColumns(names) => chunk.columns.retain(|(name, _)| names.contains(name)),
        }
        tally.left_out.outside_region += keep.map_or(0, |keep| chunk.retain(&keep));
        Ok(())
    }
}

/// Fails if longitudes and latitudes that span `extent` are not on the globe.
pub fn check_latitudes(extent: &Extent, swap: Option<&Remedy>) -> Result<()> {
    let latitude = if extent.north > -extent.south { extent.north } else { extent.south };
    if extent.is_empty() || latitude.abs() <= 90.0 + POLE_SLACK {
        return Ok(());
    }
    let Extent { west, east, south, north } = *extent;
    let correct = Some(Remedy::reader("src_srs", "correct its CRS").choose("EPSG:n"));
    let (cause, remedies) = match Extent::from([south, north, west, east]).fits_degrees() {
        true => ("x and y seem to be swapped, and x must be the longitude", [swap.cloned(), correct]),
        false => {
            let crop = Remedy::region("leave out stray points");
            ("its coordinates may not be degrees", [correct, Some(crop)])
        }
    };
    let message = format!("it has a latitude of {latitude}, which is beyond the pole: {cause}");
    Err(remedies.into_iter().flatten().fold(ErrorCode::Crs.error(message), Error::with))
}

/// Changes a column, if the chunk has it.
fn map(chunk: &mut Chunk, name: &str, change: impl Fn(f64) -> f64) {
    if let Ok([values]) = chunk.floats([name]) {
        values.iter_mut().for_each(|value| *value = change(*value));
    }
}
