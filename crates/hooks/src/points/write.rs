//! The `write` hook, and what all writers of points share.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, Spelling, fail};
use swathe_engine::portable::WorkerType;
use swathe_job::target::{PRINTED, Target};
use swathe_products::write::{Columns, Format, Writing, check_tile_name, parse_tile};

use super::{las_write::LasOptions, xyz_write::TextOptions};
use crate::chain::{Chain, Hook};

/// Writes the points in the format that the output's name ends in: `.las`, `.laz`, `.copc.laz`, `.csv`, `.xyz`, `.txt` or `.parquet`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WriteArgs {
    #[serde(flatten)]
    pub common: WriteOptions,
    #[serde(flatten)]
    pub las: LasOptions,
    #[serde(flatten)]
    pub text: TextOptions,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WriteOptions {
    /// The file to write. With `{base}` in its name there is one for each source, and with `{name}` one for each module.
    pub output: Option<String>,
    /// Another name for `output`, as in Fetchez.
    #[schemars(extend("x-role" = "redundant"))]
    pub output_path: Option<String>,
    /// The columns to write, or `all`. Default: all, but x, y and z for XYZ.
    pub columns: Option<Spelling>,
    /// Writes a file for each square of this size, in the unit of x and y or as a length such as `1km`. In `output`, `{x}` and `{y}` stand for its south-west corner.
    pub tile: Option<Spelling>,
    /// Replaces the output if it exists.
    #[schemars(extend("x-role" = "overwrite"))]
    pub overwrite: bool,
    /// Writes sources whose vertical datums differ, without shifting their heights.
    pub allow_mixed_datums: bool,
}

impl WriteOptions {
    /// The output's name.
    pub fn name(&self) -> Result<&str> {
        match (&self.output, &self.output_path) {
            (Some(_), Some(_)) => {
                fail!(InvalidArgument, "`output_path` is another name for `output`; give one")
            }
            (Some(name), _) | (_, Some(name)) if !name.is_empty() => Ok(name),
            _ => fail!(InvalidArgument, "it needs `output`, the file to write"),
        }
    }

    /// These options, set to print the points if they name no output.
    pub fn or_printed(mut self) -> Self {
        if self.output.is_none() && self.output_path.is_none() {
            self.output = Some(PRINTED.to_owned());
        }
        self
    }

    /// The output's extension in lower case, such as `las`, `laz` or `copc.laz`.
    pub fn ending(&self) -> Result<String> {
        let name = self.name()?.to_lowercase();
        let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
        Ok(if name.ends_with(".copc.laz") { "copc.laz" } else { ending }.to_owned())
    }

    pub fn plan(self, format: Format, chain: &mut Chain) -> Result<()> {
        let columns = match self.columns.as_ref().map(Spelling::items) {
            None => Columns::Usual,
            Some(names) if names == ["all"] => Columns::All,
            Some(names) => Columns::Only(names),
        };
        let target = Target { name: self.name()?.to_owned(), overwrite: self.overwrite };
        let tile = self.tile.map(|size| parse_tile(&size.to_string())).transpose()?;
        check_tile_name(&target.name, tile.is_some())?;
        chain.end_with(Writing { target, format, columns, allow_mixed_datums: self.allow_mixed_datums, tile })
    }
}

impl Hook for WriteArgs {
    const NAMES: &'static [&'static str] = &["write"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        let ending = self.common.ending()?;
        let is_las = matches!(ending.as_str(), "las" | "laz" | "copc.laz");
        let is_text = matches!(ending.as_str(), "csv" | "xyz" | "txt");
        let format = match ending.as_str() {
            _ if is_las => self.las.format(&ending)?,
            _ if is_text => self.text.format(&ending)?,
            "parquet" => Format::Parquet,
            "tif" | "tiff" => fail!(
                InvalidArgument,
                "`{}` names a raster, and only points are written here; `grid` makes a DEM, or clips or reprojects one",
                self.common.name()?
            ),
            _ => fail!(
                InvalidArgument,
                "the name `{}` gives no format; end it in .las, .laz, .copc.laz, .csv, .xyz or .parquet",
                self.common.name()?
            ),
        };
        if !is_las && self.las != LasOptions::default() {
            fail!(InvalidArgument, "`scale`, `offset` and `point_format` are for LAS and LAZ, not .{ending}");
        }
        if !is_text && self.text != TextOptions::default() {
            fail!(InvalidArgument, "`delimiter`, `header` and `fmt` are for CSV and XYZ, not .{ending}");
        }
        self.common.plan(format, chain)
    }
}
