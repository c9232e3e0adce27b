//! Listing a bucket's prefix as a directory.

use swathe_core::{ErrorCode, Host, Result, fail};

use crate::{
    bucket_url::{BucketUrl, Service},
    client::Client,
    query::Query,
};

/// A page has a thousand keys, or five thousand at Azure.
const MAX_PAGES: usize = 2_000;

/// How a service is asked for a page of names, and the tags of its reply.
struct Protocol {
    query: &'static [(&'static str, &'static str)],
    /// The parameter that says where a page begins, and the tag that gives it for the next.
    marker: [&'static str; 2],
    root: &'static str,
    names: &'static [&'static str],
}

/// S3's ListObjectsV2, which Google's service also speaks.
const LIST_OBJECTS: Protocol = Protocol {
    query: &[("list-type", "2")],
    marker: ["continuation-token", "NextContinuationToken"],
    root: "ListBucketResult",
    names: &["Key", "Prefix"],
};
const LIST_BLOBS: Protocol = Protocol {
    query: &[("restype", "container"), ("comp", "list")],
    marker: ["marker", "NextMarker"],
    root: "EnumerationResults",
    names: &["Name"],
};

/// The names directly under a prefix. The names of deeper prefixes end in a slash.
pub async fn list(client: &Client<'_, impl Host>, folder: &BucketUrl<'_>) -> Result<Vec<String>> {
    let mut bucket = client.resolve(folder.root)?;
    let protocol = if folder.service == Service::Azure { LIST_BLOBS } else { LIST_OBJECTS };
    if folder.service == Service::Azure {
        bucket.set_path(bucket.clone().path().trim_end_matches('/'));
    }
    let (mut names, mut marker) = (Vec::new(), None::<String>);
    for _ in 0..MAX_PAGES {
        let mut url = bucket.clone();
        url.query_pairs_mut()
            .extend_pairs(protocol.query)
            .extend_pairs([("delimiter", "/"), ("prefix", folder.key)])
            .extend_pairs(marker.map(|marker| (protocol.marker[0], marker)));
        let page = client.ask(&Query::get(url)).await?.text;
        let page = roxmltree::Document::parse(&page)
            .ok()
            .filter(|page| page.root_element().has_tag_name(protocol.root));
        let page = page.ok_or_else(|| ErrorCode::Io.error("the server's reply is not a list of a bucket"))?;
        let texts = |tag| {
            page.descendants().filter(move |node| node.has_tag_name(tag)).filter_map(|node| node.text())
        };
        let keys =
            protocol.names.iter().copied().flat_map(texts).filter_map(|key| key.strip_prefix(folder.key));
        names.extend(keys.filter(|name| !matches!(*name, "" | "/")).map(String::from));
        marker = texts(protocol.marker[1]).next().map(String::from);
        if marker.is_none() {
            return Ok(names);
        }
    }
    fail!(TooLarge, "the prefix lists more than {MAX_PAGES} pages of keys; give a longer one")
}
