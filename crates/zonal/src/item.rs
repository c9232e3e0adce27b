//! The raster of a STAC item.

use serde_json::Value;
use swathe_core::{ErrorCode, Result, fail, is_in_bucket, is_url, paths, unknown_name};
use swathe_job::options::text_of;
use swathe_remote::{PLANETARY_COMPUTER, wanting_token};
use swathe_sources::stac::StacItem;
use url::Url;

use crate::source::{StatedBand, ZonalSource};

/// The key of an item's first asset with the role `data`, or else of its first asset.
pub fn default_asset(assets: &Value) -> Option<&str> {
    let assets = assets.as_object()?;
    let is_data =
        |asset: &Value| asset["roles"].as_array().is_some_and(|roles| roles.contains(&"data".into()));
    assets.iter().find(|(_, asset)| is_data(asset)).or(assets.iter().next()).map(|(key, _)| key.as_str())
}

/// The raster of a STAC item. `from` is the path or URL that the item was read from, if any.
pub fn source_from_item(item: Value, from: Option<&str>, asset: Option<&str>) -> Result<ZonalSource> {
    if !item.is_object() {
        fail!(InvalidArgument, "a source is a path, a URL or a STAC item");
    }
    let id = text_of(&item["id"]);
    let page = from.and_then(|from| Url::parse(from).ok()).map_or_else(|| Url::parse("about:blank"), Ok);
    let page = page.map_err(|cause| ErrorCode::Internal.error(cause.to_string()))?;
    source(&StacItem { json: item, from: page }, from, asset)
        .map_err(|error| error.within(format_args!("STAC item {id}")))
}

fn source(item: &StacItem, from: Option<&str>, key: Option<&str>) -> Result<ZonalSource> {
    let json = &item.json;
    let (assets, properties) = (&json["assets"], &json["properties"]);
    let links = json["links"].as_array().map_or(&[][..], Vec::as_slice);
    let shapes = [
        ("assets", assets.is_object()),
        ("properties", properties.is_object()),
        ("links", json["links"].is_array() && links.iter().all(Value::is_object)),
    ];
    if let Some((name, _)) = shapes.iter().find(|(name, is_right)| !is_right && !json[name].is_null()) {
        fail!(InvalidArgument, "its `{name}` are not of the shape that STAC gives them");
    }
    let (Some(default), Some(all)) = (default_asset(assets), assets.as_object()) else {
        fail!(InvalidArgument, "it has no assets");
    };
    let key = key.unwrap_or(default);
    let asset = all.get(key).ok_or_else(|| unknown_name("asset", key, all.keys().map(String::as_str)))?;
    let href = href_of(asset, &format!("asset `{key}`"))?;
    let own = links
        .iter()
        .find(|link| link["rel"] == "self")
        .map(|link| href_of(link, "`self` link"))
        .transpose()?;

    let is_from_afar = from.is_some_and(is_url);
    let url = match (item.href(asset), own.or(from)) {
        (Ok(url), _) => url,
        (Err(error), _) if is_url(href) && !href.starts_with("file:") => return Err(error),
        (_, Some(base)) if is_in_bucket(base) && !href.contains(':') => Url::parse(base)
            .and_then(|base| base.join(href))
            .map_or_else(|_| href.to_owned(), |url| decoded(url.as_str())),
        (Err(error), _) if is_from_afar => return Err(error),
        _ => on_this_machine(href, [own, from])?,
    };
    let needs_token = [own, from].into_iter().flatten().any(|base| base.starts_with(PLANETARY_COMPUTER));
    let url = if needs_token { wanting_token(&url) } else { url };
    let fields = [("item_id", &json["id"]), ("collection", &json["collection"])].into_iter();
    let fields =
        fields.chain(["datetime", "start_datetime", "end_datetime"].map(|name| (name, &properties[name])));
    let stac =
        fields.map(|(name, value)| (name.to_owned(), value.clone())).chain([("asset".into(), key.into())]);
    Ok(ZonalSource { url, stac: Some(stac.collect()), bands: stated_bands(asset), ..ZonalSource::default() })
}

fn href_of<'a>(holder: &'a Value, what: &str) -> Result<&'a str> {
    let href = holder["href"].as_str().filter(|href| !href.trim().is_empty());
    href.ok_or_else(|| ErrorCode::InvalidArgument.error(format!("its {what} has no `href`")))
}

fn decoded(url: &str) -> String {
    percent_encoding::percent_decode_str(url).decode_utf8_lossy().into_owned()
}

fn on_this_machine(href: &str, [own, from]: [Option<&str>; 2]) -> Result<String> {
    let path = |href: &str| match href.starts_with("file://") {
        true => decoded(paths::without_file_scheme(href)),
        false => href.to_owned(),
    };
    let href = path(href);
    match own.map(path).filter(|own| paths::is_absolute(own)).or(from.map(path)) {
        _ if paths::is_absolute(&href) => Ok(href),
        Some(base) => Ok(paths::join(paths::split(&base).0, &href)),
        None => fail!(InvalidArgument, "`{href}` is relative, and the item has no `self` link to start from"),
    }
}

/// Reads the bands by version 1 or 2 of STAC's raster extension. In version 2, the asset's own values are its bands'
/// defaults.
fn stated_bands(asset: &Value) -> Vec<StatedBand> {
    let listed =
        asset["raster:bands"].as_array().or(asset["bands"].as_array()).filter(|listed| !listed.is_empty());
    let stated = |band: &Value| {
        let number = |name: &str| {
            let prefixed = format!("raster:{name}");
            [&band[name], &band[&prefixed], &asset[&prefixed], &asset[name]]
                .into_iter()
                .find_map(Value::as_f64)
        };
        StatedBand {
            scale: number("scale"),
            offset: number("offset"),
            nodata: number("nodata"),
            all: listed.is_none(),
        }
    };
    let bands: Vec<_> =
        listed.map_or(std::slice::from_ref(asset), Vec::as_slice).iter().map(stated).collect();
    if bands.iter().any(|band| band.scale.or(band.offset).or(band.nodata).is_some()) {
        bands
    } else {
        Vec::new()
    }
}
