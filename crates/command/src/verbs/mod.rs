//! The verbs, one to a file. `grid.rs` is the model for a new one.

mod check;
mod chm;
mod classify;
mod contours;
mod convert;
mod diff;
mod dsm;
mod dtm;
mod grid;
mod index;
mod info;
mod info_text;
mod listing;
mod merge;
mod modules;
mod mosaic;
mod plan;
mod recipes;
mod regions;
mod run;
mod zonal;

use crate::verb::{Definition, define};

/// Every verb, in the order that the help lists them.
pub fn all() -> Vec<Definition> {
    vec![
        define::<dtm::Dtm>("dtm"),
        define::<dsm::Dsm>("dsm"),
        define::<chm::Chm>("chm"),
        define::<grid::Grid>("grid"),
        define::<mosaic::Mosaic>("mosaic"),
        define::<convert::Convert>("convert"),
        define::<classify::Classify>("classify"),
        define::<contours::Contours>("contours"),
        define::<diff::Diff>("diff"),
        define::<zonal::Zonal>("zonal"),
        define::<info::Info>("info"),
        define::<check::Check>("check"),
        define::<index::Index>("index"),
        define::<run::RunVerb>("run"),
        define::<regions::Regions>("regions"),
        define::<plan::Plan>("plan"),
        define::<merge::Merge>("merge"),
        define::<listing::Hooks>("hooks"),
        define::<listing::Presets>("presets"),
        define::<modules::Modules>("modules"),
        define::<listing::Bundles>("bundles"),
        define::<listing::Readers>("readers"),
        define::<listing::Profiles>("profiles"),
        define::<recipes::Recipes>("recipes"),
    ]
}
