//! An item, and the URLs of its assets.

use serde_json::Value;
use swathe_core::{Result, fail, is_in_bucket};
use swathe_job::secrets::shown;
use swathe_remote::{self as remote, Endpoints};
use url::Url;

use super::links;

pub struct StacItem {
    /// The item as the server wrote it, with its keys in order.
    pub json: Value,
    /// The URL of the page that held the item.
    pub from: Url,
}

impl StacItem {
    /// The item's assets, with their keys.
    pub fn assets(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.json["assets"].as_object().into_iter().flatten()
    }

    /// The web or bucket URL at which one of the item's assets can be read.
    pub fn href(&self, asset: &Value) -> Result<String> {
        let Some(href) = asset["href"].as_str() else { fail!(Damaged, "it has no `href`") };
        let own = links(&self.json, "self")
            .find_map(|link| self.from.join(link["href"].as_str()?).ok().filter(is_web));
        let on_web = |href: &str| own.as_ref().unwrap_or(&self.from).join(href).ok().filter(is_web);
        let alternates = asset["alternate"].as_object().into_iter().flatten();
        let mut hrefs = [href].into_iter().chain(alternates.filter_map(|(_, other)| other["href"].as_str()));
        match hrefs.find_map(on_web) {
            Some(url) => Ok(url.into()),
            None if href.starts_with("s3://") => self.in_bucket(asset, href),
            None if is_in_bucket(href) => Ok(href.to_owned()),
            None => fail!(Unsupported, "{} is neither on the web nor in a bucket", shown(href)),
        }
    }

    /// Locates an `s3://` asset by version 1 or 2 of STAC's storage extension. Without that, the run's S3 service is
    /// assumed.
    fn in_bucket(&self, asset: &Value, href: &str) -> Result<String> {
        let properties = &self.json["properties"];
        let scheme = &properties["storage:schemes"][asset["storage:refs"][0].as_str().unwrap_or_default()];
        let field = |name: &str| {
            let prefixed = format!("storage:{name}");
            scheme.get(name).or(asset.get(&prefixed)).or(properties.get(&prefixed)).unwrap_or(&Value::Null)
        };
        // Only an `s3://` URL is ever signed.
        if field("requester_pays") == true {
            return Ok(href.to_owned());
        }
        let (platform, region) = (field("platform").as_str().unwrap_or("AWS"), field("region").as_str());
        let at_amazon = remote::resolve(href, &Endpoints::default())?;
        if platform.eq_ignore_ascii_case("AWS") || platform.ends_with(".amazonaws.com") {
            let regional = region.and_then(|region| remote::in_region(&at_amazon, Some(region)));
            return Ok(regional.map_or_else(|| href.to_owned(), Into::into));
        }
        if !platform.starts_with("http") {
            return Ok(href.to_owned());
        }
        // A service that takes the bucket in its host name also accepts it in the path.
        let endpoint = platform.replace("{bucket}.", "").replace("/{bucket}", "");
        let endpoint = endpoint.replace("{region}", region.unwrap_or_default());
        Ok(remote::resolve(href, &Endpoints::of_s3(Some(&endpoint)))?.into())
    }
}

fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn href(item: Value, asset: Value) -> Result<String> {
        StacItem { json: item, from: Url::parse("https://api.invalid/v1/search?key=1").unwrap() }.href(&asset)
    }

    #[test]
    fn relative_hrefs_start_from_the_item_or_else_its_page() {
        let at = |own: &str| {
            href(json!({ "links": [{ "rel": "self", "href": own }] }), json!({ "href": "./a.tif" }))
        };
        assert_eq!(at("https://b.invalid/x/item.json?key=2").unwrap(), "https://b.invalid/x/a.tif");
        assert_eq!(at("s3://bucket/item.json").unwrap(), "https://api.invalid/v1/a.tif");
        assert!(href(json!({}), json!({ "href": "file:///a.tif" })).is_err());
    }

    #[test]
    fn buckets_are_reached_as_the_storage_extension_says() {
        let with = |properties| {
            href(
                json!({ "properties": properties }),
                json!({ "href": "s3://b/k 1.tif", "storage:refs": ["s"] }),
            )
        };
        assert_eq!(with(json!({})).unwrap(), "s3://b/k 1.tif");
        assert_eq!(
            with(json!({ "storage:region": "us-west-2" })).unwrap(),
            "https://b.s3.us-west-2.amazonaws.com/k%201.tif"
        );
        let scheme = json!({ "platform": "https://{bucket}.{region}.store.invalid", "region": "north" });
        assert_eq!(
            with(json!({ "storage:schemes": { "s": scheme } })).unwrap(),
            "https://north.store.invalid/b/k%201.tif"
        );
        let paid = json!({ "storage:requester_pays": true, "storage:region": "us-west-2" });
        assert_eq!(with(paid).unwrap(), "s3://b/k 1.tif");
        let asset = json!({ "href": "s3://b/k", "alternate": { "web": { "href": "https://c.invalid/k" } } });
        assert_eq!(href(json!({}), asset).unwrap(), "https://c.invalid/k");
    }
}
