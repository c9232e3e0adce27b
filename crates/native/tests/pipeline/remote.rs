//! URLs, on loopback servers that behave and that do not.

use serde_json::json;
use swathe_fixtures::{Answer, Las, Octree, Server, ground, survey};
use swathe_native::{ErrorCode, Job, Swathe};

use crate::support::*;

/// Three pieces, as `a.laz`.
fn tile() -> Folder {
    let folder = Folder::new();
    folder.write("a.laz", survey(400, 300).bytes());
    folder
}

fn job(server: &Server) -> Job {
    Job::read([format!("{}/a.laz", server.url)]).option("columns", json!(["z"]))
}

fn status(code: u16, head: &[&str]) -> Answer {
    Answer::Fixed(code, head.iter().map(|&line| line.to_owned()).collect(), String::new())
}

#[test]
fn passing_faults_change_nothing() {
    let folder = tile();
    let want = columns(&Job::read([folder.path("a.laz")]).option("columns", json!(["z"]))).unwrap();
    let faults = [
        Answer::Drop,
        Answer::Cut,
        Answer::Half,
        Answer::Short,
        Answer::Astray,
        Answer::IgnoreRange,
        status(429, &["Retry-After: 0"]),
        status(503, &[]),
    ];
    std::thread::scope(|scope| {
        for (fault, phase) in faults.iter().flat_map(|fault| [(fault, 0), (fault, 1)]) {
            let (fault, name, folder, want) = (fault.clone(), format!("{fault:?} {phase}"), &folder, &want);
            let answer = move |asked: &swathe_fixtures::Asked| {
                if asked.number % 3 == phase { fault.clone() } else { Answer::Honest }
            };
            scope.spawn(move || {
                assert!(columns(&job(&Server::new(folder.path(""), answer))).expect(&name) == *want, "{name}")
            });
        }
    });
}

#[test]
fn a_server_that_ignores_ranges_is_asked_once() {
    let folder = tile();
    let server = Server::new(folder.path(""), |_| Answer::IgnoreRange);
    assert_eq!(run(&job(&server)).unwrap().points_read, 240_000);
    assert_eq!(server.take_log().len(), 1);
}

#[test]
fn lasting_faults_are_named() {
    let folder = tile();
    for (fault, code, phrase, requests) in [
        (Answer::Drop, ErrorCode::Io, "tried 2 times", 2),
        (Answer::CutAfter(0), ErrorCode::Io, "tried 2 times", 2),
        (status(206, &["Content-Range: bytes 0-9/10"]), ErrorCode::Io, "sent less than it promised", 2),
        (status(503, &[]), ErrorCode::Io, "HTTP 503 (tried 2 times)", 2),
        (status(429, &["Retry-After: 3600"]), ErrorCode::Io, "a wait of 3600 s", 1),
        (status(404, &[]), ErrorCode::NotFound, "the server has no such file", 1),
        (status(403, &[]), ErrorCode::Denied, "HTTP 403", 1),
        (status(302, &["Location: /a.laz"]), ErrorCode::Io, "redirected more than 10", 11),
        (status(302, &["Location: file:///a.laz"]), ErrorCode::Io, "less secure", 1),
    ] {
        let server = Server::new(folder.path(""), move |_| fault.clone());
        assert_fails(
            run(&job(&server).option("retries", 1)),
            code,
            &[&format!("{}/a.laz: ", server.url), phrase],
        );
        assert_eq!(server.take_log().len(), requests, "{phrase}");
    }
    assert_fails(run(&Job::read(["ftp://127.0.0.1/a.laz"])), ErrorCode::Unsupported, &["ftp://"]);
}

/// `tree/ept.json` and its tiles. Gives the number of points.
fn write_tree(folder: &Folder) -> u64 {
    let octree = Octree::random(64.0, 1, 400);
    for (name, bytes) in octree.ept("binary") {
        folder.write(&format!("tree/{name}"), bytes);
    }
    octree.nodes.values().flatten().count() as u64
}

#[test]
fn progress_between_cuts_uses_up_no_retries() {
    let folder = Folder::new();
    let in_tree = write_tree(&folder);
    folder.write("a.las", Las::new(1, ground(&[[1.0, 2.0, 3.0]; 1500])).bytes());
    let server = Server::new(folder.path(""), |_| Answer::CutAfter(3000));
    for (name, want) in [("a.las", 1500), ("tree/ept.json", in_tree)] {
        let job = Job::read([format!("{}/{name}", server.url)]).option("retries", 1);
        assert_eq!(run(&job).unwrap().points_read, want);
    }
    let restarting = Server::new(folder.path(""), |asked| Answer::CutAfter(15_000 * (asked.number + 1)));
    let job = folder.words(&format!("{}/a.las", restarting.url)).option("retries", 1);
    assert_eq!(run(&job).unwrap().entries.unwrap().len(), 1);
}

#[test]
fn a_tile_that_is_refused_is_not_taken_for_missing() {
    let folder = Folder::new();
    write_tree(&folder);
    for refused in ["ept-data/1-", "ept-hierarchy/"] {
        let server = Server::new(folder.path(""), move |asked| match asked.target.contains(refused) {
            true => status(403, &[]),
            false => Answer::Honest,
        });
        let job = Job::read([format!("{}/tree/ept.json", server.url)]).option("recover", true);
        assert_fails(run(&job), ErrorCode::Denied, &[refused, "HTTP 403"]);
    }
}

#[test]
fn a_refusal_gives_the_servers_reason_and_no_credential() {
    for (code, body, want) in [
        (400, r#"{"code":"BadRequest","description":"bbox is upside down"}"#, "400: `bbox is upside down`"),
        (422, r#"{"detail":[{"msg":"not a date"}]}"#, "not a date"),
        (400, "<html><style>p {}</style><h1>Too large</h1>\n<p>Ask for less</p>", "`Too large Ask for less`"),
        (
            403,
            "<Error><Code>Expired</Code><Message>Too late</Message><Id>7</Id></Error>",
            "`Expired Too late`",
        ),
        (
            400,
            "no\u{1b} /a.laz?sig=secret%2F1 (secret/1), secret2 or me:secret3",
            "`no /a.laz?sig=… (…), … or me:…`",
        ),
    ] {
        let server = Server::new("", move |_| Answer::Fixed(code, Vec::new(), body.into()));
        let job = Job::read([format!("{}/a.laz?sig=secret%2F1", server.url.replace("//", "//me:secret3@"))]);
        let error = run(&job.option("headers", json!({ "X-Key": "Bearer secret2" }))).unwrap_err();
        assert!(error.message.contains(want), "{error}");
    }
}

#[test]
fn retry_after_is_waited_for() {
    let (folder, refused) = (tile(), std::sync::OnceLock::new());
    let server = Server::new(folder.path(""), move |_| {
        match refused.get_or_init(std::time::Instant::now).elapsed().as_secs() {
            0 => status(429, &["Retry-After: 1"]),
            _ => Answer::Honest,
        }
    });
    assert_eq!(info(&job(&server).option("retries", 1)).unwrap().count, 240_000);
}

#[test]
fn a_file_that_is_replaced_by_one_as_long_is_noticed() {
    let folder = tile();
    let path = folder.path("a.laz");
    let server = Server::new(folder.path(""), move |asked| {
        if asked.number == 2 {
            std::fs::File::options()
                .write(true)
                .open(&path)
                .unwrap()
                .set_modified(std::time::UNIX_EPOCH)
                .unwrap();
        }
        Answer::Honest
    });
    assert_fails(run(&job(&server)), ErrorCode::Io, &["a.laz", "changed while"]);
}

#[test]
fn credentials_stay_with_their_origin_and_out_of_messages() {
    let folder = tile();
    let other = Server::honest(folder.path(""));
    let location = format!("Location: {}/a.laz", other.url);
    let own = Server::new(folder.path(""), move |asked| match asked.target.starts_with("/a.laz") {
        true => status(307, &[&location]),
        false => Answer::Honest,
    });
    let with_secrets = |name: &str| {
        Job::read([format!("{}/{name}?token=secret", own.url.replace("//", "//me:secret@"))])
            .option("headers", json!({ "X-Key": "secret" }))
    };
    let summary = run(&with_secrets("a.laz")).unwrap();
    let first = &own.take_log()[0];
    assert_eq!(first.target, "/a.laz?token=secret");
    assert_eq!(
        (&*first.headers["x-key"], &*first.headers["authorization"]),
        ("secret", "Basic bWU6c2VjcmV0")
    );

    folder.write("all.datalist", format!("{}/a.laz\n", other.url));
    assert_eq!(run(&with_secrets("all.datalist")).unwrap().points_read, 240_000);
    let error = run(&with_secrets("b.laz")).unwrap_err();
    let seen = format!("{:?} {summary:?} {error:?}", other.take_log());
    assert!(!seen.contains("secret") && !seen.contains("authorization"), "{seen}");
    let split = job(&own).option("headers", json!({ "X-Key": "a\r\nHost: b" }));
    assert_fails(run(&split), ErrorCode::InvalidArgument, &["printable"]);
}

#[test]
fn a_typed_login_follows_an_absolute_redirect_to_its_own_origin() {
    let folder = tile();
    let server =
        Server::new(folder.path(""), |asked| match (&*asked.target, asked.headers.get("authorization")) {
            (_, None) => status(401, &[]),
            ("/moved.laz", _) => status(302, &[&format!("Location: http://{}/a.laz", asked.headers["host"])]),
            _ => Answer::Honest,
        });
    let url = format!("{}/moved.laz", server.url.replace("//", "//me:secret@"));
    assert_eq!(run(&Job::read([url])).unwrap().points_read, 240_000);
}

#[test]
fn a_bucket_is_listed_page_by_page() {
    let folder = Folder::new();
    for (z, name) in ["a b.las", "b.las", "deep/c.las"].iter().enumerate() {
        folder.write(&format!("bucket/tiles/{name}"), Las::new(1, ground(&[[0.0, 0.0, z as f64]])).bytes());
    }
    let server = Server::new(folder.path(""), |asked| {
        let keys = match asked.target.strip_prefix("/bucket/?list-type=2&delimiter=%2F&prefix=tiles%2F") {
            Some("") => {
                "<Prefix>tiles/</Prefix><Contents><Key>tiles/a b.las</Key></Contents><NextContinuationToken>a+1</NextContinuationToken>"
            }
            Some("&continuation-token=a%2B1") => {
                "<Contents><Key>tiles/b.las</Key></Contents><CommonPrefixes><Prefix>tiles/deep/</Prefix></CommonPrefixes>"
            }
            Some("deep%2F") => {
                "<Contents><Key>tiles/deep/c.las</Key></Contents><Contents><Key>tiles/deep/notes.pdf</Key></Contents>"
            }
            _ if asked.target == "/bucket/tiles" => return status(404, &[]),
            _ => return Answer::Honest,
        };
        Answer::Fixed(
            200,
            Vec::new(),
            format!(
                r#"<ListBucketResult xmlns="http://s3.amazonaws.com/doc/2006-03-01/">{keys}</ListBucketResult>"#
            ),
        )
    });
    let heights = |path: &str| {
        columns(&Job::read([path]).option("s3Endpoint", &*server.url)).unwrap().remove("z").unwrap()
    };
    assert_eq!(heights("s3://bucket/tiles"), [0.0, 1.0, 2.0]);
    assert_eq!(heights("s3://bucket/tiles/*.las"), [0.0, 1.0]);
    assert_eq!(heights("s3://bucket/tiles/a b.las"), [0.0]);
}

#[test]
fn a_hundredth_of_a_copc_takes_under_a_twentieth_of_its_bytes() {
    let (folder, octree) = (Folder::new(), Octree::random(4096.0, 5, 1500));
    let size = std::fs::metadata(folder.write("a.laz", octree.copc())).unwrap().len();
    let server = Server::honest(folder.path(""));
    let inside = |at: [f64; 3]| at[..2].iter().all(|value| (1000.0..=1410.0).contains(value));
    let want = octree.nodes.values().flatten().filter(|point| inside(point.at)).count() as u64;
    assert_eq!(run(&job(&server).option("region", "1000/1410/1000/1410")).unwrap().points_used, want);
    let bytes = server.take_bytes();
    assert!(bytes < size / 20, "{bytes} of {size}");
}

#[test]
fn a_run_that_waits_on_a_server_can_be_cancelled() {
    let (folder, engine) = (Folder::new(), Swathe::default());
    let canceller = engine.canceller();
    let server = Server::new(folder.path(""), move |_| {
        canceller.cancel();
        Answer::Stall
    });
    assert_fails(engine.run(&job(&server), &mut ()), ErrorCode::Cancelled, &[]);
}
