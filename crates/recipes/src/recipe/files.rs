//! The files that a recipe names, entered in the run's ledger before any work.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use swathe_core::{Arguments, Host, Region, Result, fail, is_url, paths};
use swathe_remote::{Remote, shared_by_boxes};

use super::{document::Recipe, program::Program, read_later::READ_LATER};

/// Records the inputs and reserves the outputs of `programs`, the boxes of one run. `given` are the
/// run's options.
pub async fn enter<H: Host>(host: &Remote<'_, H>, programs: &[Program], given: &Arguments) -> Result<()> {
    let own = programs.iter().flat_map(Program::arguments);
    let mut inputs: Vec<_> = own.chain([given]).flat_map(files_in).collect();
    inputs.sort_unstable();
    inputs.dedup();
    for path in inputs {
        // A file that cannot be opened is left for its reader to report.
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

/// Fails if a recipe from a URL names a local file outside its fence. Paths in `own`, which the
/// user wrote, are allowed.
pub async fn check_reach(host: &impl Host, programs: &[Program], own: &Value, recipe: &Recipe) -> Result<()> {
    let typed: HashSet<_> =
        texts(own).into_iter().flat_map(|text| text.split(['=', ',']).chain([text])).collect();
    let region = Arguments::from_iter(recipe.region.clone().map(|region| ("region".to_owned(), region)));
    for program in programs {
        let Some(fence) = program.fence() else { continue };
        let mut named = Vec::new();
        for text in program.arguments().chain([&region]).flat_map(values_in).filter(|text| !is_url(text)) {
            // A folder, a glob or a raster needs no extension.
            let is_path = has_extension(text)
                || may_lead_out(text.trim())
                || matches!(host.inspect(text).await, Ok(Some(_)));
            named.extend(is_path.then_some(text));
        }
        for module in &program.modules {
            let given = ["path", "paths"].iter().filter_map(|name| module.args.get(*name)).flat_map(texts);
            named.extend(
                module.paths.iter().map(String::as_str).chain(given.flat_map(|text| text.split(','))),
            );
        }
        for path in named.into_iter().map(str::trim).filter(|path| !typed.contains(path)) {
            let path = paths::without_file_scheme(path);
            if !is_url(path) {
                fence.check_readable(host, path).await?;
            }
        }
    }
    Ok(())
}

fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(members) => members.values().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}

/// Fails if two boxes would derive the same output name from a DEM's. Such names are too uncertain
/// to reserve.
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

/// The values among `arguments` that look like paths of local files.
fn files_in(arguments: &Arguments) -> impl Iterator<Item = &str> {
    values_in(arguments).filter(|text| !is_url(text) && has_extension(text))
}

/// The values of the `arguments` that may name a file. Some are numbers or names instead.
fn values_in(arguments: &Arguments) -> impl Iterator<Item = &str> {
    let values = READ_LATER.iter().filter_map(|name| arguments.get(*name)).flat_map(texts);
    // A region's file may be followed by its CRS.
    values.flat_map(|text| [text, Region::split_crs(text).0])
}

pub fn has_extension(text: &str) -> bool {
    paths::extension(text).starts_with(char::is_alphabetic)
}

/// Whether `text`, as a path, is absolute, is a glob, or has `..` or a hidden name. A number such as `.5` is no name.
fn may_lead_out(text: &str) -> bool {
    let is_dotted = |part: &str| {
        part.strip_prefix('.').is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    paths::is_absolute(text) || text.contains('*') || text.split(['/', '\\']).any(is_dotted)
}
