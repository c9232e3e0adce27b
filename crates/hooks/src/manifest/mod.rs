//! Hooks that need only the list of entries.

mod dryrun;
mod filename_filter;
mod flatten;
mod list;
mod rename;
mod rules;
mod set_datatype;
mod set_srs;
mod set_weight;

use regex_lite::Regex;
use swathe_core::{ErrorCode, Result};

pub use self::{
    dryrun::DryRunArgs, filename_filter::FilenameFilterArgs, flatten::FlattenArgs, list::ListArgs,
    rename::RenameArgs, set_datatype::SetDatatypeArgs, set_srs::SetSrsArgs, set_weight::SetWeightArgs,
};
/// The types within the hooks' arguments, which Rust programs name.
pub use self::{flatten::FlattenMode, rules::RuleList, rules::Rules};

fn regex(pattern: &str) -> Result<Regex> {
    Regex::new(pattern).map_err(|cause| {
        ErrorCode::InvalidArgument.error(format!("`{pattern}` is not a regular expression: {cause}"))
    })
}
