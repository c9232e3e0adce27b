//! Polygons to statistics: [`rings`] are checked and become an [`Outline`] in cells, [`Coverage`] turns its edges
//! into weighted runs of cells, and a [`ZoneTally`] of their values gives each [`Measure`].

mod coverage;
mod crossings;
mod measure;
mod outline;
pub mod rings;
mod tally;
mod validity;

pub use self::{
    coverage::{Coverage, Pixels},
    measure::{Figure, Measure},
    outline::{Edge, Outline, Tiling},
    tally::{Keeps, ZoneTally},
    validity::valid_polygons,
};
