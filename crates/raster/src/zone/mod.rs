//! Polygons to statistics: [`rings`] are checked and become an [`ZoneOutline`] in cells, [`Coverage`] turns its edges
//! into weighted runs of cells, and a [`ZoneTally`] of their values gives each [`Measure`].

mod antimeridian;
mod coverage;
mod crossings;
mod enclosure;
mod measure;
mod outline;
mod overlay;
mod partition;
pub mod rings;
mod tally;
mod validity;

pub use self::{
    antimeridian::{unwrap_polygon, unwrap_ring},
    coverage::{Coverage, Pixels},
    measure::{Figure, Figuring, Measure},
    outline::{Edge, Tiling, ZoneOutline},
    overlay::{Polygons, planar_area, split_by},
    tally::{BandTallies, Keeps, ZoneTally},
    validity::valid_polygons,
};
