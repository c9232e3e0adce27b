//! The geodetic datum under a CRS or under ellipsoidal heights, which is what grids are made for.

use crate::definition::{CrsKind, Definition};
use crate::geodetic::{Ellipsoid, Geodetic};
use crate::shift::{Shift, states_listed_shift};
use crate::{Crs, Heights, VerticalDatum, registry};

impl Crs {
    /// Longitude from Greenwich and latitude, on this CRS's own datum. None if its definition is not known.
    pub fn geographic(&self) -> Option<Self> {
        let geodetic = self.definition().kind.geodetic()?;
        Some(match self.is_geographic() && geodetic.meridian == 0.0 {
            true => self.with_heights(&Heights::default()),
            false => on_globe(geodetic),
        })
    }

    /// The EPSG code under which the registry lists the shifts of this CRS's datum.
    pub fn datum_code(&self) -> Option<u32> {
        self.definition().kind.geodetic()?.greenwich_datum()
    }

    /// Whether the definition has a shift to WGS 84 of its own, which the registry does not list.
    pub fn states_a_shift(&self) -> bool {
        let geodetic = self.definition().kind.geodetic();
        geodetic.is_some_and(|own| Shift::stated(own, false).is_some() && !states_listed_shift(own))
    }

    /// Whether the ellipsoid is that of WGS 84 or GRS 1980, which satellites measure heights from.
    pub fn has_global_ellipsoid(&self) -> bool {
        self.definition().kind.geodetic().is_some_and(|own| own.ellipsoid.matches(Ellipsoid::WGS84))
    }
}

impl VerticalDatum {
    /// For ellipsoidal heights, the geographic CRS of their ellipsoid, if it is known.
    pub fn frame(&self) -> Option<Crs> {
        Some(on_globe(&registry::datum(self.code.filter(|_| self.is_ellipsoid())?)?))
    }
}

fn on_globe(geodetic: &Geodetic) -> Crs {
    let epsg = geodetic.crs.filter(|_| geodetic.meridian == 0.0);
    let own = Geodetic { crs: epsg, datum: geodetic.greenwich_datum(), meridian: 0.0, ..geodetic.clone() };
    let definition = Definition { name: own.name.clone(), epsg, kind: CrsKind::Geographic(own) };
    Crs::new(definition, Heights::default(), None)
}
