//! Gives Swathe damaged input. A [`Target`] turns bytes into calls, and panics if one of them misbehaves. libFuzzer
//! and `swathe-damage` differ only in where the bytes come from.
#![allow(clippy::disallowed_methods, reason = "a tool works on files")]

mod case;
mod damage;
mod decoder;
mod header_samples;
mod host;
mod samples;
mod survey_samples;
mod targets;
mod vector_samples;

use std::{env, fs, sync::LazyLock};

use fastrand::Rng;

pub use crate::{case::Case, damage::damage, host::Files, samples::Sample, targets::*};

/// An allocation past this aborts. No input here has more than a few hundred kilobytes.
#[global_allocator]
static ALLOCATOR: cap::Cap<std::alloc::System> = cap::Cap::new(std::alloc::System, 512 << 20);

/// A parser, and sound input for it.
pub struct Target {
    /// What `scripts/fuzz` calls it.
    pub name: &'static str,
    /// What damage starts from.
    pub samples: LazyLock<Vec<Sample>>,
    /// What to do with some bytes that take a sample's place.
    pub case: fn(&Sample, &[u8], &mut Rng) -> Case,
}

impl Target {
    /// The first byte of `input` picks a sample, the next two pick options, and the rest take the sample's place.
    pub fn fuzz(&self, input: &[u8]) {
        if let [sample, low, high, bytes @ ..] = input {
            let sample = &self.samples[usize::from(*sample) % self.samples.len()];
            (self.case)(sample, bytes, &mut Rng::with_seed(u16::from_le_bytes([*low, *high]).into())).check();
        }
    }

    /// Puts each sample, with a few choices of options, in the folder that `SWATHE_FUZZ_CORPUS` names.
    pub fn write_seeds(&self) {
        let Ok(folder) = env::var("SWATHE_FUZZ_CORPUS") else { return };
        for (sample, index) in self.samples.iter().zip(0..) {
            for options in 0..4 {
                let seed = [&[index, index, options], &sample.bytes[..]].concat();
                fs::write(format!("{folder}/seed-{index}-{options}"), seed).expect("a folder for the corpus");
            }
        }
    }
}
