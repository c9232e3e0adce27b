//! The `.prj` beside a file, which gives it a CRS.

use swathe_core::{ErrorCode, File, Host, HostFile, is_url};
use swathe_crs::{Crs, Declared};
use swathe_formats::features::decode_text;

const MAX_BYTES: u64 = 64 << 10;

/// `declared`, completed from the `.prj` beside `file`. None if there is no `.prj` that adds anything.
pub async fn complete(
    file: &HostFile<'_, impl Host>,
    declared: &Declared,
    warnings: &mut Vec<String>,
) -> Option<Declared> {
    let is_remote = is_url(file.location());
    for name in names(file.name(), is_remote) {
        let read = async {
            // Inspecting the URL records that it was missing, so that a later run can check that it still is.
            let is_missing = is_remote && file.0.inspect(&file.1.beside(&name)).await?.is_none();
            if is_missing { Ok(None) } else { file.read_beside(&name, MAX_BYTES).await }
        };
        let crs = match read.await {
            Ok(None) => continue,
            // "Denied" may only mean missing: a signed URL grants one file, and some buckets deny any key that they
            // lack.
            Err(error) if error.code == ErrorCode::Denied => continue,
            Ok(Some(bytes)) => Crs::parse(&decode_text(&bytes)),
            Err(error) => Err(error),
        };
        match crs {
            // Text headers that say longitude and latitude leave only the datum open, so a projected `.prj` is ignored.
            Ok(crs) if declared.crs.is_some() && !crs.is_geographic() => return None,
            Ok(crs) => {
                let mut all = Declared { positive: declared.positive, ..crs.into() };
                all.heights.unit = declared.heights.unit.clone().or(all.heights.unit);
                all.heights.datum = declared.heights.datum.clone().or(all.heights.datum);
                return Some(all);
            }
            Err(error) => {
                warnings.push(format!("the .prj beside it cannot be used: {}", error.message));
                return None;
            }
        }
    }
    None
}

/// The `.prj` names to try. `a.las.prj` comes first, since `a.prj` may belong to `a.shp`. A server is asked in only one
/// letter case.
fn names(name: &str, is_remote: bool) -> Vec<String> {
    let without_ending = |name: &str| name.rsplit_once('.').map(|(stem, _)| stem.to_owned());
    let stem = without_ending(name);
    let is_doubled = [".gz", ".copc.laz"].iter().any(|ending| name.to_lowercase().ends_with(ending));
    let inner = stem.as_deref().filter(|_| is_doubled).and_then(without_ending);
    let endings: &[&str] = match is_remote {
        true if name.ends_with(char::is_uppercase) => &["PRJ"],
        true => &["prj"],
        false => &["prj", "PRJ", "Prj"],
    };
    let stems = [Some(name.to_owned()), stem.clone(), inner].into_iter().flatten();
    let mut names =
        Vec::from_iter(stems.flat_map(|stem| endings.iter().map(move |ending| format!("{stem}.{ending}"))));
    // Windows ignores letter case, so folders copied from it may have the whole name in another case.
    if let Some(usual) = stem.filter(|_| !is_remote).map(|stem| format!("{stem}.prj")) {
        let others =
            [usual.to_lowercase(), usual.to_uppercase()].into_iter().filter(|name| !names.contains(name));
        names.extend(others.collect::<Vec<_>>());
    }
    names
}
