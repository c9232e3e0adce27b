//! What the hooks that record provenance share.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Increment, Result, Spelling, fail, paths};
use swathe_entries::pass::is_template;
use swathe_job::target::{Target, check_ending};
use swathe_products::gridding::GridOptions;
use swathe_provenance::{
    record::{Footprints, Masks, Record},
    traced::Traced,
};
use swathe_vectors::write::Format;

use super::points2pixels::{ARC_SECOND, stack_sums};
use crate::{
    chain::{Chain, Hook},
    rasters::hook::check_within,
};

/// Outlining takes six bytes for each cell.
const MAX_OUTLINED_SIDE: u32 = 4096;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MaskOptions {
    /// The VRT to write. Default: `source_masks.vrt`, or `stack_sources.vrt` for a stack.
    pub output: Option<String>,
    /// The folder of the masks. Default: the VRT's name, ending in `_temp_masks`.
    pub output_dir: Option<String>,
    /// A GeoPackage, FlatGeobuf or GeoParquet file for the masks' outlines.
    pub vector_output: Option<String>,
    /// The tags, such as `MODULE/WEIGHT`, whose values make several sources one outline.
    pub group_by: Option<Spelling>,
    /// A grid with more cells than this along a side is made coarser before it is outlined. Default: 2048.
    pub vector_max_size: Option<u32>,
    /// Replaces the outputs if they exist.
    #[schemars(extend("x-role" = "overwrite"))]
    pub overwrite: bool,
}

impl MaskOptions {
    pub(super) fn record(self, usual_name: &str, only_survivors: bool) -> Result<Record> {
        let target = |name| Target { name, overwrite: self.overwrite };
        let name = self.output.unwrap_or_else(|| usual_name.to_owned());
        check_ending(&name, "a VRT", &["vrt"])?;
        check_within("vector_max_size", self.vector_max_size, 1..=MAX_OUTLINED_SIDE)?;
        match &self.vector_output {
            Some(name) if Format::of(name).is_none() => {
                fail!(InvalidArgument, "`vector_output` must end in .gpkg, .fgb or .parquet")
            }
            None if self.group_by.is_some() || self.vector_max_size.is_some() => {
                fail!(
                    InvalidArgument,
                    "`group_by` and `vector_max_size` are for outlines, so give `vector_output`"
                )
            }
            _ => {}
        }
        let footprints = self.vector_output.map(|name| Footprints {
            file: target(name),
            group_by: self.group_by.iter().flat_map(Spelling::items).map(|tag| tag.to_uppercase()).collect(),
            max_side: self.vector_max_size.unwrap_or(2048),
        });
        let beside = || format!("{}{}_temp_masks", paths::split(&name).0, paths::stem(&name));
        let folder = self.output_dir.unwrap_or_else(beside);
        Ok(Record::Masks(Masks { index: target(name), folder, only_survivors, footprints }))
    }
}

/// Ends the chain with a record of the points at this place, in the pass of the last record if that has the same cells.
pub(super) fn record_ahead<H: Hook>(chain: &mut Chain, res: Option<&Spelling>, record: Record) -> Result<()> {
    chain.check_points()?;
    if let Some((_, target)) = record.targets().find(|(_, target)| is_template(&target.name)) {
        fail!(
            InvalidArgument,
            "`{}` names a file for each source, but the hook writes one for all",
            target.name
        );
    }
    let increments = res.map_or(Ok(ARC_SECOND), |res| Increment::parse_pair(&res.to_string()))?;
    let earlier = chain.take_end::<Traced>().filter(|traced| traced.gridding.increments == increments);
    let mut traced = earlier.unwrap_or_else(|| Traced::new(stack_sums(increments, GridOptions::default())));
    traced.records.push((H::NAMES[0], record));
    chain.end_with(traced)
}
