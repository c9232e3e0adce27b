//! The files that a recipe names, entered in the run's ledger before any work.

use std::collections::HashMap;

use serde_json::Value;
use swathe_core::{Host, Region, Result, fail, is_url};

use super::Program;
use crate::{
    Arguments, paths,
    remote::{Remote, shared_by_boxes},
};

/// The options and arguments that name a file which is read only once the run comes to need it.
const READ_LATER: [&str; 4] = ["aois", "profile", "region", "vector"];

/// `programs` are the boxes of one run, which was `given` these options.
pub async fn enter<H: Host>(host: &Remote<'_, H>, programs: &[Program], given: &Arguments) -> Result<()> {
    let own = programs.iter().flat_map(Program::arguments);
    let mut inputs: Vec<_> = own.chain([given]).flat_map(files_in).collect();
    inputs.sort_unstable();
    inputs.dedup();
    for path in inputs {
        // What cannot be opened is for its reader to report.
        if let Ok(Some(file)) = host.inspect(path).await
            && !file.directory
        {
            host.note_input(&file)?;
        }
    }

    let of_box = |(place, program): (usize, &Program)| {
        program.named_outputs().into_iter().filter(|name| !is_url(name)).map(move |name| (place, name))
    };
    let (boxes, outputs): (Vec<_>, Vec<_>) = programs.iter().enumerate().flat_map(of_box).unzip();
    match host.reserve(&outputs).await? {
        Some([first, second]) if boxes[first] != boxes[second] => Err(shared_by_boxes(&outputs[second])),
        Some([_, second]) => fail!(InvalidArgument, "two hooks would write {}", outputs[second]),
        None => check_derived_differ(host, programs),
    }
}

/// The names that hooks derive from a DEM's are not certain enough to reserve, but two boxes derive them alike.
fn check_derived_differ(host: &impl Host, programs: &[Program]) -> Result<()> {
    let mut writers = HashMap::new();
    for (place, program) in programs.iter().enumerate().filter(|_| programs.len() > 1) {
        for output in program.outputs() {
            if writers.insert(host.path_style().key(&output), place).is_some_and(|other| other != place) {
                return Err(shared_by_boxes(&output));
            }
        }
    }
    Ok(())
}

/// What may be the paths of local files among `arguments`.
fn files_in(arguments: &Arguments) -> impl Iterator<Item = &str> {
    let values = READ_LATER.iter().filter_map(|name| arguments.get(*name));
    let values = values.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    // A region's file may be followed by its CRS.
    let texts = values.filter_map(Value::as_str).flat_map(|text| [text, Region::split_crs(text).0]);
    texts.filter(|text| !is_url(text) && paths::extension(text).starts_with(char::is_alphabetic))
}
