//! Running a `pipeline` hook.

use std::{collections::BTreeSet, rc::Rc};

use serde_json::Value;
use swathe_core::{Host, Result, fail, unknown_name};
use swathe_entries::{
    item::{FOCUSED, Item},
    recipe::input_of,
};
use swathe_hooks::{call::canonical, collection::PipelineArgs};
use swathe_job::job::Input;
use swathe_remote::Ledger;

use super::running::{RunPrograms, Running};
use crate::recipe::{child, resolve};

pub async fn run<H: Host>(
    cx: &Running<'_, H>,
    run_programs: &RunPrograms<'_>,
    hook: &PipelineArgs,
    items: &mut [Item],
) -> Result<()> {
    let (ledger, mut inputs) = (Rc::<Ledger>::default(), Vec::new());
    for item in items.iter().filter(|item| !item.has_failed()) {
        let input = input_of(&cx.recipe, item);
        input.origin.iter().for_each(|_| ledger.note_foreign(cx.host.path_style(), &input.path));
        // What a hook has made is read as it describes itself.
        let args =
            if item.fields.contains_key(FOCUSED) { Default::default() } else { cx.reader_args(input.args)? };
        inputs.extend(hook.inputs.then_some(Input { path: input.path, args, ..Input::default() }));
    }
    // The child may replace no file that the parent has read or made.
    let made = items.iter().flat_map(Item::artifacts).map(|(_, path)| path);
    for path in items.iter().filter_map(|item| item.held.as_deref()).chain(BTreeSet::from_iter(made)) {
        cx.host
            .inspect(path)
            .await?
            .iter()
            .try_for_each(|file| ledger.note_input(cx.host.path_style(), file))?;
    }
    let mut programs =
        resolve(cx.host.inner(), &child::job(cx.program, hook, inputs)?, false, &ledger).await?;
    for program in &mut programs {
        // Only a run that has entries records its artifacts.
        program.saves_files |= !hook.publish.is_empty();
        // The user did not write the URLs in the child of a recipe from a URL, so they get no headers.
        if cx.program.is_foreign {
            (program.is_foreign, program.trusted) = (true, cx.program.trusted.clone());
        }
    }
    let summary = run_programs(programs, ledger).await?;

    summary.warnings.iter().for_each(|warning| cx.warn("pipeline", warning));
    cx.notes.borrow_mut().skipped.extend(summary.skipped);
    cx.outputs.borrow_mut().extend(summary.outputs);
    let entries = summary.entries.unwrap_or_default();
    let artifacts =
        || entries.iter().filter_map(|entry| entry.get("artifacts").and_then(Value::as_object)).flatten();
    for (name, wanted) in &hook.publish {
        let is_wanted = |known: &str| known == wanted || Some(known) == canonical(wanted);
        let files = artifacts().filter(|(known, _)| is_wanted(known)).filter_map(|(_, path)| path.as_str());
        match Vec::from_iter(BTreeSet::from_iter(files))[..] {
            [] => {
                return Err(unknown_name(
                    "artifact of the child",
                    wanted,
                    artifacts().map(|(name, _)| &**name),
                ));
            }
            [file] => items.iter_mut().for_each(|item| item.set_within("artifacts", name, file)),
            _ => fail!(
                InvalidArgument,
                "the child has several files as `{wanted}`, and only one can be published"
            ),
        }
    }
    Ok(())
}
