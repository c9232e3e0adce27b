//! One area, checked, in the CRS that it was given in.

use swathe_core::{ErrorCode, Extent, Result, fail};
use swathe_crs::{Crs, Ground, Reprojection, metres_per_unit};
use swathe_formats::features::{Feature, Ring};
use swathe_job::options::text_of;
use swathe_raster::zone::{Measure, rings, unwrap_polygon, unwrap_ring, valid_polygons};

use crate::options::{ZonalRules, radius_in_metres};

/// The longest edge that counts as straight: it bends by only millimetres from one CRS to another.
const STRAIGHT_METRES: f64 = 500.0;
/// Enough for straight edges that go a dozen times around the world.
const MAX_ADDED_VERTICES: usize = 1 << 20;

pub struct Zone {
    pub crs: Crs,
    /// The polygons, each an anticlockwise outline followed by its holes. Longitudes run on past the antimeridian.
    pub polygons: Vec<Vec<Ring>>,
    /// For a zone of points: positions whose cells count in full.
    pub points: Vec<[f64; 2]>,
    pub extent: Extent,
    /// The area in square metres, if it was asked for.
    pub area: f64,
}

impl Zone {
    pub fn new(feature: &Feature, crs: &Crs, rules: &ZonalRules) -> Result<Self> {
        feature.check()?;
        if crs.is_geographic() && !feature.extent.nearly_fits_degrees() {
            let extent = feature.extent;
            fail!(
                Crs,
                [rules.origin.aoi_srs()],
                "it spans {extent}, which is not longitude and latitude in {crs}"
            );
        }
        let unheld = || ErrorCode::Crs.error(format!("it reaches beyond what {crs} can hold"));
        let (mut polygons, mut points) = (Vec::new(), Vec::new());
        match (&feature.polygons[..], &feature.points[..], radius_of(feature, rules)?) {
            _ if feature.has_lines => fail!(Unsupported, "an area is a point, a Polygon or a MultiPolygon"),
            ([], [], _) => {}
            ([], given, None | Some(0.0)) => points = given.to_vec(),
            ([], &[centre], Some(metres)) => {
                let ground = Ground::new(crs)?;
                let mut ring = ground.circle(centre, metres).ok_or_else(unheld)?;
                if crs.is_geographic() {
                    unwrap_ring(&mut ring);
                } else if let Some(period) = crs.period() {
                    rings::unwrap(&mut ring, period, |from, to| (to - from).abs() > period / 2.0);
                }
                polygons.push(vec![ring]);
            }
            (given, [], None) => polygons = given.to_vec(),
            (_, [_, ..], None) => fail!(Unsupported, "it mixes points and polygons"),
            _ => fail!(InvalidArgument, "`radius` is only for single points"),
        }
        let polygons = disjoint(polygons, crs.is_geographic() && !feature.polygons.is_empty())?;
        let outlines = polygons.iter().map(|polygon| Extent::around(&polygon[0]));
        let extent = outlines.fold(Extent::around(&points), |all, own| all.union(&own));
        let mut area = 0.0;
        if rules.wants(Measure::AoiArea) {
            let ground = Ground::new(crs)?;
            for ring in polygons.iter().flatten() {
                let own = ground.area(&with_short_edges(ring, crs)?).ok_or_else(unheld)?;
                area += own.copysign(rings::signed_area(ring));
            }
        }
        Ok(Self { crs: crs.clone(), polygons, points, extent, area })
    }
}

/// The radius in metres that the job gives every point, or else the feature's own.
pub fn radius_of(feature: &Feature, rules: &ZonalRules) -> Result<Option<f64>> {
    let own = Some(&feature.radius).filter(|radius| !radius.is_null());
    rules.radius.map(Ok).or_else(|| own.map(|own| radius_in_metres(&text_of(own)))).transpose()
}

/// Checks the rings, and joins polygons that overlap. With `may_wrap`, edges may cross the antimeridian.
pub fn disjoint(mut polygons: Vec<Vec<Ring>>, may_wrap: bool) -> Result<Vec<Vec<Ring>>> {
    if polygons.iter().flatten().any(|ring| ring.len() < 4 || ring.first() != ring.last()) {
        fail!(Damaged, "a ring must have at least four positions, and end where it starts");
    }
    if may_wrap {
        polygons.iter_mut().try_for_each(|polygon| unwrap_polygon(polygon).map(drop))?;
    }
    if polygons.is_empty() { Ok(polygons) } else { valid_polygons(polygons) }
}

/// The same ring, with edges that are as good as straight in any CRS.
pub fn with_short_edges(ring: &[[f64; 2]], crs: &Crs) -> Result<Ring> {
    let most = ring.len() + MAX_ADDED_VERTICES;
    let ring: Ring = rings::densified(ring, STRAIGHT_METRES / metres_per_unit(crs)).take(most).collect();
    if ring.len() == most {
        fail!(TooLarge, "its outline is too long to be in {crs}");
    }
    Ok(ring)
}

/// Every ring of a zone takes the same datum shift, so that none comes to cross another.
pub fn reproject(polygons: &mut [Vec<Ring>], zone: &Zone, to: &Crs, period: Option<f64>) -> Result<()> {
    let [x, y] = zone.extent.centre();
    let transform = Reprojection::new(&zone.crs, to)?.near(x, y)?;
    for ring in polygons.iter_mut().flatten() {
        let short = if ring.len() > 1 { with_short_edges(ring, &zone.crs)? } else { ring.clone() };
        let moved: Option<Ring> = short.into_iter().map(|[x, y]| transform.point(x, y)).collect();
        *ring = moved.ok_or_else(|| ErrorCode::Crs.error(format!("it reaches beyond what {to} can hold")))?;
        if to.is_geographic() {
            unwrap_ring(ring);
        } else if let Some(period) = period {
            rings::unwrap(ring, period, |from, to| (to - from).abs() > period / 2.0);
        }
    }
    Ok(())
}
