//! The horizontal part of a CRS as plain data.

use serde::{Deserialize, Serialize};
use swathe_core::Result;

use crate::geodetic::Geodetic;
use crate::names::is_placeholder;
use crate::projection::Projection;
use crate::{Heights, Unit};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    pub name: String,
    pub epsg: Option<u32>,
    pub kind: CrsKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum CrsKind {
    Geographic(Geodetic),
    Projected(Geodetic, Projection, Unit),
    Geocentric(Geodetic),
    /// A CRS known only by its code. It can be reported, compared and written, but not transformed.
    Opaque {
        geographic: bool,
        unit: Option<Unit>,
    },
}

/// The result of parsing one WKT text or one set of GeoTIFF keys.
pub struct ParsedCrs {
    /// None if the record does not try to define a horizontal CRS.
    pub horizontal: Option<Result<Definition>>,
    pub unit: Option<Unit>,
    pub heights: Heights,
    pub warnings: Vec<String>,
}

impl ParsedCrs {
    pub fn empty() -> Self {
        Self { horizontal: None, unit: None, heights: Heights::default(), warnings: Vec::new() }
    }
}

impl CrsKind {
    pub fn geodetic(&self) -> Option<&Geodetic> {
        match self {
            Self::Geographic(geodetic) | Self::Projected(geodetic, ..) | Self::Geocentric(geodetic) => {
                Some(geodetic)
            }
            Self::Opaque { .. } => None,
        }
    }

    pub fn geodetic_mut(&mut self) -> Option<&mut Geodetic> {
        match self {
            Self::Geographic(geodetic) | Self::Projected(geodetic, ..) | Self::Geocentric(geodetic) => {
                Some(geodetic)
            }
            Self::Opaque { .. } => None,
        }
    }

    pub fn is_geographic(&self) -> bool {
        matches!(self, Self::Geographic(_) | Self::Opaque { geographic: true, .. })
    }

    pub fn unit(&self) -> Option<Unit> {
        match self {
            Self::Geographic(_) => None,
            Self::Projected(.., unit) => Some(unit.clone()),
            Self::Geocentric(_) => Some(Unit::metre()),
            Self::Opaque { unit, .. } => unit.clone(),
        }
    }

    pub fn same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Geographic(ours), Self::Geographic(theirs))
            | (Self::Geocentric(ours), Self::Geocentric(theirs)) => ours.same_as(theirs),
            (
                Self::Projected(geodetic, projection, unit),
                Self::Projected(their_geodetic, theirs, their_unit),
            ) => geodetic.same_as(their_geodetic) && projection.same_as(theirs) && unit.same_as(their_unit),
            _ => false,
        }
    }

    /// This definition with `other`'s datum, if its own datum is unidentified and could be that one.
    pub fn completed_by(&self, other: &Self) -> Self {
        let mut completed = self.clone();
        if let Some(ours) = completed.geodetic_mut()
            && let Some(theirs) = other.geodetic()
            && (ours.datum.is_none() || ours.same_as(theirs))
            && ours.ellipsoid.matches(theirs.ellipsoid)
            && (ours.meridian - theirs.meridian).abs() < 1e-8
        {
            *ours = Geodetic { to_wgs84: ours.to_wgs84, ..theirs.clone() };
        }
        completed
    }
}

impl Definition {
    pub fn opaque(code: u32, geographic: bool, unit: Option<Unit>) -> Self {
        Self { name: format!("EPSG:{code}"), epsg: Some(code), kind: CrsKind::Opaque { geographic, unit } }
    }

    pub fn without_code(name: &str, kind: CrsKind) -> Self {
        Self { name: if is_placeholder(name) { "unnamed CRS" } else { name }.into(), epsg: None, kind }
    }

    /// The name to write in files. A PROJ string is reworded, since other programs would parse it as the definition.
    pub fn written_name(&self) -> String {
        let terms = self.name.split_whitespace().map(|term| term.trim_start_matches('+'));
        let Some(method) = terms.clone().find_map(|term| term.strip_prefix("proj=")) else {
            return self.name.clone();
        };
        let others = terms.filter(|term| !term.starts_with("proj=")).map(|term| term.replace('=', " "));
        std::iter::once(method.to_owned()).chain(others).collect::<Vec<_>>().join(", ")
    }

    pub fn same_as(&self, other: &Self) -> bool {
        let units_differ =
            self.kind.unit().zip(other.kind.unit()).is_some_and(|(ours, theirs)| !ours.same_as(&theirs));
        (self.epsg.is_some() && self.epsg == other.epsg && !units_differ) || self.kind.same_as(&other.kind)
    }
}
