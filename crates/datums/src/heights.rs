//! Computing the metres that take heights from one vertical datum to another.

use serde::{Deserialize, Serialize};
use swathe_core::{Extent, Result, fail};
use swathe_crs::{Crs, metres_per_unit};

use crate::{
    grid_id::{GridId, listed},
    points::{AreaOfUse, Assignment, Points, Shifted, accuracy_text},
    registry::Operation,
    routes::{Leg, Route},
    smooth,
    window::{Stop, Windows},
};

/// How far outside its area an operation is tried, in degrees, when none is for the place. Areas are drawn tightly
/// around coasts and borders, which grids and surveys cross.
const MARGINS: [f64; 3] = [0.0, 1.0, 5.0];
/// A link between two ellipsoids that moves nothing, and is rated no better than this many metres, gets a warning.
const LOOSE_LINK: f64 = 2.0;

/// The widest box over which a shift is interpolated, in metres. No hole in one of PROJ's grids fits between its probes.
const SMOOTH_METRES: f64 = 2000.0;
/// Fewer points are not worth a fit.
const MIN_SMOOTH_POINTS: usize = 500;

/// A shift by the registry's operations.
#[derive(Clone, Serialize, Deserialize)]
pub struct HeightShift {
    /// The CRS of the points, and their own longitudes and latitudes.
    pub crs: [Crs; 2],
    /// Such as "from NAVD88 to EGM2008".
    pub title: String,
    pub routes: Vec<Route>,
    /// What to add to the message for a point that gets no value.
    pub advice: Option<String>,
}

/// A shift by a user's raster.
#[derive(Clone, Serialize, Deserialize)]
pub struct Separation {
    pub grid: GridId,
    /// The CRS of the points and that of the raster, if they differ.
    pub crs: Option<[Crs; 2]>,
}

/// What happened on the way, for the summary and for errors.
#[derive(Default)]
struct Log {
    shifted: Shifted,
    sampled: Vec<GridId>,
}

/// The words for an operation that gave values, and its accuracy.
type Used = (String, Option<f64>);

impl HeightShift {
    /// Whether the grids that a point needs can be told from its position alone. Otherwise several may be tried.
    pub fn is_predictable(&self) -> bool {
        !self.routes.iter().flat_map(Route::choices).flatten().any(Operation::is_patchwork)
    }

    pub fn apply(&self, points: &Points, windows: &Windows) -> Result<Shifted, Stop> {
        let Points { x, y, extent } = points;
        let metres =
            (extent.east - extent.west).max(extent.north - extent.south) * metres_per_unit(&self.crs[0]);
        if x.len() >= MIN_SMOOTH_POINTS && metres <= SMOOTH_METRES && self.is_predictable() {
            let [probe_x, probe_y] = smooth::probes(extent);
            match self.at_each(&Points::new(probe_x, probe_y), windows) {
                Ok(probed) => {
                    if let Some(metres) = smooth::interpolate(extent, &probed.metres, x, y) {
                        return Ok(Shifted { metres, ..probed });
                    }
                }
                Err(Stop::Failed(_)) => {}
                // Going on without the patches would make the last digits depend on which were at hand.
                Err(wants) => return Err(wants),
            }
        }
        self.at_each(points, windows)
    }

    fn at_each(&self, points: &Points, windows: &Windows) -> Result<Shifted, Stop> {
        let degrees = points.moved(&self.crs[0], &self.crs[1])?;
        let (mut all, mut log) = (Assignment::new(&degrees), Log::default());
        for (route, margin) in
            MARGINS.iter().flat_map(|&margin| self.routes.iter().map(move |own| (own, margin)))
        {
            if !all.is_done() && route.choices().all(|choice| near(choice, &degrees, margin).next().is_some())
            {
                let follow = |points: &Points| self.follow(route, points, margin, windows, &mut log);
                all.offer(|extent| route.holds(extent, margin), false, follow)?;
            }
        }
        let mut gap = match log.sampled.is_empty() {
            true => format!("outside every grid that shifts heights {}", self.title),
            false => {
                format!("outside or on the nodata of {}, for heights {}", listed(&log.sampled), self.title)
            }
        };
        windows.remarks().chain(&self.advice).for_each(|remark| gap += &format!(". {remark}"));
        Ok(Shifted { metres: all.finish().into_flattened(), gap, ..log.shifted })
    }

    fn follow(
        &self,
        route: &Route,
        points: &Points,
        margin: f64,
        windows: &Windows,
        log: &mut Log,
    ) -> Result<Vec<[f64; 1]>, Stop> {
        let (mut total, mut ways) = (None, vec![(Vec::new(), Some(0.0))]);
        for leg in &route.legs {
            let (metres, used) = match leg {
                Leg::Surfaces { crs, operations } => {
                    let own = points.moved(&self.crs[1], crs.as_ref().unwrap_or(&self.crs[1]))?;
                    by_operations(operations, &own, margin, windows, log)?
                }
                Leg::Ellipsoids(frames) => between_ellipsoids(frames, points, log)?,
            };
            total = metres.into_iter().fold(total, add);
            let further = |(names, sum): &(Vec<String>, Option<f64>), (name, own): &Used| {
                ([&names[..], std::slice::from_ref(name)].concat(), sum.zip(*own).map(|(sum, own)| sum + own))
            };
            ways = ways.iter().flat_map(|way| used.iter().map(move |own| further(way, own))).collect();
        }
        let outside = if margin > 0.0 { ", used outside its area" } else { "" };
        for (names, accuracy) in ways {
            let steps = if names.is_empty() { "no shift needed".into() } else { names.join(" + ") };
            let text = format!("heights {}: {steps}, {}{outside}", self.title, accuracy_text(accuracy));
            log.shifted.descriptions.push(text);
        }
        Ok(total.unwrap_or_else(|| vec![[0.0]; points.x.len()]))
    }
}

/// Adds `metres` to a running total, which is `None` while it is zero everywhere.
fn add(total: Option<Vec<[f64; 1]>>, mut metres: Vec<[f64; 1]>) -> Option<Vec<[f64; 1]>> {
    if let Some(total) = total {
        metres.iter_mut().zip(total).for_each(|([own], [earlier])| *own += earlier);
    }
    Some(metres)
}

/// The operations that may be for some of the points.
fn near<'a>(
    operations: &'a [Operation],
    points: &Points,
    margin: f64,
) -> impl Iterator<Item = &'a Operation> {
    let area = AreaOfUse(points.extent);
    operations.iter().filter(move |own| own.area.meets(&area, own.margin(margin)))
}

type LegResult = Result<(Option<Vec<[f64; 1]>>, Vec<Used>), Stop>;

fn by_operations(
    operations: &[Operation],
    points: &Points,
    most: f64,
    windows: &Windows,
    log: &mut Log,
) -> LegResult {
    let (mut all, mut used) = (Assignment::new(points), Vec::new());
    // The route was chosen in the points' own datum, and these positions are in the grid's, a little way off.
    for margin in MARGINS.into_iter().filter(|&margin| margin <= most).chain([most + 0.1]) {
        for operation in near(operations, points, margin).filter(|own| margin == 0.0 || !own.is_patchwork()) {
            let holds = |extent: &Extent| operation.area.holds(extent, margin);
            let sample = |points: &Points| {
                let mut total =
                    (operation.grids.is_empty()).then(|| vec![[operation.constant]; points.x.len()]);
                for (grid, sign) in &operation.grids {
                    let mut metres = windows.sample::<1>(grid, &points.x, &points.y)?;
                    metres.iter_mut().for_each(|[value]| *value *= sign);
                    log.sampled.extend((!log.sampled.contains(grid)).then(|| grid.clone()));
                    let has_values = metres.iter().any(|[value]| !value.is_nan());
                    total = add(total, metres);
                    // The next grid might be a large download.
                    if !has_values {
                        break;
                    }
                }
                Ok(total.unwrap_or_default())
            };
            if !all.is_done() && all.offer(holds, operation.is_patchwork(), sample)? {
                let own = (operation.description(), operation.accuracy);
                used.extend((!used.contains(&own)).then_some(own));
            }
        }
    }
    Ok((Some(all.finish()), used))
}

fn between_ellipsoids([from, to]: &[Crs; 2], points: &Points, log: &mut Log) -> LegResult {
    let transform = points.transform(from, to)?;
    let used = vec![(transform.shift_name(), transform.accuracy())];
    if transform.is_copy() {
        if transform.accuracy().is_none_or(|metres| metres >= LOOSE_LINK) {
            log.shifted.warnings.push(format!(
                "the ellipsoids of {} and {} are taken as one, as in PROJ, so heights may be off by up to 2 m",
                from.name(),
                to.name()
            ));
        }
        return Ok((None, used));
    }
    let rise = |(&x, &y): (&f64, &f64)| -> Result<[f64; 1]> {
        let Some(metres) = transform.rise(x, y) else {
            fail!(
                Crs,
                "the datum shift `{}` uses a method that Swathe lacks for heights",
                transform.shift_name()
            )
        };
        Ok([metres])
    };
    Ok((Some(points.x.iter().zip(&*points.y).map(rise).collect::<Result<_>>()?), used))
}

impl Separation {
    pub fn apply(&self, points: &Points, windows: &Windows) -> Result<Shifted, Stop> {
        let grid = &self.grid;
        let own = self.crs.as_ref().map_or(Ok(points.borrowed()), |[from, to]| points.moved(from, to))?;
        Ok(Shifted {
            metres: windows.sample::<1>(grid, &own.x, &own.y)?.into_flattened(),
            descriptions: vec![format!("heights by adding {grid}, accuracy unknown")],
            gap: format!("outside or on the nodata of {grid}"),
            ..Shifted::default()
        })
    }
}
