//! Moving points from one CRS to another: unproject, shift the datum, project.

mod columns;
mod envelope;
mod fit;
mod ground;
mod rounding;
mod routes;
mod shift;
mod side;
mod stretch;

use std::cell::RefCell;
use std::fmt;
use std::sync::{Arc, OnceLock};

use swathe_core::{Result, fail};

use crate::Crs;
pub use ground::Ground;
use rounding::Rounding;
use routes::Route;
pub(crate) use shift::states_listed_shift;
use side::Side;
pub use stretch::Stretch;

/// How many pairs of CRSs each thread keeps prepared.
const CACHED_PLANS: usize = 32;

thread_local! {
    static PLANS: RefCell<Vec<Arc<Plan>>> = const { RefCell::new(Vec::new()) };
}

/// Everything about a pair of CRSs that does not depend on the position.
struct Plan {
    from: Crs,
    to: Crs,
    /// None if the two CRSs are the same, in which case their definitions are not needed.
    sides: Option<Arc<[Side; 2]>>,
    /// The candidate datum shifts, best first, each with its transform, which is built on first use.
    routes: Vec<(Route, OnceLock<Result<Transform>>)>,
}

impl Plan {
    fn new(from: &Crs, to: &Crs) -> Result<Self> {
        let (sides, routes) = if from.same_horizontal(to) {
            (None, vec![Route::same_datum()])
        } else {
            let sides = [Side::new(from)?, Side::new(to)?];
            let routes = routes::between(&sides[0].geodetic, &sides[1].geodetic);
            if routes.is_empty() {
                fail!(
                    Crs,
                    "no shift from the datum of {from} to that of {to} is known without a grid, and ignoring the \
                     difference could misplace points by hundreds of metres; give a CRS that includes the shift \
                     (TOWGS84 or +towgs84)"
                );
            }
            (Some(Arc::new(sides)), routes)
        };
        let routes = routes.into_iter().map(|route| (route, OnceLock::new())).collect();
        Ok(Self { from: from.clone(), to: to.clone(), sides, routes })
    }

    fn transform(&self, route: &Route) -> Result<Transform> {
        let shifts = route.compile()?;
        let is_copy = self.sides.is_none()
            || (shifts.is_empty() && self.from.is_geographic() && self.to.is_geographic());
        Ok(Transform(Arc::new(Stages {
            description: format!("{} to {}: {}", self.from, self.to, route.description()),
            from: self.from.clone(),
            to: self.to.clone(),
            sides: self.sides.clone(),
            shifts,
            rounding: (!is_copy).then(|| Rounding::of(&self.to)),
        })))
    }
}

/// A change of horizontal CRS, before a datum shift is chosen for a particular place.
#[derive(Clone)]
pub struct Reprojection(Arc<Plan>);

impl Reprojection {
    /// Prepares the reprojection, or takes it from this thread's cache.
    pub fn new(from: &Crs, to: &Crs) -> Result<Self> {
        PLANS.with_borrow_mut(|plans| {
            let is_wanted = |plan: &&Arc<Plan>| {
                plan.from.definition() == from.definition() && plan.to.definition() == to.definition()
            };
            if let Some(plan) = plans.iter().find(is_wanted) {
                return Ok(Self(plan.clone()));
            }
            let plan = Arc::new(Plan::new(from, to)?);
            plans.truncate(CACHED_PLANS - 1);
            plans.insert(0, plan.clone());
            Ok(Self(plan))
        })
    }

    /// The transform for data around this position in the source CRS. Only the position affects the choice.
    pub fn near(&self, x: f64, y: f64) -> Result<Transform> {
        let Plan { from, to, sides, routes } = &*self.0;
        let position = sides.as_ref().and_then(|sides| sides[0].to_degrees([x, y]));
        let chosen = routes.iter().find(|(route, _)| route.covers(position));
        match (chosen, position) {
            (Some((route, built)), _) if position.is_some() || routes.len() == 1 => {
                built.get_or_init(|| self.0.transform(route)).clone()
            }
            (_, None) => {
                fail!(Crs, "the position {x}, {y} is outside what {from} can hold; is that the data's CRS?")
            }
            (_, Some([longitude, latitude])) => fail!(
                Crs,
                "no shift from the datum of {from} to that of {to} is known at longitude {longitude:.3}, \
                 latitude {latitude:.3}; check that the data lies where these CRSs are used"
            ),
        }
    }
}

/// A change of horizontal CRS with its datum shift settled. It is cheap to clone.
#[derive(Clone)]
pub struct Transform(Arc<Stages>);

struct Stages {
    description: String,
    from: Crs,
    to: Crs,
    sides: Option<Arc<[Side; 2]>>,
    shifts: Vec<proj_core::Transform>,
    /// None between equal or merely renamed CRSs, where the output must equal the input to the last bit.
    rounding: Option<Rounding>,
}

impl Transform {
    /// The two CRSs, the datum shift and its accuracy.
    pub fn description(&self) -> &str {
        &self.0.description
    }

    /// Transforms one point, to about a micrometre. None if it is outside either CRS's domain. Longitudes come out
    /// between -180 and 180.
    pub fn point(&self, x: f64, y: f64) -> Option<[f64; 2]> {
        let position = self.unrounded(x, y)?;
        Some(self.0.rounding.map_or(position, |rounding| rounding.position(position)))
    }

    /// Rounds an [`envelope`](Self::envelope) to about a tenth of a millimetre, for use as a grid's edges.
    pub fn rounded(&self, edges: [f64; 4]) -> [f64; 4] {
        self.0.rounding.map_or(edges, |rounding| rounding.edges(edges))
    }

    fn unrounded(&self, x: f64, y: f64) -> Option<[f64; 2]> {
        let Some([source, target]) = self.0.sides.as_deref() else {
            let is_finite = x.is_finite() && y.is_finite();
            return if self.0.to.is_geographic() {
                side::on_globe([x, y])
            } else {
                is_finite.then_some([x, y])
            };
        };
        let shifted = self
            .0
            .shifts
            .iter()
            .try_fold(source.to_degrees([x, y])?, |at, shift| side::convert(shift, at))?;
        target.to_coordinates(shifted)
    }
}

impl fmt::Debug for Reprojection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} to {}", self.0.from, self.0.to)
    }
}

impl fmt::Debug for Transform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.description())
    }
}

/// About how many metres on the ground one unit of x and y spans, at most.
pub fn metres_per_unit(crs: &Crs) -> f64 {
    if crs.is_geographic() { 111_700.0 } else { crs.linear_unit().map_or(1.0, |unit| unit.metres) }
}
