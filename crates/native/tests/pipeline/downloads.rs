//! Downloads and their cache. `crates/cli/tests/downloads.rs` kills them, and has `.netrc`.

use std::{fs, time::UNIX_EPOCH};

use serde_json::json;
use swathe_fixtures::{Answer, Server, gzip};
use swathe_native::{Chunk, ErrorCode, Job, Observer, Progress, Result, Stage, Swathe};

use crate::{archives::noise, support::*};

const SIZE: usize = 400_000;
const SAVED: &str = "url_fetcher/a.bin";

/// Each seed gives other bytes and another `ETag`.
fn publish(folder: &Folder, seed: u64) -> Vec<u8> {
    let file = fs::File::options().write(true).open(folder.write("a.bin", noise(SIZE, seed)));
    file.unwrap().set_modified(UNIX_EPOCH + std::time::Duration::from_secs(seed)).unwrap();
    noise(SIZE, seed)
}

fn job(folder: &Folder, server: &Server, target: &str) -> Job {
    folder.words(&format!("{}/{target} --pipe", server.url))
}

fn fetched(job: &Job) -> Vec<u8> {
    fs::read(&printed(job).unwrap()[0]).unwrap()
}

fn ranges(server: &Server) -> Vec<String> {
    server.take_log().iter().map(|asked| asked.headers.get("range").cloned().unwrap_or_default()).collect()
}

fn has_parts(folder: &Folder) -> bool {
    let mut files = fs::read_dir(folder.path("url_fetcher")).unwrap();
    files.any(|file| file.unwrap().path().extension().is_some_and(|ending| ending == "part"))
}

#[test]
fn a_file_takes_one_request_and_then_none_until_it_is_refreshed() {
    struct Bytes(Vec<[u64; 2]>);
    impl Observer<Chunk> for Bytes {
        fn progress(&mut self, Progress { stage, done, total }: Progress) -> Result<()> {
            self.0.extend((stage == Stage::Downloading).then_some([done, total]));
            Ok(())
        }
    }
    let (folder, mut seen) = (Folder::new(), Bytes(Vec::new()));
    let (old, server) = (publish(&folder, 1), Server::honest(folder.path("")));
    let job = job(&folder, &server, "a.bin");
    Swathe::default().run(&job, &mut seen).unwrap();
    assert!(seen.0.is_sorted() && seen.0.last() == Some(&[SIZE as u64; 2]));
    let new = publish(&folder, 2);
    assert!(fetched(&job) == old);
    assert_eq!(ranges(&server), [""]);
    assert!(fetched(&job.clone().option("refresh", true)) == new && fetched(&job) == new);
    assert_eq!(ranges(&server), [""]);
}

#[test]
fn a_broken_transfer_goes_on_whatever_the_server_then_does() {
    let refusal = Answer::Fixed(416, Vec::new(), String::new());
    for second in [
        Answer::Honest,
        Answer::Drop,
        Answer::Half,
        Answer::Short,
        Answer::Astray,
        Answer::IgnoreRange,
        refusal,
    ] {
        let folder = Folder::new();
        let want = publish(&folder, 1);
        let answers = [Answer::Cut, second.clone(), Answer::Honest];
        let server = Server::new(folder.path(""), move |asked| answers[asked.number.min(2)].clone());
        assert!(fetched(&job(&folder, &server, "a.bin")) == want, "{second:?}");
        assert_eq!(ranges(&server)[..2], ["", "bytes=200000-"]);
        assert!(!has_parts(&folder));
    }
}

#[test]
fn a_file_that_changed_between_runs_is_not_spliced() {
    for later in [Answer::Honest, Answer::IgnoreIfRange] {
        let folder = Folder::new();
        publish(&folder, 1);
        let answers = [Answer::Cut, later];
        let server = Server::new(folder.path(""), move |asked| answers[asked.number.min(1)].clone());
        let job = job(&folder, &server, "a.bin").option("retries", 0);
        assert_fails(run(&job), ErrorCode::Io, &["a.bin"]);
        assert!(has_parts(&folder) && !fs::exists(folder.path(SAVED)).unwrap());
        let new = publish(&folder, 2);
        assert!(fetched(&job) == new && !has_parts(&folder));
    }
}

#[test]
fn an_encoded_reply_is_decoded_and_never_resumed() {
    let (folder, want) = (Folder::new(), noise(SIZE, 1));
    folder.write("a.bin.gz", gzip(&want));
    let encoded = |coding: &'static str| {
        Server::new(folder.path(""), move |_| Answer::Also(vec![format!("Content-Encoding: {coding}")]))
    };
    assert_fails(run(&job(&folder, &encoded("br"), "a.bin.gz")), ErrorCode::Unsupported, &["`br`"]);
    assert!(!has_parts(&folder));
    let server = encoded("gzip");
    assert!(fetched(&job(&folder, &server, "a.bin.gz")) == want);
    assert!(fetched(&job(&folder, &server, "a.bin.gz --hook unzip")) == want);
}

#[test]
fn one_urls_file_does_not_pass_for_anothers() {
    let folder = Folder::new();
    let server = Server::new("", |asked| Answer::Fixed(200, Vec::new(), asked.target.clone()));
    for _ in 0..2 {
        for target in ["v1/a.bin", "v2/a.bin", "v1/a.bin?west=1", "v1/a.bin?west=2"] {
            assert_eq!(fetched(&job(&folder, &server, target)), format!("/{target}").as_bytes());
        }
    }
    assert_eq!(fetched(&job(&folder, &server, "v2/a.bin?X-Amz-Date=1&X-Amz-Signature=2")), b"/v2/a.bin");
    assert_eq!(server.take_log().len(), 4);
}

#[test]
fn a_users_own_file_is_neither_trusted_nor_lost() {
    let folder = Folder::new();
    let (want, server) = (publish(&folder, 1), Server::honest(folder.path("")));
    let job = job(&folder, &server, "a.bin");
    for own in [b"mine".to_vec(), noise(SIZE, 2)] {
        folder.write(SAVED, &own);
        assert_fails(run(&job.clone().option("refresh", true)), ErrorCode::OutputExists, &["`overwrite`"]);
        assert!(fs::read(folder.path(SAVED)).unwrap() == own);
    }
    assert!(fetched(&job.clone().option("overwrite", true)) == want);

    // An edit shows, and a copy of the right bytes is taken in.
    folder.write(SAVED, "edited");
    assert_fails(run(&job), ErrorCode::OutputExists, &[]);
    folder.write(SAVED, &want);
    assert!(fetched(&job) == want && !has_parts(&folder));
    server.take_log();
    assert!(fetched(&job) == want && server.take_log().is_empty());
}

#[test]
fn runs_that_share_a_cache_all_get_the_file() {
    let folder = Folder::new();
    let want = publish(&folder, 1);
    let server =
        Server::new(folder.path(""), |asked| if asked.number % 3 == 0 { Answer::Cut } else { Answer::Half });
    for round in 0..3 {
        let job = job(&folder, &server, "a.bin").option("sharedCache", folder.path(&round.to_string()));
        std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| assert!(fetched(&job) == want)))));
    }
}

#[test]
fn a_missing_file_fails_the_run_and_shows_in_the_audit() {
    let folder = Folder::new();
    let server = Server::honest(folder.path(""));
    assert_fails(run(&job(&folder, &server, "a.bin --hook audit")), ErrorCode::NotFound, &["404"]);
    let error = &folder.json("audit.json")[0]["error"];
    assert_eq!(json!([error["hook"], error["type"]]), json!(["download", "not_found"]));
}
