//! A home folder whose `mirrors.yaml` sends every provider to one server, under a path that is its host's name.

use std::fs;

use serde_json::Value;
use swathe_fixtures::{Answer, Asked, Server};

use crate::home::{Home, outcome};

const HOSTS: [&str; 19] = [
    "acct.blob.core.windows.net",
    "far.s3.amazonaws.com",
    "far.s3.af-south-1.amazonaws.com",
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
    pub home: Home,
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
        let home = Home::new();
        let (server, net) =
            (Server::new(home.path().join("served"), behaviour), Server::new("", |_| status(403)));
        let mirrors = HOSTS.map(|host| format!("  https://{host}: {}/{host}\n", server.url)).concat();
        home.write(".swathe/mirrors.yaml", format!("swathe: 1\nmirrors:\n{mirrors}"));
        Self { home, server, net }
    }

    /// `~` in a word stands for a space.
    pub fn swathe(&self, words: &str) -> Outcome {
        let mut command = self.home.command("");
        command.envs([("ALL_PROXY", &*self.net.url), ("NO_PROXY", "127.0.0.1")]);
        let words = words.split_whitespace().map(|word| word.replace('~', " "));
        let (code, stdout, stderr) = outcome(command.args(words));
        assert!(self.net.take_log().is_empty(), "a request was meant for another machine");
        Outcome { code, stdout, stderr }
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
