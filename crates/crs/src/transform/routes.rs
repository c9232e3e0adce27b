//! The ways from one datum to another, ranked as PROJ ranks them when it has no grids.

use proj_core::AreaOfUse;
use swathe_core::{Result, fail};

use crate::geodetic::{ETRS89_DATUM, Geodetic, WGS84_DATUM};
use crate::shift::{Shift, is_near_wgs84};

/// How far outside its stated area a shift is still used, in degrees, when none covers the position.
/// Areas are drawn tightly around coasts and borders, which surveys cross.
const MARGIN: f64 = 1.0;

/// "GDA94 to WGS 84 (1)" and "GDA2020 to WGS 84 (2)", which PROJ prefers to others as accurate.
const FAVOURED: [u32; 2] = [1150, 8450];

/// NAD83(2011) and NAD83, which PROJ takes for each other rather than going by way of WGS 84.
const ALIKE: [u32; 2] = [1116, 6269];

#[derive(Clone, Default)]
pub struct ShiftRoute {
    shifts: Vec<Shift>,
    /// Whether a step with no known shift is treated as no shift, which PROJ calls a ballpark transformation.
    is_ballpark: bool,
    margin: f64,
}

/// The routes between two datums. The first that covers a position is the one to use there.
pub fn between(from: &Geodetic, to: &Geodetic) -> Vec<ShiftRoute> {
    if from.same_frame(to) {
        return vec![ShiftRoute::same_datum()];
    }
    let stated = [Shift::stated(from, false), Shift::stated(to, true)];
    let both_near = is_near_wgs84(from) && is_near_wgs84(to);
    let ballpark = ShiftRoute { is_ballpark: true, ..ShiftRoute::default() };
    let mut routes = Vec::new();
    if let (Some(from), Some(to), [None, None]) = (from.greenwich_datum(), to.greenwich_datum(), &stated) {
        routes = ranked(Shift::listed(from, to).into_iter().map(ShiftRoute::of).collect());
        if ALIKE.contains(&from) && ALIKE.contains(&to) {
            return vec![ballpark];
        }
    }
    for hub in [WGS84_DATUM, ETRS89_DATUM] {
        let legs = |geodetic: &Geodetic, stated: &Option<Shift>, outward: bool| match (
            stated,
            geodetic.greenwich_datum(),
        ) {
            (_, Some(datum)) if datum == hub && (stated.is_none() || hub == WGS84_DATUM) => {
                vec![ShiftRoute::default()]
            }
            (Some(shift), _) if hub == WGS84_DATUM => vec![ShiftRoute::of(shift.clone())],
            (Some(_), _) => Vec::new(),
            (None, datum) => {
                let listed = datum
                    .map(|datum| if outward { Shift::listed(hub, datum) } else { Shift::listed(datum, hub) });
                let mut legs: Vec<ShiftRoute> = listed.into_iter().flatten().map(ShiftRoute::of).collect();
                legs.extend((!both_near && is_near_wgs84(geodetic)).then(|| ballpark.clone()));
                legs
            }
        };
        let (inward, outward) = (legs(from, &stated[0], false), legs(to, &stated[1], true));
        routes.extend(ranked(
            inward.iter().flat_map(|first| outward.iter().map(|second| first.then(second))).collect(),
        ));
    }
    swathe_core::sort::by_key(&mut routes, |route| route.is_ballpark);
    let stretched: Vec<ShiftRoute> =
        routes.iter().map(|route| ShiftRoute { margin: MARGIN, ..route.clone() }).collect();
    routes.extend(stretched);
    routes.extend(both_near.then_some(ballpark));
    routes
}

fn ranked(mut routes: Vec<ShiftRoute>) -> Vec<ShiftRoute> {
    // Among equals, the later version comes first.
    swathe_core::sort::by_key(&mut routes, |route| {
        std::cmp::Reverse(route.shifts.iter().map(Shift::name).collect::<Vec<_>>())
    });
    swathe_core::sort::by_key(&mut routes, |route| {
        let areas = || route.shifts.iter().flat_map(Shift::areas);
        let smallest_area =
            areas().map(|area| (width(area) * (sine(area.north) - sine(area.south)) * 1e6) as u64).min();
        (
            route.shifts.iter().any(Shift::is_superseded),
            areas().any(|area| area.name.contains("offshore") && !area.name.contains("onshore")),
            route
                .shifts
                .iter()
                .map(|shift| (shift.accuracy().unwrap_or(1e4) * 1e3).round() as u64)
                .sum::<u64>(),
            std::cmp::Reverse(
                route.shifts.iter().filter(|shift| FAVOURED.contains(&shift.code().unwrap_or(0))).count(),
            ),
            smallest_area,
        )
    });
    routes
}

fn sine(degrees: f64) -> f64 {
    degrees.to_radians().sin()
}

fn width(area: &AreaOfUse) -> f64 {
    area.east - area.west + if area.east < area.west { 360.0 } else { 0.0 }
}

impl ShiftRoute {
    pub fn same_datum() -> Self {
        Self::default()
    }

    fn of(shift: Shift) -> Self {
        Self { shifts: vec![shift], ..Self::default() }
    }

    fn then(&self, next: &Self) -> Self {
        let shifts = [&self.shifts[..], &next.shifts[..]].concat();
        Self { shifts, is_ballpark: self.is_ballpark || next.is_ballpark, margin: 0.0 }
    }

    /// Whether it applies at this longitude and latitude, or everywhere if none is given.
    pub fn covers(&self, position: Option<[f64; 2]>) -> bool {
        let holds = |area: &AreaOfUse| {
            position.is_some_and(|[longitude, latitude]| {
                (longitude - area.west + self.margin).rem_euclid(360.0) <= width(area) + 2.0 * self.margin
                    && (area.south - self.margin..=area.north + self.margin).contains(&latitude)
            })
        };
        self.shifts.iter().all(|shift| shift.areas().is_empty() || shift.areas().iter().any(holds))
    }

    pub fn compile(&self) -> Result<Vec<proj_core::Transform>> {
        // Applying a shift and then its inverse would leave a millimetre of error, since the height between is dropped.
        if matches!(&self.shifts[..], [first, second] if first.is_undone_by(second)) {
            return Ok(Vec::new());
        }
        let compile = |shift: &Shift| match shift.compile() {
            Ok(transform) => Ok(transform),
            Err(_) => fail!(Crs, "the datum shift `{}` uses a method that Swathe lacks", shift.name()),
        };
        self.shifts.iter().filter_map(|shift| compile(shift).transpose()).collect()
    }

    /// The names of the shifts. Empty if there are none.
    pub fn name(&self) -> String {
        let mut steps: Vec<String> = self.shifts.iter().map(Shift::name).collect();
        if self.is_ballpark {
            steps.push("a ballpark step (no shift; the datums are assumed to be within a few metres)".into());
        }
        steps.join(" + ")
    }

    pub fn accuracy(&self) -> Option<f64> {
        self.shifts.iter().map(Shift::accuracy).sum::<Option<f64>>().filter(|_| !self.is_ballpark)
    }

    pub fn rise(&self, position: [f64; 2]) -> Option<f64> {
        self.shifts.iter().map(|shift| shift.rise(position)).sum()
    }

    pub fn description(&self) -> String {
        let name = self.name();
        let accuracy = match self.accuracy() {
            _ if name.is_empty() => return "same datum, no shift needed".into(),
            Some(metres) => format!("accurate to {} m", (metres * 1e3).round() / 1e3),
            None => "accuracy unknown".into(),
        };
        let outside = if self.margin > 0.0 { ", used just outside its area" } else { "" };
        format!("{name}, {accuracy}{outside}")
    }
}
