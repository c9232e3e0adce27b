//! Telling which sources a state already holds.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use futures::StreamExt;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use swathe_core::{Entry, File, Host, HostFile, Remedy, Result, fail, is_url};
use swathe_crs::{Crs, Direction};
use swathe_engine::handed::{Basis, Handed};
use swathe_job::job::HookCall;
use swathe_remote::is_incidental;
use swathe_sources::{
    readers::Storage,
    region::is_geojson_text,
    source::{Source, is_same_crs, layout},
};

use super::file::Stacked;
use crate::gridding::Gridding;

/// Reader arguments that are left out of a source's digest, because they change no point or their
/// effect is hashed instead.
const IDLE_ARGUMENTS: [&str; 7] =
    ["chunk_size", "in_memory", "allow_mixed_datums", "weight", "uncertainty", "classes", "default_vert_srs"];
/// Arguments of hooks that may name a file which no [`Basis`] covers.
const FILE_ARGUMENTS: [&str; 5] = ["vector", "region", "vert_grid", "barrier", "mask_fn"];
const EPT_FOLDERS: [&str; 2] = ["ept-hierarchy", "ept-data"];

/// The remedy for a state that does not fit the run. Sums cannot be subtracted, so it is to start
/// again.
pub fn afresh() -> Remedy {
    Remedy::hook("resume", "start afresh, and give all the sources").value(false)
}

/// Replaces each source with its copy in another format if that copy is already stacked, so that
/// the points are not added twice.
pub fn prefer_stacked(sources: &mut [Source], stacked: &[Stacked]) {
    let places: HashSet<_> = stacked.iter().map(|stacked| stacked.place.as_str()).collect();
    for source in sources.iter_mut().filter(|source| !places.contains(source.place())) {
        if let Some(at) = source.copies.iter().position(|copy| places.contains(copy.place())) {
            *source = source.copies.swap_remove(at);
        }
    }
}

/// Whether each source is already among `stacked`. Fails for one that has changed, or was stacked
/// with other settings.
pub async fn find_stacked(
    host: &impl Host,
    sources: &[Source],
    stacked: &[Stacked],
    gridding: &Gridding,
    maps: &[HookCall],
) -> Result<Vec<bool>> {
    let (mut by_place, mut by_size) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
    for (index, old) in stacked.iter().enumerate() {
        by_place.entry(&*old.place).or_default().push(index);
        by_size.entry(old.size).or_default().push(index);
    }
    // For each source, the records that have the same bytes: those at its own location, and then
    // those of copies.
    let (mut alike, mut treatments) = (Vec::new(), Vec::new());
    for source in sources {
        let here = by_place.get(source.place()).map_or(&[][..], Vec::as_slice);
        let same_size = by_size.get(&source.entry.size).map_or(&[][..], Vec::as_slice);
        let stamp = if here.is_empty() { None } else { stamp(host, source).await? };
        let contents =
            match here.iter().map(|&index| &stacked[index]).find(|old| stamp.is_some() && old.stamp == stamp)
            {
                Some(untouched) => Some(untouched.contents),
                None if same_size.is_empty() => None,
                None => Some(contents(host, source).await?),
            };
        let is_same = |index: &usize| Some(stacked[*index].contents) == contents;
        if !here.iter().all(is_same) {
            fail!(InvalidArgument, [afresh()], "{} has changed since it was stacked", source.name());
        }
        alike.push([here.to_vec(), same_size.iter().copied().filter(is_same).collect()]);
        treatments.push(treatment(host, source, gridding, maps).await?);
    }
    // A run may read one file twice with different arguments, so each record is matched with only
    // one source.
    let (mut is_claimed, mut is_known) = (vec![false; stacked.len()], vec![false; sources.len()]);
    for round in 0..2 {
        for ((own, alike), is_known) in treatments.iter().zip(&alike).zip(&mut is_known) {
            let is_free = |index: &&usize| !is_claimed[**index] && stacked[**index].treatment == *own;
            if !*is_known && let Some(&index) = alike[round].iter().find(is_free) {
                (is_claimed[index], *is_known) = (true, true);
            }
        }
    }
    for ((source, [_, copies]), _) in
        sources.iter().zip(&alike).zip(&is_known).filter(|(_, is_known)| !**is_known)
    {
        if let Some(&index) = copies.iter().find(|&&index| !is_claimed[index]) {
            fail!(
                InvalidArgument,
                [afresh()],
                "{} was stacked (as {}) with another weight, classes, arguments, hooks or georeferencing",
                source.name(),
                stacked[index].place
            );
        }
    }
    // A claim is settled among the entries of one run, and drops an entry that loses all its ground.
    let has_claim = |source: &Source| {
        let mut bases = source.settings.maps.iter().chain(maps).filter_map(|call| basis_of(source, call));
        bases.any(|(basis, fields)| basis.is_mutual && fields.iter().any(Option::is_some))
    };
    if let Some(absent) = is_claimed.iter().position(|is_claimed| !is_claimed)
        && let Some((source, _)) =
            sources.iter().zip(&is_known).find(|(source, is_known)| !**is_known && has_claim(source))
    {
        fail!(
            InvalidArgument,
            [afresh()],
            "{} claims ground, so it can be added only with all that the state holds; {} is not given, or has lost \
             all its ground",
            source.name(),
            stacked[absent].place
        );
    }
    Ok(is_known)
}

/// The basis of `call`, with the values that its fields have in the source's entry and in that entry's `metadata`.
fn basis_of<'s>(source: &'s Source, call: &HookCall) -> Option<(Arc<Basis>, Vec<Option<&'s Value>>)> {
    let Handed { fields, store, .. } = Handed::of(source)?;
    let basis: Arc<Basis> = store.get(&Basis::key(call))?;
    let values = |key: &String| [fields.get(key), fields.get("metadata").and_then(|all| all.get(key))];
    let values = basis.fields.iter().flat_map(values).collect();
    Some((basis, values))
}

pub async fn record(
    host: &impl Host,
    source: &Source,
    rank: u32,
    gridding: &Gridding,
    maps: &[HookCall],
) -> Result<Stacked> {
    Ok(Stacked {
        place: source.place().to_owned(),
        size: source.entry.size,
        stamp: stamp(host, source).await?,
        contents: contents(host, source).await?,
        treatment: treatment(host, source, gridding, maps).await?,
        weight: source.weight(),
        rank,
    })
}

async fn stamp(host: &impl Host, source: &Source) -> Result<Option<[u8; 32]>> {
    let entry = &source.entry;
    if source.format.properties().storage == Storage::Mosaic {
        fail!(
            Unsupported,
            "a stack state cannot tell when the rasters of a VRT change; give those rasters instead"
        );
    }
    if !entry.stamp.is_known() {
        return Ok(None);
    }
    let mut digest =
        Sha256::new_with_prefix(json!([entry.size, entry.stamp.modified, entry.stamp.etag]).to_string());
    digest.update(source.ends(host).await?);
    // Including the change time is safe: a stamp that differs only causes the contents to be
    // hashed.
    entry.changed.iter().for_each(|changed| digest.update(json!(changed).to_string()));
    for part in parts(host, source).await? {
        digest.update(json!([part.location, part.size, part.stamp, part.changed]).to_string());
    }
    Ok(Some(digest.finalize().into()))
}

/// The other files that hold a source's points, in order: the reader's companions, and the tile and
/// hierarchy files of a local EPT. A remote EPT's cannot be listed.
async fn parts(host: &impl Host, source: &Source) -> Result<Vec<Entry>> {
    let mut parts = Vec::new();
    for name in source.reader.companions() {
        parts.extend(host.inspect(&source.entry.beside(name)).await?);
    }
    if source.format.properties().storage != Storage::TileFolders || is_url(&source.entry.location) {
        return Ok(parts);
    }
    for folder in EPT_FOLDERS.map(|name| source.entry.beside(name)) {
        let Some(directory) = host.inspect(&folder).await? else { continue };
        let mut names = host.list(&directory).await?;
        names.sort();
        for name in names.iter().filter(|name| !is_incidental(name)) {
            parts.extend(host.inspect(&format!("{folder}/{name}")).await?.filter(|part| !part.directory));
        }
    }
    Ok(parts)
}

/// A digest of the source's bytes. For a URL with a time or an ETag, the stamp is used instead, to
/// save a download.
async fn contents(host: &impl Host, source: &Source) -> Result<[u8; 32]> {
    if is_url(&source.entry.location)
        && let Some(stamp) = stamp(host, source).await?
    {
        return Ok(stamp);
    }
    let mut digest = Sha256::new();
    for entry in [&source.entry].into_iter().chain(&parts(host, source).await?) {
        let file: &dyn File = &HostFile(host, entry);
        let mut blocks = file.blocks(0..entry.size);
        while let Some(block) = blocks.next().await {
            digest.update(block.map_err(|error| error.in_file(&entry.name))?);
        }
    }
    Ok(digest.finalize().into())
}

async fn treatment(
    host: &impl Host,
    source: &Source,
    gridding: &Gridding,
    maps: &[HookCall],
) -> Result<[u8; 32]> {
    let (settings, filter) = (&source.settings, gridding.filter(&source.settings.args.classes));
    let mut arguments = settings.given.clone();
    arguments.extend(source.own_args.clone().into_iter().chain(settings.corrections.clone()));
    // A `.prj` can change while the file's bytes stay the same.
    if !is_same_crs(source.found.crs.as_ref(), source.metadata().declared.crs.as_ref())
        && settings.crs.is_none()
    {
        arguments.insert("prj".into(), source.crs().and_then(Crs::wkt).into());
    }
    // An older state may hold these depths without their having been negated, so they must not
    // match it.
    if source.declared.direction() == Direction::Down && source.vertical_datum().is_none() {
        arguments.insert("z_positive".into(), "down".into());
    }
    arguments.retain(|name, value| !IDLE_ARGUMENTS.contains(&name.as_str()) && !value.is_null());
    let mut hooks = Vec::new();
    if let Some(separation) = &settings.args.vert_grid {
        hooks.extend(host.inspect(&separation.to_string()).await?.map(|file| json!([file.size, file.stamp])));
    }
    for call in settings.maps.iter().chain(maps) {
        hooks.push(json!([call.name, call.args]));
        hooks.extend(basis_of(source, call).map(|(basis, fields)| json!([basis.digest, fields])));
        for path in FILE_ARGUMENTS
            .iter()
            .filter_map(|name| call.args[name].as_str().filter(|path| !is_geojson_text(path)))
        {
            hooks.extend(host.inspect(path).await?.map(|file| json!([file.size, file.stamp])));
        }
    }
    let classes: Vec<_> = (0..=u8::MAX).filter(|&class| filter.keeps(class)).collect();
    let mut all: Value =
        json!([source.weight(), source.uncertainty(), classes, filter.keep_withheld, arguments, hooks]);
    // A world file or an `.aux.xml` can change these while the raster's bytes stay the same.
    if let Some(layout) = layout(source) {
        let bands: Vec<_> = layout.bands.iter().map(|band| (band.nodata, band.scale, band.offset)).collect();
        all = json!([all, layout.geotransform, bands, source.crs().map(ToString::to_string)]);
    }
    all.sort_all_objects();
    Ok(Sha256::digest(all.to_string()).into())
}
