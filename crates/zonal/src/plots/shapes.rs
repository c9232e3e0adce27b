//! Placing areas among the points, as plots.

use serde::{Deserialize, Serialize};
use swathe_core::{ErrorCode, Extent, Remedy, Result, fail};
use swathe_crs::{Crs, Ground};
use swathe_engine::polygons::Polygons;
use swathe_formats::features::{Feature, Ring};
use swathe_points::metrics::{Circle, PointIndex};
use swathe_raster::zone::rings;

use crate::{
    job::ZonalJob,
    zone::{Zone, disjoint, radius_of, reproject, with_short_edges},
};

/// A point that misses an edge by this share of its coordinates does so only through rounding.
const ROUNDING: f64 = 8.0 * f64::EPSILON;

/// The coordinates that the points are in.
pub struct PointFrame {
    pub crs: Option<Crs>,
    /// Of x and y.
    pub metres_per_unit: f64,
    /// The distance in x after which the map repeats. The scale of such a map changes with latitude.
    pub period: Option<f64>,
}

/// An area in the points' coordinates.
#[derive(Default)]
pub struct Plot {
    /// One for each time that the map shows it.
    pub shapes: Vec<Shape>,
    pub square_metres: f64,
}

#[derive(Serialize, Deserialize)]
pub enum Shape {
    Circle(Circle),
    Polygons { polygons: Polygons, extent: Extent },
}

impl Plot {
    /// The plot of the area at `index`.
    pub fn new(job: &ZonalJob, index: usize, frame: &PointFrame) -> Result<Self> {
        let (feature, rules) = (&job.areas.features[index], &job.rules);
        let radius = radius_of(feature, rules)?;
        if !feature.points.is_empty()
            && feature.polygons.is_empty()
            && radius.is_none_or(|metres| metres == 0.0)
        {
            let remedy = rules.origin.remedy("radius", "make each point a circle").choose("METRES");
            fail!(InvalidArgument, [remedy], "a plot needs an area, and this one is a point");
        }
        let Some(to) = &frame.crs else {
            if let Some(crs) = &job.areas.declared {
                fail!(
                    Crs,
                    [Remedy::source_crs()],
                    "the points have no CRS, so areas in {crs} cannot be placed"
                );
            }
            return Self::without_crs(feature, radius, frame);
        };
        let zone = Zone::new(feature, job.areas.crs_of(index).unwrap_or(to), rules)?;
        if zone.polygons.is_empty() {
            return Ok(Self::default());
        }
        // On a map that keeps its scale, a circle need not be a polygon.
        let circle = radius.zip(feature.points.first()).filter(|_| frame.period.is_none());
        let mut polygons = circle.map_or(zone.polygons.clone(), |(_, &centre)| vec![vec![vec![centre]]]);
        if !zone.crs.same_horizontal(to) {
            reproject(&mut polygons, &zone, to, frame.period)?;
        }
        match circle {
            Some((metres, _)) => Ok(Self::circle(polygons[0][0][0], metres, frame)),
            None => Self::polygons(&polygons, frame),
        }
    }

    fn without_crs(feature: &Feature, radius: Option<f64>, frame: &PointFrame) -> Result<Self> {
        feature.check()?;
        match (&feature.polygons[..], &feature.points[..], radius) {
            _ if feature.has_lines => fail!(Unsupported, "an area is a point, a Polygon or a MultiPolygon"),
            ([], [], _) => Ok(Self::default()),
            ([], &[centre], Some(metres)) => Ok(Self::circle(centre, metres, frame)),
            (polygons, [], None) => Self::polygons(&disjoint(polygons.to_vec(), false)?, frame),
            _ => fail!(InvalidArgument, "a plot is polygons, or a single point with a radius"),
        }
    }

    fn circle(centre: [f64; 2], metres: f64, frame: &PointFrame) -> Self {
        let circle = Circle { centre, radius: metres / frame.metres_per_unit };
        Self { shapes: vec![Shape::Circle(circle)], square_metres: std::f64::consts::PI * metres * metres }
    }

    /// Each polygon is an outline, and then its holes.
    fn polygons(polygons: &[Vec<Ring>], frame: &PointFrame) -> Result<Self> {
        let mut square_metres = 0.0;
        for (place, ring) in polygons.iter().flat_map(|polygon| polygon.iter().enumerate()) {
            let area = frame.square_metres(ring)?;
            square_metres += if place == 0 { area } else { -area };
        }
        let extent = Extent::around(polygons.iter().flatten().flatten());
        let shape = |turn: f64| Shape::Polygons {
            polygons: Polygons::new(
                polygons
                    .iter()
                    .map(|polygon| polygon.iter().map(|ring| rings::shifted(ring, turn)).collect()),
            ),
            extent: extent.shifted(turn),
        };
        // Longitudes may be stored from -180 to 180, or from 0 to 360.
        let stored =
            frame.period.map_or(extent, |period| Extent { west: -period / 2.0, east: period, ..extent });
        let turns = rings::turns(&extent, &stored, frame.period).filter(|_| !extent.is_empty());
        Ok(Self { shapes: turns.map(shape).collect(), square_metres })
    }
}

impl PointFrame {
    fn square_metres(&self, ring: &Ring) -> Result<f64> {
        let Some(crs) = self.crs.as_ref().filter(|_| self.period.is_some()) else {
            return Ok(rings::signed_area(ring).abs() * self.metres_per_unit * self.metres_per_unit);
        };
        let area = Ground::new(crs)?.area(&with_short_edges(ring, crs)?);
        area.map(f64::abs)
            .ok_or_else(|| ErrorCode::Crs.error(format!("it reaches beyond what {crs} can hold")))
    }
}

impl Shape {
    /// It holds every point that is in the shape or on its edge.
    pub fn extent(&self) -> Extent {
        match self {
            Self::Circle(circle) => circle.extent(),
            Self::Polygons { extent, .. } => extent.widened(leeway(extent), leeway(extent)),
        }
    }

    /// The rows of the points that are in the shape or on its edge.
    pub fn rows(&self, index: &PointIndex) -> Vec<u32> {
        match self {
            Self::Circle(circle) => index.in_circle(circle),
            Self::Polygons { polygons, extent } => {
                index.chosen(&self.extent(), &|near, marks| polygons.narrow(near, [leeway(extent); 2], marks))
            }
        }
    }
}

fn leeway(extent: &Extent) -> f64 {
    ROUNDING * extent.edges().into_iter().map(f64::abs).fold(0.0, f64::max)
}
