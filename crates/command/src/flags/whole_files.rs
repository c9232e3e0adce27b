//! For a verb that takes the whole of each file.

use clap::Arg;

/// Leaves the flags of a region out of the help.
pub fn hide_region(arg: Arg) -> Arg {
    let is_of_region = arg.get_id().as_str().starts_with("region");
    if is_of_region { arg.hide(true) } else { arg }
}
