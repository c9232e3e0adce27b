//! Datalists and profiles.

use serde_json::json;
use swathe_fixtures::{Las, Server, ground};
use swathe_native::{ErrorCode, Job};

use crate::support::*;

fn tiles() -> Folder {
    let folder = Folder::new();
    for (z, name) in ["a.las", "sub/b c.las", "sub/d.las"].iter().enumerate() {
        folder.write(name, Las::new(1, ground(&[[0.0, 0.0, z as f64]])).bytes());
    }
    folder
}

#[test]
fn lists_nest_and_their_weights_and_uncertainties_combine() {
    let folder = tiles();
    folder.write("sub/inner.txt", "\"b c.las\" las 3 4\nd.las 300 # by its old code\n");
    folder.write("all.DATALIST", "\u{feff}# survey\r\n\r\na.las\r\nsub/inner.txt\tdatalist 2 3\r\n");
    let server = Server::honest(folder.path(""));
    for path in [folder.path("all.DATALIST"), format!("{}/all.DATALIST", server.url)] {
        let got = columns(&Job::read([path]).option("weight", 10).option("columns", json!(["z", "w", "u"])))
            .unwrap();
        assert_eq!(
            [&got["z"], &got["w"], &got["u"]],
            [&[0.0, 1.0, 2.0], &[10.0, 60.0, 20.0], &[0.0, 5.0, 3.0]]
        );
    }
}

#[test]
fn a_faulty_list_is_an_error_that_names_the_place() {
    let folder = tiles();
    for (text, code, phrase) in [
        ("a.las\nmissing.las", ErrorCode::NotFound, "missing.las: no such file"),
        ("a.las\nall.datalist", ErrorCode::Damaged, "all.datalist: the list includes itself"),
        ("a.las\nmy tiles las", ErrorCode::Damaged, "line 2: the weight `las` is not a number"),
        ("a.las,las,#DIV/0!,0.5", ErrorCode::Damaged, "line 1: the weight `#DIV/0!` is not a number"),
        ("a.las\tlas\t2\t#N/A", ErrorCode::Damaged, "line 1: the uncertainty `#N/A` is not a number"),
        ("path;type;uncertainty;weight\na.las;las;1;2", ErrorCode::Damaged, "line 1: the columns must be"),
        ("a.las las 1,000", ErrorCode::Damaged, "line 1: the weight `1,000` is not a number"),
        ("a.las\t\t2\t0.5", ErrorCode::Damaged, "line 1: the tabs after `a.las` may hold an empty cell"),
        ("H\u{fffd}he.las", ErrorCode::Unsupported, "save the list as UTF-8"),
        ("a.las las -1", ErrorCode::InvalidArgument, "line 1: `weight` must be above zero"),
        ("a.las las nan", ErrorCode::InvalidArgument, "line 1: reader argument `weight`"),
        ("a.las las 1 -1", ErrorCode::InvalidArgument, "line 1: `uncertainty` must be"),
        ("a.las nos-xzy", ErrorCode::InvalidArgument, "did you mean `nos-xyz`"),
        ("# nothing", ErrorCode::NotFound, "names no files"),
    ] {
        assert_fails(run(&Job::read([folder.write("all.datalist", text)])), code, &[phrase]);
    }
    folder.write("all.datalist", folder.path("a.las"));
    let url = format!("{}/all.datalist", Server::honest(folder.path("")).url);
    assert_fails(run(&Job::read([url])), ErrorCode::Denied, &["may not name a file on this machine"]);
}

#[test]
fn lists_that_multiply_are_refused() {
    let folder = tiles();
    for depth in 0..40 {
        folder.write(&format!("{depth}.datalist"), format!("{}.datalist\n", depth + 1).repeat(2));
    }
    assert_fails(run(&Job::read([folder.path("0.datalist")])), ErrorCode::TooLarge, &["32 deep"]);
}

#[test]
fn a_profile_supplies_arguments_and_the_caller_outranks_it() {
    let folder = tiles();
    let text = "name: mine\nstream-type: point-stream\nreader:\n  name: lidar-point-reader\n  args:\n    src_srs: EPSG:2992\n    vert_srs: EPSG:5703\n    chunk_size: 1000\n";
    let job = Job::read([folder.path("a.las")]).option("profile", folder.write("mine.yaml", text));
    let got = info(&job).unwrap();
    assert_eq!((got.epsg, got.z_unit.as_deref()), (Some(2992), Some("metre")));
    assert!(got.dataset.vertical_datum.unwrap().contains("NAVD88"));
    assert_eq!(info(&job.clone().option("src_srs", 32610)).unwrap().epsg, Some(32610));

    for (text, phrase) in [
        ("name: a\nraeder: {}", "did you mean `reader`"),
        ("reader: {name: las, args: {srcsrs: 4326}}", "did you mean `src_srs`"),
        ("reader: {name: lazz}", "unknown reader `lazz`"),
        ("reader: {name: las}\nreader: {name: las}", "duplicate"),
        ("reader: [", "not valid YAML"),
        (&"[".repeat(100_000), "brackets are open"),
        ("name: a", "needs the key `reader`"),
    ] {
        folder.write("mine.yaml", text);
        assert_fails(info(&job), ErrorCode::InvalidArgument, &["mine.yaml: ", phrase]);
    }
}

#[test]
fn a_list_is_the_same_however_it_was_saved() {
    let folder = tiles();
    let server = Server::honest(folder.path(""));
    let usual = "a.las las 2 0.5\r\n'sub/b c.las' las 1.5 0.25\r\n";
    let utf16 = format!("\u{feff}{usual}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        usual,
        "a.las las 2 0.5\nsub\\b c.las las 1.5 0.25\n\u{1a}",
        ".\\a.las\u{a0}las\u{a0}2 0.5\r“sub/b c.las” las 1.5 0.25",
        "path\ttype\tweight\tuncertainty\na.las\tlas\t2\t0.5\t\t\nsub/b c.las\tlas\t1,5\t0,25\n\t\t\t\n",
        "a.las\t\t\tlas\t2\t0.5\nsub/b c.las\tlas 1.5 0.25 # lined up",
        "\u{feff}\"# survey, 2020\",,,\nPath,Type,Weight,Uncertainty\na.las,,2,0.5\n\"sub/b c.las\", las, \"1,5\", 0.25\n,,,\n",
        "sep=;\na.las;las;2;0,5\n\u{feff}sub\\b c.las;las;1,5;2,5E-01;\n",
    ];
    for bytes in texts.map(|text| text.as_bytes().to_vec()).into_iter().chain([utf16]) {
        for path in [folder.write("all.datalist", &bytes), format!("{}/all.datalist", server.url)] {
            let got = columns(&Job::read([path]).option("columns", json!(["z", "w", "u"]))).unwrap();
            let want = [&[0.0, 1.0], &[2.0, 1.5], &[0.5, 0.25]];
            assert_eq!([&got["z"], &got["w"], &got["u"]], want, "{}", String::from_utf8_lossy(&bytes));
        }
    }
}

#[test]
fn what_came_from_a_server_does_not_reach_the_disk() {
    let (private, served, work) = (tiles(), tiles(), Folder::new());
    let (server, secret) = (Server::honest(served.path("")), private.path("a.las"));
    let read = |name: &str, hook: &str| {
        run(&work
            .words(&format!("{}/{name} --hook {hook} --hook write:output=o.csv", server.url))
            .option("overwrite", true))
    };
    served.write("far.datalist", &secret);
    served.write("packed.datalist.gz", swathe_fixtures::gzip(secret.as_bytes()));
    for (name, hook) in [("far.datalist", "checksum"), ("packed.datalist.gz", "unzip")] {
        assert_fails(read(name, hook), ErrorCode::Denied, &["may not name a file on this machine"]);
    }
    work.write("own.las", std::fs::read(&secret).unwrap());
    served.write("up.datalist", "../own.las");
    assert_fails(read("up.datalist", "checksum"), ErrorCode::NotFound, &[&server.url]);
    served.write("near.datalist", "sub/d.las");
    assert_eq!(read("near.datalist", "checksum").unwrap().points_used, 1);

    let theirs = |modules: &str, typed: &str| {
        served.write("r.yaml", format!("modules: [{modules}]\nglobal_hooks: ['range-z:max_z=9']"));
        work.words(&format!("{}/r.yaml {typed}", server.url))
    };
    for modules in [
        secret.clone(),
        format!("{{module: file, args: {{path: '{secret}'}}}}"),
        "'%outdir%/../*/a.las'".into(),
    ] {
        assert_fails(
            run(&theirs(&modules, "")),
            ErrorCode::InvalidArgument,
            &["may not read", "trustRecipe"],
        );
    }
    run(&theirs(&secret, "").option("trustRecipe", true)).unwrap();
    run(&theirs("'%outdir%/own.las'", &secret)).unwrap();
}

#[test]
fn a_recipe_that_would_be_misread_is_refused() {
    let folder = tiles();
    for (output, phrase) in [
        (&br#""C:\temp\new.csv""#[..], "line 3 has a Windows path in double quotes"),
        (br#""out\all.csv""#, "use single quotes"),
        (br#""D:\data\o.csv""#, "use single quotes"),
        (br#"".\new.csv""#, "use single quotes"),
        (b"H\xf6he.csv", "save the file as UTF-8"),
    ] {
        folder.write(
            "r.yaml",
            [&b"modules: [a.las]\nglobal_hooks:\n- {name: write, args: {output: "[..], output, b"}}"]
                .concat(),
        );
        assert_fails(run(&folder.words("@/r.yaml")), ErrorCode::InvalidArgument, &[phrase]);
    }
    let modules = format!("modules: ['{}']\n", folder.path("a.las"));
    let rest = b"# H\xf6hen\ndescription: H\xf6hen\nglobal_hooks: [\"write:output=H\\xF6he.csv\"]";
    folder.write("r.yaml", [modules.as_bytes(), rest].concat());
    assert_eq!(run(&folder.words("@/r.yaml")).unwrap().outputs, [folder.path("Höhe.csv")]);
}

#[cfg(unix)]
#[test]
fn escapes_that_are_no_windows_path_are_taken() {
    let folder = tiles();
    let writing = |output: &str, rest: &str| {
        let hook = format!("- name: write\n  args:\n    output: {output}\n");
        run(&folder.recipe(&format!("modules: ['@/a.las']\n{rest}global_hooks:\n{hook}")))
    };
    for (output, rest, name) in [
        (r#""a\nb.csv""#, "", "a\nb.csv"),
        (r#""a\tb.csv" # not: "C:\temp""#, "", "a\tb.csv"),
        ("c.csv", "description: |\n  from: \"C:\\temp\"\n", "c.csv"),
    ] {
        assert_eq!(writing(output, rest).unwrap().outputs, [folder.path(name)]);
    }
    folder.write("out/.keep", "");
    assert_fails(writing(r#""out\new.csv""#, ""), ErrorCode::InvalidArgument, &["backslash"]);
    assert_fails(run(&folder.recipe(r#"modules: ["out\tile.las"]"#)), ErrorCode::NotFound, &["backslash"]);
}
