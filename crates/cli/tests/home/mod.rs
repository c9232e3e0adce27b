//! A home and working directory in which to run the built command.
#![allow(dead_code, reason = "each test program uses a part of it")]

use std::{fs, path::Path, process::Command};

use tempfile::TempDir;

pub struct Home(TempDir);

impl Home {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With one file in it.
    pub fn with(name: &str, bytes: impl AsRef<[u8]>) -> Self {
        let home = Self::new();
        home.write(name, bytes);
        home
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.path().join(name)).ok()
    }

    /// It has nothing of this process's environment, and reaches no other machine.
    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_swathe"));
        command.env_clear().env("HOME", self.path()).env("SWATHE_OFFLINE", "1");
        command.current_dir(self.path()).args(words.split_whitespace());
        command
    }

    /// The exit status, stdout and stderr.
    pub fn swathe(&self, words: &str) -> (i32, String, String) {
        outcome(&mut self.command(words))
    }

    /// Stdout and stderr.
    #[track_caller]
    pub fn exits(&self, want: i32, words: &str) -> [String; 2] {
        let (status, stdout, stderr) = self.swathe(words);
        assert_eq!(status, want, "{words}: {stdout}{stderr}");
        [stdout, stderr]
    }

    /// The same as one text, whatever the status.
    pub fn says(&self, words: &str) -> String {
        let (_, stdout, stderr) = self.swathe(words);
        stdout + &stderr
    }
}

/// The exit status, stdout and stderr.
pub fn outcome(command: &mut Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), stdout, stderr)
}
