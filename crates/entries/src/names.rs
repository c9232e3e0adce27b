//! Names and types for the files that providers list.

use std::collections::{HashMap, HashSet};

use percent_encoding::percent_decode_str;
use swathe_core::paths;
use swathe_job::{fingerprint::fingerprint, secrets::shown};

use crate::item::Item;

/// The last part of a URL's path.
pub fn name_of(url: &str) -> String {
    let public = shown(url);
    let name = percent_decode_str(paths::split(public.trim_end_matches('/')).1).decode_utf8_lossy();
    name.replace(['/', '\\'], "_")
}

/// A file's name without the `_YYYYMMDD` that ends its stem.
pub fn undated(name: &str) -> String {
    let (stem, ending) = name.split_at(name.find('.').unwrap_or(name.len()));
    let is_date = |text: &str| text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_digit());
    stem.rsplit_once('_').filter(|(_, last)| is_date(last)).map_or(stem, |(start, _)| start).to_owned()
        + ending
}

/// The first twelve hexadecimal digits of the SHA-256 of `text`.
pub fn short_hash(text: &str) -> String {
    fingerprint(text.as_bytes())[..12].to_owned()
}

/// The `data_type` that a file's name suggests. An archive has none, since its members would
/// inherit it.
pub fn data_type_of(name: &str) -> Option<String> {
    let extension = name.rsplit_once('.')?.1.to_lowercase();
    match extension.as_str() {
        "tif" | "tiff" | "nc" | "h5" => Some("raster".to_owned()),
        "las" | "laz" => Some("lidar".to_owned()),
        "zip" | "gz" | "tgz" | "tar" => None,
        _ if name == "ept.json" => Some("lidar".to_owned()),
        _ => Some(extension),
    }
}

/// Drops entries with a repeated URL, and gives entries that share a path a folder each.
pub fn make_distinct(items: &mut Vec<Item>) {
    let (mut urls, mut uses) = (HashSet::new(), HashMap::<String, usize>::new());
    items.retain(|item| urls.insert(item.url().to_owned()));
    for item in items.iter() {
        *uses.entry(item.path().to_lowercase()).or_default() += 1;
    }
    for item in items.iter_mut().filter(|item| uses[&item.path().to_lowercase()] > 1) {
        let (folder, name) = paths::split(item.path());
        item.set("dst_fn", format!("{folder}{}/{name}", short_hash(item.url())));
    }
}

pub fn item_at_url(url: &str) -> Item {
    let mut item = Item::remote(url, &name_of(url));
    item.set("data_type", "https");
    item
}
