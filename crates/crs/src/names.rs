//! Comparing the names of CRSs, datums and units.

/// A name reduced to lower-case letters and digits, since every dialect punctuates differently.
pub fn simplified(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether a name only says that there is none.
pub fn is_placeholder(name: &str) -> bool {
    let name = simplified(name);
    let starts =
        ["unknown", "dunknown", "unnamed", "undefined", "unspecified", "notspecified", "userdefined"];
    matches!(name.as_str(), "" | "none" | "na") || starts.iter().any(|start| name.starts_with(start))
}
