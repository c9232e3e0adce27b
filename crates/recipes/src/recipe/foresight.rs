//! Faults that a hook would meet only after the points have been read, found ahead of that.

use serde_json::Value;
use swathe_core::{Axis, Error, ErrorCode, HookStage, Host, Increment, Result, is_url, paths};
use swathe_hooks::{
    call::Call,
    chain::Chain,
    entry_hook::Effect,
    rasters::{
        RASTER_HOOKS,
        hook::{Inputs, WholeWork},
        step_down::StepDown,
    },
};
use swathe_job::{options::text_of, secrets::shown};
use swathe_products::gridding::Gridding;
use swathe_provenance::traced::Traced;
use swathe_sources::region::is_geojson_text;

use super::{files::has_extension, program::Program, read_later::READ_LATER};

/// The arguments that may name a file, but whose other values can look like one.
const AMBIGUOUS: [&str; 4] = ["profile", "region", "vert_grid", "weights"];

/// An error for each hook that names a file which neither exists nor can be made before that hook runs. `next` is the
/// first stage that has yet to run. Hooks of a module for which `is_idle` holds are passed over.
pub async fn missing_files(
    host: &impl Host,
    program: &Program,
    next: HookStage,
    is_idle: &dyn Fn(usize) -> bool,
) -> Vec<Error> {
    let mut calls = Vec::from_iter(program.scoped_calls().filter(|(_, call)| call.stage >= next));
    swathe_core::sort::by_key(&mut calls, |(_, call)| call.stage);
    let (mut faults, has_fetched) = (Vec::new(), next > HookStage::File);
    for (place, (module, call)) in calls.iter().enumerate() {
        if call.is_custom() || module.is_some_and(is_idle) {
            continue;
        }
        for path in files_named_by(call) {
            let may_come = match is_url(path) {
                // Servers are asked only by a run, once it has come to its stream.
                true => !has_fetched,
                false => {
                    !has_fetched && may_be_fetched(program, path)
                        || may_be_written(program, call, path)
                        || calls[..place].iter().any(|(_, earlier)| may_make(earlier, path))
                }
            };
            if !may_come && matches!(host.inspect(path).await, Ok(None)) {
                faults
                    .push(ErrorCode::NotFound.error("no such file").within(&call.name).in_file(&shown(path)));
            }
        }
    }
    faults
}

fn files_named_by(call: &Call) -> impl Iterator<Item = &str> {
    let names = READ_LATER.iter().filter(|name| !AMBIGUOUS.contains(name));
    let is_one_file = |text: &&str| {
        let name = shown(text);
        has_extension(&name)
            && !is_geojson_text(text)
            && !name.contains(['*', '?', '[', '{', ','])
            && !paths::split(&name).1.contains([':', '@'])
    };
    let values = names.filter_map(|name| call.args.get(*name));
    let members =
        values.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    members.filter_map(Value::as_str).filter(is_one_file)
}

fn may_be_fetched(program: &Program, path: &str) -> bool {
    let mut folders = program.modules.iter().map(|module| paths::split(&module.folder).1);
    folders.any(|folder| path.split(['/', '\\']).any(|part| part == folder))
        || program.calls().any(|call| call.is_custom() || matches!(&*call.name, "rename" | "flatten"))
}

/// Whether a pass could write `path` before `call` reads it.
fn may_be_written(program: &Program, call: &Call, path: &str) -> bool {
    let has_its_name = |output: &String| paths::split(output).1 == paths::split(path).1;
    let has_unlisted = program.passes.iter().any(|pass| {
        pass.template().is_some_and(|template| paths::extension(template) == paths::extension(path))
            || is_geotiff(path) && (pass.template().is_some() || !pass.records.is_empty())
    });
    let may_follow_a_pass = call.stage > HookStage::Stream || program.passes.len() > 1;
    program.outputs().iter().any(has_its_name) || has_unlisted && may_follow_a_pass
}

/// Whether `path` could be among the files of `call` whose names are not known beforehand.
fn may_make(call: &Call, path: &str) -> bool {
    is_opaque(call)
        || call.effect() == Some(Effect::Unpacks)
        || matches!(&*call.name, "copy-artifact" | "localize-cache")
        || is_geotiff(path) && RASTER_HOOKS.iter().any(|hook| hook.names[0] == call.name)
        || call.raster_hook().is_some_and(|hook| hook.kind().endings.contains(&&*paths::extension(path)))
}

fn is_opaque(call: &Call) -> bool {
    call.is_custom() || call.runs_programs() || call.as_pipeline().is_some()
}

fn is_geotiff(path: &str) -> bool {
    matches!(&*paths::extension(path), "tif" | "tiff")
}

/// Fails if a hook that interpolates the program's one stack has a first resolution that is not the stack's.
pub fn check_resolutions(program: &Program) -> Result<()> {
    let [pass] = Vec::from_iter(program.passes.iter().filter(|pass| pass.makes_dem))[..] else {
        return Ok(());
    };
    let mut chain = Chain::new(&pass.hooks)?;
    let gridding = chain.take_end::<Gridding>().or_else(|| Some(chain.take_end::<Traced>()?.gridding));
    let has_its_size = |gridding: &Gridding| !gridding.tiled.as_ref().is_some_and(|tiled| tiled.chooses_size);
    let Some([own, _]) = gridding.filter(has_its_size).map(|gridding| gridding.increments) else {
        return Ok(());
    };
    let keeps_the_stack = |call: &Call| match &*call.name {
        "focus" => call.args.get("target").map(text_of).is_some_and(|target| {
            swathe_hooks::call::canonical(&target).is_some_and(|target| target == pass.writer())
        }),
        "raster_warp" | "restore-entries" => false,
        _ => !is_opaque(call),
    };
    for (module, call) in program.late_calls().take_while(|(_, call)| keeps_the_stack(call)) {
        let inputs = call.raster_hook().map(|hook| hook.other_inputs()).transpose()?;
        if let Some(Inputs { whole: Some(WholeWork::StepDown(work)), .. }) = inputs
            && (pass.module.is_none() || module.is_none() || module == pass.module)
            && let Some([finest, own]) = work.resolutions.first().and_then(|&first| in_one_unit(first, own))
        {
            StepDown::check_finest(finest, own).map_err(|error| error.within(&call.name))?;
        }
    }
    Ok(())
}

/// Both sizes in one unit, unless that takes the stack's CRS.
fn in_one_unit(resolution: Increment, stack: Increment) -> Option<[f64; 2]> {
    match (resolution, stack) {
        _ if stack.is_angular() => Some([resolution, stack].map(|size| size.in_degrees(Axis::X))),
        (Increment::Units(a), Increment::Units(b)) | (Increment::Metres(a), Increment::Metres(b)) => {
            Some([a, b])
        }
        _ => None,
    }
}
