//! Printing, widening, cutting up and reprojecting the boxes of a region, for `swathe regions`.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use swathe_core::{Extent, Grouped, Host, Output, Result, fail};
use swathe_crs::{Crs, Heights};
use swathe_job::{
    job::Job,
    options::{RunOptions, text_of},
    target::{Target, check_ending},
};
use swathe_remote::Remote;
use swathe_sources::region::Area;

use crate::recipe::{Buffer, RegionBuffer, tag, tiles};

const MAX_TILES: f64 = 100_000.0;

/// What to do with each box of a job's region.
#[derive(Default, Serialize, Deserialize)]
pub struct RegionTask {
    /// Widens it by this percentage.
    pub buffer: Option<f64>,
    /// Gives its envelope in this CRS.
    pub to_crs: Option<String>,
    pub format: RegionFormat,
    /// Writes its tiles to a file, and prints nothing.
    pub split: Option<Tiling>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RegionFormat {
    #[default]
    Gmt,
    Bbox,
    Wkt,
    Geojson,
    Fn,
}

#[derive(Serialize, Deserialize)]
pub struct Tiling {
    pub size: f64,
    /// What the tiles' names begin with.
    pub prefix: String,
    pub output: Target,
}

/// Does `task`, and returns what is to be printed.
pub async fn regions(host: &impl Host, job: &Job, task: &RegionTask) -> Result<String> {
    let host = &Remote::new(host, job)?;
    host.check_config().await?;
    let buffers = task.buffer.map(RegionBuffer::of_percent).transpose()?.map(Buffer::Kept);
    let mut areas = Vec::new();
    for part in tiles(host, job.options.clone(), String::new(), true, buffers.as_slice()).await? {
        let Some(area) = Area::from_options(host, &RunOptions::split(&part.options)?.0).await? else {
            continue;
        };
        areas.push(match &task.to_crs {
            Some(crs) => moved(area, Crs::parse(crs)?)?,
            None => area,
        });
    }
    let Some(tiling) = &task.split else {
        return Ok(areas.iter().map(|area| task.format.spell(area.extent) + "\n").collect());
    };
    check_ending(&tiling.output.name, "GeoJSON", &["geojson", "json"])?;
    let text = tiling.collection(&areas)?.to_string() + "\n";
    let mut file = tiling.output.create(host).await?;
    file.write(0, text.as_bytes()).await?;
    file.commit().await.map(|()| String::new())
}

fn moved(area: Area, crs: Crs) -> Result<Area> {
    if area.crs.is_none() && !area.extent.fits_degrees() {
        fail!(
            InvalidRegion,
            "region {} is not longitude and latitude; give its CRS after an `@`",
            area.extent
        );
    }
    let area = Area { crs: area.crs.or_else(|| Some(Crs::wgs84())), ..area };
    Ok(Area { extent: area.unbroken_envelope(Some(&crs))?, crs: Some(crs) })
}

fn corners(Extent { west, east, south, north }: Extent) -> [[f64; 2]; 5] {
    [[west, south], [east, south], [east, north], [west, north], [west, south]]
}

fn polygon(extent: Extent) -> Value {
    json!({ "type": "Polygon", "coordinates": [corners(extent)] })
}

impl RegionFormat {
    fn spell(self, extent: Extent) -> String {
        let Extent { west, east, south, north } = extent;
        match self {
            Self::Gmt => format!("-R{west}/{east}/{south}/{north}"),
            Self::Bbox => format!("{west},{south},{east},{north}"),
            Self::Wkt => {
                format!("POLYGON (({}))", corners(extent).map(|[x, y]| format!("{x} {y}")).join(", "))
            }
            Self::Geojson => text_of(&polygon(extent)),
            Self::Fn => tag(&extent),
        }
    }
}

impl Tiling {
    /// Each box's tiles, row by row from its south-west corner. The last row and column may be narrow.
    fn collection(&self, areas: &[Area]) -> Result<Value> {
        if !(self.size > 0.0 && self.size.is_finite()) {
            fail!(InvalidArgument, "the size of a tile must be above 0");
        }
        // A side that is a whole number of tiles but for rounding gets no sliver.
        let count = |low: f64, high: f64| ((high - low) / self.size - 1e-9).ceil().max(1.0);
        let counts = |Extent { west, east, south, north }| [count(west, east), count(south, north)];
        if areas.iter().map(|area| counts(area.extent).iter().product::<f64>()).sum::<f64>() > MAX_TILES {
            fail!(TooLarge, "there would be over {} tiles; give a larger size", Grouped(MAX_TILES as u64));
        }
        let mut features = Vec::new();
        for &Area { extent, .. } in areas {
            let [columns, rows] = counts(extent).map(|count| count as u32);
            let edges = |at: u32, count: u32, low: f64, high: f64| {
                [at, at + 1].map(|edge| if edge == count { high } else { low + f64::from(edge) * self.size })
            };
            for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
                let [west, east] = edges(column, columns, extent.west, extent.east);
                let [south, north] = edges(row, rows, extent.south, extent.north);
                let name = format!("{}_{:03}", self.prefix, features.len() + 1);
                let properties = json!({ "NAME": name, "w": west, "e": east, "s": south, "n": north });
                let geometry = polygon(Extent { west, east, south, north });
                features.push(json!({ "type": "Feature", "properties": properties, "geometry": geometry }));
            }
        }
        let mut collection = json!({ "type": "FeatureCollection", "features": features });
        let crs = areas[0].crs.as_ref().filter(|crs| !crs.same_horizontal(&Crs::wgs84()));
        if let Some(crs) = crs.map(|crs| crs.with_heights(&Heights::default())) {
            let name = crs.epsg().map(|code| format!("EPSG:{code}")).or_else(|| crs.wkt());
            collection["crs"] = json!({ "type": "name", "properties": { "name": name } });
        }
        Ok(collection)
    }
}
