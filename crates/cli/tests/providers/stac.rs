//! Searches of STAC APIs, and their paging.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde_json::{Value, json};
use swathe_fixtures::{Answer, Asked, Server, Tiff};

use crate::stand_in::{Outcome, StandIn, column, parameter, path, reply};

const API: &str = "stac --url https://service.invalid/v1";

fn item(id: &str) -> Value {
    json!({
        "id": id,
        "collection": "dem/1m",
        "geometry": { "type": "Point", "coordinates": [1, 2] },
        "properties": { "datetime": "2024-06-30T10:00:00Z" },
        "links": [{ "rel": "self", "href": format!("https://files.invalid/{id}/item.json?key=1") }],
        "assets": {
            "thumbnail": { "href": "small.png", "type": "image/png", "roles": ["thumbnail"] },
            "data": { "href": "./dem.tif", "type": "image/tiff; application=geotiff", "file:size": 12 },
        },
    })
}

fn page(ids: &[&str], mut next: Value) -> Answer {
    next["rel"] = if next.is_null() { "self" } else { "next" }.into();
    reply(json!({ "features": ids.iter().map(|id| item(id)).collect::<Vec<_>>(), "links": [next] }))
}

/// An API whose `/search` takes `method`.
fn api(method: &'static str, search: impl Fn(&Asked) -> Answer + Send + Sync + 'static) -> StandIn {
    StandIn::new(move |asked| match path(asked).ends_with("/v1") {
        true => reply(json!({
            "conformsTo": ["https://api.stacspec.org/v1.0.0/item-search#query"],
            "links": [
                { "rel": "search", "href": "/form", "type": "text/html" },
                { "rel": "search", "href": "v1/search" },
                { "rel": "search", "href": "v1/search", "method": method },
            ],
        })),
        false => search(asked),
    })
}

fn ids(entries: &[Value]) -> String {
    entries.iter().map(|entry| entry["metadata"]["stac_id"].as_str().unwrap()).collect()
}

fn body(asked: &Asked) -> Value {
    asked.body.as_deref().map_or(Value::Null, |body| serde_json::from_str(body).unwrap())
}

#[test]
fn a_get_search_goes_on_past_short_and_empty_pages() {
    let stand_in = api("GET", |asked| match &*parameter(&asked.target, "token") {
        "-" => page(&["a"], json!({ "href": "?token=x%2B1" })),
        "x+1" => page(&[], json!({ "href": "search?token=2" })),
        _ => page(&["a", "b"], Value::Null),
    });
    let (entries, _) =
        stand_in.search("stac -R -105/-104/39/40 --collections dem/1m,x&y --date 2024-02 --cloud-cover 20");
    assert_eq!(
        column(&entries, "url"),
        ["https://files.invalid/a/dem.tif", "https://files.invalid/b/dem.tif"]
    );
    assert_eq!(entries[0]["dst_fn"], "stac/dem_1m_20240630_a_data.tif");
    assert_eq!(
        json!([entries[0]["data_type"], entries[0]["remote_size"], entries[0]["geometry"]["type"]]),
        json!(["raster", 12, "Point"])
    );
    let first = &stand_in.server.take_log()[1];
    assert_eq!((path(first), &first.body), ("/earth-search.aws.element84.com/v1/search", &None));
    assert_eq!(
        ["collections", "bbox", "datetime", "query"].map(|name| parameter(&first.target, name)),
        [
            "dem/1m,x&y",
            "-105.0,39.0,-104.0,40.0",
            "2024-02-01T00:00:00Z/2024-02-29T23:59:59.999999Z",
            r#"{"eo:cloud_cover":{"lt":20.0}}"#
        ]
    );
}

#[test]
fn next_links_give_the_method_the_body_and_headers() {
    let stand_in = api("POST", |asked| match asked.number {
        1 => Answer::Fixed(301, vec!["Location: search/".into()], String::new()),
        2 => page(
            &["a"],
            json!({ "href": "", "method": "POST", "merge": true, "body": { "page": 2, "limit": 1 } }),
        ),
        3 => page(&["b"], json!({ "href": "", "method": "POST", "merge": true, "body": { "after": "b" } })),
        4 => page(
            &["c"],
            json!({ "href": "", "method": "POST", "body": { "only": 1 }, "headers": { "Search-After": "c" } }),
        ),
        5 => page(&["d"], json!({ "href": "?last" })),
        _ => page(&["e"], Value::Null),
    });
    assert_eq!(ids(&stand_in.search(&format!("{API} --collections dem")).0), "abcde");
    let log = stand_in.server.take_log();
    let bodies = json!([
        { "collections": ["dem"], "limit": 100 },
        { "collections": ["dem"], "limit": 1, "page": 2 },
        { "collections": ["dem"], "limit": 100, "after": "b" },
        { "only": 1 },
        null,
    ]);
    assert_eq!(log[2..].iter().map(body).collect::<Value>(), bodies);
    assert_eq!(log[2].headers["content-type"], "application/json");
    assert!(log[5].headers["search-after"] == "c" && !log[6].headers.contains_key("search-after"));
}

#[test]
fn credentials_stay_with_their_origin() {
    let other = Server::new("", |_| page(&["b"], Value::Null));
    let next = json!({ "href": other.url, "merge": true });
    let stand_in = api("GET", move |_| page(&["a"], next.clone()));
    let (entries, _) =
        stand_in.search(&format!("stac --url {}/v1 --ids a,b -H Key:secret", stand_in.server.url));
    assert_eq!(ids(&entries), "ab");
    assert!(stand_in.server.take_log().iter().all(|asked| asked.headers["key"] == "secret"));
    assert!(!other.take_log()[0].headers.contains_key("key"));
}

#[test]
fn a_search_that_ends_early_says_so() {
    let looping = api("GET", |_| page(&["a", "b"], json!({ "href": "?again" })));
    looping.fails(&format!("{API} --collections c"), "in a loop");
    let many = api("GET", |_| {
        reply(json!({ "features": (0..501).map(|id| item(&id.to_string())).collect::<Vec<_>>() }))
    });
    many.fails(&format!("{API} --collections c"), "limit of 500; set the module's argument `limit=N`");
    looping.fails(&format!("{API} --collections c --limit 9"), "set the module's argument `limit=2`");
    assert_eq!(many.search(&format!("{API} --collections c --limit 600")).0.len(), 501);
    for (words, want, warning) in [("--limit 2", "ab", "in a loop"), ("--limit 1", "a", "its limit of 1")] {
        let (entries, warnings) = looping.search(&format!("{API} --collections c {words}"));
        assert!(ids(&entries) == want && warnings.contains(warning), "{warnings}");
    }
    let whole = api("GET", |_| page(&["a", "b"], Value::Null));
    assert!(!whole.search(&format!("{API} --collections c --limit 2")).1.contains("warning"));
    let endless = api("GET", |asked| page(&[], json!({ "href": format!("?{}", asked.number) })));
    endless.fails(&format!("{API} --collections c"), "100 pages in a row");
}

#[test]
fn a_region_across_the_antimeridian_is_two_searches() {
    let stand_in = api("POST", |asked| page(&["a", if asked.number == 1 { "b" } else { "c" }], Value::Null));
    assert_eq!(ids(&stand_in.search(&format!("{API} -R 170/190.1/0/1")).0), "abc");
    let boxes: Value =
        stand_in.server.take_log()[1..].iter().map(|asked| body(asked)["bbox"].clone()).collect();
    assert_eq!(boxes, json!([[170.0, 0.0, 180.0, 1.0], [-180.0, 0.0, -169.9, 1.0]]));
}

#[test]
fn assets_are_chosen_and_keep_their_order() {
    let stand_in = api("GET", |_| page(&["../a"], Value::Null));
    for (words, want) in [
        ("--assets all", &["png", "raster"][..]),
        ("--asset-roles thumbnail", &["png"]),
        ("--asset-media-types image/tiff", &["raster"]),
    ] {
        assert_eq!(stand_in.found(&format!("{API} --ids a {words}"), "data_type"), want);
    }
    assert_eq!(stand_in.found(&format!("{API} --ids a"), "dst_fn"), ["stac/dem_1m_20240630_a_data.tif"]);
    stand_in.fails(&format!("{API} --ids a --assets date"), "did you mean `data`");
    stand_in.fails(&format!("{API} --filter a=1"), "filter extension");
    stand_in.fails(API, "it needs a region");
    api("GET", |_| reply(r#"{"code": "Busy"}"#)).fails(&format!("{API} --ids a"), "Busy");
}

/// Each token serves one request, whatever its `expiry` says.
fn planetary_computer(expiry: &'static str) -> StandIn {
    let (issued, spent) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let stand_in = api("POST", move |asked| match path(asked) {
        "/planetarycomputer.microsoft.com/api/sas/v1/token/acct/box" => reply(
            json!({ "msft:expiry": expiry, "token": format!("sp=rl&sig={}", issued.fetch_add(1, Relaxed) + 1) }),
        ),
        blob if blob.starts_with("/acct.") => match parameter(&asked.target, "sig").parse::<usize>() {
            Ok(token) if spent.fetch_max(token, Relaxed) < token => Answer::Honest,
            Ok(_) => {
                Answer::Fixed(403, Vec::new(), "<Error><Code>AuthenticationFailed</Code></Error>".into())
            }
            Err(_) => {
                Answer::Fixed(409, Vec::new(), "<Error><Code>PublicAccessNotPermitted</Code></Error>".into())
            }
        },
        _ => {
            let own = json!({ "rel": "self", "href": "https://planetarycomputer.microsoft.com/api/stac/v1/items/a" });
            let asset = json!({ "href": "https://acct.blob.core.windows.net/box/a.tif" });
            reply(
                json!({ "features": [{ "id": "a", "collection": "3dep-seamless", "links": [own], "assets": { "data": asset } }] }),
            )
        }
    });
    let tiff = Tiff::floats([128, 128], [128, 128], |_, _| 7.0)
        .doubles(33550, &[0.0078125, 0.0078125, 0.0])
        .doubles(33922, &[0.0, 0.0, 0.0, 0.0, 1.0, 0.0])
        .integers(34735, &[1, 1, 0, 2, 1024, 0, 1, 2, 2048, 0, 1, 4326]);
    stand_in.home.write("served/acct.blob.core.windows.net/box/a.tif", tiff.bytes());
    stand_in
}

#[test]
fn a_token_is_renewed_when_it_expires_or_is_refused() {
    for expiry in ["2001-01-01T00:00:00Z", "2999-01-01T00:00:00Z"] {
        let stand_in = planetary_computer(expiry);
        let outcome = stand_in.swathe("run pc_3dep -R 0/1/0/1 --hook grid:inc=0.5,output=dem.tif");
        assert!(outcome.stderr.contains("and used 16,384"), "{}", outcome.stderr);
        assert!(stand_in.swathe("info dem.tif").stdout.contains("NAVD88"));

        stand_in.home.write("site.geojson", r#"{"type":"Point","coordinates":[0.5,0.5]}"#);
        let search = "--search https://planetarycomputer.microsoft.com/api/stac/v1 --collections dem";
        let Outcome { code, stdout, stderr } =
            stand_in.swathe(&format!("zonal site.geojson {search} --stats mean"));
        assert!(code == 0 && stdout.contains(",7") && !stdout.contains(['?', '#']), "{stdout}{stderr}");
    }
}

#[test]
fn the_planetary_computer_gives_one_token_for_a_container() {
    let stand_in = api("POST", |asked| {
        let item = |id| json!({ "id": id, "assets": { "data": { "href": format!("https://acct.blob.core.windows.net/box/{id}.copc.laz") } } });
        match path(asked) {
            "/planetarycomputer.microsoft.com/api/sas/v1/token/acct/box" => {
                reply(json!({ "msft:expiry": "2999-01-01T00:00:00Z", "token": "sig=a%2B" }))
            }
            _ => reply(json!({ "features": [item("a"), item("b")] })),
        }
    });
    let (entries, _) = stand_in.search("pc_lidar -R 0/1/0/1");
    assert_eq!(entries[1]["url"], "https://acct.blob.core.windows.net/box/b.copc.laz?sig=a%2B");
    assert_eq!(entries[1]["dst_fn"], "stac_lidar/unknown_nodate_b_data.copc.laz");
    let log = stand_in.server.take_log();
    assert_eq!((log.len(), &body(&log[1])["collections"]), (3, &json!(["3dep-lidar-copc"])));
}
