//! Products: what a pass makes from the points that leave its last map, such as a grid or a file of
//! points.

use std::any::Any;

use swathe_core::{Host, Result};
use swathe_job::{observer::Observer, summary::Summary, target::Target};

use crate::{planner::Maps, run::Run};

/// What a recipe must know of a product before any file is opened.
pub trait End: Any {
    /// The file that the product writes. The recipe moves it into the run's output folder.
    fn target(&mut self) -> Option<&mut Target>;
    /// The other files that the product writes, by the names that the user gave.
    fn other_files(&self) -> Vec<OtherFile>;
    fn gives(&self) -> Gives;
}

/// A file that a product writes besides its target.
pub struct OtherFile {
    /// Its name among the entries' artifacts, if it records the provenance of cells. A stack's state has none.
    pub artifact: Option<String>,
    pub target: Target,
}

/// What a product leaves for the hooks that follow it.
#[derive(Clone, Copy, PartialEq)]
pub enum Gives {
    /// The points, unchanged.
    Points,
    /// The points, unchanged. The target's name is a pattern, and the product lists the files that it wrote.
    TilesOfPoints,
    /// Cells, which become the DEM that raster hooks take.
    Dem,
}

/// An [`End`] that can be made. The traits are separate because a trait object cannot have a
/// generic method.
pub trait Product: End {
    /// Takes the sources of `run` through `maps`. The caller adds the warnings and the target to the summary.
    async fn make<H: Host>(
        &self,
        host: &H,
        run: &mut Run,
        maps: &Maps,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Summary>;
}
