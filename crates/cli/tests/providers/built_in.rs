//! Each provider's requests, paging and entries.

use serde_json::json;
use swathe_fixtures::{Answer, Tiff};

use crate::stand_in::{StandIn, column, parameter, path, reply, status};

fn tile(corner: &str) -> String {
    format!("Copernicus_DSM_COG_10_{corner}_00_DEM")
}

fn names(urls: Vec<String>) -> Vec<String> {
    urls.iter().map(|url| url.rsplit('/').next().unwrap().to_owned()).collect()
}

#[test]
fn copernicus_takes_the_listed_tiles_that_overlap() {
    let stand_in = StandIn::new(|asked| match path(asked) {
        "/copernicus-dem-30m.s3.amazonaws.com/tileList.txt" => reply(
            ["N39_00_W105", "N39_00_W104", "N40_00_W105", "S01_00_E179", "N00_00_W180"]
                .map(tile)
                .join("\r\n"),
        ),
        "/gisco-services.ec.europa.eu/dem/copernicus/outD/" => reply(r#"<a href="10_DEM_y40x-10.zip">"#),
        _ => reply("Sign in to this network"),
    });
    let (entries, _) = stand_in.search("copernicus -R -105/-104/39/40");
    let name = tile("N39_00_W105");
    assert_eq!(
        column(&entries, "url"),
        [format!("https://copernicus-dem-30m.s3.amazonaws.com/{name}/{name}.tif")]
    );
    assert_eq!(entries[0]["dst_fn"], format!("copernicus/{name}.tif"));
    assert_eq!(entries[0]["geometry"]["coordinates"][0][2], json!([-104.0, 40.0]));
    for region in ["178.5/180.5/-0.5/0.5", "-181.5/-179.5/-0.5/0.5"] {
        let want = ["S01_00_E179", "N00_00_W180"].map(|corner| tile(corner) + ".tif");
        assert_eq!(names(stand_in.found(&format!("copernicus -R {region}"), "url")), want);
    }
    let projected = "copernicus -R 510000/520000/4390000/4400000@EPSG:32613";
    assert_eq!(names(stand_in.found(projected, "url")), [name + ".tif"]);
    assert_eq!(names(stand_in.found("copernicus:datatype=3 -R -5/5/45/46", "url")), ["10_DEM_y40x-10.zip"]);
    stand_in.fails("copernicus -R 0/1/0/1", "no module found a file");
    stand_in.fails("copernicus:datatype=90", "no name that begins with");
    stand_in.fails("copernicus:datatype=2", "the choices are 30, 1, 90, 3");
}

#[test]
fn a_tile_is_gridded_from_ranges_without_a_download() {
    let (stand_in, name) = (StandIn::new(|_| Answer::Honest), tile("N39_00_W105"));
    let tiff = Tiff::floats([16, 16], [16, 16], |_, _| 7.0)
        .doubles(33550, &[0.0625, 0.0625, 0.0])
        .doubles(33922, &[0.0, 0.0, 0.0, -105.0, 40.0, 0.0])
        .integers(34735, &[1, 1, 0, 2, 1024, 0, 1, 2, 2048, 0, 1, 4326]);
    stand_in.home.write("served/copernicus-dem-30m.s3.amazonaws.com/tileList.txt", &name);
    stand_in
        .home
        .write(&format!("served/copernicus-dem-30m.s3.amazonaws.com/{name}/{name}.tif"), tiff.bytes());
    let outcome =
        stand_in.swathe("run copernicus -R -105/-104.5/39/39.5 --hook grid:inc=0.25,output=dem.tif");
    assert!(outcome.stderr.contains("and used 64"), "{}", outcome.stderr);
    assert!(!stand_in.home.path().join("copernicus").exists());
}

#[test]
fn a_large_fetch_with_no_region_needs_consent() {
    let stand_in = StandIn::new(|asked| match path(asked) {
        "/tnmaccess.nationalmap.gov/api/v1/products" => {
            let total = if parameter(&asked.target, "q") == "many" { 6000 } else { 1 };
            let item =
                json!({ "downloadURL": "https://files.invalid/a.tif", "sizeInBytes": 10_000_000_001_u64 });
            reply(json!({ "total": total, "items": [item] }))
        }
        list if list.ends_with(".txt") => reply(
            (0..1001)
                .map(|n| tile(&format!("N{:02}_00_E{:03}", n / 100, n % 100)) + "\n")
                .collect::<String>(),
        ),
        _ => reply("bytes"),
    });
    stand_in.fails("copernicus", "would fetch 1,001 files; set --region");
    stand_in.fails("tnm", "would fetch 1 file (11 GB)");
    stand_in.fails("tnm --q many", "6,000 records or more");
    assert_eq!(stand_in.server.take_log().len(), 3);
    for words in ["--yes", "-R 0/1/0/1"] {
        assert!(stand_in.swathe(&format!("run tnm {words} --pipe")).stdout.ends_with("tnm/a.tif\n"));
    }
}

#[test]
fn etopo_fills_in_with_the_surface_where_there_is_no_ice() {
    let stand_in = StandIn::new(|_| status(404));
    let root = "https://www.ngdc.noaa.gov/mgg/global/relief/ETOPO2022/data";
    assert_eq!(
        stand_in.found("etopo -R -40/-35/40/50", "url"),
        [
            format!("{root}/15s/15s_bed_elev_gtif/ETOPO_2022_v1_15s_N60W045_bed.tif"),
            format!("{root}/15s/15s_surface_elev_gtif/ETOPO_2022_v1_15s_N45W045_surface.tif"),
        ]
    );
    let all = stand_in.found("etopo:datatype=bed_sid,format=netcdf", "url");
    assert_eq!((all.len(), all.iter().filter(|url| url.contains("/15s_bed_sid_netcdf/")).count()), (288, 62));
    assert_eq!(
        names(stand_in.found("etopo -R 179/181/-1/0", "url")),
        ["N00E165", "N00W180"].map(|corner| format!("ETOPO_2022_v1_15s_{corner}_surface.tif"))
    );
    assert_eq!(
        stand_in.found("etopo:resolution=60s -R 179/181/-1/0", "url"),
        [format!("{root}/60s/60s_bed_elev_gtif/ETOPO_2022_v1_60s_N90W180_bed.tif")]
    );
}

#[test]
fn gmrt_and_gebco_ask_for_the_region() {
    let stand_in = StandIn::new(|_| status(404));
    let (entries, _) = stand_in.search("gmrt:layer=topo-mask,res=max -R 10/11/20/23");
    assert_eq!(
        ["west", "east", "south", "north", "layer", "resolution", "format"]
            .map(|name| parameter(&column(&entries, "url")[0], name)),
        ["9.9534", "11.0466", "19.9534", "23.0466", "topo-mask", "max", "geotiff"]
    );
    assert_eq!(
        column(&entries, "dst_fn"),
        ["gmrt/gmrt_topo-mask_max_w9.9534_e11.0466_s19.9534_n23.0466.tif"]
    );
    let halves = stand_in.found("gmrt:res=200 -R 179/181/88/90", "url");
    let edges =
        |url: &String| ["west", "east", "north", "mresolution"].map(|name| parameter(url, name)).join(" ");
    assert_eq!(
        halves.iter().map(edges).collect::<Vec<_>>(),
        ["178.9534 180 90 200", "-180 -178.9534 90 200"]
    );
    assert_eq!(parameter(&stand_in.found("gmrt:fmt=netcdf -R 0/1/0/1", "url")[0], "format"), "coards");
    stand_in.fails("gmrt:res=fine -R 0/1/0/1", "`fine` is not a number");

    let (entries, _) = stand_in.search("gebco:layer=sub_ice,include_tid -R -1/1.5/50/51");
    let root = "https://dap.ceda.ac.uk/thredds/wcs/bodc/gebco/global/gebco_2026";
    let urls = column(&entries, "url");
    assert!(urls[0].starts_with(&format!(
        "{root}/sub_ice_topography_bathymetry/netcdf/GEBCO_2026_sub_ice.nc?service=WCS"
    )));
    assert!(urls[1].starts_with(&format!("{root}/type_identifier_grid/netcdf/gebco_2026_tid.nc?")));
    assert_eq!(["coverage", "bbox"].map(|name| parameter(&urls[1], name)), ["tid", "-1,50,1.5,51"]);
    assert_eq!(column(&entries, "data_type"), ["raster", "gebco_tid"]);
    assert_eq!(
        stand_in.found("gebco:max_year=2024 -R 0/1/2/3", "dst_fn"),
        ["gebco/gebco_2024_grid_0_1_2_3.tif"]
    );
    stand_in.fails("gebco", "it needs a region");
}

#[test]
fn charts_are_those_whose_outlines_meet_the_region() {
    let cell = |name: &str, date: &str, outline: &[&str]| {
        let positions: String =
            outline.iter().map(|position| format!("<gml:pos>{position}</gml:pos>")).collect();
        format!(
            "<composedOf><DS_DataSet><has><MD_Metadata><identificationInfo><title><c:CharacterString>{name}</c:CharacterString></title>
            <date><CI_Date><date>\n<c:Date>{date}</c:Date></date></CI_Date></date>
            <polygon><gml:Polygon><gml:exterior><gml:LinearRing>{positions}</gml:LinearRing></gml:exterior></gml:Polygon></polygon>
            </identificationInfo><distributionInfo><URL>https://service.invalid/about</URL><transferSize><c:Real>0.5</c:Real></transferSize>
            <URL>https://www.charts.noaa.gov/ENCs/{name}.zip</URL></distributionInfo></MD_Metadata></has></DS_DataSet></composedOf>"
        )
    };
    let cells = [
        cell("WEDGE", "2020-01-02", &["40 -125", "40 -120", "45 -125", "40 -125"]),
        cell("GUAM", "2025-03-04", &["10 -220", "10 -210", "20 -210", "20 -220", "10 -220"]),
        cell("WITHDRAWN", "2001-01-01", &[]),
    ];
    let catalogue =
        format!(r#"<DS_Series xmlns="g" xmlns:c="c" xmlns:gml="m">{}</DS_Series>"#, cells.concat());
    let stand_in = StandIn::new(move |_| reply(&catalogue));
    for (words, want) in [
        ("", &["WEDGE.zip", "GUAM.zip"][..]),
        ("-R -124.5/-124/41/42", &["WEDGE.zip"]),
        ("-R 144/145/13/14", &["GUAM.zip"]),
        ("--min-year 2021", &["GUAM.zip"]),
    ] {
        assert_eq!(names(stand_in.found(&format!("charts {words}"), "url")), want);
    }
    assert_eq!(stand_in.server.take_log()[0].target, "/charts.noaa.gov/ENCs/ENCProdCat_19115.xml");
    assert_eq!(stand_in.search("charts").0[0]["remote_size"], 524_288);
    stand_in.fails("charts -R -121/-120/44/45", "no module found a file");
    StandIn::new(|_| reply("<html>Down</html>")).fails("charts", "Down");
}

#[test]
fn surveys_come_in_pages_and_their_files_from_listings() {
    let stand_in = StandIn::new(|asked| {
        let survey = |id: &str, year: u32, bags: &str, more: bool| {
            let url = format!("https://www.ngdc.noaa.gov/nos/H1-H9/{id}.html");
            let attributes =
                json!({ "SURVEY_ID": id, "SURVEY_YEAR": year, "BAGS_EXIST": bags, "DOWNLOAD_URL": url });
            let rings = json!([[[0, 0], [0, 4], [4, 4], [4, 0], [0, 0]], [[2, 2], [3, 2], [3, 3], [2, 2]]]);
            reply(
                json!({ "features": [{ "attributes": attributes, "geometry": { "rings": rings } }], "exceededTransferLimit": more }),
            )
        };
        let links = |names: &[&str]| {
            reply(names.iter().map(|name| format!("<A HREF='{name}'>x</A>")).collect::<String>())
        };
        match path(asked).strip_prefix("/data.ngdc.noaa.gov/platforms/ocean/nos/coast/H1-H9/") {
            Some("H1/BAG/") => links(&[
                "../",
                "?C=N",
                "H1_MB_VR_MLLW.bag",
                "H1_MB_VR_Ellipsoid.bag",
                "..%2F..%2Fout.bag",
                "H1_LWD.bag",
                "H1.bag.xml",
            ]),
            Some("H2/GEODAS/") => links(&["H2.xyz.gz", "H2.a93.gz"]),
            Some("H2/Gridded_Data/") => links(&["H2_5m.txt.gz"]),
            Some(_) => status(404),
            None if parameter(&asked.target, "where") == "bad" => {
                reply(json!({ "error": { "message": "Invalid query" } }))
            }
            None if parameter(&asked.target, "resultOffset") == "0" => survey("H1", 2015, "Y", true),
            None => survey("H2", 1990, "N", false),
        }
    });
    let (entries, _) = stand_in.search("nos_hydro -R 0/1/0/1");
    let want = ["H1_MB_VR_MLLW.bag", ".._.._out.bag", "H1_LWD.bag", "H2.xyz.gz"]
        .map(|name| format!("nos_hydro/{name}"));
    assert_eq!(column(&entries, "dst_fn"), want);
    assert_eq!(column(&entries, "data_type"), ["bag", "bag", "bag", "nos-xyz"]);
    assert_eq!(column(&entries, "vert_srs"), ["-", "-", "Low Water", "-"]);
    let rings = &entries[0]["geometry"]["coordinates"];
    assert_eq!(json!([rings[0][1], rings[1][1]]), json!([[4.0, 0.0], [3.0, 3.0]]));
    let first = &stand_in.server.take_log()[0];
    assert!(path(first).ends_with("/NOS_Hydro_Surveys/FeatureServer/0/query"));
    assert_eq!(
        ["where", "geometry", "inSR"].map(|name| parameter(&first.target, name)),
        ["1=1", "0,0,1,1", "4326"]
    );

    let words = "nos_hydro --datatype xyz/bag --max-year 2000 --where A=1~OR~B=2 --survey-id H2/o'x";
    assert_eq!(stand_in.found(words, "survey_id"), ["H2"]);
    assert_eq!(
        parameter(&stand_in.server.take_log()[0].target, "where"),
        "(A=1 OR B=2) AND (SURVEY_ID IN ('H2','o''x'))"
    );
    let asked_for = names(stand_in.found("nos_hydro --datatype ellipsoid/grid", "url"));
    assert_eq!(asked_for, ["H1_MB_VR_Ellipsoid.bag", "H2_5m.txt.gz"]);
    stand_in.fails("nos_hydro --where bad", "Invalid query");
}

#[test]
fn a_combined_bag_is_taken_only_if_its_survey_has_no_other() {
    let stand_in = StandIn::new(|asked| match path(asked).rsplit('/').nth(2) {
        Some("H1") => reply(
            "<a href='H1_4m_MLLW_Combined.bag'><a href='H1_1m_MLLW_1of2.bag'><a href='H1_4m_MLLW_2of2.bag'>",
        ),
        Some("H2") => reply("<a href='H2_4m_MLLW_combined.bag'><a href='H2_4m_Ellipsoid_1of1.bag'>"),
        _ => {
            let survey = |id| json!({ "attributes": { "SURVEY_ID": id, "BAGS_EXIST": "Y", "DOWNLOAD_URL": "https://files.invalid/H/x" } });
            reply(json!({ "features": [survey("H1"), survey("H2")] }))
        }
    });
    let bags = |kinds| names(stand_in.found(&format!("nos_hydro:datatype={kinds}"), "url"));
    assert_eq!(bags("bag"), ["H1_1m_MLLW_1of2.bag", "H1_4m_MLLW_2of2.bag", "H2_4m_MLLW_combined.bag"]);
    assert_eq!(stand_in.server.take_log().len(), 3, "each folder is listed once");
    assert_eq!(bags("combined"), ["H1_4m_MLLW_Combined.bag", "H2_4m_MLLW_combined.bag"]);
    assert_eq!(bags("bag/combined/ellipsoid").len(), 5);
}
