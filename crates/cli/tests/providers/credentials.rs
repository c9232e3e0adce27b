//! Credentials in URLs, which reach neither messages nor the files that a run writes.

use swathe_fixtures::Server;

use crate::home::Home;

const GRID: &str = "--hook grid:inc=1,output=dem.tif";

/// A home whose `a.xyz` is served, and the server's host and port.
fn served() -> (Home, String) {
    let home = Home::with("a.xyz", "1 2 3\n");
    let host = Server::honest(home.path()).url.replace("http://", "");
    (home, host)
}

#[test]
fn an_export_refuses_credentials_and_keeps_other_queries() {
    let (home, host) = served();
    for source in [
        format!("http://me:SECRET@{host}/a.xyz"),
        format!("http://SECRET@{host}/a.xyz"),
        format!("http:/me:SECRET@{host}/a.xyz"),
        format!("http://{host}/a.xyz?X-Amz-Signature=SECRET"),
        format!("http://{host}/a.xyz?t=SECRET0123456789abcdef"),
        format!("a.xyz --reader-args-for http://me:SECRET@{host}/a.xyz z_scale=2"),
        format!("stac:url=http://me:SECRET@{host}/v1"),
        format!("url_fetcher --url http://{host}/a.xyz?api_key=SECRET"),
        format!("a.xyz --hook vector_crop:vector=http://me:SECRET@{host}/a.geojson"),
    ] {
        let said = home.says(&format!("run {source} {GRID} --export e.yaml"));
        assert!(said.contains("an exported recipe may not") && !said.contains("SECRET"), "{source}: {said}");
        assert_eq!(home.read("e.yaml"), None);
        let explained = home.says(&format!("run {source} {GRID} --explain -H X-Key:SECRET"));
        assert!(explained.contains(&host) && !explained.contains("SECRET"), "{explained}");
    }
    home.exits(0, &format!("run http://{host}/a.xyz?format=xyz {GRID} -H X-Key:SECRET --export e.yaml"));
    let recipe = String::from_utf8(home.read("e.yaml").unwrap()).unwrap();
    assert!(recipe.contains("?format=xyz") && !recipe.contains("SECRET"), "{recipe}");
    home.exits(0, "run e.yaml");
}

#[test]
fn a_mistyped_url_is_reported_without_its_credentials() {
    let (home, host) = served();
    home.write("site.geojson", r#"{"type":"Point","coordinates":[1,2]}"#);
    let logins =
        ["http:/me:SECRET@", "htp://me:SECRET@", "me:SECRET@", "http://me:SECRET/1@", "http//me:a@SECRET@"];
    let urls = logins.map(|login| format!("{login}{host}/a.xyz"));
    for url in urls.into_iter().chain([format!("{host}/a.xyz?sig=SECRET")]) {
        for words in [
            "info URL",
            "info a.xyz URL",
            "URL",
            "convert a.xyz -o o.csv --overwrite --clip URL",
            "convert a.xyz -o o.csv --overwrite -R URL",
            "run URL a.xyz --ignore-failures --hook audit --json",
            "run a.xyz --hook URL",
            "run stac --url URL --collections a",
            "run URL --task 0",
            "zonal URL --source a.xyz",
            "zonal site.geojson --source URL",
            "zonal site.geojson --search URL",
        ] {
            let said = home.says(&words.replace("URL", &url));
            let audit = String::from_utf8(home.read("audit.json").unwrap_or_default()).unwrap();
            assert!(
                !said.is_empty() && !(said.clone() + &audit).contains("SECRET"),
                "{words}: {said}{audit}"
            );
        }
    }
}
