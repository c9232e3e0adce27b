//! The `unzip` hook. `tests/oracles` has the archives that Python writes.

use std::{fs, num::NonZero};

use serde_json::json;
use swathe_fixtures::{Las, Members, ground, gzip, tar, zip};
use swathe_native::{ErrorCode, Swathe};

use crate::support::*;

fn each_kind(members: Members) -> [(&'static str, Vec<u8>); 3] {
    [("a.ZIP", zip(members)), ("a.tar", tar(members)), ("a.tgz", gzip(&tar(members)))]
}

pub fn noise(length: usize, seed: u64) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..length).map(|_| random.u8(..16)).collect()
}

/// The paths within the folder of the entries that a run leaves.
fn unpacked(folder: &Folder, words: &str) -> Vec<String> {
    let paths = printed(&folder.words(&format!("{words} --pipe"))).unwrap();
    paths.iter().map(|path| path.replace(&folder.path(""), "")).collect()
}

#[test]
fn members_of_every_size_come_out_whole_and_a_rerun_changes_nothing() {
    let (medium, large) = (noise(300_001, 1), [noise(1 << 20, 2), vec![7; 17 << 20]].concat());
    let members: Members =
        &[("empty", b""), ("x/y/small.txt", b"hi"), ("medium", &medium), ("large", &large)];
    for (name, archive) in each_kind(members) {
        let folder = Folder::new();
        folder.write(name, archive);
        for words in ["@/", "@/", "@/*"] {
            assert_eq!(
                unpacked(&folder, &format!("{words} --hook unzip")),
                ["empty", "x/y/small.txt", "medium", "large"]
            );
        }
        assert!(members.iter().all(|(name, want)| fs::read(folder.path(name)).unwrap() == *want));
        assert_eq!(folder.names(), [name, "empty", "large", "medium", "x"]);
        assert_eq!(
            fields(&folder.words("@/ --hook unzip").option("ext", "*"), "src_fn"),
            json!(vec![folder.path(name); 4])
        );
    }
}

#[test]
fn members_are_chosen_and_streamed_and_archives_removed() {
    let folder = Folder::new();
    let las = Las::new(1, ground(&[[0.5, 0.5, 3.0]])).bytes();
    folder.write("a.zip", zip(&[("d/a.las", &las), ("notes.txt", b"x"), ("link", b"/etc")]));
    folder.write("b.las.gz", [gzip(&las[..9]), gzip(&las[9..])].concat());
    let dem = folder.grid(&folder.words("@/ --hook unzip"), json!({ "inc": 1, "mode": "count" })).unwrap();
    assert_eq!(dem.filled(), [2.0]);
    assert_warns(&dem.summary.warnings, "1 link not unpacked");
    assert_eq!(unpacked(&folder, "@/a.zip @/*.gz --hook extract:members=d/*.las,remove"), ["d/a.las"]);
    assert_eq!(folder.names(), ["b.las", "b.las.gz", "d", "dem.tif", "notes.txt"]);
}

#[test]
fn damage_fails_and_leaves_no_member_or_else_does_no_harm() {
    let contents = noise(3_000, 3);
    let members: Members = &[("one", &contents), ("two", &contents)];
    let mut random = fastrand::Rng::with_seed(4);
    for (name, archive) in
        [("a.zip", zip(members)), ("a.tgz", gzip(&tar(members))), ("one.gz", gzip(&contents))]
    {
        for round in 0..150 {
            let (folder, mut bytes) = (Folder::new(), archive.clone());
            let place =
                if round % 2 == 0 { random.usize(..bytes.len()) } else { bytes.len() - random.usize(1..130) };
            if round % 5 == 0 {
                bytes.truncate(place)
            } else {
                bytes[place] ^= random.u8(1..)
            }
            folder.write(name, bytes);
            match printed(&folder.words("@/ --hook unzip --pipe")) {
                Ok(paths) => assert!(paths.iter().all(|path| fs::read(path).unwrap() == contents)),
                Err(error) => {
                    assert_ne!(error.code, ErrorCode::Internal);
                    assert_eq!(folder.names(), [name], "{error}");
                }
            }
        }
    }
    for (name, bytes) in
        [("a.tar", &tar(members)[..3_584]), ("a.gz", b""), ("a.tgz", b"<html>"), ("a.zip", b"")]
    {
        let folder = Folder::new();
        folder.write(name, bytes);
        assert_fails(run(&folder.words("@/ --hook unzip --hook audit")), ErrorCode::Damaged, &[name]);
        assert_eq!(folder.json("audit.json")[0]["error"]["hook"], "unzip");
    }
}

#[test]
fn members_cannot_leave_their_folder() {
    let folder = Folder::new();
    let (absolute, victim) = (folder.path("out"), folder.write("victim", "mine"));
    let mut names = vec!["../out", "x/../../out", "..\\out", &absolute];
    folder.write("in/a.tar", "");
    #[cfg(unix)]
    for (link, to, member) in [("in/up", &folder.path(""), "up/new/out"), ("in/file", &victim, "file")] {
        std::os::unix::fs::symlink(to, folder.path(link)).unwrap();
        names.push(member);
    }
    for (name, archive) in names.iter().flat_map(|member| each_kind(&[("fine", b""), (member, b"theirs")])) {
        let path = folder.write(&format!("in/{name}"), archive);
        assert_fails(run(&folder.words(&format!("{path} --hook unzip:overwrite"))), ErrorCode::Denied, &[]);
        assert_eq!(folder.names(), ["in", "victim"]);
        assert!(fs::read(&victim).unwrap() == b"mine" && !fs::exists(folder.path("in/fine")).unwrap());
    }
    for (name, archive) in each_kind(&[("link", b"")]) {
        let summary = run(&folder.words(&format!("{} --hook unzip", folder.write(name, archive)))).unwrap();
        assert_warns(&summary.warnings, "1 link not unpacked");
    }
}

#[test]
fn unpacking_has_a_limit() {
    let zeros = vec![0; 2 << 20];
    let mut understated = zip(&[("zeros", &zeros)]);
    let size = understated.len() - 22 - 5 - 22;
    understated[size..size + 4].copy_from_slice(&9_u32.to_le_bytes());
    let honest =
        each_kind(&[("zeros", &zeros)]).map(|(name, bytes)| (name, bytes, ErrorCode::TooLarge, "`max_size`"));
    for (name, archive, code, phrase) in
        [&honest[..], &[("a.zip", understated, ErrorCode::Damaged, "longer")]].concat()
    {
        let folder = Folder::new();
        folder.write(name, archive);
        assert_fails(run(&folder.words("@/ --hook unzip:max_size=1M")), code, &[phrase]);
        assert_eq!(folder.names(), [name]);
    }
}

#[test]
fn another_file_is_neither_lost_nor_taken_for_a_member() {
    for (name, archive) in each_kind(&[("tile", b"new")]) {
        for old in ["old", "ne", "newer"] {
            let folder = Folder::new();
            folder.write(name, &archive);
            let path = folder.write("tile", old);
            assert_fails(run(&folder.words("@/ --hook unzip")), ErrorCode::OutputExists, &["tile exists"]);
            assert_eq!(fs::read_to_string(&path).unwrap(), old);
            run(&folder.words("@/ --hook unzip:overwrite")).unwrap();
            assert_eq!(fs::read_to_string(&path).unwrap(), "new");
        }
    }
    for (name, archive) in each_kind(&[("tile", b"1"), ("./tile", b"2")]) {
        let folder = Folder::new();
        folder.write(name, archive);
        assert_fails(run(&folder.words("@/ --hook unzip")), ErrorCode::Damaged, &["two members"]);
    }
}

#[test]
fn the_first_archive_keeps_a_name_that_several_use() {
    for (threads, hook) in [(1, "unzip"), (8, "unzip:overwrite")] {
        let (folder, slow) = (Folder::new(), noise(2 << 20, 5));
        folder.write("a.tgz", gzip(&tar(&[("tile", &slow)])));
        folder.write("b.zip", zip(&[("tile", b"b"), ("own", b"")]));
        folder.write("tile.gz", gzip(b"c"));
        for _ in 0..2 {
            let job = folder.words(&format!("@/ --hook {hook}"));
            let entries =
                Swathe::with_threads(NonZero::new(threads).unwrap()).run(&job, &mut ()).unwrap().entries;
            let want = [("tile", &slow[..]), ("b.zip.d/tile", b"b"), ("own", b""), ("tile.gz.d/tile", b"c")];
            for (entry, (name, contents)) in entries.unwrap().iter().zip(want) {
                assert_eq!(entry["dst_fn"], folder.path(name));
                assert!(fs::read(folder.path(name)).unwrap() == contents);
            }
        }
    }
}

#[test]
fn runs_can_unpack_one_archive_together() {
    let (folder, contents) = (Folder::new(), noise(500_000, 6));
    folder.write("a.zip", zip(&[("one", &contents), ("two", &contents)]));
    let unpack = || assert_eq!(unpacked(&folder, "@/a.zip --hook unzip"), ["one", "two"]);
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(unpack))));
    assert_eq!(folder.names(), ["a.zip", "one", "two"]);
}

#[test]
fn the_data_of_a_folder_of_archives_is_read_once_and_nothing_else_is() {
    let las = Las::new(1, ground(&[[0.5, 0.5, 3.0]])).bytes();
    let (inner, text) = (zip(&[("a.las", &las)]), b"0.5 0.5 3\n");
    let cases: [(Members, &str, &[u8]); 4] = [
        (&[("a.las", &las)], "b.las", &las),
        (&[("a.xyz", text)], "b.xyz", text),
        (&[("a.las", &las), ("__MACOSX/._a.las", b"attributes")], "b.las", &las),
        (&[("inner.zip", &inner), ("meta.xml", b"<meta/>")], "b.las", &las),
    ];
    for (members, name, loose) in cases {
        let folder = Folder::new();
        folder.write("in/a.zip", zip(members));
        folder.write(&format!("in/{name}"), loose);
        folder.write("in/notes.txt", "words");
        folder.write("in/photo.tif", "not read");
        for _ in 0..2 {
            let job = folder.words("@/in --hook unzip --hook unzip");
            let dem = folder.grid(&job, json!({ "inc": 1, "mode": "count" })).unwrap();
            assert_eq!(dem.filled(), [2.0], "{}", members[0].0);
            assert_warns(&dem.summary.warnings, "2 files of other formats");
        }
    }
}
