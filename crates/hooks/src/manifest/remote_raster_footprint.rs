//! The `remote_raster_footprint` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Arguments, ErrorCode, HookStage, Host, Result, fail};
use swathe_crs::{Crs, Reprojection};
use swathe_entries::{context::Context, item::Item};
use swathe_formats::raster::place;
use swathe_job::options::Sidecars;
use swathe_raster::zone::{rings, unwrap_ring};
use swathe_sources::{
    input::Settings,
    registry::Readers,
    source::{Source, layout},
};

use super::ranking::geometry;
use crate::entry_hook::{ANY_STAGE, Effect, EntryHook, Needs};

/// A raster's longer side is cut into so many edges, since it bends in longitude and latitude.
const EDGES_IN_A_SIDE: f64 = 32.0;

/// Sets each entry's `geometry` to the outer edge of its raster, of which only the header is read.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct RemoteRasterFootprintArgs {}

impl EntryHook for RemoteRasterFootprintArgs {
    const NAMES: &'static [&'static str] = &["remote_raster_footprint", "remote-raster-footprint"];
    const STAGES: &'static [HookStage] = ANY_STAGE;
    const NEEDS: Needs = Needs::Fields;
    const EFFECT: Effect = Effect::Repeatable;

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let readers = Readers::new(cx.host);
        let settings =
            std::rc::Rc::new(Settings::new(cx.host, &readers, cx.reader_args(Arguments::new())?).await?);
        let outline = async |item: &mut Item| {
            let source =
                Source::open(cx.host, cx.open(item).await?, settings.clone(), &readers, Sidecars::Off)
                    .await?;
            item.set("geometry", geometry(&vec![vec![outline_in_degrees(&source)?]]));
            Ok(None)
        };
        cx.each(items, outline).await
    }
}

fn outline_in_degrees(source: &Source) -> Result<Vec<[f64; 2]>> {
    let placed = layout(source).and_then(|layout| Some((layout.size.map(f64::from), layout.geotransform?)));
    let Some((([width, height], geotransform), crs)) = placed.zip(source.crs()) else {
        fail!(Crs, "it is not a raster with a place and a CRS");
    };
    let [x, y] = place(&geotransform, [width / 2.0, height / 2.0]);
    let transform = Reprojection::new(crs, &Crs::wgs84())?.near(x, y)?;
    let corners = [[0.0, 0.0], [0.0, height], [width, height], [width, 0.0], [0.0, 0.0]];
    let cells = rings::densified(&corners, width.max(height) / EDGES_IN_A_SIDE);
    let ring = cells
        .map(|cell| place(&geotransform, cell))
        .map(|[x, y]| transform.point(x, y))
        .collect::<Option<Vec<_>>>();
    let mut ring = ring.ok_or_else(|| ErrorCode::Crs.error("its edge has no longitude and latitude"))?;
    unwrap_ring(&mut ring);
    Ok(ring)
}
