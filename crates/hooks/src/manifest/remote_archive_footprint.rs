//! The `remote_archive_footprint` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use swathe_core::{Arguments, HookStage, Host, Result, Spelling, fail, paths, unknown_name};
use swathe_entries::{context::Context, item::Item};
use swathe_raster::zone::valid_polygons;
use swathe_sources::tile_index::{Footprint, TileIndex};

use super::ranking::geometry;
use crate::entry_hook::{ANY_STAGE, Effect, EntryHook, Needs};

/// Sets each entry's `geometry` to the polygons of a shapefile in its zip archive, and `footprint_features` to their
/// attributes and shapes. The rest of the archive is not read.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RemoteArchiveFootprintArgs {
    /// The shapefile, if the archive has several.
    pub layer: Option<String>,
    /// The attributes to keep, as a list or with `/` between them. Default: all.
    pub fields: Option<Spelling>,
}

impl EntryHook for RemoteArchiveFootprintArgs {
    const NAMES: &'static [&'static str] = &["remote_archive_footprint", "remote-archive-footprint"];
    const STAGES: &'static [HookStage] = ANY_STAGE;
    const NEEDS: Needs = Needs::Fields;
    const EFFECT: Effect = Effect::Repeatable;

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let layer = self.layer.as_deref().map(|path| {
            let name = paths::split(path).1;
            if paths::extension(name) == "shp" { &name[..name.len() - ".shp".len()] } else { name }
        });
        let outline = async |item: &mut Item| {
            let index = TileIndex { path: item.location(), layer: layer.map(String::from), filter: None };
            let (mut all, mut features) = (Vec::new(), Vec::new());
            for footprint in index.read(cx.host, None).await? {
                features.push(json!({ "geometry": geometry(&footprint.polygons), "properties": self.kept(&footprint)? }));
                all.extend(footprint.polygons);
            }
            if all.is_empty() {
                fail!(NoData, "its shapefile has no polygon");
            }
            item.set("geometry", geometry(&valid_polygons(all)?));
            item.set("footprint_features", features);
            Ok(None)
        };
        cx.each(items, outline).await
    }
}

impl RemoteArchiveFootprintArgs {
    fn kept(&self, Footprint { attributes, .. }: &Footprint) -> Result<Arguments> {
        let Some(fields) = &self.fields else { return Ok(attributes.clone()) };
        let field = |name: &str| match attributes.get(name) {
            Some(value) => Ok((name.to_owned(), value.clone())),
            None => Err(unknown_name("attribute", name, attributes.keys().map(String::as_str))),
        };
        fields.items().iter().map(String::as_str).map(field).collect()
    }
}
