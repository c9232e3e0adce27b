//! Writes a CRS as GeoTIFF keys.

use std::collections::BTreeMap;

use swathe_core::{Result, fail};

use super::*;
use crate::definition::{CrsKind, Definition};
use crate::geodetic::Geodetic;
use crate::projection::{Method, Parameter, Projection};
use crate::shift::states_listed_shift;
use crate::{Heights, Unit, registry, wkt};

#[derive(Default)]
struct Builder {
    /// Tag, count and value or offset, by key, since the directory must be in order.
    entries: BTreeMap<u16, [u16; 3]>,
    keys: GeoKeys,
}

pub fn write(definition: &Definition, heights: &Heights) -> Result<GeoKeys> {
    let uncoded = with_datum_by_name(definition).and_then(|uncoded| write_as_it_is(&uncoded, heights).ok());
    uncoded.map_or_else(|| write_as_it_is(definition, heights), Ok)
}

/// GDAL drops the shift of any datum that it knows. So a datum with a custom shift is written as an unknown datum,
/// under a name that Swathe's reader recognises.
fn with_datum_by_name(definition: &Definition) -> Option<Definition> {
    let known = definition.kind.geodetic()?;
    known.to_wgs84.filter(|shift| is_kept(shift, known) && !states_listed_shift(known))?;
    let name = registry::datum(known.datum?)?.name;
    Geodetic::named(&name).filter(|again| again.datum == known.datum)?;
    let mut kind = definition.kind.clone();
    *kind.geodetic_mut()? = Geodetic { name: name + WITH_OWN_SHIFT, crs: None, datum: None, ..known.clone() };
    Some(Definition::without_code(&definition.name, kind))
}

fn write_as_it_is(definition: &Definition, heights: &Heights) -> Result<GeoKeys> {
    let mut builder = Builder::default();
    let (model, code_key) = match &definition.kind {
        kind if kind.is_geographic() => (MODEL_GEOGRAPHIC, GEODETIC_CRS),
        CrsKind::Geocentric(_) => (MODEL_GEOCENTRIC, GEODETIC_CRS),
        _ => (MODEL_PROJECTED, PROJECTED_CRS),
    };
    builder.short(MODEL_TYPE, model);
    builder.short(RASTER_TYPE, 1);
    builder.text(CITATION, &definition.written_name());
    match (storable(definition.epsg), &definition.kind) {
        (Some(code), kind) => {
            builder.short(code_key, code);
            if let Some(unit) = kind.unit().and_then(|unit| unit.code()).filter(|_| model == MODEL_PROJECTED)
            {
                builder.short(LINEAR_UNIT, unit);
            }
        }
        (None, CrsKind::Geographic(geodetic) | CrsKind::Geocentric(geodetic)) => {
            builder.geodetic(geodetic, None)
        }
        (None, CrsKind::Projected(geodetic, projection, unit)) if builder.projection(projection, unit) => {
            builder.geodetic(geodetic, storable(geodetic.crs).filter(|_| geodetic.meridian == 0.0));
        }
        // GDAL and ArcGIS look in the citation for a projection that has no GeoTIFF code.
        (None, CrsKind::Projected(_, projection, _))
            if projection.method == Method::Mollweide
                && let Some(wkt) = wkt::write(definition, &Heights::default()) =>
        {
            builder.text(PROJECTED_CITATION, &format!("ESRI PE String = {wkt}"));
            builder.short(MODEL_TYPE, USER_DEFINED);
        }
        _ => fail!(
            Crs,
            "GeoTIFF keys cannot express the CRS `{}`; choose one with an EPSG code",
            definition.name
        ),
    }
    if let Some(geodetic) = definition.kind.geodetic()
        && let Some(shift) = geodetic.to_wgs84.filter(|shift| is_kept(shift, geodetic))
    {
        builder.numbers(TO_WGS84, &shift);
    }
    let is_compound = model != MODEL_GEOCENTRIC && builder.vertical(heights, definition.kind.unit());

    // GDAL reports a vertical CRS from revision 1.1 on. With 1.0, a bare unit leaves the CRS plain.
    let Builder { entries, mut keys } = builder;
    keys.directory = vec![1, 1, is_compound.into(), entries.len() as u16];
    keys.directory
        .extend(entries.into_iter().flat_map(|(key, [tag, count, value])| [key, tag, count, value]));
    Ok(keys)
}

fn storable(code: Option<u32>) -> Option<u16> {
    u16::try_from(code?).ok().filter(|&code| code < USER_DEFINED)
}

impl Builder {
    fn short(&mut self, key: u16, value: u16) {
        self.entries.insert(key, [0, 1, value]);
    }

    fn numbers(&mut self, key: u16, values: &[f64]) {
        self.entries.insert(key, [DOUBLES_TAG, values.len() as u16, self.keys.doubles.len() as u16]);
        self.keys.doubles.extend(values);
    }

    fn text(&mut self, key: u16, text: &str) {
        let start = self.keys.ascii.len();
        // A name can be cut short, but the WKT in the projection's citation cannot.
        let most = if key == PROJECTED_CITATION { 8000 } else { 200 };
        let plain = text.chars().take(most).map(|c| if c.is_ascii_graphic() && c != '|' { c } else { ' ' });
        self.keys.ascii.extend(plain.chain(['|']));
        self.entries.insert(key, [ASCII_TAG, (self.keys.ascii.len() - start) as u16, start as u16]);
    }

    fn geodetic(&mut self, geodetic: &Geodetic, code: Option<u16>) {
        self.short(GEODETIC_CRS, code.unwrap_or(USER_DEFINED));
        self.short(ANGULAR_UNIT, DEGREE);
        if code.is_some() {
            return;
        }
        self.text(GEODETIC_CITATION, &geodetic.name);
        self.short(DATUM, storable(geodetic.datum).unwrap_or(USER_DEFINED));
        self.short(ELLIPSOID, USER_DEFINED);
        let shape = geodetic.ellipsoid;
        self.numbers(SEMI_MAJOR_AXIS, &[shape.semi_major]);
        match shape.inverse_flattening {
            0.0 => self.numbers(SEMI_MINOR_AXIS, &[shape.semi_major]),
            inverse_flattening => self.numbers(INVERSE_FLATTENING, &[inverse_flattening]),
        }
        self.numbers(PRIME_MERIDIAN_LONGITUDE, &[geodetic.meridian]);
    }

    /// Returns false if GeoTIFF has no code for the method.
    fn projection(&mut self, projection: &Projection, unit: &Unit) -> bool {
        use Method::*;
        use Parameter::*;
        let Some(spelling) = projection.method.spelling().filter(|spelling| spelling.geotiff != 0) else {
            return false;
        };
        self.short(PROJECTED_CRS, USER_DEFINED);
        self.short(CONVERSION, USER_DEFINED);
        self.short(METHOD, spelling.geotiff);
        self.short(LINEAR_UNIT, unit.code().unwrap_or(USER_DEFINED));
        if unit.code().is_none() {
            self.numbers(LINEAR_UNIT_SIZE, &[unit.metres]);
        }
        for (parameter, value) in projection.written(spelling, unit.metres) {
            let place = match (projection.method, parameter) {
                (LambertTwoParallels, Latitude | Longitude | Easting | Northing) => 1,
                (HotineFromOrigin | HotineFromCentre, Scale) => 1,
                (
                    HotineFromOrigin | HotineFromCentre | AzimuthalEqualArea | AzimuthalEquidistant,
                    Latitude | Longitude,
                ) => 2,
                (Sinusoidal, Longitude) => 2,
                (PolarByScale | PolarByParallel, Longitude) => 3,
                _ => 0,
            };
            self.numbers(PARAMETER_KEYS[parameter as usize][place], &[value]);
        }
        true
    }

    /// Returns whether a vertical CRS was written, and not just a unit.
    fn vertical(&mut self, heights: &Heights, horizontal_unit: Option<Unit>) -> bool {
        let implied = || heights.datum.as_ref().map(|_| horizontal_unit.unwrap_or_else(Unit::metre));
        // No key holds the size of a vertical unit, and GDAL would take a missing one for the metre.
        let Some(unit) = heights.unit.clone().or_else(implied) else { return false };
        let Some(unit_code) = unit.code() else { return false };
        self.short(VERTICAL_UNIT, unit_code);
        let Some(datum) = &heights.datum else { return false };
        let code = storable(registry::vertical_code(datum, &unit));
        self.short(VERTICAL_CRS, code.unwrap_or(USER_DEFINED));
        if code.is_none() {
            self.text(VERTICAL_CITATION, &datum.crs_name());
            self.short(VERTICAL_DATUM, storable(datum.vertical_code()).unwrap_or(USER_DEFINED));
        }
        // GDAL takes a user-defined vertical CRS to point up.
        code.is_some() || !datum.is_depth()
    }
}
