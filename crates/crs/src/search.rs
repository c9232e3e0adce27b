//! Finding a CRS from a part of its name.

use std::collections::BTreeSet;

use crate::names::simplified;
use crate::{Crs, registry};

/// The CRS that `text` parses as, or else the EPSG entries whose names contain all of its words, best first. Geocentric
/// CRSs are of no use for maps, so only their codes find them.
pub fn search(text: &str) -> Vec<Crs> {
    if let Ok(crs) = Crs::parse(text) {
        return vec![crs];
    }
    // The registry calls EPSG:3857 "Pseudo-Mercator", but most users call it "Web Mercator".
    let wanted = words(&text.to_lowercase().replace("web mercator", "pseudo mercator"));
    if wanted.is_empty() {
        return Vec::new();
    }
    let rank = |code: u32| {
        let entry = proj_core::lookup_epsg(code).filter(|entry| !entry.is_geocentric())?;
        let joined = simplified(entry.name());
        wanted.iter().all(|word| joined.contains(word)).then(|| {
            let own = words(entry.name());
            let partial = wanted.iter().filter(|word| !own.contains(word)).count();
            (partial, !joined.contains(&wanted.concat()), own.len(), code)
        })
    };
    let ranked: BTreeSet<_> = registry::codes(true).filter_map(rank).collect();
    // A compound CRS reports the code of its horizontal part, so duplicates are dropped.
    let mut seen = BTreeSet::new();
    let found = ranked.into_iter().filter_map(|(.., code)| Crs::from_epsg(code).ok());
    found.filter(|crs| seen.insert(crs.epsg())).collect()
}

/// Splits a name into runs of letters and runs of digits, so that "WGS84" and "WGS 84" give the same words.
fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.to_lowercase().chars().collect();
    letters
        .chunk_by(|a, b| (a.is_alphabetic(), a.is_numeric()) == (b.is_alphabetic(), b.is_numeric()))
        .filter(|run| run[0].is_alphanumeric())
        .map(String::from_iter)
        .collect()
}
