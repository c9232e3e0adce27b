//! Map projections: the one mapping that WKT, PROJJSON, PROJ strings and GeoTIFF keys are all read into.

use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};

use crate::names::simplified;

use Method::*;
use Parameter::*;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Method {
    TransverseMercator,
    LambertOneParallel,
    LambertTwoParallels,
    Albers,
    MercatorByScale,
    MercatorByParallel,
    WebMercator,
    PolarByScale,
    PolarByParallel,
    ObliqueStereographic,
    HotineFromOrigin,
    HotineFromCentre,
    Cassini,
    AzimuthalEqualArea,
    AzimuthalEquidistant,
    Polyconic,
    Krovak,
    /// A rarer method, known only as that of the projected CRS with this EPSG code.
    OfCode(u32),
    /// Transverse Mercator with x to the west and y to the south, as in South Africa's Lo grids.
    TransverseMercatorSouth,
    Sinusoidal,
    Mollweide,
    CylindricalEqualArea,
}

/// A projection parameter. Angles are in degrees and lengths in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Parameter {
    Latitude,
    Longitude,
    Parallel1,
    Parallel2,
    Scale,
    Easting,
    Northing,
    Azimuth,
    Skew,
}

pub const PARAMETERS: [Parameter; 9] =
    [Latitude, Longitude, Parallel1, Parallel2, Scale, Easting, Northing, Azimuth, Skew];

/// The names, GeoTIFF code and parameters of a projection method.
pub struct MethodNames {
    pub method: Method,
    /// GDAL's WKT1 name, then the EPSG and ESRI names, between bars.
    names: &'static str,
    /// The value of GeoTIFF key 3075, or 0.
    pub geotiff: u16,
    /// The parameters besides longitude, easting and northing, which every method has.
    parameters: &'static [Parameter],
}

const fn spelling(
    method: Method,
    geotiff: u16,
    parameters: &'static [Parameter],
    names: &'static str,
) -> MethodNames {
    MethodNames { method, names, geotiff, parameters }
}

/// Where two methods share a name or a key, the first is found and [`Projection::new`] tells them apart.
#[rustfmt::skip]
pub const METHOD_NAMES: &[MethodNames] = &[
    spelling(TransverseMercator, 1, &[Latitude, Scale], "Transverse_Mercator|Gauss_Kruger"),
    spelling(LambertTwoParallels, 8, &[Latitude, Parallel1, Parallel2],
        "Lambert_Conformal_Conic_2SP|Lambert Conic Conformal (2SP)|Lambert_Conformal_Conic"),
    spelling(LambertOneParallel, 9, &[Latitude, Scale], "Lambert_Conformal_Conic_1SP|Lambert Conic Conformal (1SP)"),
    spelling(Albers, 11, &[Latitude, Parallel1, Parallel2], "Albers_Conic_Equal_Area|Albers Equal Area|Albers"),
    spelling(MercatorByScale, 7, &[Scale], "Mercator_1SP|Mercator (variant A)|Mercator"),
    spelling(MercatorByParallel, 7, &[Parallel1], "Mercator_2SP|Mercator (variant B)"),
    spelling(WebMercator, 0, &[], "Mercator_1SP|Popular Visualisation Pseudo Mercator|Mercator_Auxiliary_Sphere"),
    spelling(PolarByScale, 15, &[Latitude, Scale], "Polar_Stereographic|Polar Stereographic (variant A)"),
    spelling(PolarByParallel, 15, &[Parallel1],
        "Polar_Stereographic|Polar Stereographic (variant B)|Stereographic_North_Pole|Stereographic_South_Pole"),
    spelling(ObliqueStereographic, 16, &[Latitude, Scale], "Oblique_Stereographic|Double_Stereographic"),
    spelling(HotineFromOrigin, 3, &[Latitude, Azimuth, Skew, Scale],
        "Hotine_Oblique_Mercator|Hotine Oblique Mercator (variant A)|\
         Hotine_Oblique_Mercator_Azimuth_Natural_Origin|Rectified_Skew_Orthomorphic_Natural_Origin"),
    spelling(HotineFromCentre, 9815, &[Latitude, Azimuth, Skew, Scale],
        "Hotine_Oblique_Mercator_Azimuth_Center|Hotine Oblique Mercator (variant B)|\
         Rectified_Skew_Orthomorphic_Center"),
    spelling(Cassini, 18, &[Latitude], "Cassini_Soldner|Cassini"),
    spelling(AzimuthalEqualArea, 10, &[Latitude], "Lambert_Azimuthal_Equal_Area"),
    spelling(AzimuthalEquidistant, 12, &[Latitude], "Azimuthal_Equidistant"),
    spelling(Polyconic, 22, &[Latitude], "Polyconic|American Polyconic"),
    spelling(Krovak, 0, &[Latitude, Azimuth, Parallel1, Scale], "Krovak|Krovak (North Orientated)"),
    spelling(TransverseMercatorSouth, 27, &[Latitude, Scale],
        "Transverse_Mercator_South_Orientated|Transverse Mercator (South Orientated)"),
    spelling(Sinusoidal, 24, &[], "Sinusoidal"),
    spelling(Mollweide, 0, &[], "Mollweide"),
    spelling(CylindricalEqualArea, 28, &[Parallel1],
        "Cylindrical_Equal_Area|Lambert Cylindrical Equal Area|Lambert Cylindrical Equal Area (Spherical)|Behrmann"),
];

impl MethodNames {
    pub fn wkt_name(&self) -> &'static str {
        self.names.split('|').next().unwrap_or_default()
    }

    pub fn takes(&self, parameter: Parameter) -> bool {
        matches!(parameter, Longitude | Easting | Northing) || self.parameters.contains(&parameter)
    }
}

impl Method {
    pub fn named(name: &str) -> Result<Self> {
        let wanted = simplified(name);
        match METHOD_NAMES
            .iter()
            .find(|spelling| spelling.names.split('|').any(|known| simplified(known) == wanted))
        {
            Some(spelling) => Ok(spelling.method),
            None => fail!(Crs, "the projection `{name}` is not supported"),
        }
    }

    /// WKT1 and GeoTIFF have no name for Web Mercator. They say Mercator, and leave the rest to the CRS's title.
    pub fn under_title(self, title: &str) -> Self {
        let title = simplified(title);
        let says_web = ["pseudomercator", "webmercator", "googlemercator", "popularvisualisation"];
        if self == MercatorByScale && says_web.iter().any(|name| title.contains(name)) {
            WebMercator
        } else {
            self
        }
    }

    pub fn is_regional(self) -> bool {
        let is_conic = matches!(self, LambertOneParallel | LambertTwoParallels | Albers | Polyconic | Krovak);
        let is_oblique = matches!(self, HotineFromOrigin | HotineFromCentre | ObliqueStereographic);
        is_conic || is_oblique || matches!(self, TransverseMercator | TransverseMercatorSouth | Cassini)
    }

    pub fn spelling(self) -> Option<&'static MethodNames> {
        METHOD_NAMES.iter().find(|spelling| spelling.method == self)
    }
}

impl Parameter {
    pub fn named(name: &str) -> Option<Self> {
        let name = simplified(name);
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        Some(match name.as_str() {
            "standardparallel2" | "latitudeof2ndstandardparallel" => Parallel2,
            _ if starts(&["scalefactor"]) => Scale,
            _ if name.contains("standardparallel") => Parallel1,
            "falseeasting" | "eastingatfalseorigin" | "eastingatprojectioncentre" => Easting,
            "falsenorthing" | "northingatfalseorigin" | "northingatprojectioncentre" => Northing,
            "rectifiedgridangle" | "anglefromrectifiedtoskewgrid" | "xyplanerotation" => Skew,
            _ if starts(&["latitudeof"]) => Latitude,
            _ if starts(&["longitudeof", "centralmeridian"]) => Longitude,
            _ if starts(&["azimuth", "colatitudeofconeaxis"]) => Azimuth,
            _ => return None,
        })
    }

    /// The value at which the parameter has no effect.
    fn neutral(self) -> f64 {
        if self == Scale { 1.0 } else { 0.0 }
    }

    /// Whether two values place points within about a millimetre of each other.
    fn agrees(self, one: f64, other: f64) -> bool {
        let difference = one - other;
        match self {
            Scale => difference.abs() < 1e-9,
            Easting | Northing => difference.abs() < 1e-3,
            _ => (difference - 360.0 * (difference / 360.0).round()).abs() < 1e-8,
        }
    }
}

/// The parameters that a definition states.
#[derive(Default)]
pub struct GivenParameters([Option<f64>; 9]);

impl GivenParameters {
    pub fn get(&self, parameter: Parameter) -> Option<f64> {
        self.0[parameter as usize]
    }

    /// Records a value. Writers fill a parameter's other spellings with zero or with the same value.
    pub fn set(&mut self, parameter: Parameter, value: f64) -> Result<()> {
        match self.get(parameter) {
            _ if !value.is_finite() => fail!(Crs, "the projection's {parameter:?} is {value}"),
            None | Some(0.0) => self.0[parameter as usize] = Some(value),
            Some(earlier) if value == 0.0 || parameter.agrees(earlier, value) => {}
            Some(earlier) => fail!(Crs, "the projection's {parameter:?} is both {earlier} and {value}"),
        }
        Ok(())
    }

    /// Settles which variant of a method is meant, since dialects use one name for several.
    fn variant_of(&mut self, method: Method) -> Method {
        let [latitude, _, parallel1, parallel2, scale, _, _, azimuth, skew] = &mut self.0;
        let is_pole = |latitude: f64| (latitude.abs() - 90.0).abs() < 1e-9;
        match method {
            // ESRI turns the axes round with a negative scale.
            TransverseMercator if scale.is_some_and(f64::is_sign_negative) => {
                *scale = scale.map(f64::abs);
                TransverseMercatorSouth
            }
            LambertOneParallel | LambertTwoParallels => {
                let origin = latitude.unwrap_or(0.0);
                if [*parallel1, *parallel2].into_iter().flatten().all(|value| Latitude.agrees(value, origin))
                {
                    (*parallel1, *parallel2) = (None, None);
                    return LambertOneParallel;
                }
                *parallel2 = parallel2.or(*parallel1);
                method
            }
            MercatorByScale | MercatorByParallel if parallel1.unwrap_or(0.0) == 0.0 => MercatorByScale,
            MercatorByScale => MercatorByParallel,
            PolarByScale | PolarByParallel => {
                let true_scale_at = parallel1.take().or(*latitude).unwrap_or(0.0);
                if is_pole(true_scale_at) {
                    *latitude = Some(90f64.copysign(true_scale_at));
                    return PolarByScale;
                }
                latitude
                    .take_if(|origin| *origin == true_scale_at || *origin == 90f64.copysign(true_scale_at));
                *parallel1 = Some(true_scale_at);
                PolarByParallel
            }
            HotineFromOrigin | HotineFromCentre => {
                *skew = skew.or(*azimuth);
                method
            }
            _ => method,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Projection {
    pub method: Method,
    /// In the order of [`PARAMETERS`].
    pub values: [f64; 9],
}

impl Projection {
    /// Checks what a definition states. A parameter that the method would ignore is an error.
    pub fn new(method: Method, mut given: GivenParameters) -> Result<Self> {
        let method = given.variant_of(method);
        let values = PARAMETERS.map(|parameter| given.get(parameter).unwrap_or(parameter.neutral()));
        let projection = Self { method, values };
        let Some(spelling) = method.spelling() else { return Ok(projection) };
        for (parameter, value) in PARAMETERS.into_iter().zip(values) {
            let is_neutral = parameter.agrees(value, parameter.neutral());
            let takes = spelling.takes(parameter) && method != WebMercator;
            let is_needed = takes && matches!(parameter, Longitude | Parallel1 | Parallel2 | Azimuth);
            let is_possible = match parameter {
                Latitude | Parallel1 | Parallel2 => value.abs() <= 90.0,
                Longitude | Azimuth | Skew => value.abs() <= 360.0,
                Scale => value > 0.0,
                Easting | Northing => true,
            };
            if is_needed && given.get(parameter).is_none() {
                fail!(Crs, "the projection {} lacks its {parameter:?}", spelling.wkt_name());
            }
            if !is_possible || !(takes || is_neutral) {
                fail!(Crs, "the projection {} cannot have {parameter:?} {value}", spelling.wkt_name());
            }
        }
        Ok(projection)
    }

    pub fn utm(zone: u16, south: bool) -> Self {
        let (longitude, northing) = (f64::from(zone) * 6.0 - 183.0, if south { 1e7 } else { 0.0 });
        Self {
            method: TransverseMercator,
            values: [0.0, longitude, 0.0, 0.0, 0.9996, 5e5, northing, 0.0, 0.0],
        }
    }

    pub fn get(&self, parameter: Parameter) -> f64 {
        self.values[parameter as usize]
    }

    pub fn same_as(&self, other: &Self) -> bool {
        let agrees_with = |values: [f64; 9]| {
            PARAMETERS
                .into_iter()
                .zip(values)
                .all(|(parameter, value)| parameter.agrees(self.get(parameter), value))
        };
        let mut swapped = other.values;
        swapped.swap(Parallel1 as usize, Parallel2 as usize);
        self.method == other.method && (agrees_with(other.values) || agrees_with(swapped))
    }

    /// The parameters as WKT1 and GeoTIFF keys hold them, with lengths in a unit of `metres`.
    pub fn written(&self, spelling: &MethodNames, metres: f64) -> impl Iterator<Item = (Parameter, f64)> {
        PARAMETERS.into_iter().zip(self.values).filter(|entry| spelling.takes(entry.0)).map(move |entry| {
            match entry {
                (Parallel1, value) if self.method == PolarByParallel => (Latitude, value),
                (parameter @ (Easting | Northing), value) => (parameter, value / metres),
                _ => entry,
            }
        })
    }
}
