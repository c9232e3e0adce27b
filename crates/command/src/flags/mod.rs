//! Groups of flags that several verbs share.

mod filters;
mod given;
mod inputs;
mod reading;
mod surface;
mod whole_raster;
mod words;
mod writing;

pub use self::{
    filters::Filters,
    given::given,
    inputs::Inputs,
    reading::{Configuration, Reading},
    surface::SurfaceFlags,
    whole_raster::{hide_region, refuse_region},
    words::{Words, separate_words},
    writing::{Export, Writing},
};
