//! The National Map's paging and editions.

use serde_json::{Value, json};

use crate::stand_in::{StandIn, column, parameter, reply};

fn product(number: usize) -> Value {
    json!({
        "downloadURL": format!("https://files.invalid/{number}/tile%20{}.laz", number.max(1)),
        "publicationDate": format!("{}-05-01", 2018 + number),
        "boundingBox": { "minX": 0, "maxX": 1, "minY": 2, "maxY": 3 },
    })
}

/// Five products, two to a page.
fn national_map() -> StandIn {
    StandIn::new(|asked| {
        let offset: usize = parameter(&asked.target, "offset").parse().unwrap();
        let page = |total: usize, first: usize| {
            reply(
                json!({ "total": total, "errors": [], "items": (first..5).take(2).map(product).collect::<Vec<_>>() }),
            )
        };
        match &*parameter(&asked.target, "q") {
            "short" => page(6, offset),
            "stuck" => page(5, 0),
            "shifting" => page(5, if offset == 2 { 1 } else { offset }),
            "growing" => page(if offset == 0 { 4 } else { 5 }, offset),
            "twins" => reply(json!({ "total": 2, "items": [product(1), product(1)] })),
            "refused" => reply(json!({ "total": 0, "items": [], "errors": ["All dataset queries failed"] })),
            "garbled" => reply("{errorMessage=[BadRequest]}"),
            _ => page(5, offset),
        }
    })
}

#[test]
fn the_national_map_is_read_to_its_total() {
    let stand_in = national_map();
    let (entries, _) = stand_in.search("3dep -R 0/1/2/3 --q a&max=1~{west} --date-end 2024-01-31");
    let log = stand_in.server.take_log();
    assert_eq!(
        log.iter().map(|asked| parameter(&asked.target, "offset")).collect::<Vec<_>>(),
        ["0", "2", "4"]
    );
    assert_eq!(
        ["bbox", "datasets", "prodFormats", "q", "max", "start", "end", "dateType"]
            .map(|name| parameter(&log[2].target, name)),
        [
            "0,2,1,3",
            "Lidar Point Cloud (LPC)",
            "LAZ",
            "a&max=1 {west}",
            "100",
            "1800-01-01",
            "2024-01-31",
            "dateCreated"
        ]
    );
    let paths = column(&entries, "dst_fn");
    assert!(
        paths[0] != paths[1] && paths[0].ends_with("/tile 1.laz") && paths[4] == "3dep/tile 4.laz",
        "{paths:?}"
    );
    assert_eq!(
        json!([entries[4]["data_type"], entries[4]["geometry"]["coordinates"][0][2]]),
        json!(["lidar", [1.0, 3.0]])
    );

    assert_eq!(
        stand_in.found("NED -R 0/1/2/3 --min-year 2020 --max-year 2021", "date"),
        ["2020-05-01", "2021-05-01"]
    );
    let log = stand_in.server.take_log();
    assert_eq!(
        [0, 3].map(|place| parameter(&log[place].target, "datasets")),
        ["1", "1/3"].map(|size| format!("National Elevation Dataset (NED) {size} arc-second"))
    );
    assert_eq!(parameter(&log[0].target, "dateType"), "-");
    // The folder is the start of what `sha256sum` gives for the URL.
    assert_eq!(stand_in.found("tnm:products=1m,min_year=2022", "dst_fn"), ["tnm/1m/62ea59659d15/tile 4.laz"]);
}

#[test]
fn a_search_of_the_national_map_is_never_cut_short_in_silence() {
    let stand_in = national_map();
    assert!(stand_in.search("tnm:q=shifting,strict_datasets=false").1.contains("files may be missing"));
    assert_eq!(stand_in.found("tnm:q=twins", "date"), ["2019-05-01"]);
    for (arguments, phrase) in [
        ("q=shifting", "set the module's argument `strict_datasets=false`"),
        ("q=growing", "files may be missing"),
        ("q=short", "nothing new after 5 records"),
        ("q=stuck", "nothing new after 2 records"),
        ("q=refused", "All dataset queries failed"),
        ("q=garbled", "BadRequest"),
        ("datasets=1,products=1m", "not both"),
        ("datasets=2/30", "`30`"),
        ("min_year=soon", "not a number"),
    ] {
        stand_in.fails(&format!("tnm:{arguments}"), phrase);
    }
}

#[test]
fn products_with_no_url_count_towards_the_total_but_are_not_sent() {
    let has_url = |number: &usize| !matches!(number, 3 | 100..200 | 249);
    let stand_in = StandIn::new(move |asked| {
        let [offset, most] =
            ["offset", "max"].map(|name| parameter(&asked.target, name).parse::<usize>().unwrap());
        let covered = offset..301.min(offset + most);
        let items: Vec<_> = covered.clone().filter(has_url).map(product).collect();
        let filtered = match covered.len() - items.len() {
            0 => json!(0),
            count => json!(format!("{count} items have been removed because they don't have a download url")),
        };
        reply(json!({ "total": 301, "items": items, "errors": [], "messages": [], "filteredOut": filtered }))
    });
    let (entries, said) = stand_in.search("3dep -R 0/1/2/3 --strict-datasets");
    assert_eq!(entries.len(), 199);
    assert!(said.contains("102 records gave no URL"), "{said}");
    let offsets: Vec<_> =
        stand_in.server.take_log().iter().map(|asked| parameter(&asked.target, "offset")).collect();
    assert_eq!(offsets, ["0", "100", "200", "300"]);
}

#[test]
fn only_the_newest_edition_of_a_tile_is_taken_unless_asked() {
    let stand_in = StandIn::new(|asked| {
        let edition = |(tile, date): &(&str, &str)| {
            let name = format!("USGS_13_{tile}_{}.tif", date.replace('-', ""));
            json!({ "downloadURL": format!("https://files.invalid/historical/{tile}/{name}"), "publicationDate": date })
        };
        let all = [
            ("n40w106", "2023-06-02"),
            ("n40w105", "2021-03-12"),
            ("n40w106", "2018-01-30"),
            ("n40w106", "2021-11-01"),
        ];
        let count = if parameter(&asked.target, "datasets").ends_with(" Current") { 2 } else { 4 };
        reply(
            json!({ "total": count, "items": all[..count].iter().map(edition).collect::<Vec<_>>(), "filteredOut": 0 }),
        )
    });
    let years =
        |words| stand_in.found(words, "date").iter().map(|date| &date[2..4]).collect::<Vec<_>>().join(" ");
    assert_eq!(years("ned:res=1/3"), "23 21");
    assert_eq!(years("tnm:products=2_as"), "23 21");
    assert_eq!(years("ned:res=1/3,editions=newest"), "23 21");
    assert_eq!(years("ned:res=1/3,max_year=2022"), "21 21");
    assert_eq!(years("ned:res=1/3,editions=all"), "23 21 18 21");
    // Point clouds are numbered in many ways, and none is an edition of another.
    assert_eq!(years("3dep"), "23 21 18 21");
}

#[test]
fn a_tile_is_taken_at_one_resolution_unless_asked() {
    let stand_in = StandIn::new(|asked| {
        let names = match parameter(&asked.target, "datasets").contains("1/3") {
            true => &["13_n49w106_20230602"][..],
            false => &["1_n49w106_20240101", "1_n50w106_20130911"],
        };
        let tile = |name| json!({ "downloadURL": format!("https://files.invalid/USGS_{name}.tif") });
        reply(json!({ "total": names.len(), "items": names.iter().map(tile).collect::<Vec<_>>() }))
    });
    let tiles = |words| {
        let tile =
            |url: &String| url["https://files.invalid/USGS_".len()..url.rfind('_').unwrap()].to_owned();
        stand_in.found(words, "url").iter().map(tile).collect::<Vec<_>>().join(" ")
    };
    for words in ["ned", "tnm:products=1_as/1_3as,finest=true"] {
        assert_eq!(tiles(words), "1_n50w106 13_n49w106", "{words}");
    }
    for words in ["ned:res=13", "ned:finest=false", "tnm:datasets=1/3"] {
        assert_eq!(tiles(words), "1_n49w106 1_n50w106 13_n49w106", "{words}");
    }
    assert_eq!(tiles("ned:res=1"), "1_n49w106 1_n50w106");
}
