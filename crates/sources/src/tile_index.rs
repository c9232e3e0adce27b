//! Footprints from a vector file, such as a provider's index of tiles.

use std::rc::Rc;

use swathe_core::{Arguments, ErrorCode, Extent, ExtentTree, Host, HostFile, Remedy, Result, Spelling, fail};
use swathe_crs::{Crs, Reprojection};
use swathe_formats::features::{Feature, Ring};
use swathe_job::secrets::shown;
use swathe_raster::zone::{rings::densified, unwrap_ring};
use swathe_vectors::{Layer, Selection, collect};

use crate::region::Area;

const MAX_BYTES: u64 = 512 << 20;
/// A projected footprint's longer side is cut into so many edges, since it bends in longitude and latitude.
const EDGES_IN_A_SIDE: f64 = 8.0;

/// A file of polygons, and which of them to take.
#[derive(Default)]
pub struct TileIndex<'a> {
    pub path: &'a str,
    pub layer: Option<String>,
    /// A condition on attributes, as in SQL.
    pub filter: Option<String>,
}

/// One feature.
pub struct Footprint {
    /// In longitude and latitude. One that crosses the antimeridian runs on past it.
    pub polygons: Vec<Vec<Ring>>,
    pub attributes: Arguments,
}

impl Footprint {
    /// The attributes, with their names in lower case and their text trimmed, since indexes vary in both.
    pub fn record(&self) -> Arguments {
        let tidied = |(name, value): (&String, &serde_json::Value)| {
            (name.to_lowercase(), value.as_str().map_or_else(|| value.clone(), |text| text.trim().into()))
        };
        self.attributes.iter().map(tidied).collect()
    }
}

impl TileIndex<'_> {
    /// The polygons whose boxes meet any of `near`, which are in degrees, and perhaps others. With no `near`, all. Of a
    /// GeoPackage or FlatGeobuf that has a spatial index, only those are fetched.
    pub async fn read(&self, host: &impl Host, near: Option<&[Extent]>) -> Result<Vec<Footprint>> {
        self.footprints(host, near).await.map_err(|error| error.in_file(&shown(self.path)))
    }

    async fn footprints(&self, host: &impl Host, near: Option<&[Extent]>) -> Result<Vec<Footprint>> {
        let Some(entry) = host.inspect(self.path).await? else { fail!(NotFound, "no such file") };
        let (file, name) = (HostFile(host, &entry), self.layer.as_deref().map(Spelling::from));
        let selection = Selection::new(name.as_ref(), self.filter.as_ref(), Remedy::module("layer", ""));
        let layer = Layer::open(&file, &selection, MAX_BYTES).await?;
        let stated = layer.schema.crs.as_deref().map(Crs::parse).transpose()?;
        let crs = stated.clone().unwrap_or_else(Crs::wgs84);
        // Without a CRS every feature is read, so that coordinates which are not degrees are noticed.
        let boxes = near.filter(|_| stated.is_some()).and_then(|near| boxes_in(&crs, near));
        let near = boxes.clone().map(|boxes| Rc::new(ExtentTree::new(boxes.into_iter())));
        let (reprojection, mut footprints) = (Reprojection::new(&crs, &Crs::wgs84())?, Vec::new());
        for feature in collect(&layer, &file, near, MAX_BYTES).await?.features {
            let is_far =
                boxes.as_ref().is_some_and(|boxes| !boxes.iter().any(|own| own.meets(&feature.extent)));
            if is_far || feature.extent.is_empty() {
                continue;
            }
            if feature.polygons.is_empty() {
                fail!(Unsupported, "it has a feature that is not a polygon");
            }
            if stated.is_none() && !feature.extent.nearly_fits_degrees() {
                fail!(Crs, "it states no CRS, and its coordinates are not longitude and latitude");
            }
            let polygons = in_degrees(&feature, &crs, &reprojection)?;
            footprints.push(Footprint { polygons, attributes: feature.properties });
        }
        Ok(footprints)
    }
}

/// `None` if a box is so large that a projection may not keep its inside within its edges.
fn boxes_in(crs: &Crs, near: &[Extent]) -> Option<Vec<Extent>> {
    const LARGE_DEGREES: f64 = 30.0;
    let converted = |&extent: &Extent| {
        let is_large = (extent.east - extent.west).max(extent.north - extent.south) > LARGE_DEGREES;
        Area { extent, crs: Some(Crs::wgs84()) }.footprint(Some(crs)).filter(|_| !is_large)
    };
    near.iter().map(converted).collect::<Option<Vec<_>>>().map(|boxes| boxes.concat())
}

fn in_degrees(feature: &Feature, crs: &Crs, reprojection: &Reprojection) -> Result<Vec<Vec<Ring>>> {
    let (extent, [x, y]) = (feature.extent, feature.extent.centre());
    let transform = reprojection.near(x, y)?;
    let side = (extent.east - extent.west).max(extent.north - extent.south);
    let step = if crs.is_geographic() { f64::INFINITY } else { side / EDGES_IN_A_SIDE };
    let converted = |ring: &Ring| {
        let ring = densified(ring, step).map(|[x, y]| transform.point(x, y)).collect::<Option<Ring>>();
        let mut ring =
            ring.ok_or_else(|| ErrorCode::Crs.error("a footprint has no longitude and latitude"))?;
        unwrap_ring(&mut ring);
        Ok(ring)
    };
    feature.polygons.iter().map(|rings| rings.iter().map(converted).collect()).collect()
}
