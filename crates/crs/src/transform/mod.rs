//! Moving points from one CRS to another: unproject, shift the datum, project.

mod columns;
mod envelope;
mod fit;
mod ground;
mod rounding;
mod routes;

mod endpoint;
mod map_scale;

use std::cell::RefCell;
use std::fmt;
use std::sync::{Arc, OnceLock};

use swathe_core::{Result, fail};

use crate::{Crs, proj_adapter::convert};
pub use ground::Ground;
use rounding::OutputRounding;
use routes::ShiftRoute;

use endpoint::Endpoint;
pub use map_scale::MapScale;

/// How many pairs of CRSs each thread keeps prepared.
const CACHED_PAIRS: usize = 32;

thread_local! {
    static PAIRS: RefCell<Vec<Arc<CrsPair>>> = const { RefCell::new(Vec::new()) };
}

/// Everything about a pair of CRSs that does not depend on the position.
struct CrsPair {
    from: Crs,
    to: Crs,
    /// None if the two CRSs are the same, in which case their definitions are not needed.
    endpoints: Option<Arc<[Endpoint; 2]>>,
    /// The candidate datum shifts, best first, each with its transform, which is built on first use.
    routes: Vec<(ShiftRoute, OnceLock<Result<Transform>>)>,
}

impl CrsPair {
    fn new(from: &Crs, to: &Crs) -> Result<Self> {
        let (endpoints, routes) = if from.same_horizontal(to) {
            (None, vec![ShiftRoute::same_datum()])
        } else {
            let endpoints = [Endpoint::new(from)?, Endpoint::new(to)?];
            let routes = routes::between(&endpoints[0].geodetic, &endpoints[1].geodetic);
            if routes.is_empty() {
                fail!(
                    Crs,
                    "no shift from the datum of {from} to that of {to} is known without a grid, and ignoring the \
                     difference could misplace points by hundreds of metres; give a CRS that includes the shift \
                     (TOWGS84 or +towgs84)"
                );
            }
            (Some(Arc::new(endpoints)), routes)
        };
        let routes = routes.into_iter().map(|route| (route, OnceLock::new())).collect();
        Ok(Self { from: from.clone(), to: to.clone(), endpoints, routes })
    }

    fn transform(&self, route: &ShiftRoute) -> Result<Transform> {
        let shifts = route.compile()?;
        let is_copy = self.endpoints.is_none()
            || (shifts.is_empty() && self.from.is_geographic() && self.to.is_geographic());
        Ok(Transform(Arc::new(TransformSteps {
            description: format!("{} to {}: {}", self.from, self.to, route.description()),
            from: self.from.clone(),
            to: self.to.clone(),
            endpoints: self.endpoints.clone(),
            route: route.clone(),
            shifts,
            rounding: (!is_copy).then(|| OutputRounding::of(&self.to)),
        })))
    }
}

/// A change of horizontal CRS, before a datum shift is chosen for a particular place.
#[derive(Clone)]
pub struct Reprojection(Arc<CrsPair>);

impl Reprojection {
    /// Prepares the reprojection, or takes it from this thread's cache.
    pub fn new(from: &Crs, to: &Crs) -> Result<Self> {
        PAIRS.with_borrow_mut(|pairs| {
            let is_wanted = |pair: &&Arc<CrsPair>| {
                pair.from.definition() == from.definition() && pair.to.definition() == to.definition()
            };
            if let Some(pair) = pairs.iter().find(is_wanted) {
                return Ok(Self(pair.clone()));
            }
            let pair = Arc::new(CrsPair::new(from, to)?);
            pairs.truncate(CACHED_PAIRS - 1);
            pairs.insert(0, pair.clone());
            Ok(Self(pair))
        })
    }

    /// The stated accuracy of the best datum shift, in metres, wherever that applies.
    pub fn best_accuracy(&self) -> Option<f64> {
        self.0.routes.first()?.0.accuracy()
    }

    /// The transform for data around this position in the source CRS. Only the position affects the choice.
    pub fn near(&self, x: f64, y: f64) -> Result<Transform> {
        let CrsPair { from, to, endpoints, routes } = &*self.0;
        let position = endpoints.as_ref().and_then(|endpoints| endpoints[0].to_degrees([x, y]));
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
pub struct Transform(Arc<TransformSteps>);

struct TransformSteps {
    description: String,
    from: Crs,
    to: Crs,
    endpoints: Option<Arc<[Endpoint; 2]>>,
    route: ShiftRoute,
    shifts: Vec<proj_core::Transform>,
    /// None between equal or merely renamed CRSs, where the output must equal the input to the last bit.
    rounding: Option<OutputRounding>,
}

impl Transform {
    /// The two CRSs, the datum shift and its accuracy.
    pub fn description(&self) -> &str {
        &self.0.description
    }

    /// The name of the datum shift alone.
    pub fn shift_name(&self) -> String {
        self.0.route.name()
    }

    /// The datum shift's stated accuracy, in metres.
    pub fn accuracy(&self) -> Option<f64> {
        self.0.route.accuracy()
    }

    /// Whether every point keeps its x and y.
    pub fn is_copy(&self) -> bool {
        self.0.rounding.is_none()
    }

    /// The metres by which the datum shift raises an ellipsoidal height at this longitude and latitude, if that can be
    /// computed.
    pub fn rise(&self, longitude: f64, latitude: f64) -> Option<f64> {
        self.0.route.rise([longitude, latitude])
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
        let Some([source, target]) = self.0.endpoints.as_deref() else {
            let is_finite = x.is_finite() && y.is_finite();
            return if self.0.to.is_geographic() {
                endpoint::on_globe([x, y])
            } else {
                is_finite.then_some([x, y])
            };
        };
        let shifted =
            self.0.shifts.iter().try_fold(source.to_degrees([x, y])?, |at, shift| convert(shift, at))?;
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
