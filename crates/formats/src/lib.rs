//! One module for each file format. Readers ask for ranges and writers hand back bytes; neither does IO.

pub mod cog;
pub mod feature_boxes;
pub mod las;
