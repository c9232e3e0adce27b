//! Applying shifts by grids in a worker, from the patches that the driver sends with each piece.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Error, ErrorCode, Remedy, Result, deferred_in_unit};
use swathe_crs::{Crs, VerticalDatum};
use swathe_datums::{Shift, Shifted, Stop, Windows};

use crate::{
    placement::Placement,
    portable::decode,
    step::{Change, Effects, Reach, Step, StepContext},
    tally::Unserved,
};

/// Adds to z an amount that depends on where each point is.
#[derive(Serialize, Deserialize)]
pub struct ShiftHeights {
    /// The CRS of x and y.
    pub crs: Option<Crs>,
    pub amount: Amount,
    /// What one metre upward comes to in z.
    pub per_metre: f64,
    /// Whether a point that no grid covers is left out. Otherwise it is an error.
    pub drops: bool,
    /// The file whose datum the points are brought to, if the user named none. Digests leave it out, since a plan's
    /// tasks know files by other paths.
    #[serde(skip)]
    pub model: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub enum Amount {
    /// From the first datum to the second.
    Between([VerticalDatum; 2]),
    /// The values of the raster at this path or URL.
    Raster(String),
    Metres(f64),
}

/// What a step is given as [`prepared`](StepContext::prepared), to shift a piece by.
#[derive(Clone, Serialize, Deserialize)]
pub struct Carried {
    pub shift: Shift,
    pub windows: Windows,
    /// The area outside which no point is used, so that a point there needs no grid.
    pub region: Option<Placement>,
}

impl Carried {
    /// The shift at each point. If a patch is lacking, this empties the chunk and asks the driver to try again.
    fn apply(&self, chunk: &mut Chunk, context: &mut StepContext) -> Result<Option<Shifted>> {
        let [x, y] = chunk.floats(["x", "y"])?;
        match self.shift.apply(x, y, &self.windows) {
            Ok(shifted) => Ok(Some(shifted)),
            Err(Stop::Failed(error)) => Err(error),
            Err(Stop::Wants(..)) => {
                context.tally.unserved = Some(Unserved { step: 0, positions: [x.to_vec(), y.to_vec()] });
                chunk.retain(&vec![false; chunk.length]);
                Ok(None)
            }
        }
    }
}

impl Step for ShiftHeights {
    fn effects(&self) -> Effects {
        Effects { reach: Reach::Piece, ..Effects::per_point(&[], &[("z", Change::Recomputed)]) }
    }

    fn apply(&self, chunk: &mut Chunk, context: &mut StepContext) -> Result<()> {
        deferred_in_unit(|| self.shift(chunk, context))
    }
}

impl ShiftHeights {
    fn shift(&self, chunk: &mut Chunk, context: &mut StepContext) -> Result<()> {
        let carried: Carried = decode(context.prepared)?;
        let Some(shifted) = carried.apply(chunk, context)? else { return Ok(()) };
        context.tally.transforms.extend_from_slice(&shifted.descriptions);
        context.tally.cautions.extend_from_slice(&shifted.warnings);
        let [x, y, z] = chunk.floats(["x", "y", "z"])?;
        if shifted.add_to(z, self.per_metre) {
            return Ok(());
        }
        let keep: Vec<_> = shifted.metres.iter().map(|metres| !metres.is_nan()).collect();
        let gaps: Vec<_> = (0..keep.len()).filter(|&at| !keep[at]).map(|at| [x[at], y[at]]).collect();
        let mut used = gaps.clone();
        if let Some(region) = &carried.region {
            let (mut x, mut y): (Vec<_>, Vec<_>) = gaps.iter().map(|&[x, y]| (x, y)).unzip();
            if let Some(is_inside) = region.apply([&mut x, &mut y], &mut Default::default())? {
                used =
                    gaps.into_iter().zip(is_inside).filter_map(|(at, is_in)| is_in.then_some(at)).collect();
            }
        }
        if let Some(&position) = used.first().filter(|_| !self.drops) {
            return Err(gap_error(position, &shifted.gap));
        }
        context.tally.left_out.unshifted += used.len() as u64;
        context.tally.left_out.outside_region += chunk.retain(&keep) - used.len() as u64;
        Ok(())
    }
}

/// The error for a point that gets no shift. `gap` is from [`Shifted`].
pub fn gap_error([x, y]: [f64; 2], gap: &str) -> Error {
    ErrorCode::Crs
        .error(format!("the point at {x}, {y} is {gap}"))
        .with(Remedy::reader("drop_unshifted", "leave out such points"))
}

/// Like [`Placement::apply`], where a grid shifts the points to the other datum.
pub fn place_by_grids(
    placement: &Placement,
    chunk: &mut Chunk,
    context: &mut StepContext,
) -> Result<Option<Vec<bool>>> {
    let Some(shifted) = decode::<Carried>(context.prepared)?.apply(chunk, context)? else { return Ok(None) };
    let [x, y] = chunk.floats(["x", "y"])?;
    x.iter_mut().zip(&mut *y).zip(shifted.positions).for_each(|((x, y), moved)| [*x, *y] = moved);
    let onward = |[_, to]: &[Crs; 2]| Some([to.geographic()?, to.clone()]);
    let projection = Placement {
        reprojection: placement.reprojection.as_ref().and_then(onward),
        tile: None,
        ..placement.clone()
    };
    let earlier = context.tally.transforms.len();
    let keep = projection.apply([x, y], context.tally)?;
    context.tally.transforms.splice(earlier.., shifted.descriptions);
    Ok(keep)
}
