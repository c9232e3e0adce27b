//! Hooks that need only the list of entries.

mod dryrun;
mod entry_weight;
mod filename_filter;
mod flatten;
mod list;
mod ranking;
mod remote_archive_footprint;
mod remote_raster_footprint;
mod rename;
mod rules;
mod set_datatype;
mod set_entry;
mod set_srs;
mod set_weight;
mod spatial_claim;
mod spatial_cull;
mod tnm_policy;
mod tnm_wesm_coverage;

use regex_lite::Regex;
use swathe_core::{ErrorCode, Result};

pub use self::entry_weight::EntryWeightArgs;
pub use self::{
    dryrun::DryRunArgs, filename_filter::FilenameFilterArgs, flatten::FlattenArgs, list::ListArgs,
    remote_raster_footprint::RemoteRasterFootprintArgs, rename::RenameArgs, set_datatype::SetDatatypeArgs,
    set_entry::SetEntryArgs, set_srs::SetSrsArgs, set_weight::SetWeightArgs, spatial_claim::SpatialClaimArgs,
    spatial_cull::SpatialCullArgs,
};
/// The types within the hooks' arguments, which Rust programs name.
pub use self::{flatten::FlattenMode, rules::RuleList, rules::Rules, set_entry::MatchMode};
pub use self::{
    remote_archive_footprint::RemoteArchiveFootprintArgs, tnm_policy::TnmPolicyArgs,
    tnm_wesm_coverage::TnmWesmCoverageArgs,
};

fn regex(pattern: &str) -> Result<Regex> {
    Regex::new(pattern).map_err(|cause| {
        ErrorCode::InvalidArgument.error(format!("`{pattern}` is not a regular expression: {cause}"))
    })
}
