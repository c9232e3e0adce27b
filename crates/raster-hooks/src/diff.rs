//! The `diff` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Extent, Result, Spelling, fail};
use swathe_crs::Ground;
use swathe_job::{
    summary::Summary,
    volumes::{Volumes, ZoneVolumes},
};
use swathe_products::dem::{
    operation::{Halo, Layer, OtherInputs, Products, RasterOperation, Results, Table},
    zones::{Sums, ZoneSums},
};
use swathe_raster::{Patch, cut_fill_and_area, empty_outside, flat, subtract};
use swathe_sources::heights::common_heights;
use swathe_zonal::{CellAreas, RasterGeometry, ZoneFile};

use super::{
    dem::{Dem, geotransform_of},
    hook::{Inputs, OutputKind, OutputOptions, RasterHook, check_within},
};

/// Subtracts an earlier surface from the DEM that the run made last, or else from each raster entry, and adds up the cut, fill and net volumes. Writes the change as a GeoTIFF, or only the volumes if `output` ends in `.csv`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["before"]))]
pub struct DiffArgs {
    /// The raster to subtract. It may have other cells, another CRS and another height unit.
    #[schemars(extend("x-role" = "file"))]
    pub before: String,
    /// Polygons that each get volumes of their own: a vector file.
    #[schemars(extend("x-role" = "file"))]
    pub zones: Option<String>,
    /// The zones' CRS, in place of any that they declare.
    #[schemars(extend("x-role" = "crs"))]
    pub aoi_srs: Option<Spelling>,
    /// The zones' layer, in a file that has several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aoi_layer: Option<Spelling>,
    /// Takes only the zones that pass a condition in SQL, such as `phase = 2`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aoi_where: Option<String>,
    /// The property that labels each zone. Default: the one that best names them, else its id, else its position from 0.
    pub label: Option<String>,
    /// Changes smaller than this add no volume, which keeps the surveys' noise out. In the DEM's height unit. Default: 0.
    pub threshold: Option<f32>,
    /// Subtracts heights whose vertical datums differ, without shifting them.
    pub allow_mixed_datums: bool,
    #[serde(flatten)]
    pub output: OutputOptions,
}

#[derive(Serialize, Deserialize)]
pub struct Difference {
    /// Turns the earlier heights into the DEM's unit.
    before_scale: f64,
    threshold: f32,
    /// The DEM's height unit. Areas are in its square, and volumes in its cube.
    unit: String,
    cell_area: CellArea,
    geotransform: [f64; 6],
    /// A cell is compared only if its centre is in one of these boxes.
    region: Option<Vec<Extent>>,
}

#[derive(Serialize, Deserialize)]
enum CellArea {
    Constant(f64),
    /// In degrees, or on a map that is far from true to scale, cells are measured on the ellipsoid.
    OnEllipsoid {
        raster: RasterGeometry,
        per_square_metre: f64,
    },
}

impl RasterHook for DiffArgs {
    const NAMES: &'static [&'static str] = &["diff"];
    const OUTPUT: OutputKind =
        OutputKind { suffix: "_diff", endings: &["tif", "tiff", "csv"], is_dem: false };
    type Operation = Difference;

    fn output(&self) -> &OutputOptions {
        &self.output
    }

    fn inputs(&self) -> Result<Inputs> {
        if self.before.is_empty() {
            fail!(InvalidArgument, "it needs `before`, the raster to subtract");
        }
        if self.zones.is_none() && (self.label.is_some() || self.aoi_srs.is_some()) {
            fail!(InvalidArgument, "`label` and `aoi_srs` describe `zones`, which was not given");
        }
        check_within("threshold", self.threshold, 0.0..=1e9)?;
        let zones = self.zones.clone().map(|path| {
            let file = ZoneFile::new(path, self.aoi_srs.clone(), self.label.clone())?;
            Ok(file.choosing(self.aoi_layer.clone(), self.aoi_where.clone()))
        });
        Ok(Inputs {
            second_raster: Some(self.before.clone()),
            zones: zones.transpose()?,
            ..Inputs::default()
        })
    }

    fn plan(&self, dem: &Dem) -> Result<Difference> {
        common_heights(dem.sources, self.allow_mixed_datums, &mut dem.notes.borrow_mut())?;
        dem.check_cells_are_lengths(None)?;
        let (unit, geotransform @ [_, a, b, _, c, d]) = (dem.source.z_unit(), geotransform_of(dem.layout)?);
        let in_unit = dem.ground_metres()? / unit.metres;
        let cell_area = match dem.source.crs().filter(|_| dem.is_geographic() || dem.ground_scale().is_some())
        {
            Some(crs) => {
                let per_square_metre = 1.0 / (unit.metres * unit.metres);
                CellArea::OnEllipsoid {
                    raster: RasterGeometry { crs: crs.clone(), geotransform, size: dem.layout.size },
                    per_square_metre,
                }
            }
            None => CellArea::Constant((a * d - b * c).abs() * in_unit * in_unit),
        };
        let (before_scale, threshold) =
            (dem.sources[1].z_unit().metres / unit.metres, self.threshold.unwrap_or(0.0));
        Ok(Difference {
            before_scale,
            threshold,
            unit: unit.name,
            cell_area,
            geotransform,
            region: dem.region_boxes()?,
        })
    }
}

impl RasterOperation for Difference {
    fn halo(&self) -> Halo {
        Halo::Cells(0)
    }

    fn produces(&self) -> Products {
        let unit = self.unit.clone();
        let finish_row = |sums: &[f64]| match *sums {
            [cut, fill, area] => vec![cut, fill, fill - cut, area],
            _ => vec![0.0; 4],
        };
        Products {
            layer: Some(Layer::Values { name: "change", unit: Some(unit.clone()) }),
            table: Some(Table {
                columns: &["cut", "fill", "net", "area"],
                finish_row,
                report: Box::new(|sums, summary| report(sums, unit, summary)),
            }),
        }
    }

    fn apply(&self, patch: Patch, others: &OtherInputs) -> Result<Results> {
        let mut change = subtract(patch.core_cells(), others.second_raster(&patch).view(), self.before_scale);
        if let Some(boxes) = &self.region {
            empty_outside(&mut change, patch.core_first().map(u32::cast_signed), &self.geotransform, boxes);
        }
        let (width, (areas, row_stride)) = (change.ncols(), self.cell_area.of(&patch)?);
        let sums = others.sum_by_zone(&patch, |row, columns| {
            let changes = &flat(&change)[row * width..][columns.clone()];
            cut_fill_and_area(changes, &areas[row * row_stride..][columns], self.threshold)
        });
        Ok(Results { sums, ..change.into() })
    }
}

impl CellArea {
    /// The areas of the core's cells, and the stride between their rows. Equal cells need one row,
    /// with a stride of 0.
    fn of(&self, patch: &Patch) -> Result<(Vec<f64>, usize)> {
        let (first, width) = (patch.core_first(), patch.core[0].len());
        match self {
            Self::Constant(area) => Ok((vec![*area; width], 0)),
            Self::OnEllipsoid { raster, per_square_metre } => {
                let [columns, rows] =
                    [0, 1].map(|axis| first[axis]..first[axis] + patch.core[axis].len() as u32);
                let sampled =
                    CellAreas::new(&Ground::new(&raster.crs)?, raster, &[columns.clone(), rows.clone()]);
                let cells = rows.flat_map(|row| columns.clone().map(move |column| [column, row]));
                // Rounded to `f32`, because the last digits of an area differ between runtimes.
                Ok((cells.map(|cell| f64::from(sampled.at(cell) as f32) * per_square_metre).collect(), width))
            }
        }
    }
}

/// Adds one DEM's volumes to the summary. Those of several DEMs, such as the tiles of a survey, are
/// summed.
fn report(sums: Sums, unit: String, summary: &mut Summary) -> Result<()> {
    let zone = |ZoneSums { label, sums }| ZoneVolumes {
        label,
        cut: sums[0],
        fill: sums[1],
        net: sums[2],
        area: sums[3],
    };
    let (whole, zones) = (sums.whole, sums.zones.into_iter().map(zone).collect());
    let own = Volumes { cut: whole[0], fill: whole[1], net: whole[2], area: whole[3], unit, zones };
    match &mut summary.volumes {
        Some(all) if all.unit != own.unit => {
            fail!(
                Crs,
                "some DEMs have heights in {} and some in {}, so their volumes cannot be added; compare them in separate runs",
                all.unit,
                own.unit
            )
        }
        Some(all) => all.add(&own),
        none => *none = Some(own),
    }
    Ok(())
}
