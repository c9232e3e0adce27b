//! Listing a public S3 bucket's prefix as a directory.

use swathe_core::{ErrorCode, Host, Result, fail};

use crate::{client::Client, query::Query};

/// A page has a thousand keys.
const MAX_PAGES: usize = 2_000;

/// The names directly under `prefix`, by ListObjectsV2. The names of deeper prefixes end in a slash.
pub async fn list(client: &Client<'_, impl Host>, bucket: &str, prefix: &str) -> Result<Vec<String>> {
    let (mut names, mut token) = (Vec::new(), None::<String>);
    for _ in 0..MAX_PAGES {
        let mut url = client.transport.resolve(&format!("s3://{bucket}/"))?;
        url.query_pairs_mut()
            .extend_pairs([("list-type", "2"), ("delimiter", "/"), ("prefix", prefix)])
            .extend_pairs(token.map(|token| ("continuation-token", token)));
        let page = client.ask(&Query::get(url)).await?.text;
        let page = roxmltree::Document::parse(&page)
            .ok()
            .filter(|page| page.root_element().has_tag_name("ListBucketResult"));
        let page = page.ok_or_else(|| ErrorCode::Io.error("the server's reply is not a list of a bucket"))?;
        let texts = |tag: &'static str| {
            page.descendants().filter(move |node| node.has_tag_name(tag)).filter_map(|node| node.text())
        };
        let keys = texts("Key").chain(texts("Prefix")).filter_map(|key| key.strip_prefix(prefix));
        names.extend(keys.filter(|name| !matches!(*name, "" | "/")).map(String::from));
        token = texts("NextContinuationToken").next().map(String::from);
        if token.is_none() {
            return Ok(names);
        }
    }
    fail!(TooLarge, "the prefix lists more than {MAX_PAGES} pages of keys; give a longer one")
}
