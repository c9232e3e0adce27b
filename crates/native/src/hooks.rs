//! The arguments of each built-in hook, for [`JobBuilder::pipe`](crate::JobBuilder::pipe).
//!
//! A field that is left at its default is not given, so the hook's own default applies.

pub use swathe_core::Spelling;
pub use swathe_hooks::{collection::*, files::*, manifest::*, points::*, rasters::arguments::*};
pub use swathe_job::options::Classes;
pub use swathe_products::gridding::GridOptions;
pub use swathe_zonal::{Errors, Measuring, PixelRule};
