//! What takes a process of its own: kills, `.netrc` and the output of other programs.
#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

mod home;

use std::{fs, time::Duration};

use swathe_fixtures::{Answer, Server, survey};

use crate::home::{Home, outcome};

fn part_sizes(home: &Home) -> Vec<u64> {
    let files = fs::read_dir(home.path().join("url_fetcher")).into_iter().flatten().flatten();
    let parts = files.filter(|file| file.path().extension().is_some_and(|ending| ending == "part"));
    parts.filter_map(|file| Some(file.metadata().ok()?.len())).collect()
}

#[test]
fn a_download_killed_halfway_resumes_unless_its_file_has_changed() {
    for has_changed in [false, true] {
        let home = Home::new();
        let (source, saved) = (home.path().join("a.bin"), home.path().join("url_fetcher/a.bin"));
        let mut bytes: Vec<u8> = (0..250_000_u32).flat_map(u32::to_le_bytes).collect();
        fs::write(&source, &bytes).unwrap();
        let server =
            Server::new(home.path(), |asked| if asked.number == 0 { Answer::Hang } else { Answer::Honest });
        let mut command = home.command(&format!("run {}/a.bin", server.url));
        let mut child = command.spawn().unwrap();
        while part_sizes(&home) != [500_000] {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(20));
        }
        child.kill().and_then(|()| child.wait()).unwrap();
        assert!(!saved.exists());

        if has_changed {
            bytes.reverse();
            fs::write(&source, &bytes).unwrap();
        }
        assert_eq!(outcome(&mut command).0, 0);
        assert!(fs::read(saved).unwrap() == bytes && part_sizes(&home).is_empty());
        let sent: Vec<_> = server.take_log().iter().map(|asked| asked.bytes).collect();
        assert_eq!(sent[1..], [if has_changed { 1_000_000 } else { 500_000 }]);
    }
}

#[test]
fn a_netrc_login_goes_to_its_own_host_alone() {
    let home = Home::new();
    fs::write(home.path().join("a.laz"), survey(200, 100).bytes()).unwrap();
    fs::write(
        home.path().join(".netrc"),
        "machine 127.0.0.1 login me password secret\ndefault login a password b",
    )
    .unwrap();
    let logins = |server: &Server| {
        let mut sent: Vec<_> =
            server.take_log().iter().map(|asked| asked.headers.get("authorization").cloned()).collect();
        sent.dedup();
        sent
    };
    let (files, login) = (Server::honest(home.path()), Some("Basic bWU6c2VjcmV0".to_owned()));
    for verb in ["info --scan --sidecars off", "run --refresh"] {
        home.exits(0, &format!("{verb} {}/a.laz", files.url));
        assert_eq!(logins(&files), std::slice::from_ref(&login));
        for elsewhere in [files.url.clone(), files.url.replace("127.0.0.1", "localhost")] {
            let front = Server::new("", move |_| {
                Answer::Fixed(302, vec![format!("Location: {elsewhere}/a.laz")], String::new())
            });
            home.exits(0, &format!("{verb} {}/a.laz", front.url));
            assert_eq!([logins(&front), logins(&files)], [[login.clone()], [None]]);
        }
    }
}

#[cfg(unix)]
#[test]
fn a_programs_output_stays_out_of_stdout() {
    let home = Home::new();
    fs::write(home.path().join("a.txt"), "").unwrap();
    let (_, printed, _) = outcome(home.command("run a.txt --pipe --hook").arg("exec:cmd=/bin/echo noise"));
    assert!(printed.ends_with("a.txt\n") && !printed.contains("noise"), "{printed}");
}
