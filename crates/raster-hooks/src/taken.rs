//! Which rasters a raster hook takes: the DEMs that the run has made, or else its entries.

use swathe_core::{Host, Result};
use swathe_entries::{
    context::Context,
    item::{FOCUSED, Item},
    pass::Pass,
    recipe::{RecipeOutline, input_of},
};
use swathe_job::{distinct::Distinct, job::Input};
use swathe_sources::{
    input::{ReadOptions, check_per_file_rules},
    opening::SettingsByFile,
};

/// The DEMs that the run has made: its latest, or else the latest of each entry. Empty if no point reached them, and `None` if the entries
/// were not to be gridded.
pub fn made_dems<H: Host>(cx: &Context<'_, H>, items: &[Item]) -> Option<Vec<String>> {
    let grids = || cx.recipe.passes.iter().filter(|pass| pass.makes_dem);
    let is_shared = |pass: &Pass| cx.module.get().is_none() || pass.module.is_none();
    if !grids().any(|pass| is_shared(pass) || pass.module == cx.module.get())
        || items.iter().any(|item| item.fields.contains_key(FOCUSED))
    {
        return None;
    }
    let own = Distinct::from_iter(
        items
            .iter()
            .filter(|item| !item.has_failed())
            .filter_map(|item| dem_of(&cx.recipe, item))
            .map(String::from),
    )
    .list;
    let applies = |latest: &String| {
        items.iter().flat_map(|item| dems_of(&cx.recipe, item)).any(|dem| dem == latest)
            || own.is_empty() && grids().any(is_shared)
    };
    Some(cx.latest_dem.borrow().clone().filter(applies).map_or(own, |latest| vec![latest]))
}

/// The last DEM that was made of an entry's points.
pub fn dem_of<'a>(recipe: &RecipeOutline, item: &'a Item) -> Option<&'a str> {
    dems_of(recipe, item).last().filter(|_| item.artifacts().any(|(hook, _)| recipe.is_gridder(hook)))
}

/// Every DEM that the run has made of an entry, in order.
pub fn dems_of<'a>(recipe: &RecipeOutline, item: &'a Item) -> impl Iterator<Item = &'a str> {
    item.artifacts()
        .filter(|(hook, _)| recipe.is_gridder(hook) || super::makes_dem(hook))
        .map(|(_, path)| path)
}

/// The input that reads an entry as a raster, with all the reader arguments that apply to it.
pub fn raster_input<H: Host>(cx: &Context<'_, H>, item: &Item) -> Result<Input> {
    let mut input = input_of(&cx.recipe, item);
    let of_the_run =
        cx.reader_args(Default::default())?.into_iter().filter(|(name, _)| !input.args.contains_key(name));
    input.shared.extend(of_the_run.map(|(name, _)| (name, 0)));
    // A DEM that the run made takes no reader arguments, since they were for its sources and have
    // been applied.
    let args = if dems_of(&cx.recipe, item).next().is_some() {
        Default::default()
    } else {
        cx.reader_args(input.args)?
    };
    Ok(Input { args, ..input })
}

/// A hook's second raster, with the reader arguments of the whole run.
pub fn second_input<H: Host>(cx: &Context<'_, H>, path: String) -> Result<Input> {
    let args = cx.reader_args(Default::default())?;
    Ok(Input { path, shared: args.keys().map(|name| (name.clone(), 0)).collect(), args, ..Input::default() })
}

/// The reader arguments that are meant for each of the rasters that a hook takes.
pub async fn settle_rasters<H: Host>(cx: &Context<'_, H>, rasters: &[Input]) -> Result<SettingsByFile> {
    // The stream stage makes this check itself, and a module's hook sees too few of the files to
    // make it.
    if !cx.recipe.streams && cx.module.get().is_none() {
        check_per_file_rules(cx.host, rasters, &cx.recipe.options).await?;
    }
    let mut notes = cx.notes.borrow().clone();
    let reading = ReadOptions { options: cx.options, reader_args: &Default::default() };
    let settled = SettingsByFile::new(cx.host, rasters, reading, &mut notes).await;
    cx.notes.replace(notes);
    settled
}
