//! For the verbs of raster tools, which take the whole of a raster.

use clap::Arg;
use swathe_core::{Result, fail};
use swathe_job::job::Job;

/// Leaves the flags of a region out of the help.
pub fn hide_region(arg: Arg) -> Arg {
    let is_of_region = matches!(arg.get_id().as_str(), "region" | "region_srs");
    if is_of_region { arg.hide(true) } else { arg }
}

/// Fails if a region was given, since it would be ignored.
pub fn refuse_region(job: &Job) -> Result<()> {
    if job.options.contains_key("region") {
        fail!(
            InvalidArgument,
            "it takes whole rasters, and no region; `swathe grid --region` cuts a part out of one"
        );
    }
    Ok(())
}
