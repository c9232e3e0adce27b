//! Numbered cases of damage, each the same on every run.
#![allow(clippy::disallowed_methods, reason = "a tool works on files")]

use std::{error::Error, fs, panic};

use fastrand::Rng;
use swathe_fuzz::*;

const USAGE: &str = "usage:
  swathe-damage run FIRST END [SAMPLES]     runs those cases, and prints a line as each begins
  swathe-damage print FIRST END [SAMPLES]   prints them as lines of JSON, for another runtime
SAMPLES is a folder of more TIFF, Erdas Imagine, HDF5, GeoPackage, FlatGeobuf and Parquet files to damage.";

/// The case's number picks one. Those with many samples come more than once.
static TARGETS: [&Target; 28] = [
    &LAS,
    &TIFF,
    &HDF5,
    &COPC,
    &EPT,
    &TEXT,
    &TIFF,
    &HDF5,
    &SIDECAR,
    &REGIONS,
    &ARCHIVE,
    &LAS,
    &TIFF,
    &HDF5,
    &LAZ,
    &HOOK,
    &ASCII_GRID,
    &VRT,
    &PLY,
    &E57,
    &GEOPACKAGE,
    &FLATGEOBUF,
    &PARQUET,
    &FEATURES,
    &S57,
    &FBT,
    &GEODATABASE,
    &ERDAS,
];

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match arguments[..] {
        [action @ ("run" | "print"), first, end, ref folder @ ..] => {
            let more = folder.first().map_or(Ok(Vec::new()), |folder| read_samples(folder))?;
            let cases = (first.parse()?..end.parse()?).map(|number| (number, case(number, &more)));
            if action == "run" { run(cases) } else { print(cases) }
        }
        _ => {
            eprintln!("{USAGE}");
            std::process::exit(2)
        }
    }
}

/// Its target's and its sample's names, and the case.
type Named = (&'static str, String, Case);

fn case(number: u64, more: &[Sample]) -> Named {
    let (target, random) = (TARGETS[number as usize % TARGETS.len()], &mut Rng::with_seed(number));
    let kind = |sample: &Sample| match sample.name.rsplit_once('.').unwrap_or_default().1 {
        "tif" => TIFF.name,
        "img" => ERDAS.name,
        "gpkg" => GEOPACKAGE.name,
        "fgb" => FLATGEOBUF.name,
        "parquet" => PARQUET.name,
        _ => HDF5.name,
    };
    let samples: Vec<_> =
        target.samples.iter().chain(more.iter().filter(|sample| kind(sample) == target.name)).collect();
    let mut sample = samples[random.usize(..samples.len())].clone();
    if [GEOPACKAGE.name, FLATGEOBUF.name, PARQUET.name].contains(&target.name) {
        sample.beside.clone_from(&target.samples[0].beside);
    }
    (target.name, sample.name.clone(), (target.case)(&sample, &damage(&sample.bytes, random), random))
}

fn run(cases: impl Iterator<Item = (u64, Named)>) -> Result<()> {
    let mut faulty = Vec::new();
    for (number, (target, sample, case)) in cases {
        println!("case {number} {target} {sample}");
        match panic::catch_unwind(|| case.check()) {
            Ok(code) => println!("outcome {target} {}", serde_json::json!(code).as_str().unwrap_or("read")),
            Err(_) => faulty.push(number),
        }
    }
    if faulty.is_empty() { Ok(()) } else { Err(format!("these cases failed: {faulty:?}").into()) }
}

/// Hook strings are left out: on a real host, a damaged one could name any path or program.
fn print(cases: impl Iterator<Item = (u64, Named)>) -> Result<()> {
    for (number, (target, sample, case)) in cases {
        if let Some(mut line) = case.to_json().filter(|_| target != HOOK.name) {
            (line["number"], line["target"], line["sample"]) = (number.into(), target.into(), sample.into());
            println!("{line}");
        }
    }
    Ok(())
}

fn read_samples(folder: &str) -> Result<Vec<Sample>> {
    let mut samples = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        samples.push(Sample::new(&entry.file_name().to_string_lossy(), fs::read(entry.path())?));
    }
    samples.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(samples)
}
