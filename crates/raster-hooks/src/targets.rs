//! The outputs that do not go where a hook's arguments alone would put them: those that take the place of a file
//! which the run made, and those that only feed the stream.

use std::collections::{BTreeSet, HashMap, HashSet};

use swathe_core::{HookStage, Host, Result, is_url, paths};
use swathe_entries::{context::Context, item::Item};
use swathe_job::target::Target;

use super::{
    hook::{AnyRasterHook, Replaces},
    prepared::RasterJob,
};

/// The folder, within the output folder, of the rasters that are made for the stream to read.
const INTERMEDIATES: &str = "tmp";

pub async fn settle_targets<H: Host>(
    cx: &Context<'_, H>,
    hook: &(dyn AnyRasterHook + 'static),
    items: &[Item],
    jobs: &mut [RasterJob],
) -> Result<()> {
    match cx.step.get().0 {
        HookStage::File if cx.recipe.streams && hook.options().output.is_none() => set_aside(cx, jobs).await,
        _ if hook.replaces() != Replaces::Nothing => replace_made(cx, hook, items, jobs).await,
        _ => Ok(()),
    }
}

/// Moves the outputs to the folder of intermediates. Files from different folders or modules may have one name, so
/// repeats are numbered.
async fn set_aside<H: Host>(cx: &Context<'_, H>, jobs: &mut [RasterJob]) -> Result<()> {
    let (folder, style) = (cx.target(INTERMEDIATES, false).name, cx.host.path_style());
    let mut taken: HashSet<_> = cx.outputs.borrow().iter().map(|name| style.key(name)).collect();
    if !jobs.is_empty() {
        cx.host.create_folder(&folder).await?;
    }
    for job in jobs {
        let (stem, mut number) = (paths::join(&folder, paths::stem(&job.target.name)), 1);
        job.target.name = format!("{stem}.tif");
        while !taken.insert(style.key(&job.target.name)) {
            number += 1;
            job.target.name = format!("{stem}_{number}.tif");
        }
    }
    Ok(())
}

/// Lets each output replace the artifact that it names. No other file can be replaced in this way, so inputs stay safe.
async fn replace_made<H: Host>(
    cx: &Context<'_, H>,
    hook: &(dyn AnyRasterHook + 'static),
    items: &[Item],
    jobs: &mut [RasterJob],
) -> Result<()> {
    let (latest, mut made) = (cx.latest_dem.borrow().clone(), HashMap::new());
    let artifacts = items.iter().flat_map(Item::artifacts).map(|(_, path)| path);
    for path in BTreeSet::from_iter(artifacts.chain(latest.as_deref())) {
        made.extend(cx.host.inspect(path).await?.map(|file| (file.location.clone(), (path, file))));
    }
    let find = async |path: &str| -> Result<_> {
        let file = if is_url(path) { None } else { cx.host.inspect(path).await? };
        Ok(file.and_then(|file| made.get(&file.location)))
    };
    for job in jobs {
        let own = find(&job.input.path).await?;
        job.is_made |= own.is_some();
        let replaced = if hook.works_in_place() { own } else { find(&job.target.name).await? };
        if let Some((name, file)) = replaced {
            cx.host.note_updated(file);
            cx.host.ledger.reopen(cx.host, name).await?;
            job.target = Target { name: (*name).to_owned(), overwrite: true };
        }
    }
    Ok(())
}
