//! Groups of flags that several verbs share.

mod filters;
mod given;
mod inputs;
mod reading;
mod whole_raster;
mod surface;
mod words;
mod writing;

pub use self::{
    filters::Filters,
    given::given,
    inputs::Inputs,
    reading::{Configuration, Reading},
    whole_raster::{hide_region, refuse_region},
    surface::SurfaceFlags,
    words::{Words, separate_words},
    writing::{Export, Writing},
};
