//! One open file, and what its numbers mean.

use std::{cell::OnceCell, rc::Rc};

use swathe_core::{
    Arguments, Entry, Error, ErrorCode, Extent, File, Host, HostFile, Remedy, Result, fail, is_url,
    out_of_line,
};
use swathe_crs::{Crs, Declared, Direction, Unit, VerticalDatum};
use swathe_formats::{Correction, Metadata, Reader, raster::Layout};
use swathe_job::options::{Classes, Sidecars};

use crate::{
    gzipped,
    input::Settings,
    prj,
    registry::{Choice, Readers},
    surface::Resampling,
};

/// Sidecars and stack states store a hash of this much of each end.
const END_BYTES: u64 = 4 << 10;
/// The most columns in a source. They are found by name, so the time grows with the square of their number.
const MAX_COLUMNS: usize = 4096;

/// A file whose metadata has been read, with the user's overrides applied.
pub struct Source {
    pub entry: Entry,
    /// The file that the reader reads: `entry`, or its unpacked contents if it is gzipped.
    contents: Entry,
    pub format: Choice,
    /// The arguments that were passed to the format's reader.
    pub own_args: Arguments,
    pub reader: Box<dyn Reader>,
    /// What the file and any `.prj` beside it declare.
    pub found: Declared,
    /// `found`, with the user's arguments overriding it.
    pub declared: Declared,
    /// The user's correction to heights, unless the reader has already applied it.
    pub correction: Correction,
    /// Problems that do not prevent reading, besides those in the metadata.
    warnings: Vec<String>,
    pub settings: Rc<Settings>,
    pub sidecars: Sidecars,
    /// For one task of a split run, the rectangles that it needs, in the source's coordinates.
    pub part: OnceCell<Vec<Extent>>,
    /// Where the raster is sampled, if a grid reads it as a surface.
    pub surface: OnceCell<Box<Resampling>>,
    /// The error for which an early pass skipped this source. Every later pass then skips it too.
    pub failure: OnceCell<Error>,
    /// Other inputs that hold the same points in other formats, and so are not read.
    pub copies: Vec<Source>,
}

impl Source {
    pub async fn open(
        host: &impl Host,
        entry: Entry,
        settings: Rc<Settings>,
        readers: &Readers,
        sidecars: Sidecars,
    ) -> Result<Self> {
        let in_file = |error: Error| error.in_file(&entry.name);
        let contents =
            gzipped::contents(host, &entry, settings.format.as_ref(), readers).await.map_err(in_file)?;
        let file = HostFile(host, &contents);
        let format = match &settings.format {
            Some(format) if settings.takes_any_raster() => {
                let own = readers.of(&file).await.map_err(in_file)?;
                if own.properties().may_hold_raster { own } else { format.clone() }
            }
            Some(format) => format.clone(),
            None => readers.of(&file).await.map_err(in_file)?,
        };
        let mut own_args = format.own(&settings.format_args).await?;
        own_args.extend(format.own(&settings.corrections).await?);
        let mut reader = format.open(&file, &own_args, settings.xy_unit()).await.map_err(in_file)?;
        let (mut found, mut warnings) = (reader.metadata().declared.clone(), Vec::new());
        // A text header can only guess at a datum, so a `.prj` improves on it. Asking a server costs requests, so that
        // is a last resort.
        let wants_prj = match is_url(&entry.location) {
            true => found.crs.is_none() && settings.crs.is_none(),
            false => found.crs.is_none() || format.is_text(),
        };
        if wants_prj && let Some(all) = out_of_line(prj::complete(&file, &found, &mut warnings)).await {
            found = all;
            let has_own_unit = reader.metadata().declared.horizontal_unit.is_some() && format.is_text();
            if (format.properties().converts_units || has_own_unit) && settings.crs.is_none() {
                reader =
                    format.open(&file, &own_args, found.horizontal_unit.clone()).await.map_err(in_file)?;
                found.heights.unit = reader.metadata().declared.heights.unit.clone().or(found.heights.unit);
            }
        }
        let mut correction = settings.correction(&own_args)?;
        correction.nodata.into_iter().for_each(|nodata| reader.expect_nodata(nodata));
        if !matches!(settings.args.classes, Classes::Unstated) {
            reader.choose_classes(None);
        }
        if correction != Correction::NONE && reader.correct_cells(&correction) {
            correction = Correction::NONE;
        }
        let columns = reader.metadata().columns.len();
        if columns > MAX_COLUMNS {
            let message = format!("its points have {columns} columns, and the limit is {MAX_COLUMNS}");
            return Err(in_file(ErrorCode::TooLarge.error(message)));
        }
        let declared = settings.correct(found.clone()).map_err(in_file)?;
        warnings.extend(settings.unheeded_unit(&declared));
        Ok(Self {
            entry,
            contents,
            format,
            own_args,
            reader,
            found,
            declared,
            correction,
            warnings,
            settings,
            sidecars,
            part: OnceCell::new(),
            surface: OnceCell::new(),
            failure: OnceCell::new(),
            copies: Vec::new(),
        })
    }

    pub fn file<'a, H>(&'a self, host: &'a H) -> HostFile<'a, H> {
        HostFile(host, &self.contents)
    }

    pub fn metadata(&self) -> &Metadata {
        self.reader.metadata()
    }

    pub fn column_names(&self) -> impl Iterator<Item = &str> {
        self.metadata().columns.iter().map(|(name, _)| name.as_str())
    }

    pub fn name(&self) -> &str {
        &self.entry.name
    }

    /// The name by which stored records know this source. A URL goes without its query, since a signature differs each
    /// time.
    pub fn place(&self) -> &str {
        if is_url(&self.entry.location) { &self.entry.name } else { &self.entry.location }
    }

    /// The file's first and last bytes, which reveal most edits that keep its size and time.
    pub async fn ends(&self, host: &impl Host) -> Result<Vec<u8>> {
        ends_of(host, &self.entry).await
    }

    pub fn crs(&self) -> Option<&Crs> {
        self.declared.crs.as_ref()
    }

    pub fn warnings(&self) -> impl Iterator<Item = &String> {
        self.metadata().warnings.iter().chain(&self.warnings)
    }

    /// The vertical datum of the source's points, whose z is always a height.
    pub fn vertical_datum(&self) -> Option<VerticalDatum> {
        Some(self.declared.heights.datum.clone()?.as_depth(false))
    }

    /// Fails if the source has a `vert_grid`, for work that would not add it. A constant of 0 stands for none.
    pub fn refuse_separation(&self) -> Result<()> {
        if self
            .settings
            .args
            .vert_grid
            .as_ref()
            .is_some_and(|given| given.to_string().trim().parse() != Ok(0.0_f64))
        {
            let message = "`vert_grid` is not added to a raster that is used as it is; grid or warp it first";
            return Err(ErrorCode::Unsupported.error(message).in_file(self.name()));
        }
        Ok(())
    }

    /// The whole correction that turns the reader's z into heights, including any change of sign.
    pub fn to_heights(&self) -> Correction {
        let sign = if self.declared.direction() == Direction::Down { -1.0 } else { 1.0 };
        Correction { scale: self.correction.scale * sign, ..self.correction }
    }

    /// Turns a raster's cells into heights, if they are declared to be depths. Returns whether they were.
    pub fn turn_cells_up(&mut self) -> bool {
        let are_depths = self.declared.direction() == Direction::Down;
        if are_depths {
            self.reader.correct_cells(&Correction::TURN);
            self.declared.point_up();
        }
        are_depths
    }

    /// The least and greatest x, y and height that the header claims.
    pub fn claimed_bounds(&self) -> Option<[f64; 6]> {
        let [west, east, south, north, low, high] = self.metadata().bounds?;
        let [low, high] = self.to_heights().of_range([low, high]);
        Some([west, east, south, north, low, high])
    }

    pub fn z_unit(&self) -> Unit {
        self.declared.z_unit()
    }

    /// The unit of x and y, unless they are degrees. Where none is declared, it is taken to be that of z.
    pub fn xy_unit(&self) -> Unit {
        let declared =
            self.crs().and_then(Crs::linear_unit).or_else(|| self.declared.horizontal_unit.clone());
        declared.unwrap_or_else(|| self.z_unit())
    }

    pub fn weight(&self) -> f64 {
        self.settings.args.weight.unwrap_or(1.0)
    }

    pub fn uncertainty(&self) -> f64 {
        self.settings.args.uncertainty.unwrap_or(0.0)
    }

    /// Where the header says the points are, which is only a hint.
    pub fn claimed_extent(&self) -> Option<Extent> {
        self.metadata().bounds.map(Extent::from)
    }

    /// The header's extent, or else that of the first few points.
    pub fn likely_extent(&self) -> Option<Extent> {
        self.claimed_extent().or_else(|| self.reader.sampled_extent())
    }

    pub fn has_same_crs(&self, other: &Self) -> bool {
        is_same_crs(self.crs(), other.crs())
    }
}

/// Whether coordinates in the two CRSs can be compared directly.
pub fn is_same_crs(ours: Option<&Crs>, theirs: Option<&Crs>) -> bool {
    match (ours, theirs) {
        (Some(ours), Some(theirs)) => ours.same_horizontal(theirs),
        _ => ours.is_none() && theirs.is_none(),
    }
}

pub async fn ends_of(host: &impl Host, entry: &Entry) -> Result<Vec<u8>> {
    let (file, size) = (HostFile(host, entry), entry.size);
    let length = size.min(END_BYTES);
    Ok([file.read(0..length).await?, file.read(size - length..size).await?].concat())
}

/// Fails if some sources have a CRS and others do not.
pub fn check_all_or_none_have_a_crs(sources: &[Source]) -> Result<()> {
    let (known, unknown): (Vec<_>, Vec<_>) = sources.iter().partition(|source| source.crs().is_some());
    if let (Some((example, crs)), false) =
        (known.first().and_then(|first| Some((first, first.crs()?))), unknown.is_empty())
    {
        let mut names: Vec<String> = unknown.iter().take(5).map(|source| source.name().to_owned()).collect();
        names.extend((unknown.len() > 5).then(|| format!("{} more", unknown.len() - 5)));
        fail!(
            Crs,
            [Remedy::source_crs().for_file(unknown[0].name())],
            "{} is in {crs}, but no CRS is known for {}",
            example.name(),
            names.join(", ")
        );
    }
    let mut units =
        unknown.iter().filter_map(|source| Some((source, source.declared.horizontal_unit.as_ref()?)));
    if let Some((first, ours)) = units.next()
        && let Some((other, theirs)) = units.find(|(_, unit)| !unit.same_as(ours))
    {
        let (first, other) = (first.name(), other.name());
        fail!(
            Crs,
            [Remedy::source_crs()],
            "the unit of x and y is the {ours} in {first} but the {theirs} in {other}, and there is no CRS to convert them to"
        );
    }
    Ok(())
}

pub fn layout(source: &Source) -> Option<&Layout> {
    Some(source.reader.raster()?.layout())
}
