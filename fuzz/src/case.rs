//! Files and a call on them, and what must hold however the files are damaged.

use base64::{Engine, prelude::BASE64_STANDARD};
use futures::executor::block_on;
use serde::Serialize;
use serde_json::{Value, json};
use swathe_core::Arguments;
use swathe_core::{Chunk, ErrorCode, Result};
use swathe_engine::planner::Maps;
use swathe_job::{
    job::Job,
    observer::{ChunkOrigin, Observer, Progress, Stage},
};
use swathe_products::info::Info;

use crate::{
    decoder,
    host::{Files, MODIFIED, MemoryHost},
};

/// Writing more is slow because the options ask for it.
const MOST_TILES: u64 = 200;

/// One trial.
pub enum Case {
    /// A call that any front end can make.
    Call(Files, Call),
    /// Bytes for the LAZ decoder alone, and a seed for how to call it.
    Decode(Vec<u8>, u64),
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Scan,
    Stream,
    Run,
    /// As `swathe run`, which is slower for reading every preset and module first.
    Command,
}

#[derive(Serialize)]
pub struct Call {
    pub action: Action,
    /// A path and hook strings, or any words of a command.
    pub words: Vec<String>,
    pub options: Arguments,
}

impl Case {
    /// Panics on any misbehaviour. Gives the code of the error, if there was one.
    pub fn check(self) -> Option<ErrorCode> {
        let error = match self {
            Self::Decode(bytes, seed) => decoder::check(&bytes, seed).err()?,
            Self::Call(files, call) => {
                let is_command = call.action == Action::Command;
                // Features can be written out in place of a file.
                let region = call.options.get("region").and_then(Value::as_str);
                let needs_file =
                    !is_command && !region.is_some_and(|text| text.trim_start().starts_with('{'));
                let error = call.check(&MemoryHost::new(files)).err()?;
                assert!(
                    error.code != ErrorCode::Damaged || error.file.is_some() || !needs_file,
                    "no file is named: {error}"
                );
                assert!(error.code != ErrorCode::Io || is_command, "nothing here fails to read: {error}");
                error
            }
        };
        assert_ne!(error.code, ErrorCode::Internal, "{error}");
        Some(error.code)
    }

    /// For another runtime to make the call. The files are in base 64.
    pub fn to_json(&self) -> Option<Value> {
        let Self::Call(files, call) = self else { return None };
        let files = files.iter().map(|(name, bytes)| (name.clone(), BASE64_STANDARD.encode(bytes).into()));
        Some(
            json!({ "files": files.collect::<Arguments>(), "call": call, "modified": MODIFIED, "mostTiles": MOST_TILES }),
        )
    }
}

impl Call {
    pub fn check(self, host: &MemoryHost) -> Result<()> {
        let Self { action, words, options } = self;
        let job = match action {
            Action::Command => Job::from_words(words),
            _ => words[1..].iter().fold(Job::read([&words[0]]), |job, hook| job.pipe(hook, json!({}))),
        };
        let job = Job { options, ..job };
        if action == Action::Scan {
            return scan(host, &job).map(drop);
        }
        let summary = block_on(swathe_recipes::stages::run(
            host,
            &job,
            &mut Checker { wants_chunks: action == Action::Stream },
        ))?;
        if let [output] = &summary.outputs[..]
            && summary.points.is_some()
            && [".las", ".laz"].iter().any(|ending| output.ends_with(ending))
        {
            let Ok(Info::Points(written)) = scan(host, &Job::read([output])) else {
                panic!("{output} was written, and cannot be read");
            };
            assert_eq!(written.count, summary.points_used, "the points in {output}");
        }
        Ok(())
    }
}

fn scan(host: &MemoryHost, job: &Job) -> Result<Info> {
    block_on(swathe_products::info::info(host, job, &Maps::NONE, true, &mut Checker { wants_chunks: false }))
}

struct Checker {
    wants_chunks: bool,
}

impl Observer<Chunk> for Checker {
    fn wants_chunks(&self) -> bool {
        self.wants_chunks
    }

    fn progress(&mut self, progress: Progress) -> Result<()> {
        match progress.stage == Stage::Writing && progress.total > MOST_TILES {
            true => Err(ErrorCode::Cancelled.error("it is too large to wait for")),
            false => Ok(()),
        }
    }

    async fn chunk(&mut self, chunk: Chunk, _: ChunkOrigin) -> Result<()> {
        chunk.check_lengths("the reader").expect("columns of one length");
        let axes = ["x", "y", "z"].into_iter().filter_map(|axis| chunk.get(axis));
        assert!(axes.flat_map(|values| values.to_f64()).all(f64::is_finite), "a coordinate is not finite");
        Ok(())
    }
}
