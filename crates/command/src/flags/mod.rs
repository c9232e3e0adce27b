//! Groups of flags that several verbs share.

mod combining;
mod filters;
mod given;
mod inputs;
mod reading;
mod surface;
mod whole_files;
mod words;
mod writing;

pub use self::{
    combining::Combining,
    given::{given, number_or_text},
    inputs::Inputs,
    reading::{Configuration, Reading},
    surface::SurfaceFlags,
    whole_files::hide_region,
    words::{Words, separate_words},
    writing::{Export, Writing},
};
