//! What a raster hook provides.

use std::{fmt::Display, ops::RangeInclusive, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use swathe_core::{Arguments, Result, Spelling, fail, paths};
use swathe_engine::{polygon_file::PolygonFile, portable::Portable};
use swathe_entries::item::Item;
use swathe_formats::geotiff::Labels;
use swathe_job::options;
use swathe_products::dem::{operation::RasterOperation, warp::WarpSettings};
use swathe_raster::mosaic::Feather;
use swathe_zonal::ZoneFile;

use super::{cut::Cut, dem::Dem, step_down::StepDown};

/// In an output's name, the name of the DEM without its extension.
pub const STEM: &str = "{stem}";
/// The most cells along the side of a filter's square. Its time grows with that side.
pub const MAX_KERNEL: u32 = 255;

/// A raster hook. It is implemented on the struct of its arguments, whose doc comments become its
/// reference. No method has a default.
pub trait RasterHook: DeserializeOwned + JsonSchema + 'static {
    /// The name, then its aliases.
    const NAMES: &'static [&'static str];
    /// Pairs of an alias and the argument that it stands for.
    const SYNONYMS: &[[&str; 2]] = &[];
    const OUTPUT: OutputKind;
    /// Whether it may run at the file stage, to give the stream hooks new rasters to read.
    const MAY_PRECEDE_STREAM: bool = false;
    const REPLACES: Replaces = Replaces::Nothing;
    /// What workers do to each patch of the DEM.
    type Operation: RasterOperation + DeserializeOwned;

    fn output(&self) -> &OutputOptions;

    /// Checks the arguments before any work starts, and says what the hook reads other than the
    /// DEM.
    fn inputs(&self) -> Result<Inputs>;

    /// The operation for one DEM, once that and the other inputs are open.
    fn plan(&self, dem: &Dem) -> Result<Self::Operation>;
}

/// How a hook's output is named, and whether later hooks treat it as a DEM.
#[derive(Clone, Copy)]
pub struct OutputKind {
    /// What is added to the DEM's name by default.
    pub suffix: &'static str,
    /// The allowed extensions, with the default first. `png` suits shades and colours, `geojson`
    /// lines, and `csv` a table.
    pub endings: &'static [&'static str],
    /// Whether later hooks take the output in place of the DEM that it was made from.
    pub is_dem: bool,
}

impl OutputKind {
    /// A GeoTIFF that later hooks take as the DEM.
    pub const fn dem(suffix: &'static str) -> Self {
        Self { suffix, endings: &["tif", "tiff"], is_dem: true }
    }
}

/// Which of the files that the run has made a hook's output may take the place of.
#[derive(Clone, Copy, PartialEq)]
pub enum Replaces {
    Nothing,
    /// The one that its `output` names.
    WhatItNames,
    /// That one, or by default its DEM.
    ItsDem,
}

/// Work that cannot be done on one band patch by patch, so a plan does not share it out.
pub enum WholeWork {
    StepDown(StepDown),
    Blend {
        feather: Feather,
        tension: f64,
    },
    /// Saves every band. The output is also recorded under the name `artifact`.
    Copy {
        artifact: Option<String>,
    },
}

/// What a hook reads other than the DEM. Each input is loaded, and given to [`RasterHook::plan`] in
/// the [`Dem`].
#[derive(Default)]
pub struct Inputs {
    /// Work that takes the whole raster. The operation is then only for the bands that it leaves alone.
    pub whole: Option<WholeWork>,
    /// The path of a raster that is resampled to the DEM's cells.
    pub second_raster: Option<String>,
    /// Polygons that each get a row of the operation's table.
    pub zones: Option<ZoneFile>,
    pub polygons: Option<PolygonFile>,
    /// The path of a small text file.
    pub text_file: Option<String>,
    /// Whether the hook needs the DEM's least and greatest height, which take a pass of their own.
    pub height_range: bool,
    pub cut: Option<Cut>,
    /// What the output is to say of itself, for a hook that changes nothing else.
    pub labels: Option<Labels>,
    /// Whether the output stands for the whole file, so that losing its other bands is an error.
    pub keeps_bands: bool,
    /// New cells for the DEM, which it is brought to before the operation.
    pub warp: Option<WarpSettings>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct OutputOptions {
    /// The file to write. `{stem}` stands for the DEM's name without its extension, and is needed if there are several.
    pub output: Option<String>,
    /// Without `output`, what is added to the DEM's name. Default: the hook's own, such as `_filled` or `_hillshade`.
    pub suffix: Option<String>,
    /// Replaces the output if it exists.
    #[schemars(extend("x-role" = "overwrite"))]
    pub overwrite: bool,
}

/// The arguments with which Fetchez divides a raster.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Chunking {
    /// Accepted as in Fetchez. No result depends on how the work is divided.
    #[schemars(extend("x-role" = "redundant"))]
    buffer: Option<Spelling>,
    /// Accepted as in Fetchez. No result depends on how the work is divided.
    #[schemars(extend("x-role" = "redundant"))]
    chunk_size: Option<Spelling>,
}

/// [`Chunking`], for a hook that gives one band whatever it is given.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Windowing {
    /// Accepted as in Fetchez. The output always has one band.
    #[schemars(extend("x-role" = "redundant"))]
    strip_bands: bool,
    #[serde(flatten)]
    chunking: Chunking,
}

/// Any [`RasterHook`], so that the code which runs them is compiled once.
pub trait AnyRasterHook {
    fn name(&self) -> &'static str;
    fn kind(&self) -> OutputKind;
    fn replaces(&self) -> Replaces;
    fn options(&self) -> &OutputOptions;
    fn other_inputs(&self) -> Result<Inputs>;
    fn operation(&self, dem: &Dem) -> Result<Portable<dyn RasterOperation>>;
}

impl<R: RasterHook> AnyRasterHook for R {
    fn name(&self) -> &'static str {
        R::NAMES[0]
    }

    fn kind(&self) -> OutputKind {
        R::OUTPUT
    }

    fn replaces(&self) -> Replaces {
        R::REPLACES
    }

    fn options(&self) -> &OutputOptions {
        self.output()
    }

    fn other_inputs(&self) -> Result<Inputs> {
        self.inputs()
    }

    fn operation(&self, dem: &Dem) -> Result<Portable<dyn RasterOperation>> {
        Ok(Portable::new(Arc::new(self.plan(dem)?)))
    }
}

impl dyn AnyRasterHook {
    /// Whether the output takes the place of a DEM that the run made.
    pub fn works_in_place(&self) -> bool {
        self.replaces() == Replaces::ItsDem
            && self.options().output.is_none()
            && self.options().suffix.is_none()
    }

    /// Whether its work is divided into patches.
    pub fn has_patches(&self) -> bool {
        self.other_inputs().is_ok_and(|inputs| inputs.whole.is_none())
    }

    /// Records the file `name` as the hook's artifact of `item`.
    pub fn record(&self, item: &mut Item, name: &str) {
        item.set_within("artifacts", self.name(), name);
        if let Ok(Inputs { whole: Some(WholeWork::Copy { artifact: Some(artifact) }), .. }) =
            self.other_inputs()
        {
            item.set_within("artifacts", &artifact, name);
        }
    }

    /// The name of the output for `dem`, within the output folder.
    pub fn output_for(&self, dem: &str) -> String {
        let (stem, OutputOptions { output, suffix, .. }, kind) =
            (paths::stem(dem), self.options(), self.kind());
        match output {
            Some(name) => name.replace(STEM, stem),
            None => format!("{stem}{}.{}", suffix.as_deref().unwrap_or(kind.suffix), kind.endings[0]),
        }
    }

    /// The name of the output for a DEM that the run made. By default it goes beside that DEM.
    pub fn output_beside(&self, dem: &str) -> String {
        if self.works_in_place() {
            return dem.to_owned();
        }
        let folder = if self.options().output.is_none() { paths::split(dem).0 } else { "" };
        format!("{folder}{}", self.output_for(dem))
    }

    /// The file that the hook writes for `dem`, the run's latest DEM. If the output is a DEM too,
    /// `dem` is updated to it.
    pub fn output_name(&self, dem: &mut Option<String>) -> Option<String> {
        let name = self.output_beside(dem.as_ref()?);
        if self.kind().is_dem {
            *dem = Some(name.clone());
        }
        Some(name)
    }
}

pub(super) fn parse<R: RasterHook>(arguments: &Arguments) -> Result<Box<dyn AnyRasterHook>> {
    let (hook, endings) =
        (options::parse::<R>("argument", &renamed(arguments, R::SYNONYMS)?)?, R::OUTPUT.endings);
    hook.inputs()?;
    if let Some(name) =
        hook.output().output.as_ref().filter(|name| !endings.contains(&&*paths::extension(name)))
    {
        fail!(InvalidArgument, "the name `{name}` must end in .{}", endings.join(" or ."));
    }
    Ok(Box::new(hook))
}

/// The least and the greatest value that two arguments allow. Fails if they are the wrong way round.
pub fn limits(
    (low_name, low): (&str, Option<f32>),
    (high_name, high): (&str, Option<f32>),
) -> Result<[f32; 2]> {
    let [low, high] = [low.unwrap_or(f32::NEG_INFINITY), high.unwrap_or(f32::INFINITY)];
    if low > high {
        fail!(InvalidArgument, "`{low_name}` {low} is above `{high_name}` {high}");
    }
    Ok([low, high])
}

/// `arguments`, with each alias replaced by the name that it stands for.
fn renamed(arguments: &Arguments, synonyms: &[[&str; 2]]) -> Result<Arguments> {
    let mut arguments = arguments.clone();
    for &[alias, name] in synonyms {
        if let Some(value) = arguments.shift_remove(alias)
            && arguments.insert(name.to_owned(), value).is_some()
        {
            fail!(InvalidArgument, "`{alias}` and `{name}` are one argument; give it once");
        }
    }
    Ok(arguments)
}

/// Fails if the argument `name` was given a value outside `range`.
pub fn check_within<T: PartialOrd + Display>(
    name: &str,
    given: Option<T>,
    range: RangeInclusive<T>,
) -> Result<()> {
    if let Some(given) = given.filter(|given| !range.contains(given)) {
        fail!(InvalidArgument, "`{name}` is {given}, but must be from {} to {}", range.start(), range.end());
    }
    Ok(())
}
