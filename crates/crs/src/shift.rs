//! Single datum shifts: those of the EPSG registry that need no grid, and a definition's own.

use proj_core::{
    AreaOfUse, CoordinateOperation, CrsDef, DatumToWgs84, HelmertParams, OperationDomain, OperationMethod,
    SelectionOptions,
};

use crate::geodetic::{ETRS89_DATUM, Ellipsoid, Geodetic, WGS84_DATUM, wrapped};
use crate::proj_adapter::{bare_datum, convert, geographic};

/// Datums closer than this to WGS 84 are treated as equal when no shift between them is known.
const BALLPARK_METRES: f64 = 5.0;

/// "CH1903 to WGS 84 (1)", which PROJ passes over for the Swiss grids in favour of swisstopo's own.
const PASSED_OVER: u32 = 1753;

#[derive(Clone)]
pub struct Shift {
    operation: CoordinateOperation,
    reversed: bool,
    ends: [CrsDef; 2],
}

impl Shift {
    /// The registry's shifts from one datum to another.
    pub fn listed(from: u32, to: u32) -> Vec<Self> {
        let end = |datum| proj_core::lookup_datum_epsg(datum).map(geographic);
        let (Some(from), Some(to)) = (end(from), end(to)) else { return Vec::new() };
        let forward =
            proj_core::operations_between(&from, &to).into_iter().map(|operation| (operation, false));
        let backward =
            proj_core::operations_between(&to, &from).into_iter().map(|operation| (operation, true));
        forward
            .chain(backward)
            .filter(|(operation, _)| !operation.deprecated && !operation.uses_grids())
            .map(|(operation, reversed)| Self { operation, reversed, ends: [from.clone(), to.clone()] })
            .filter(|shift| shift.code() != Some(PASSED_OVER))
            .collect()
    }

    /// The shift to WGS 84 that a definition states, or with `reversed` its inverse.
    pub fn stated(geodetic: &Geodetic, reversed: bool) -> Option<Self> {
        let numbers @ [dx, dy, dz, rx, ry, rz, scale] = geodetic.to_wgs84?;
        // Writers put zeros for "not known", even on datums that lie hundreds of metres from WGS 84.
        if numbers == [0.0; 7] && geodetic.datum.is_some() && !is_near_wgs84(geodetic) {
            return None;
        }
        let is_null = numbers == [0.0; 7] && geodetic.ellipsoid.matches(Ellipsoid::WGS84);
        let mut shifts = [
            DatumToWgs84::Helmert(HelmertParams::new(dx, dy, dz, rx, ry, rz, scale).ok()?),
            DatumToWgs84::Identity,
        ];
        let mut ends = [
            geographic(bare_datum(geodetic.ellipsoid).ok()?),
            geographic(bare_datum(Ellipsoid::WGS84).ok()?),
        ];
        if reversed {
            shifts.reverse();
            ends.reverse();
        }
        let [source_to_wgs84, target_to_wgs84] = shifts;
        let operation = CoordinateOperation {
            id: None,
            name: format!("the definition's own shift from {} to WGS 84", geodetic.name),
            source_crs_epsg: None,
            target_crs_epsg: None,
            source_datum_epsg: None,
            target_datum_epsg: None,
            accuracy: None,
            areas_of_use: Default::default(),
            deprecated: false,
            preferred: true,
            approximate: false,
            superseded: false,
            domain: OperationDomain::HorizontalOnly,
            method: match is_null {
                true => OperationMethod::Identity,
                false => OperationMethod::DatumShift { source_to_wgs84, target_to_wgs84 },
            },
        };
        Some(Self { operation, reversed, ends })
    }

    pub fn name(&self) -> String {
        format!("{}{}", if self.reversed { "inverse of " } else { "" }, self.operation.name)
    }

    pub fn code(&self) -> Option<u32> {
        self.operation.id.map(|id| id.0)
    }

    /// The stated accuracy, in metres.
    pub fn accuracy(&self) -> Option<f64> {
        self.operation.accuracy.map(|accuracy| accuracy.meters)
    }

    pub fn is_superseded(&self) -> bool {
        self.operation.superseded
    }

    /// The shift's areas of use. An empty list means anywhere.
    pub fn areas(&self) -> &[AreaOfUse] {
        &self.operation.areas_of_use
    }

    /// Whether `next` exactly undoes this shift, as between CH1903 and CH1903+.
    pub fn is_undone_by(&self, next: &Self) -> bool {
        let [start, end] = [&self.ends[0], &next.ends[1]].map(|end| end.datum().ellipsoid());
        matches!(self.operation.method, OperationMethod::Helmert { .. })
            && self.operation.method == next.operation.method
            && self.reversed != next.reversed
            && (start.semi_major_axis(), start.b()) == (end.semi_major_axis(), end.b())
    }

    /// Builds the transform. None if the shift leaves longitude and latitude unchanged.
    pub fn compile(&self) -> proj_core::Result<Option<proj_core::Transform>> {
        let [from, to] = &self.ends;
        let options = match (&self.operation.method, self.operation.id) {
            (OperationMethod::Identity, _) => return Ok(None),
            (OperationMethod::Helmert { params }, _)
                if self.is_on_global_ellipsoids() && *params == HelmertParams::identity() =>
            {
                return Ok(None);
            }
            (_, Some(id)) => SelectionOptions::new().with_operation(id),
            (_, None) => SelectionOptions::new().with_coordinate_operation(self.operation.clone()),
        };
        proj_core::Transform::from_crs_defs_with_selection_options(from, to, options).map(Some)
    }

    /// The metres by which the shift raises an ellipsoidal height at this longitude and latitude. None unless it is
    /// a Helmert shift between datums on WGS 84's ellipsoid.
    pub fn rise(&self, [longitude, latitude]: [f64; 2]) -> Option<f64> {
        let by = match &self.operation.method {
            OperationMethod::Identity => return Some(0.0),
            OperationMethod::Helmert { params } if self.is_on_global_ellipsoids() => params,
            _ => return None,
        };
        let ((sin_x, cos_x), (sin_y, cos_y)) =
            (longitude.to_radians().sin_cos(), latitude.to_radians().sin_cos());
        let eccentricity = Ellipsoid::WGS84.flattening() * (2.0 - Ellipsoid::WGS84.flattening());
        let flatness = (1.0 - eccentricity * sin_y * sin_y).sqrt();
        // These are the three terms of the displacement, along the ellipsoid's normal.
        let moved = (by.dx() * cos_x + by.dy() * sin_x) * cos_y + by.dz() * sin_y;
        let scaled = by.ds() * 1e-6 * flatness;
        let turned =
            ((by.ry() * cos_x - by.rx() * sin_x) / 3600.0).to_radians() * -eccentricity * sin_y * cos_y
                / flatness;
        let metres = moved + Ellipsoid::WGS84.semi_major * (scaled + turned);
        Some(if self.reversed { -metres } else { metres })
    }

    fn is_on_global_ellipsoids(&self) -> bool {
        self.ends.iter().all(|end| {
            let shape = end.datum().ellipsoid();
            Ellipsoid::from_axes(shape.semi_major_axis(), shape.b())
                .is_ok_and(|shape| shape.matches(Ellipsoid::WGS84))
        })
    }

    /// How far the shift moves a corner of its area of use, in metres.
    fn size(&self) -> Option<f64> {
        let Some(at) = self.corner() else { return self.compile().ok()?.is_none().then_some(0.0) };
        Some(metres_between(at, self.moved(at)?))
    }

    fn corner(&self) -> Option<[f64; 2]> {
        self.areas().first().map(|area| [area.west, area.south])
    }

    fn moved(&self, at: [f64; 2]) -> Option<[f64; 2]> {
        self.compile().ok()?.map_or(Some(at), |transform| convert(&transform, at))
    }
}

/// Whether a definition's TOWGS84 matches a shift that the registry lists for its datum, to a few centimetres. Older
/// software wrote such a shift into every definition, so it adds nothing to the datum.
pub fn states_listed_shift(geodetic: &Geodetic) -> bool {
    let Some((datum, own)) = geodetic.greenwich_datum().zip(Shift::stated(geodetic, false)) else {
        return false;
    };
    let is_same = |listed: &Shift| {
        let at = listed.corner()?;
        Some(metres_between(own.moved(at)?, listed.moved(at)?) < 0.05)
    };
    Shift::listed(datum, WGS84_DATUM).iter().any(|listed| is_same(listed) == Some(true))
}

fn metres_between([from_x, from_y]: [f64; 2], [x, y]: [f64; 2]) -> f64 {
    (wrapped(x - from_x) * y.to_radians().cos()).hypot(y - from_y) * 111_000.0
}

/// Whether a datum is one of the satellite era's: on WGS 84's ellipsoid, and not known to lie far from it.
pub fn is_near_wgs84(geodetic: &Geodetic) -> bool {
    let is_small = |shift: &Shift| shift.size().is_some_and(|metres| metres < BALLPARK_METRES);
    // Intermediate frames borrow the ellipsoid, but are displaced on purpose to suit a local grid.
    let is_intermediate = geodetic.name.ends_with("-IRF") || geodetic.name.contains("Intermediate");
    geodetic.ellipsoid.matches(Ellipsoid::WGS84)
        && !is_intermediate
        && match geodetic.datum {
            Some(datum) => {
                [WGS84_DATUM, ETRS89_DATUM].iter().all(|&hub| Shift::listed(datum, hub).iter().all(is_small))
            }
            None => {
                geodetic.to_wgs84.is_none_or(|numbers| numbers[..3].iter().all(|metres| metres.abs() < 3.0))
            }
        }
}
