//! The names under which a recipe can ask for a file to be read.

/// The options and arguments that name a file which is read only once the run comes to need it.
pub const READ_LATER: &[&str] = &[
    "aois",
    "aux_path",
    "barrier",
    "before",
    "cmap",
    "colors",
    "fill_within",
    "mask_fn",
    "profile",
    "raster",
    "reference",
    "region",
    "vector",
    "vert_grid",
    "weights",
    "zones",
];
