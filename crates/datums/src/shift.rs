//! Planning a shift, and fetching the patches that it needs.

use serde::{Deserialize, Serialize};
use swathe_core::{ErrorCode, Remedy, Result, fail};
use swathe_crs::{Crs, VerticalDatum};

use crate::{
    grid_id::{GridId, listed},
    heights::{HeightShift, Separation},
    points::{AreaOfUse, Points, Shifted, accuracy_text},
    positions::PositionShift,
    registry::{self, Operation},
    routes,
    store::{GridHost, Grids},
    window::{Stop, Windows},
};

/// A change of heights or of positions that depends on where each point is.
#[derive(Clone, Serialize, Deserialize)]
pub struct Shift(Kind);

#[derive(Clone, Serialize, Deserialize)]
enum Kind {
    Heights(HeightShift),
    Separation(Separation),
    Constant(f64),
    Positions(PositionShift),
}

impl Shift {
    /// The shift of heights from one datum to another, for points in `crs`.
    pub async fn of_heights(
        host: &dyn GridHost,
        grids: &Grids,
        ends @ [from, to]: [&VerticalDatum; 2],
        crs: Option<&Crs>,
    ) -> Result<Self> {
        let Some(crs) = crs else {
            fail!(Crs, [Remedy::source_crs()], "it has no CRS to place it on a grid")
        };
        for end in ends.into_iter().filter(|end| end.is_ellipsoid()) {
            if !end.frame().as_ref().unwrap_or(crs).has_global_ellipsoid() {
                fail!(
                    Crs,
                    [Remedy::reader("vert_srs", "name the ellipsoid of satellite heights")
                        .value("EPSG:4979")],
                    "the {end} is a local one, which heights are not shifted from or to"
                );
            }
        }
        let Some(degrees) = crs.geographic().filter(|_| !crs.is_geocentric()) else {
            fail!(Crs, "heights cannot be shifted in {crs}, whose x and y give no longitude and latitude")
        };
        let (mut packages, mut advice) = (Vec::new(), None);
        if ends.into_iter().any(routes::is_tidal) {
            packages = grids.tidal_packages(host).await?;
            advice = (!packages.is_empty())
                .then(|| "The folders of grids hold VDatum packages, so no other is fetched".to_owned());
            if packages.is_empty() {
                packages = registry::tidal_packages().map(|(name, area)| (name.to_owned(), area)).collect();
            }
        }
        let routes = routes::between(ends, crs, &packages);
        if routes.is_empty() {
            return Err(no_route(ends));
        }
        let title = format!("from {from} to {to}");
        Ok(Self(Kind::Heights(HeightShift { crs: [crs.clone(), degrees], title, routes, advice })))
    }

    /// The shift that adds the values of the raster at `path` to heights, for points in `crs`.
    pub async fn of_raster(
        host: &dyn GridHost,
        grids: &Grids,
        path: &str,
        crs: Option<&Crs>,
    ) -> Result<Self> {
        let id = GridId::Own(path.into());
        let grid = grids.open(host, &id).await?;
        let is_angular = grid.pages.iter().any(|page| page.is_angular);
        let crs = match (crs, grid.crs.clone()) {
            (None, None) if !is_angular => None,
            (None, _) => fail!(Crs, [Remedy::source_crs()], "it has no CRS, so it cannot be placed on {id}"),
            (Some(crs), own) => {
                own.or_else(|| crs.geographic().filter(|_| is_angular)).map(|own| [crs.clone(), own])
            }
        };
        Ok(Self(Kind::Separation(Separation { grid: id, crs })))
    }

    pub fn of_constant(metres: f64) -> Self {
        Self(Kind::Constant(metres))
    }

    /// The shift of positions in `from` to longitudes and latitudes on the datum of `to`, if the folders hold a grid
    /// that does better than the shifts that need none. The text names any grid that would do better still at
    /// `position`.
    pub async fn of_positions(
        host: &dyn GridHost,
        grids: &Grids,
        [from, to]: [&Crs; 2],
        position: Option<[f64; 2]>,
    ) -> Result<(Option<Self>, Option<String>)> {
        let (Some(ours), Some(theirs)) = (from.geographic(), to.geographic()) else {
            return Ok((None, None));
        };
        let datums = [from, to].map(|crs| crs.datum_code().unwrap_or(0));
        let place = position.map(|[x, y]| Points::new(vec![x], vec![y]));
        let usual = place.as_ref().and_then(|place| place.transform(from, to).ok()?.accuracy());
        let place = place.and_then(|place| Some(AreaOfUse(place.moved(from, &ours).ok()?.extent)));
        let is_here = |own: &Operation| place.is_some_and(|place| own.area.meets(&place, 0.0));
        let (mut operations, mut better) = (Vec::<Operation>::new(), None);
        for operation in registry::horizontal(datums).filter(|own| usual.is_none() || own.accuracy <= usual) {
            let mut lacking = Vec::new();
            for (grid, _) in &operation.grids {
                lacking.extend(grids.find(host, grid).await?.is_none().then_some(grid));
            }
            if lacking.is_empty() {
                operations.push(operation);
            } else if better.is_none() && is_here(&operation) && !operations.iter().any(is_here) {
                let (names, accuracy) = (listed(lacking), accuracy_text(operation.accuracy));
                better = Some(format!(
                    "{from} to {to} would be {accuracy} with {names} in a folder of grids; see https://cdn.proj.org"
                ));
            }
        }
        let title = format!("{from} to {to}");
        let shift = PositionShift { crs: [from.clone(), ours, theirs], title, operations };
        Ok(((!shift.operations.is_empty()).then_some(Self(Kind::Positions(shift))), better))
    }

    /// Computes the shift at one or more points, from the patches at hand.
    pub fn apply(&self, x: &[f64], y: &[f64], windows: &Windows) -> Result<Shifted, Stop> {
        let points = Points::new(x, y);
        match &self.0 {
            Kind::Constant(metres) => Ok(Shifted {
                metres: vec![*metres; x.len()],
                descriptions: vec![format!("heights by adding {metres} m, accuracy unknown")],
                ..Shifted::default()
            }),
            Kind::Heights(shift) => shift.apply(&points, windows),
            Kind::Separation(shift) => shift.apply(&points, windows),
            Kind::Positions(shift) => shift.apply(&points, windows),
        }
    }

    /// Reads the patches that points around these positions are likely to need. It fails only for a fault of a grid.
    pub async fn read_ahead(
        &self,
        host: &dyn GridHost,
        grids: &Grids,
        [x, y]: [&[f64]; 2],
        windows: &mut Windows,
    ) -> Result<()> {
        while !matches!(&self.0, Kind::Heights(shift) if !shift.is_predictable())
            && let Err(Stop::Wants(grid, patches)) = self.apply(x, y, windows)
        {
            grids.read(host, grid, patches, windows).await?;
        }
        Ok(())
    }

    /// Like [`apply`](Self::apply), but reads the patches that `windows` lacks into it.
    pub async fn apply_reading(
        &self,
        host: &dyn GridHost,
        grids: &Grids,
        [x, y]: [&[f64]; 2],
        windows: &mut Windows,
    ) -> Result<Shifted> {
        loop {
            match self.apply(x, y, windows) {
                Ok(shifted) => return Ok(shifted),
                Err(Stop::Failed(error)) => return Err(error),
                Err(Stop::Wants(grid, patches)) => grids.read(host, grid, patches, windows).await?,
            }
        }
    }
}

fn no_route(ends @ [from, _]: [&VerticalDatum; 2]) -> swathe_core::Error {
    let reason = if ends.iter().any(|end| end.is_global_model()) {
        ", since that needs the FES model of the tides, which Swathe does not read"
    } else if ends.iter().any(|end| end.is_generic()) {
        ", since `Low Water` does not say which is meant"
    } else {
        ""
    };
    let mut error = ErrorCode::Crs.error(format!("no shift between the two is known{reason}"));
    error.remedies.extend(from.is_generic().then(|| Remedy::reader("vert_srs", "name it").choose("MLLW")));
    error.with(Remedy::reader("vert_grid", "add a separation raster of your own").choose("PATH"))
}
