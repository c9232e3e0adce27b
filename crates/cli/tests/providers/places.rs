//! Regions by name, and the mirrors that these tests rest on.

use serde_json::json;

use crate::stand_in::{StandIn, parameter, path, reply};

#[test]
fn a_place_is_its_point_and_an_eighth_of_a_degree() {
    let stand_in = StandIn::new(|asked| match &*parameter(&asked.target, "q") {
        "São Tomé & co" => {
            reply(json!([{ "lon": "6.5", "lat": "0.25", "display_name": "São Tomé, Água Grande" }]))
        }
        "pole" => reply(json!([{ "lon": "180", "lat": "-90" }])),
        "page" => reply("<html>"),
        _ => reply("[]"),
    });
    let (entries, warnings) = stand_in.search("gebco -R Place:São~Tomé~&~co");
    assert_eq!(parameter(entries[0]["url"].as_str().unwrap(), "bbox"), "6.375,0.125,6.625,0.375");
    assert!(warnings.contains("Água Grande") && warnings.contains("OpenStreetMap"), "{warnings}");
    let [asked] = &stand_in.server.take_log()[..] else { panic!("it should ask once") };
    assert_eq!(path(asked), "/nominatim.openstreetmap.org/search");
    assert!(asked.headers["user-agent"].starts_with("swathe/"));
    assert_eq!(stand_in.found("gebco -R loc:pole", "url").len(), 2);
    stand_in.fails("gebco -R loc:atlantis", "no place is called `atlantis`");
    stand_in.fails("gebco -R loc:page", "not a list of places");
}

#[test]
fn the_longest_mirror_wins_and_a_faulty_list_is_an_error() {
    let stand_in = StandIn::new(|asked| reply(&asked.target));
    let mirror = format!("mirrors: {{'https://files.invalid/a/': '{}/other/'}}", stand_in.server.url);
    stand_in.home.write("project/mirrors.yaml", mirror);
    let words = "https://files.invalid/a/1.txt https://files.invalid/ab/2.txt --config project";
    assert_eq!(stand_in.swathe(&format!("run {words} --pipe")).code, 0);
    let saved = |name| std::fs::read_to_string(stand_in.home.path().join("url_fetcher").join(name)).unwrap();
    assert_eq!(["1.txt", "2.txt"].map(saved), ["/other/1.txt", "/files.invalid/ab/2.txt"]);
    for (text, phrase) in
        [("swathe: 2", "version 2"), ("mirror: {}", "`mirrors`"), ("mirrors: {a: b}", "`a` should be")]
    {
        stand_in.home.write("project/mirrors.yaml", text);
        stand_in.fails(&format!("{words} --refresh"), phrase);
    }
}
