//! Bringing a warped raster's heights to another datum or unit.

use swathe_core::{Host, Result, Window};
use swathe_crs::{Crs, Heights, metres_per_unit};
use swathe_engine::{
    datums::{CellShift, shift_to},
    pipeline::Pipeline,
};
use swathe_formats::raster::place;
use swathe_job::options::RunOptions;
use swathe_raster::warp::{between_nodes, raise};
use swathe_sources::{sampling::Sampling, source::Source};

/// Over this many metres, the shift between two datums departs from a straight line by under a millimetre.
const STRAIGHT_METRES: f64 = 50.0;
const MOST_STEP: f64 = 16.0;

pub struct HeightChange {
    /// The datum and unit of the new heights.
    pub heights: Heights,
    pub shift: Option<CellShift>,
    /// The new units in one of the old, and in a metre. They are negative for depths.
    factors: [f64; 2],
    /// The shift is found at every so many of the new cells, and interpolated between.
    step: u32,
}

impl HeightChange {
    /// The change that the vertical part of `wanted` and the source's `vert_grid` ask for, if there is any. The new
    /// cells are those of `sampling`.
    pub async fn new(
        host: &impl Host,
        options: &RunOptions,
        source: &Source,
        wanted: Heights,
        sampling: &Sampling,
    ) -> Result<Option<Self>> {
        let (mut pipeline, own_unit) = (Pipeline::new(source), source.z_unit());
        wanted.datum.iter().try_for_each(|datum| shift_to(&mut pipeline, datum))?;
        let shift = CellShift::of(host, options, &pipeline).await?;
        let sign = if wanted.are_depths() { -1.0 } else { 1.0 };
        let unit = wanted.unit.as_ref().filter(|unit| !unit.same_as(&own_unit)).unwrap_or(&own_unit);
        let factors = [sign * own_unit.metres / unit.metres, sign / unit.metres];
        if shift.is_none() && factors[0] == 1.0 {
            return Ok(None);
        }
        let heights = Heights {
            datum: wanted.datum.or(pipeline.datum.take().filter(|_| !pipeline.is_on_any_datum)),
            unit: wanted.unit.or(source.declared.heights.unit.clone()),
        };
        let crs: Option<&Crs> = sampling.reprojection.as_ref().map(|[new, _]| new).or(source.crs());
        let cell_metres = sampling.grid[1].max(-sampling.grid[5]) * crs.map_or(1.0, metres_per_unit);
        // A user's own separation may be as rough as the cells are fine.
        let most = if source.settings.args.vert_grid.is_some() { 1.0 } else { MOST_STEP };
        Ok(Some(Self {
            heights,
            shift,
            factors,
            step: (STRAIGHT_METRES / cell_metres).clamp(1.0, most) as u32,
        }))
    }

    /// Changes the `cells` of `window`, which are in rows.
    pub async fn apply(
        &self,
        host: &impl Host,
        sampling: &Sampling,
        window: Window,
        cells: &mut [f32],
    ) -> Result<()> {
        let Some(shift) = &self.shift else {
            raise(cells, &vec![0.0; cells.len()], self.factors);
            return Ok(());
        };
        let mut metres = vec![f64::NAN; cells.len()];
        if self.step > 1 {
            let ([x, y], step) =
                (place(&sampling.grid, window.first.map(|at| at as f64 + 0.5)), f64::from(self.step));
            let grid = [x, sampling.grid[1] * step, 0.0, y, 0.0, sampling.grid[5] * step];
            let nodes = Window { first: [0; 2], size: window.size.map(|cells| (cells - 1) / self.step + 2) };
            let [x, y] = Sampling { grid, ..sampling.clone() }.places(nodes, 0.0)?;
            if x.iter().chain(&y).all(|at| at.is_finite()) {
                metres = between_nodes(&shift.metres(host, &x, &y).await?, self.step, window.size);
            }
        }
        // Near the edge of a datum's grid, each cell is asked for by itself.
        let open = Vec::from_iter((0..cells.len()).filter(|&at| metres[at].is_nan() && !cells[at].is_nan()));
        if !open.is_empty() {
            let [x, y] =
                sampling.places(window, 0.5)?.map(|all| Vec::from_iter(open.iter().map(|&at| all[at])));
            let exact = shift.metres(host, &x, &y).await?;
            if let Some(gap) = exact.iter().position(|metres| metres.is_nan()) {
                shift.refuse_gap([x[gap], y[gap]])?;
            }
            open.into_iter().zip(exact).for_each(|(at, exact)| metres[at] = exact);
        }
        raise(cells, &metres, self.factors);
        Ok(())
    }
}
