//! Replies that are well formed, but hold the wrong things.

use serde_json::{Value, json};

use crate::stand_in::{StandIn, reply, status};

/// Replaces about one value in twelve, at any depth.
fn spoil(value: &mut Value, random: &mut fastrand::Rng) {
    let odd = json!([null, true, -1, 1e308, u64::MAX, "", "é{item}é/../é", "s3://", [], [[[]]], {}]);
    match value {
        _ if random.u8(..12) == 0 => *value = random.choice(odd.as_array().unwrap()).unwrap().clone(),
        Value::Array(items) => items.iter_mut().for_each(|item| spoil(item, random)),
        Value::Object(members) => members.values_mut().for_each(|member| spoil(member, random)),
        _ => {}
    }
}

#[test]
fn a_spoilt_reply_gives_entries_or_an_error() {
    let stand_in = StandIn::new(|asked| {
        let (url, day) = ("https://files.invalid/a/b.tif", "2020-01-01T00:00:00Z");
        // One page serves for each of the protocols.
        let mut page = json!({
            "total": 1,
            "items": [{
                "downloadURL": url,
                "publicationDate": day,
                "sizeInBytes": 1,
                "boundingBox": { "minX": 0, "maxX": 1, "minY": 0, "maxY": 1 },
            }],
            "features": [{
                "id": "a",
                "properties": { "datetime": day },
                "assets": { "data": { "href": url, "type": "image/tiff" } },
                "attributes": { "SURVEY_ID": "H1", "SURVEY_YEAR": 2020, "DOWNLOAD_URL": url },
                "geometry": { "rings": [[[0, 0], [0, 1], [1, 1], [0, 0]]] },
            }],
        });
        spoil(&mut page, &mut fastrand::Rng::with_seed(asked.number as u64));
        if asked.target.starts_with("/data.") { status(404) } else { reply(page) }
    });
    for module in ["tnm", "nos_hydro", "stac --url https://service.invalid/search"].repeat(30) {
        let outcome = stand_in.swathe(&format!("run {module} --min-year 2000 -R 0/1/0/1 --list-only"));
        assert!(outcome.code <= 2 && !outcome.stderr.contains("panic"), "{module}: {}", outcome.stderr);
    }
}
