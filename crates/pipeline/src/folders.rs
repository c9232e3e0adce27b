//! Where a user's configuration and cache are.

use swathe_core::Host;

fn home(host: &impl Host) -> Option<String> {
    host.variable("HOME").or_else(|| host.variable("USERPROFILE"))
}

/// In the order that they are searched.
pub fn configuration(host: &impl Host) -> Vec<String> {
    let in_home = |name| home(host).map(|home| format!("{home}/{name}"));
    [host.variable("SWATHE_HOME").or_else(|| in_home(".swathe")), in_home(".fetchez")]
        .into_iter()
        .flatten()
        .collect()
}

pub fn cache(host: &impl Host) -> Option<String> {
    let shared = host.variable("XDG_CACHE_HOME").or_else(|| host.variable("LOCALAPPDATA"));
    shared.or_else(|| Some(home(host)? + "/.cache")).map(|folder| folder + "/swathe")
}
