//! The [`Reader`] that gives any raster's cells as points.

mod decode;

use futures::{StreamExt, TryStreamExt, stream::LocalBoxStream};

use swathe_core::{File, NumberType, Remedy, Result, fail};
use swathe_crs::{Declared, Direction, Unit};

use self::decode::Roles;
pub use self::decode::{AutoWeight, PointDecoder};
use crate::{
    Correction, Count, Decoder, Metadata, Piece, Query, Reader,
    raster::{Band, Purpose, Raster, RasterArgs},
    rounding::Rounding,
};

/// About how much memory a window's points take, beyond its cells.
const POINT_BYTES: u64 = 8 << 20;
/// The share of a cell by which a geotransform of rounded numbers may misplace a centre.
const CENTRE_SLACK: f64 = 1e-6;

/// What a format knows of a file, besides its layout.
#[derive(Default)]
pub struct RasterFile {
    /// The format's name, such as `GeoTIFF`.
    pub format: String,
    /// The file's CRS. If that gives no unit for z, the band's unit is used.
    pub declared: Declared,
    /// Problems that do not prevent reading.
    pub warnings: Vec<String>,
    /// The format's defaults for arguments that the user leaves out.
    pub defaults: RasterArgs,
    /// The `w` of every point, unless a band holds it.
    pub weight: Option<f64>,
    /// The rounding of the stored x and y that the geotransform was fitted to.
    pub axes: Option<[Rounding; 2]>,
    /// The name of a file beside it that holds its cells or its mask, and a text that changes when that file does.
    pub companion: Option<(String, String)>,
}

struct RasterReader {
    raster: Box<dyn Raster>,
    metadata: Metadata,
    /// The bands to decode, which `roles` indexes.
    bands: Vec<usize>,
    roles: Roles,
    axes: Option<[Rounding; 2]>,
    /// The scale and offset of each decoded band, before any correction.
    stated: Vec<[f64; 2]>,
    companion: Option<(String, String)>,
}

/// Reads `raster` as points.
pub fn reader(raster: Box<dyn Raster>, file: RasterFile, args: &RasterArgs) -> Result<Box<dyn Reader>> {
    let RasterFile { format, mut declared, warnings, defaults, weight, axes, companion } = file;
    let layout = raster.layout();
    if layout.extent(0.0).is_some_and(|extent| !extent.edges().iter().all(|edge| edge.is_finite())) {
        fail!(Damaged, "its geotransform puts cells infinitely far away");
    }
    let mut bands = Vec::new();
    let mut role = |name: &str, number: Option<usize>| -> Result<Option<usize>> {
        let Some(number) = number else { return Ok(None) };
        let band = layout.band_index(name, number)?;
        bands.extend((!bands.contains(&band)).then_some(band));
        Ok(bands.iter().position(|&other| other == band))
    };
    let roles = Roles {
        z: role("band_no", args.band_no.or(defaults.band_no).or(Some(1)))?.unwrap_or_default(),
        x: role("x_band", args.x_band.or(defaults.x_band))?,
        y: role("y_band", args.y_band.or(defaults.y_band))?,
        w: role("w_band", args.w_band.or(defaults.w_band))?,
        u: role("u_band", args.u_band.or(defaults.u_band))?,
        weight: weight.unwrap_or(1.0),
        auto_weight: auto_weight(args, &defaults)?,
    };
    if args.auto_weight == Some(true) && roles.u.is_none() {
        fail!(
            InvalidArgument,
            [Remedy::reader("u_band", "name their band").choose("N")],
            "`auto_weight` needs uncertainties"
        );
    }

    let band_unit = layout.bands[bands[roles.z]].unit.as_ref().and_then(|unit| Unit::parse(unit).ok());
    declared.heights.unit = declared.heights.unit.take().or(band_unit);
    if declared.positive == Direction::Unstated {
        declared.positive =
            Direction::of_name(layout.bands[bands[roles.z]].name.as_deref().unwrap_or_default());
    }
    let has_weights =
        weight.is_some() || roles.w.is_some() || roles.auto_weight.is_some() && roles.u.is_some();
    let columns = ["x", "y", "z"].into_iter().chain(has_weights.then_some("w")).chain(roles.u.map(|_| "u"));
    let centres = layout.extent(0.5).filter(|_| roles.x.or(roles.y).is_none());
    let metadata = Metadata {
        format,
        declared,
        count: Count::About(layout.whole().cells()),
        bounds: centres.map(|at| [at.west, at.east, at.south, at.north, f64::NAN, f64::NAN]),
        columns: columns.map(|name| (name.to_owned(), NumberType::F64)).collect(),
        warnings,
    };
    let stated = bands.iter().map(|&band| [layout.bands[band].scale, layout.bands[band].offset]).collect();
    Ok(Box::new(RasterReader { raster, metadata, bands, roles, axes, stated, companion }))
}

pub fn auto_weight(args: &RasterArgs, defaults: &RasterArgs) -> Result<Option<AutoWeight>> {
    let uncertainty_scale = args.uncertainty_scale.or(defaults.uncertainty_scale).unwrap_or(1.0);
    let least = args.min_weight.or(defaults.min_weight).unwrap_or(0.0);
    if uncertainty_scale <= 0.0 || least < 0.0 {
        fail!(InvalidArgument, "`uncertainty_scale` must be above zero, and `min_weight` not below it");
    }
    let is_wanted = args.auto_weight.or(defaults.auto_weight).unwrap_or(false);
    Ok(is_wanted.then_some(AutoWeight { uncertainty_scale, least }))
}

impl RasterReader {
    fn rounding_of_band(&self, role: usize) -> Rounding {
        let layout = self.raster.layout();
        let band = &layout.bands[self.bands[role]];
        let stated @ [scale, offset] = self.stated[role];
        let factor = if scale == 0.0 { 1.0 } else { band.scale / scale };
        let rounding =
            Rounding::of(layout.number, Some(stated)).rescaled(factor, band.offset - offset * factor);
        let is_half = self.raster.as_stored(0.1) == Some(half::f16::from_f64(0.1).to_f64());
        if is_half { rounding.in_half_precision() } else { rounding }
    }

    fn rounding_of_centres(&self, axis: usize) -> Rounding {
        let (Some(geotransform), Some(bounds)) = (self.raster.layout().geotransform, self.metadata.bounds)
        else {
            return Rounding::NONE;
        };
        let [_, by_column, by_row] = geotransform.as_chunks().0[axis];
        let furthest = bounds[2 * axis].abs().max(bounds[2 * axis + 1].abs());
        let of_axis = self.axes.map_or(0.0, |axes| axes[axis].leeway(furthest));
        Rounding::within(of_axis + by_column.hypot(by_row) * CENTRE_SLACK)
    }
}

impl Reader for RasterReader {
    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn decoder(&self, columns: &[String]) -> Result<Decoder> {
        let geotransform = match (self.raster.layout().geotransform, self.roles.x.and(self.roles.y)) {
            (None, None) => fail!(
                Crs,
                "the raster has no geotransform, so its cells have no place; georeference it, \
                 or name bands of coordinates with `x_band` and `y_band`"
            ),
            (geotransform, _) => geotransform.unwrap_or_default(),
        };
        let (cells, roles) = (self.raster.decoder(&self.bands)?, self.roles.clone());
        Decoder::new(KIND, &PointDecoder { cells, geotransform, roles, columns: columns.to_vec() })
    }

    fn pieces<'a>(&'a self, file: &'a dyn File, query: &'a Query) -> LocalBoxStream<'a, Result<Piece>> {
        // Coordinates that come from bands can be anywhere, so a region cannot skip windows then.
        let [region, part] = [&query.region, &query.part].map(|extents| {
            self.raster
                .layout()
                .wanted(extents.as_deref().filter(|_| self.roles.x.or(self.roles.y).is_none()))
        });
        let windows = self.raster.windows(region, self.bands.len(), Purpose::Points);
        let windows = windows.filter(move |window| part.iter().any(|part| part.overlap(window).is_some()));
        let pieces = self.raster.pieces(file, windows, &self.bands);
        pieces.map_ok(|piece| Piece { memory: piece.memory + POINT_BYTES, ..piece }).boxed_local()
    }

    fn rounding(&self, column: &str) -> Rounding {
        let Roles { x, y, z, w, u, .. } = self.roles;
        let of_band = |role: Option<usize>| role.map(|role| self.rounding_of_band(role));
        match column {
            "x" => of_band(x).unwrap_or_else(|| self.rounding_of_centres(0)),
            "y" => of_band(y).unwrap_or_else(|| self.rounding_of_centres(1)),
            "z" => self.rounding_of_band(z),
            _ => of_band(if column == "u" { u } else { w }).unwrap_or(Rounding::NONE),
        }
    }

    fn interpretation(&self) -> Option<String> {
        self.companion.as_ref().map(|(_, revision)| revision.clone())
    }

    fn companions(&self) -> &[String] {
        self.companion.as_ref().map_or(&[], |(name, _)| std::slice::from_ref(name))
    }

    fn raster(&self) -> Option<&dyn Raster> {
        Some(&*self.raster)
    }

    fn correct_cells(&mut self, correction: &Correction) -> bool {
        let Roles { x, y, z, w, u, .. } = self.roles;
        let others = [x, y, w, u].into_iter().flatten().filter(|&role| role != z);
        let others: Vec<usize> = others.map(|role| self.bands[role]).collect();
        let nodata = correction.nodata.and_then(|nodata| self.raster.as_stored(nodata));
        let bands = self.raster.bands_mut().iter_mut().enumerate();
        bands
            .filter(|(index, _)| !others.contains(index))
            .for_each(|(_, band)| correct_band(correction, band, nodata));
        true
    }
}

/// Corrects a band. `nodata` is the correction's nodata value, rounded to the band's type.
fn correct_band(correction: &Correction, band: &mut Band, nodata: Option<f64>) {
    (band.scale, band.offset) = (band.scale * correction.scale, correction.of(band.offset));
    let free = if band.nodata.is_none() { &mut band.nodata } else { &mut band.second_nodata };
    *free = nodata.or(*free);
    // After a change of sign, a name such as `depth` is no longer true.
    band.name.take_if(|_| correction.scale < 0.0);
}

/// The kind of decoder that makes points of a raster's cells.
pub const KIND: &str = "raster";
