//! What the command finds and leaves in a user's configuration and cache.
#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

use std::{fs, path::Path, process::Command};

use swathe_fixtures::{Server, survey};
use tempfile::TempDir;

/// With `data/a.laz` in it.
fn home() -> TempDir {
    let home = tempfile::tempdir().unwrap();
    write(&home, "data/a.laz", survey(20, 10).bytes());
    home
}

fn write(home: &TempDir, name: &str, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(home.path().join(name).parent().unwrap()).unwrap();
    fs::write(home.path().join(name), bytes).unwrap();
}

/// Stdout, then stderr.
fn swathe(home: &TempDir, words: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_swathe"));
    command.env_clear().env("HOME", home.path()).current_dir(home).args(words.split_whitespace());
    let output = command.output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

fn is_in_cache(home: &TempDir, output: &str) -> bool {
    let path = Path::new(output.lines().next().unwrap());
    path.starts_with(home.path().join(".cache/swathe/sidecars")) && path.exists()
}

#[test]
fn any_full_read_leaves_a_sidecar_beside_the_file() {
    let home = home();
    swathe(&home, "grid data -o dem.tif --inc 1");
    assert_eq!(swathe(&home, "index data"), "data/a.laz.inf\nIndexed 0 files; 1 up to date already\n");
    assert!(swathe(&home, "info data/a.laz data/a.laz.inf").contains("400"));
}

#[test]
fn another_programs_sidecar_is_neither_trusted_nor_replaced() {
    for foreign in
        [r#"{"numpts": 1, "minmax": [0, 1, 0, 1, 0, 1]}"#, r#"{"swathe": 2}"#, "Swath Data File: a.laz"]
    {
        let home = home();
        write(&home, "data/a.laz.inf", foreign);
        assert!(
            swathe(&home, "convert data -o out.csv -R 494000/494005/4877000/4877010")
                .contains("and used 100")
        );
        assert!(is_in_cache(&home, &swathe(&home, "index data")));
        assert_eq!(fs::read_to_string(home.path().join("data/a.laz.inf")).unwrap(), foreign);
    }
}

#[test]
fn the_cache_takes_what_cannot_or_should_not_go_beside_the_file() {
    let home = home();
    let (data, server) = (home.path().join("data"), Server::honest(home.path()));
    assert!(is_in_cache(&home, &swathe(&home, "index data --sidecars cache")));
    let url = format!("{}/data/a.laz?token=secret", server.url);
    let output = swathe(&home, &format!("index {url}"));
    assert!(
        is_in_cache(&home, &output)
            && !fs::read_to_string(output.lines().next().unwrap()).unwrap().contains("secret")
    );
    assert!(swathe(&home, &format!("index {url}2")).contains("1 up to date"));

    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        fs::remove_dir_all(home.path().join(".cache")).unwrap();
        fs::set_permissions(&data, fs::Permissions::from_mode(0o555)).unwrap();
        assert!(is_in_cache(&home, &swathe(&home, "index data")));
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
    write(&home, ".fetchez/streams/profiles/a.yaml", profile("old", 32611));
    write(&home, ".fetchez/streams/profiles/b.yaml", profile("both", 32612));
    write(&home, ".swathe/streams/profiles/c.YML", profile("both", 32613));
    write(&home, ".swathe/streams/profiles/d.yaml", "name: broken\nreader: [");
    write(&home, "all.datalist", "data/a.laz county");
    for (words, phrase) in [
        ("data --profile old", "EPSG:32611"),
        ("data --profile both", "EPSG:32613"),
        ("all.datalist", "EPSG:32613"),
        ("data --profile broken", "d.yaml: not valid YAML"),
        ("data --profile bot", "did you mean `both`"),
    ] {
        let output = swathe(&home, &format!("info {words}"));
        assert!(output.contains(phrase), "{words}: {output}");
    }
}

#[test]
fn a_header_that_is_mistyped_is_not_repeated() {
    let output = swathe(&home(), "info data -H secret");
    assert!(output.contains("Name: value") && !output.contains("secret"), "{output}");
}
