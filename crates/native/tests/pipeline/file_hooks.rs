//! The `checksum` and `exec` hooks.

use serde_json::json;
use swathe_native::ErrorCode;

use crate::support::*;

#[test]
fn checksums_are_those_of_coreutils() {
    let folder = Folder::new();
    folder.write("a", "");
    folder.write("b", vec![b'a'; 5_000_000]);
    let sums = |algo: &str| {
        fields(&folder.words(&format!("@/ --hook checksum:algo={algo}")), &(algo.to_lowercase() + "_hash"))
    };
    assert_eq!(sums("md5"), json!(["d41d8cd98f00b204e9800998ecf8427e", "ca6e2f55ffd30e828d900707296d91d9"]));
    assert_eq!(sums("SHA256")[1], "7f4a285193573e707fcb6398222c00f044745cd2930e41d28d30da87d6ca183f");
    assert_eq!(fields(&folder.words("@/ --audit-full"), "local_size"), json!([0, 5_000_000]));
    assert_fails(
        run(&folder.words("@/ --hook checksum:algo=crc")),
        ErrorCode::InvalidArgument,
        &["`sha512`"],
    );
}

#[cfg(unix)]
mod exec {
    use std::fs;

    use serde_json::Value;
    use swathe_fixtures::Server;
    use swathe_native::Job;

    use super::*;

    fn job(folder: &Folder, args: Value) -> Job {
        folder.words("@/in --hook audit").pipe("exec", args)
    }

    #[test]
    fn a_name_stays_one_word_and_is_never_an_option() {
        let (folder, name) = (Folder::new(), "-n $(x); 'a b' {url}.txt");
        let file = folder.write(&format!("in/{name}"), "");
        let cmd = r#"sh -c 'printf "%s\n" "$@" > "$0"' {dir}/../words {file} {filename} --in={stem} {{}}"#;
        run(&job(&folder, json!({ "cmd": cmd }))).unwrap();
        let want = format!("{file}\n./{name}\n--in={}\n{{}}\n", name.replace(".txt", ""));
        assert_eq!(fs::read_to_string(folder.path("words")).unwrap(), want);
    }

    #[test]
    fn an_output_becomes_the_entry_and_an_artifact() {
        let folder = Folder::new();
        let inputs = ["in/a.txt", "in/b.txt"].map(|name| folder.write(name, name));
        let cmd = json!(["cp", "{file}", "{output}"]);
        let to_folder = job(&folder, json!({ "cmd": cmd, "output_path": "out/", "extension": "csv" }));
        let want = ["out/a_processed.csv", "out/b_processed.csv"].map(|name| folder.path(name));
        assert_eq!(fields(&to_folder, "dst_fn"), json!(want));
        assert_eq!(fs::read_to_string(&want[1]).unwrap(), "in/b.txt");
        assert_fails(run(&to_folder), ErrorCode::OutputExists, &["a_processed.csv"]);

        let output = json!({ "output_path": "{index}-{name}", "artifact_id": "copy", "update_entry": false });
        assert_eq!(fields(&job(&folder, json!({ "cmd": cmd, "output": output })), "dst_fn"), json!(inputs));
        assert_eq!(folder.json("audit.json")[1]["artifacts"]["copy"], folder.path("1-b.txt"));
        for (args, phrase) in [
            (json!({ "cmd": cmd, "suffix": "", "overwrite": true }), "also an input"),
            (json!({ "cmd": cmd, "output_path": "one.txt" }), "another entry"),
            (json!({ "cmd": "true", "suffix": "_x" }), "must hold `{output}`"),
            (json!({ "cmd": "cat {fiel}" }), "did you mean `file`"),
            (json!({ "cmd": "cat 'a" }), "never closed"),
            (json!({ "cmd": "true", "timeout": -1 }), "`timeout`"),
            (json!({}), "needs `cmd`"),
        ] {
            assert_fails(run(&job(&folder, args)), ErrorCode::InvalidArgument, &[phrase]);
        }
    }

    #[test]
    fn a_failure_shows_in_the_audit_and_leaves_no_output() {
        let folder = Folder::new();
        folder.write("in/a.txt", "");
        for (cmd, phrase) in [
            ("sh -c 'touch $0; exit 3' {output} secret", "`sh`: it exited with status 3"),
            ("sleep 600", "killed after"),
            ("true {output}", "wrote no file"),
            ("./no-such-program secret", "cannot start it"),
        ] {
            let timeout = (cmd == "sleep 600").then_some(0.05);
            assert_fails(
                run(&job(&folder, json!({ "cmd": cmd, "timeout": timeout }))),
                ErrorCode::Io,
                &[phrase],
            );
            let audit = folder.json("audit.json");
            assert!(audit[0]["error"]["hook"] == "exec" && !audit.to_string().contains("secret"), "{audit}");
            assert_eq!(fs::read_dir(folder.path("in")).unwrap().count(), 1);
        }
    }

    #[test]
    fn a_recipe_from_a_url_neither_runs_programs_nor_unpacks_elsewhere() {
        let folder = Folder::new();
        let (server, archive) =
            (Server::honest(folder.path("")), folder.write("a.gz", swathe_fixtures::gzip(b"")));
        let theirs = |hook: &str| {
            folder.write("theirs.yaml", format!("modules: [{archive}]\nglobal_hooks: ['{hook}']"));
            Job::from_words([format!("{}/theirs.yaml", server.url)]).option("outdir", folder.path("out"))
        };
        assert_fails(run(&theirs("unzip:remove")), ErrorCode::InvalidArgument, &["may not read"]);
        let job = theirs("exec:cmd=touch {dir}/ran");
        assert_fails(run(&job), ErrorCode::InvalidArgument, &["may not run programs"]);
        assert_eq!(folder.names(), ["a.gz", "theirs.yaml"]);
        run(&job.option("trustRecipe", true)).unwrap();
        assert!(fs::exists(folder.path("ran")).unwrap());
    }
}
