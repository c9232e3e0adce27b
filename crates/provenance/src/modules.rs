//! The raster that has a bit for each module.

use rustc_hash::FxHashMap;
use swathe_core::{Host, Result, fail};
use swathe_formats::cog::Samples;
use swathe_job::{distinct::Distinct, target::Target};

use crate::{
    origin::{MODULE, Origin},
    site::{Layer, Site, area},
    touched::Touched,
};

/// The modules' names in the order of their bits, or an error if there are too many.
pub fn names(origins: &[Origin]) -> Result<Vec<String>> {
    let names = Distinct::from_iter(origins.iter().map(|origin| origin.tags[MODULE].clone())).list;
    if names.len() > Samples::MAX_FLAGS {
        let (count, most) = (names.len(), Samples::MAX_FLAGS);
        fail!(
            TooLarge,
            "provenance has bits for {most} modules, but there are {count}; `source_masks` takes any number"
        );
    }
    Ok(names)
}

pub async fn write<H: Host>(
    site: &mut Site<'_, H>,
    target: &Target,
    touched: &Touched<'_, H>,
    origins: &[Origin],
) -> Result<()> {
    let (names, grid) = (names(origins)?, site.grid);
    let bit = |origin: &Origin| Some(1_u32 << names.iter().position(|name| *name == origin.tags[MODULE])?);
    let bits = &FxHashMap::from_iter(origins.iter().filter_map(|origin| Some((origin.source, bit(origin)?))));
    let read = async move |part| {
        let mut cells = Vec::new();
        for source in touched.sources_near(part) {
            let Some(&bit) = bits.get(&source) else { continue };
            cells.resize(area(part), 0);
            touched
                .paint(source, [part, grid], &mut |run| cells[run].iter_mut().for_each(|cell| *cell |= bit))
                .await?;
        }
        Ok(cells.into_iter().map(|flags| if flags == 0 { f32::NAN } else { flags as f32 }).collect())
    };
    let tags = names.iter().enumerate().map(|(at, name)| (format!("MOD_{name}"), (1 << at).to_string()));
    let layer = Layer {
        name: "Module_Bitmask",
        window: grid,
        samples: Samples::Flags,
        tags: tags.collect(),
        read: Box::new(move |part| Box::pin(async move { read(part).await })),
    };
    site.write(target, layer).await
}
