//! Modules that users write.

use serde_json::json;

use crate::stand_in::{StandIn, parameter, reply};

/// The manual's example, with its service's name changed.
fn example() -> String {
    let manual = include_str!("../../../../docs/modules.md");
    let block = manual.split("```").find(|block| block.contains("name: county")).unwrap();
    block.trim_start_matches("yaml").replace("example.org", "service.invalid")
}

fn county() -> StandIn {
    let stand_in = StandIn::new(|asked| {
        let file = |url: &str| json!({ "href": url, "flown": "2021-04-02", "bytes": "5" });
        match (&*parameter(&asked.target, "project"), &*parameter(&asked.target, "page")) {
            ("local", _) => reply(json!({ "results": [file("file:///survey.laz")] })),
            (_, "-") => {
                reply(json!({ "results": [file("https://files.invalid/a.laz"), {}], "next": "?page=2" }))
            }
            _ => reply(json!({ "results": [file("https://files.invalid/b.laz")], "next": null })),
        }
    });
    stand_in.home.write(".swathe/modules/county.yaml", example());
    stand_in
}

#[test]
fn the_manuals_module_works_and_is_listed_with_its_origin() {
    let stand_in = county();
    let (entries, warnings) = stand_in.search("county --project north -R 0/1/2/3");
    assert_eq!(json!([entries[0]["remote_size"], entries[1]["dst_fn"]]), json!([5, "county/b.laz"]));
    assert!(warnings.contains("1 record gave no URL"), "{warnings}");
    assert_eq!(
        stand_in.server.take_log()[0].target,
        "/service.invalid/api/tiles?bbox=0%2C2%2C1%2C3&project=north"
    );
    let listing = stand_in.swathe("modules list");
    assert!(
        listing.stdout.contains("modules/county.yaml") && listing.stderr.is_empty(),
        "{}",
        listing.stderr
    );
    assert!(stand_in.swathe("modules info county").stdout.contains("min_year"));
    stand_in.fails("county --projet north", "did you mean `project`");
    stand_in.fails("county --project local -R 0/1/2/3", "as a URL");
}

#[test]
fn a_faulty_module_names_its_fault() {
    let stand_in = county();
    for (from, to, phrase) in [
        ("{project}", "{projet}", "did you mean `project`"),
        ("{project}", "{project|shout}", "unknown filter"),
        ("items:", "item:", "unknown field `item`"),
        ("sources:", "source:", "did you mean `sources`"),
        ("sources:", "sources: [", "not valid YAML"),
        ("swathe: 1", "swathe: 1\nextends: tnm", "either `sources` or `extends`"),
        ("fields:", "name: ../{item.href|name}\n        fields:", "out of its folder"),
    ] {
        stand_in.home.write(".swathe/modules/county.yaml", example().replace(from, to));
        stand_in.fails("county --project north -R 0/1/2/3", phrase);
    }
    stand_in.home.write(".swathe/modules/county.yaml", "extends: county");
    stand_in.fails("county", "it extends itself");
    assert!(stand_in.swathe("modules list").stderr.contains("it extends itself"));
}
