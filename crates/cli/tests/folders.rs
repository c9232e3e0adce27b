//! What the command finds and leaves in a user's configuration and cache.
#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

mod home;

use std::{fs, path::Path};

use swathe_fixtures::{Server, survey};

use crate::home::Home;

/// With `data/a.laz` in it.
fn home() -> Home {
    Home::with("data/a.laz", survey(20, 10).bytes())
}

fn is_in_cache(home: &Home, output: &str) -> bool {
    let path = Path::new(output.lines().next().unwrap());
    path.starts_with(home.path().join(".cache/swathe/sidecars")) && path.exists()
}

#[test]
fn any_full_read_leaves_a_sidecar_beside_the_file() {
    let home = home();
    home.says("grid data -o dem.tif --inc 1");
    assert_eq!(home.says("index data"), "data/a.laz.inf\nIndexed 0 files; 1 up to date already\n");
    assert!(home.says("info data/a.laz data/a.laz.inf").contains("400"));
}

#[test]
fn another_programs_sidecar_is_neither_trusted_nor_replaced() {
    for foreign in
        [r#"{"numpts": 1, "minmax": [0, 1, 0, 1, 0, 1]}"#, r#"{"swathe": 2}"#, "Swath Data File: a.laz"]
    {
        let home = home();
        home.write("data/a.laz.inf", foreign);
        assert!(
            home.says("convert data -o out.csv -R 494000/494005/4877000/4877010").contains("and used 100")
        );
        assert!(is_in_cache(&home, &home.says("index data")));
        assert_eq!(fs::read_to_string(home.path().join("data/a.laz.inf")).unwrap(), foreign);
    }
}

#[test]
fn the_cache_takes_what_cannot_or_should_not_go_beside_the_file() {
    let home = home();
    let (data, server) = (home.path().join("data"), Server::honest(home.path()));
    assert!(is_in_cache(&home, &home.says("index data --sidecars cache")));
    let url = format!("{}/data/a.laz?token=secret", server.url);
    let output = home.says(&format!("index {url}"));
    assert!(
        is_in_cache(&home, &output)
            && !fs::read_to_string(output.lines().next().unwrap()).unwrap().contains("secret")
    );
    assert!(home.says(&format!("index {url}2")).contains("1 up to date"));

    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        fs::remove_dir_all(home.path().join(".cache")).unwrap();
        fs::set_permissions(&data, fs::Permissions::from_mode(0o555)).unwrap();
        assert!(is_in_cache(&home, &home.says("index data")));
        fs::set_permissions(&data, fs::Permissions::from_mode(0o755)).unwrap();
    }
    assert_eq!(fs::read_dir(data).unwrap().count(), 1);
}

#[test]
fn profiles_come_from_swathes_folder_and_then_fetchezs() {
    let home = home();
    let profile = |name: &str, code: u32| {
        format!("name: {name}\ndata_type: county\nreader: {{name: las, args: {{src_srs: {code}}}}}")
    };
    home.write(".fetchez/streams/profiles/a.yaml", profile("old", 32611));
    home.write(".fetchez/streams/profiles/b.yaml", profile("both", 32612));
    home.write(".swathe/streams/profiles/c.YML", profile("both", 32613));
    home.write(".swathe/streams/profiles/d.yaml", "name: broken\nreader: [");
    home.write("all.datalist", "data/a.laz county");
    for (words, phrase) in [
        ("data --profile old", "EPSG:32611"),
        ("data --profile both", "EPSG:32613"),
        ("all.datalist", "EPSG:32613"),
        ("data --profile broken", "d.yaml: not valid YAML"),
        ("data --profile bot", "did you mean `both`"),
    ] {
        let output = home.says(&format!("info {words}"));
        assert!(output.contains(phrase), "{words}: {output}");
    }
}

#[test]
fn a_header_that_is_mistyped_is_not_repeated() {
    let output = home().says("info data -H secret");
    assert!(output.contains("Name: value") && !output.contains("secret"), "{output}");
}
