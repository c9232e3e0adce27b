//! The reader's arguments.

use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{Result, Spelling, fail, unknown_name};

use crate::raster::RasterArgs;

/// HDF5, ICESat-2, BAG and NetCDF.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Hdf5Args {
    /// The path of the dataset that holds x. Default: the one with a usual name, such as `x` or `lon`.
    pub x: Option<String>,
    /// The path of the dataset that holds y. Default: the one with a usual name.
    pub y: Option<String>,
    /// The path of the dataset that holds z. Default: the one with a usual name.
    pub z: Option<String>,
    /// The NetCDF variable to read. The same as `z`.
    pub variable: Option<String>,
    /// The same as `x`.
    #[schemars(extend("x-role" = "redundant"))]
    pub x_var: Option<String>,
    /// The same as `y`.
    #[schemars(extend("x-role" = "redundant"))]
    pub y_var: Option<String>,
    /// The same as `z`.
    #[schemars(extend("x-role" = "redundant"))]
    pub z_var: Option<String>,
    /// The path of the dataset that holds weights.
    pub w: Option<String>,
    /// The path of the dataset that holds uncertainties.
    pub u: Option<String>,
    /// The path of the dataset that holds classes. Default: one called `classification` in the same group as z.
    pub classification: Option<String>,
    /// The same as `w`.
    #[schemars(extend("x-role" = "redundant"))]
    pub weight_var: Option<String>,
    /// The same as `u`.
    #[schemars(extend("x-role" = "redundant"))]
    pub unc_var: Option<String>,
    /// The same as `classification`.
    #[schemars(extend("x-role" = "redundant"))]
    pub class_var: Option<String>,
    /// The path of a dataset to read as the column `confidence`.
    pub conf_var: Option<String>,
    /// More datasets to read as columns: a list of paths, or paths joined by `+`.
    pub extra: Option<Spelling>,
    /// ICESat-2: the beams to read, such as `gt1l/gt2l`, `strong` or `weak`. Default: all that the file has.
    pub beams: Option<Spelling>,
    /// ATL03: keeps only photons of these confidences, such as `2/3/4`. Default: `all`.
    pub confidence_levels: Option<Spelling>,
    /// ATL03: the surface type whose confidence is used: `land` (the default), `ocean`, `sea_ice`, `land_ice` or
    /// `inland_water`.
    pub surface: Option<String>,
    /// ATL03: what heights are measured from: `ellipsoid` (the default), `geoid`, `ellipsoid-mean-tide` or
    /// `geoid-mean-tide`.
    pub vertical_datum: Option<String>,
    /// ATL24: which heights to read: `ortho` (the default, on EGM2008), `ellipse`, or `surface` for the sea's.
    pub water_surface: Option<String>,
    /// ATL24: keeps only photons of at least this confidence, from 0 to 1.
    pub min_confidence: Option<f64>,
    /// BAG: `LOW_RES_GRID` reads the coarse cells of a variable-resolution file. Default: the fine nodes.
    pub mode: Option<String>,
    /// The arguments that apply when the file holds a regular grid.
    #[serde(flatten)]
    pub raster: RasterArgs,
}

impl Hdf5Args {
    /// The paths given for x, y and z, under any of their names.
    pub(super) fn coordinates(&self) -> Result<[Option<&str>; 3]> {
        fn agreed<'a>(axis: &str, spellings: &[&'a Option<String>]) -> Result<Option<&'a str>> {
            let mut given = spellings.iter().filter_map(|path| Some(path.as_ref()?.trim_matches('/')));
            let first = given.next();
            if let (Some(first), Some(other)) = (first, given.find(|&other| Some(other) != first)) {
                fail!(InvalidArgument, "{axis} is given twice, as `{first}` and as `{other}`");
            }
            Ok(first)
        }
        Ok([
            agreed("x", &[&self.x, &self.x_var])?,
            agreed("y", &[&self.y, &self.y_var])?,
            agreed("z", &[&self.z, &self.z_var, &self.variable])?,
        ])
    }

    /// The other datasets that were asked for, as pairs of a column name and a path.
    pub(super) fn columns(&self) -> Vec<(String, String)> {
        let roles = [
            ("w", &self.w),
            ("w", &self.weight_var),
            ("u", &self.u),
            ("u", &self.unc_var),
            ("classification", &self.classification),
            ("classification", &self.class_var),
            ("confidence", &self.conf_var),
        ];
        let roles = roles.into_iter().filter_map(|(name, path)| Some((name.to_owned(), path.clone()?)));
        let extra = self.extra.iter().flat_map(|paths| paths.parted_at(&['+', ',']));
        let extra = extra.map(|path| (column_name(super::catalog::split(&path).1), path));
        roles.chain(extra).map(|(name, path)| (name, path.trim_matches('/').to_owned())).collect()
    }
}

/// The index of `given` among `choices`, ignoring letter case. The first choice is the default.
pub fn choice(what: &str, given: Option<&str>, choices: &[&str]) -> Result<usize> {
    let Some(given) = given else { return Ok(0) };
    let found = choices.iter().position(|choice| choice.eq_ignore_ascii_case(given));
    found.ok_or_else(|| unknown_name(what, given, choices.iter().copied()))
}

/// `GpsTime` becomes `gps_time`, so that point clouds have the same columns in any format.
pub fn column_name(dataset: &str) -> String {
    let (mut name, mut follows_lower) = (String::new(), false);
    for letter in dataset.chars() {
        name.extend((follows_lower && letter.is_ascii_uppercase()).then_some('_'));
        name.push(letter.to_ascii_lowercase());
        follows_lower = letter.is_ascii_lowercase();
    }
    name
}
