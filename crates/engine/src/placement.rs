//! Bringing points into a region's or a grid's coordinates, and telling which are inside.

use serde::{Deserialize, Serialize};
use swathe_core::{Error, ErrorCode, Extent, Lattice, Remedy, Result, Window, fail};
use swathe_crs::{Crs, Reprojection};
use swathe_sources::{region::Area, source::is_same_crs};

use crate::{step::Reach, tally::Tally};

/// Degrees by which the rounded rows of a global grid may overshoot a pole.
const POLE_SLACK: f64 = 0.01;
/// How many points are sampled to find a piece's typical position.
const SAMPLE: usize = 15;

#[derive(Clone, Serialize, Deserialize)]
pub struct Placement {
    /// The source and target CRS, if the points are reprojected.
    pub reprojection: Option<[Crs; 2]>,
    /// The source's extent by its header, if that is no larger than a survey tile.
    pub tile: Option<Extent>,
    /// Longitudes are brought to within 180 degrees of this one.
    pub central_meridian: Option<f64>,
    pub region: Option<Extent>,
    /// The lattice of the grid that the points go to, and the grid's window if that is already
    /// known.
    pub cells: Option<(Lattice, Option<Window>)>,
}

impl Placement {
    /// A placement that only reprojects. It does nothing unless both CRSs are known and they
    /// differ.
    pub fn between(from: Option<&Crs>, to: Option<&Crs>) -> Self {
        let differing = from.zip(to).filter(|(from, to)| !from.same_horizontal(to));
        let reprojection = differing.map(|(from, to)| [from.clone(), to.clone()]);
        Self { reprojection, tile: None, central_meridian: None, region: None, cells: None }
    }

    /// Restricts the placement to `area`, which must be in its target CRS.
    pub fn within(self, area: &Area) -> Self {
        let is_geographic = area.crs.as_ref().is_some_and(Crs::is_geographic);
        Self {
            central_meridian: is_geographic.then(|| area.extent.centre()[0]),
            region: Some(area.extent),
            ..self
        }
    }

    /// The reach of a step that applies this placement.
    pub fn reach(&self) -> Reach {
        if self.reprojection.is_some() { Reach::Piece } else { Reach::Point }
    }

    /// Converts the coordinates in place; there must be at least one point. Returns which points to
    /// keep, or `None` for all.
    pub fn apply(&self, [x, y]: [&mut [f64]; 2], tally: &mut Tally) -> Result<Option<Vec<bool>>> {
        let mut has_lost_points = false;
        if let Some([from, to]) = &self.reprojection {
            // Datum shifts depend on position. A survey tile gets one shift throughout, if its
            // points lie where its header says.
            let [here_x, here_y] = [&*x, &*y].map(typical);
            let tile = self.tile.filter(|tile| tile.contains(here_x, here_y));
            let [near_x, near_y] = tile.map_or([here_x, here_y], |tile| tile.centre());
            let transform = Reprojection::new(from, to)?.near(near_x, near_y)?;
            tally.transforms.push(transform.description().to_owned());
            // A separate loop for each case keeps branches out of the work on each point.
            let wrap = self.wrapper();
            match (self.region, self.cells) {
                (Some(region), Some((lattice, _))) => transform.columns(x, y, |x, y, margin| {
                    region.is_near_edge(wrap(x), y, margin) | lattice.is_near_edge(wrap(x), y, margin)
                }),
                (None, Some((lattice, _))) => {
                    transform.columns(x, y, |x, y, margin| lattice.is_near_edge(wrap(x), y, margin))
                }
                (region, None) => {
                    let region = region.unwrap_or(Extent::EMPTY);
                    transform.columns(x, y, |x, y, margin| region.is_near_edge(wrap(x), y, margin));
                }
            }
            has_lost_points = x.iter().zip(&*y).fold(false, |lost, (x, y)| lost | !(x + y).is_finite());
            if has_lost_points && self.region.is_none() {
                let extent = tally.source_extent;
                if from.is_geographic() {
                    check_latitudes(&extent, None)?;
                }
                fail!(
                    Crs,
                    [Remedy::reader("src_srs", "correct its CRS").choose("EPSG:n")],
                    "points within {extent} cannot be converted from {from} to {to}"
                );
            }
        }
        if self.central_meridian.is_some() {
            let wrap = self.wrapper();
            x.iter_mut().for_each(|x| *x = wrap(*x));
        }
        let extent = Extent::of(x, y);
        if self.cells.is_some() {
            tally.grid_extent = extent;
        }

        let Some(region) = self.region else { return Ok(None) };
        let is_inside = |x: f64, y: f64| match self.cells {
            Some((lattice, Some(window))) => region.contains(x, y) & lattice.holds(&window, x, y),
            _ => region.contains(x, y),
        };
        let Extent { west, east, south, north } = extent;
        if !has_lost_points && is_inside(west, north) && is_inside(east, south) {
            return Ok(None);
        }
        Ok(Some(x.iter().zip(&*y).map(|(&x, &y)| is_inside(x, y)).collect()))
    }

    /// Like [`apply`](Self::apply), for copies of x and y that are converted only to test the points against an area.
    pub fn test(&self, copies: [&mut [f64]; 2], tally: &mut Tally) -> Result<Option<Vec<bool>>> {
        let earlier = tally.transforms.len();
        let keep = self.apply(copies, tally)?;
        for description in &mut tally.transforms[earlier..] {
            description.push_str(" (only to test which points are inside; it does not move them)");
        }
        Ok(keep)
    }

    fn wrapper(&self) -> impl Fn(f64) -> f64 + Copy + use<> {
        let [west, east] =
            self.central_meridian.map_or([f64::MIN, f64::MAX], |middle| [middle - 180.0, middle + 180.0]);
        move |x| x + (if x < west { 360.0 } else { 0.0 }) - (if x >= east { 360.0 } else { 0.0 })
    }
}

/// The median of a sample, which a stray point cannot move.
fn typical(values: &[f64]) -> f64 {
    let mut sample: [f64; SAMPLE] = std::array::from_fn(|index| values[index * values.len() / SAMPLE]);
    sample.sort_by(f64::total_cmp);
    sample[SAMPLE / 2]
}

/// Fails if `extent`, in degrees, reaches beyond a pole. `swap` is the remedy that would swap x and
/// y.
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

/// Whether a point may have the same x and y in both CRSs. Many pairs of datums have no shift
/// between them.
pub fn keeps_numbers(from: Option<&Crs>, to: Option<&Crs>) -> bool {
    is_same_crs(from, to) || [from, to].iter().all(|crs| crs.is_some_and(Crs::is_geographic))
}
