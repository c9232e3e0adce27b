//! The files that a pass may write about its sources.

use swathe_job::target::Target;

pub enum Record {
    /// One raster, with a bit for each module.
    Modules(Target),
    /// A mask for each source.
    Masks(Masks),
}

pub struct Masks {
    /// The VRT that has each mask as a band.
    pub index: Target,
    /// The folder of the masks.
    pub folder: String,
    /// Whether a source counts only in the cells where the stack kept it.
    pub only_survivors: bool,
    pub footprints: Option<Footprints>,
}

/// The masks as polygons.
pub struct Footprints {
    pub file: Target,
    /// The tags whose values make sources one feature. With none, each source is a feature.
    pub group_by: Vec<String>,
    /// The most cells along a side of the grid that is outlined. A larger grid is made coarser first.
    pub max_side: u32,
}

impl Record {
    /// Each file, after what its artifact's name adds to that of the hook.
    pub fn targets(&self) -> impl Iterator<Item = (&'static str, &Target)> {
        let (main, footprints) = match self {
            Self::Modules(target) => (target, None),
            Self::Masks(Masks { index, footprints, .. }) => (index, footprints.as_ref()),
        };
        [("", main)].into_iter().chain(footprints.map(|footprints| ("_vector", &footprints.file)))
    }
}
