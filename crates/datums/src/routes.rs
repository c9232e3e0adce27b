//! The ways from one vertical datum to another, best first.

use serde::{Deserialize, Serialize};
use swathe_core::{Extent, sort};
use swathe_crs::{Crs, Reprojection, VerticalDatum};

use crate::{
    grid_id::GridId,
    points::AreaOfUse,
    registry::{self, Kind, Operation, Vertical},
};

const MAX_ROUTES: usize = 12;
/// The metres that an operation of unknown accuracy is ranked by.
const UNKNOWN: f64 = 100.0;
const NAD83_CRS: u32 = 4269;
const WGS84: u32 = 6326;
const WGS84_3D_CRS: u32 = 4979;
const NAVD88: u32 = 5103;
const MEAN_SEA_LEVEL: u32 = 5100;
const GLOBAL_SEA_SURFACE: u32 = 3;
/// EPSG has no datums for the mean and diurnal tide levels, nor for DTU's sea surface, so these stand for them.
const UNLISTED: [(&str, u32); 3] = [("MTL", 1), ("DTL", 2), ("global MSS", GLOBAL_SEA_SURFACE)];
/// The datums that a VDatum package links, each with the grid of its height above mean sea level.
#[rustfmt::skip]
const TIDAL: [(u32, &str, &str); 8] = [
    (1089, "MLLW", "mllw"), (1091, "MLW", "mlw"), (1092, "MHW", "mhw"), (1090, "MHHW", "mhhw"),
    (1, "MTL", "mtl"), (2, "DTL", "dtl"), (MEAN_SEA_LEVEL, "MSL", ""), (NAVD88, "NAVD88", "tss"),
];

/// Changes of height that add up to a whole shift.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Route {
    pub legs: Vec<Leg>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Leg {
    /// From one surface to another, by the first of `operations` that suits a place. Grids are sampled in `crs`.
    Surfaces { crs: Option<Crs>, operations: Vec<Operation> },
    /// From the ellipsoid of one geographic CRS to that of another.
    Ellipsoids([Crs; 2]),
}

/// Where a search can go from a vertical datum.
struct Edge {
    to: u32,
    kind: Kind,
    leg: Leg,
}

struct Search<'a> {
    listed: Vec<Vertical>,
    packages: &'a [(String, AreaOfUse)],
    /// The geodetic datum of the points' x and y.
    horizontal: Option<u32>,
}

/// A route between one end of a shift and an ellipsoid.
struct Half {
    route: Route,
    frame: Crs,
    /// Whether the geoid was made for the datum that the points are on.
    is_native: bool,
}

/// Whether a shift from or to `datum` might use VDatum's packages.
pub fn is_tidal(datum: &VerticalDatum) -> bool {
    code_of(datum).is_some_and(|code| code != NAVD88 && TIDAL.iter().any(|known| known.0 == code))
}

fn code_of(datum: &VerticalDatum) -> Option<u32> {
    let unlisted = || UNLISTED.iter().find(|known| known.0 == datum.to_string()).map(|known| known.1);
    datum.vertical_code().or_else(unlisted)
}

/// The routes between two datums of heights, for points in `crs`. `packages` are those of VDatum that may be used.
pub fn between(ends: [&VerticalDatum; 2], crs: &Crs, packages: &[(String, AreaOfUse)]) -> Vec<Route> {
    let frames =
        ends.map(|end| end.is_ellipsoid().then(|| end.frame().or_else(|| crs.geographic())).flatten());
    let horizontal = frames.iter().flatten().next().unwrap_or(crs).datum_code();
    let search =
        Search { listed: registry::vertical().chain([sea_surface()]).collect(), packages, horizontal };
    let mut found = Vec::new();
    if let [Some(from), Some(to)] = ends.map(code_of) {
        for (middle, first) in search.around(from, false).into_iter().filter(|(middle, _)| *middle != to) {
            let onward = search.around(middle, false).into_iter().filter(|(end, _)| *end == to);
            found.extend(onward.map(|(_, second)| (first.then(&second), 0)));
        }
    }
    let [starts, finishes] = [0, 1].map(|end| match &frames[end] {
        Some(frame) => vec![Half { route: Route::default(), frame: frame.clone(), is_native: true }],
        None => code_of(ends[end]).map_or(Vec::new(), |code| search.to_ellipsoids(code, end == 1)),
    });
    for (start, finish) in starts.iter().flat_map(|start| finishes.iter().map(move |finish| (start, finish)))
    {
        let link = (start.frame.datum_code() != finish.frame.datum_code())
            .then(|| Leg::Ellipsoids([start.frame.clone(), finish.frame.clone()]));
        let route = start.route.then(&Route { legs: link.into_iter().collect() }).then(&finish.route);
        found.push((route, u8::from(!start.is_native) + u8::from(!finish.is_native)));
    }
    let ranked = |(route, foreign): (Route, u8)| {
        let millimetres = route.is_anywhere().then(|| route.accuracy())?? * 1e3;
        Some(((route.choices().count(), foreign, millimetres.round() as u64), route))
    };
    let mut found: Vec<_> = found.into_iter().filter_map(ranked).collect();
    sort::by_key(&mut found, |(rank, _)| *rank);
    found.into_iter().take(MAX_ROUTES).map(|(_, route)| route).collect()
}

/// The mean sea surface is a height above the ellipsoid, as a geoid is.
fn sea_surface() -> Vertical {
    let operation = Operation {
        name: "WGS 84 to DTU25 mean sea surface".into(),
        accuracy: None,
        area: AreaOfUse(Extent::WORLD),
        grids: vec![(GridId::SeaSurface, -1.0)],
        constant: 0.0,
    };
    Vertical { kind: Kind::Geoid, datums: [WGS84, GLOBAL_SEA_SURFACE], crs: Some(WGS84_3D_CRS), operation }
}

impl Search<'_> {
    /// The legs between a vertical datum and each datum that one operation reaches. They lead away from it, or with
    /// `is_inward` to it.
    fn edges(&self, datum: u32, is_inward: bool) -> Vec<Edge> {
        let mut edges: Vec<Edge> = Vec::new();
        for Vertical { kind, datums: [first, second], crs, operation } in &self.listed {
            let (to, is_reversed) = match kind {
                _ if *second == datum => (*first, !is_inward),
                Kind::Offset if *first == datum => (*second, is_inward),
                _ => continue,
            };
            let operation = if is_reversed { operation.clone().reversed() } else { operation.clone() };
            match edges.iter_mut().find(|edge| (edge.to, edge.kind) == (to, *kind)) {
                Some(Edge { leg: Leg::Surfaces { operations, .. }, .. }) => operations.push(operation),
                _ if *kind == Kind::Copy && Some(to) != self.horizontal => {}
                // A CRS that is newer than `proj-core`'s registry is left out, with its operations.
                _ => edges.extend(crs.map(Crs::from_epsg).transpose().ok().map(|crs| {
                    let crs = crs.and_then(|crs| crs.geographic());
                    Edge { to, kind: *kind, leg: Leg::Surfaces { crs, operations: vec![operation] } }
                })),
            }
        }
        let own = TIDAL.iter().find(|known| known.0 == datum).filter(|_| !self.packages.is_empty());
        for (own, other) in own.into_iter().flat_map(|own| TIDAL.iter().map(move |other| (own, other))) {
            let leg = self.tidal(if is_inward { [other, own] } else { [own, other] });
            edges.extend((own.0 != other.0).then_some(Edge { to: other.0, kind: Kind::Offset, leg }));
        }
        edges
    }

    fn tidal(&self, [from, to]: [&(u32, &str, &str); 2]) -> Leg {
        // The sea surface of Puerto Rico and the Virgin Islands is given against their own datums.
        let suits = |package: &&(String, AreaOfUse)| {
            ![from.0, to.0].contains(&NAVD88) || !package.0.starts_with("PRVI")
        };
        let operation = |(package, area): &(String, AreaOfUse)| {
            let surfaces = [(from.2, 1.0), (to.2, -1.0)].into_iter().filter(|(name, _)| !name.is_empty());
            let grid = |name: &str| GridId::Tidal { package: package.clone(), surface: name.into() };
            let grids = surfaces.map(|(name, sign)| (grid(name), sign)).collect();
            let name = format!("NOAA VDatum {} to {}", from.1, to.1);
            Operation { name, accuracy: None, area: *area, grids, constant: 0.0 }
        };
        let operations = self.packages.iter().filter(suits).map(operation).collect();
        Leg::Surfaces { crs: Crs::from_epsg(NAD83_CRS).ok(), operations }
    }

    /// A vertical datum itself, and each that is one leg from it.
    fn around(&self, datum: u32, is_inward: bool) -> Vec<(u32, Route)> {
        let offsets = self.edges(datum, is_inward).into_iter().filter(|edge| edge.kind == Kind::Offset);
        let others = offsets.map(|edge| (edge.to, Route { legs: vec![edge.leg] }));
        std::iter::once((datum, Route::default())).chain(others).collect()
    }

    /// The routes from a vertical datum to ellipsoids, or with `is_inward` from ellipsoids to it.
    fn to_ellipsoids(&self, datum: u32, is_inward: bool) -> Vec<Half> {
        let mut halves = Vec::new();
        for (middle, near) in self.around(datum, is_inward) {
            for edge in self.edges(middle, is_inward).into_iter().filter(|edge| edge.kind != Kind::Offset) {
                let Leg::Surfaces { crs: Some(frame), .. } = &edge.leg else { continue };
                let (frame, far) = (frame.clone(), Route { legs: vec![edge.leg] });
                let route = if is_inward { far.then(&near) } else { near.then(&far) };
                halves.push(Half { route, frame, is_native: Some(edge.to) == self.horizontal });
            }
        }
        halves
    }
}

impl Route {
    fn then(&self, next: &Self) -> Self {
        Self { legs: [&self.legs[..], &next.legs[..]].concat() }
    }

    /// The operations of each leg that has some.
    pub fn choices(&self) -> impl Iterator<Item = &[Operation]> {
        self.legs.iter().filter_map(|leg| match leg {
            Leg::Surfaces { operations, .. } => Some(&operations[..]),
            Leg::Ellipsoids(_) => None,
        })
    }

    /// Whether every leg has an operation for all of `extent`, within `margin` degrees of its area.
    pub fn holds(&self, extent: &Extent, margin: f64) -> bool {
        self.choices()
            .all(|operations| operations.iter().any(|own| own.area.holds(extent, own.margin(margin))))
    }

    /// Whether the areas of the legs overlap.
    fn is_anywhere(&self) -> bool {
        let meet = |ours: &[Operation], theirs: &[Operation]| {
            ours.iter().any(|own| theirs.iter().any(|other| own.area.meets(&other.area, 0.0)))
        };
        self.choices().all(|ours| self.choices().all(|theirs| meet(ours, theirs)))
    }

    /// The sum of each leg's best accuracy. `None` if two of its ellipsoids have no known link.
    fn accuracy(&self) -> Option<f64> {
        let best = |leg: &Leg| match leg {
            Leg::Surfaces { operations, .. } => Some(operations.first()?.accuracy.unwrap_or(UNKNOWN)),
            Leg::Ellipsoids([from, to]) => {
                Some(Reprojection::new(from, to).ok()?.best_accuracy().unwrap_or(UNKNOWN))
            }
        };
        self.legs.iter().map(best).sum()
    }
}

impl Operation {
    /// How far outside its area the operation is tried, where others are tried `wanted` degrees outside.
    pub fn margin(&self, wanted: f64) -> f64 {
        if self.is_patchwork() { 0.0 } else { wanted }
    }
}
