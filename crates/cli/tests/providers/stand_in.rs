//! A home folder whose `mirrors.yaml` sends every provider to one server, under a path that is its host's name.

use std::{fs, process::Command};

use serde_json::Value;
use swathe_fixtures::{Answer, Asked, Server};
use tempfile::TempDir;

const HOSTS: [&str; 16] = [
    "charts.noaa.gov",
    "www.charts.noaa.gov",
    "copernicus-dem-30m.s3.amazonaws.com",
    "copernicus-dem-90m.s3.amazonaws.com",
    "dap.ceda.ac.uk",
    "data.ngdc.noaa.gov",
    "earth-search.aws.element84.com",
    "files.invalid",
    "gisco-services.ec.europa.eu",
    "nominatim.openstreetmap.org",
    "planetarycomputer.microsoft.com",
    "service.invalid",
    "services2.arcgis.com",
    "tnmaccess.nationalmap.gov",
    "www.gmrt.org",
    "www.ngdc.noaa.gov",
];

pub struct StandIn {
    pub home: TempDir,
    pub server: Server,
    /// A proxy that refuses everything, so that not even a fault in the mirrors lets a request leave this machine.
    net: Server,
}

pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl StandIn {
    pub fn new(behaviour: impl Fn(&Asked) -> Answer + Send + Sync + 'static) -> Self {
        let home = tempfile::tempdir().unwrap();
        let (server, net) =
            (Server::new(home.path().join("served"), behaviour), Server::new("", |_| status(403)));
        let mirrors = HOSTS.map(|host| format!("  https://{host}: {}/{host}\n", server.url)).concat();
        let stand_in = Self { home, server, net };
        stand_in.write(".swathe/mirrors.yaml", format!("swathe: 1\nmirrors:\n{mirrors}"));
        stand_in
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.home.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    /// `~` in a word stands for a space.
    pub fn swathe(&self, words: &str) -> Outcome {
        let mut command = Command::new(env!("CARGO_BIN_EXE_swathe"));
        command.env_clear().env("HOME", self.home.path()).current_dir(&self.home);
        command.envs([("SWATHE_OFFLINE", "1"), ("ALL_PROXY", &self.net.url), ("NO_PROXY", "127.0.0.1")]);
        let output =
            command.args(words.split_whitespace().map(|word| word.replace('~', " "))).output().unwrap();
        assert!(self.net.take_log().is_empty(), "a request was meant for another machine");
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome { code: output.status.code().unwrap(), stdout, stderr }
    }

    /// What a search finds, without fetching it: each entry with its whole URL, and the warnings.
    #[track_caller]
    pub fn search(&self, words: &str) -> (Vec<Value>, String) {
        let outcome =
            self.swathe(&format!("run {words} --discover-only --global-hook list --global-hook audit"));
        assert_eq!(outcome.code, 0, "{}", outcome.stderr);
        let mut entries: Vec<Value> =
            serde_json::from_slice(&fs::read(self.home.path().join("audit.json")).unwrap()).unwrap();
        let home = format!("{}/", self.home.path().canonicalize().unwrap().display());
        for (entry, url) in entries.iter_mut().zip(outcome.stdout.lines()) {
            entry["url"] = url.into();
            entry["dst_fn"] = entry["dst_fn"].as_str().unwrap().replace(&home, "").into();
        }
        (entries, outcome.stderr)
    }

    #[track_caller]
    pub fn found(&self, words: &str, key: &str) -> Vec<String> {
        column(&self.search(words).0, key)
    }

    #[track_caller]
    pub fn fails(&self, words: &str, phrase: &str) {
        let outcome = self.swathe(&format!("run {words} --retries 0 --global-hook list"));
        assert!(outcome.code != 0 && outcome.stderr.contains(phrase), "{words}: {}", outcome.stderr);
    }
}

pub fn column(entries: &[Value], key: &str) -> Vec<String> {
    entries.iter().map(|entry| entry[key].as_str().unwrap_or("-").to_owned()).collect()
}

pub fn reply(body: impl ToString) -> Answer {
    Answer::Fixed(200, Vec::new(), body.to_string())
}

pub fn status(code: u16) -> Answer {
    Answer::Fixed(code, Vec::new(), String::new())
}

/// Of a URL or a request's target. One that is absent is `-`.
pub fn parameter(url: &str, name: &str) -> String {
    let mut pairs = url::form_urlencoded::parse(url.split_once('?').unwrap_or_default().1.as_bytes());
    pairs.find(|(own, _)| own == name).map_or("-".into(), |(_, value)| value.into())
}

pub fn path(asked: &Asked) -> &str {
    asked.target.split('?').next().unwrap()
}
