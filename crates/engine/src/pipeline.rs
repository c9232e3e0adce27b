//! One source's pipeline: the steps planned so far, and the columns, CRS and units that the points
//! have after them.

use swathe_core::{ErrorCode, Extent, NumberType, Remedy, Result, Spelling, fail, unknown_name};
use swathe_crs::{Crs, Unit, VerticalDatum};
use swathe_formats::{Correction, Decoder, las::STORED, precision::Precision};
use swathe_sources::{
    region::Area,
    source::{Source, is_same_crs},
};

use crate::{
    placement::Placement,
    portable::Portable,
    sink::{Destination, Sink},
    step::{Effects, Step},
    steps::{
        AddClasses, Amount, ClassFilter, Constant, Correct, Filter, Move, ScaleHeights, ShiftHeights, Test,
        Verdict, Weigh,
    },
    survey::Survey,
    thinning::Thinning,
    tiles::TilePass,
    work::{EarlyPass, PlannedStep, Work},
};

pub const METRES_PER_DEGREE: f64 = 111_320.0;
/// The precision of a reprojected coordinate: a millimetre if the source states none, and never
/// finer than reprojection is accurate.
const USUAL_STEP_METRES: f64 = 1e-3;
const FINEST_STEP_METRES: f64 = 1e-4;
/// No geoid is further than this from the ellipsoid.
const LARGEST_SHIFT_METRES: f64 = 110.0;

#[derive(Clone)]
pub struct Pipeline<'a> {
    pub source: &'a Source,
    pub steps: Vec<PlannedStep<'a>>,
    /// How many of the first steps belong to reading the source, and so come ahead of every hook.
    reader_steps: usize,
    /// How many steps move the points into another CRS.
    pub reprojections: usize,
    pub z_unit: Unit,
    /// The datum that z is on, as a height whichever way z grows.
    pub datum: Option<VerticalDatum>,
    /// Whether `vert_grid` has put z on the output's datum, whichever that is.
    pub is_on_any_datum: bool,
    /// Whether a hook has asked for depths.
    pub has_depths: bool,
    /// Whether z is a height above the ground, and so on no vertical datum.
    pub is_above_ground: bool,
    pub precision: [Precision; 3],
    pub columns: Vec<(String, NumberType)>,
    /// Whether a step has shifted heights.
    is_shifted: bool,
    /// The CRS that a hook has moved the points to.
    moved_to: Option<Crs>,
}

impl<'a> Pipeline<'a> {
    pub fn new(source: &'a Source) -> Self {
        let stored = |axis: usize| match source.reader.las() {
            Some(las) => Precision::Stored { scale: las.header.scale[axis], offset: las.header.offset[axis] },
            None => Precision::Unknown,
        };
        let (weight, uncertainty) = (source.weight(), source.uncertainty());
        let has = |column| source.metadata().has(column);
        let is_weighed = has("w") && weight != 1.0 || has("u") && uncertainty != 0.0;
        let mut pipeline = Self {
            source,
            steps: is_weighed
                .then(|| PlannedStep::plain(Weigh { weight, uncertainty }))
                .into_iter()
                .collect(),
            reader_steps: 0,
            reprojections: 0,
            z_unit: source.z_unit(),
            datum: source.vertical_datum(),
            is_on_any_datum: false,
            has_depths: false,
            is_above_ground: false,
            precision: [0, 1, 2].map(stored),
            columns: source.metadata().columns.clone(),
            is_shifted: false,
            moved_to: None,
        };
        pipeline.correct(source.to_heights());
        pipeline.reader_steps = pipeline.steps.len();
        if let Some(separation) = &source.settings.args.vert_grid {
            pipeline.separate(separation, source.settings.separated_to.clone());
        }
        pipeline
    }

    /// Appends a step that needs only its own piece.
    pub fn push(&mut self, step: impl Step) {
        self.steps.push(PlannedStep::plain(step));
    }

    /// Puts a step ahead of all others, so that it sees the points as they are decoded.
    pub fn push_first(&mut self, step: impl Step) {
        self.steps.insert(0, PlannedStep::plain(step));
        self.reader_steps += 1;
    }

    pub fn move_by(&mut self, placement: Placement) {
        self.reprojections += usize::from(placement.reprojection.is_some());
        self.push(Move(placement));
    }

    pub fn effects(&self) -> impl Iterator<Item = Effects> {
        self.steps.iter().map(PlannedStep::effects)
    }

    /// The index and early pass of the first step that still waits for one.
    pub fn next_early_pass(&self) -> Option<(usize, &EarlyPass)> {
        self.steps.iter().enumerate().find_map(|(place, step)| Some((place, step.pending_pass()?)))
    }

    /// The index and pass of the last step that is an operation on tiles.
    pub fn last_tile_step(&self) -> Option<(usize, &TilePass)> {
        self.steps.iter().enumerate().rev().find_map(|(place, step)| Some((place, &**step.tile_pass()?)))
    }

    /// A copy of the pipeline with its points taken to be in `crs`, for planning a step that is
    /// inserted where they still were.
    pub fn in_crs(&self, crs: Option<Crs>) -> Self {
        Self { moved_to: crs, ..self.clone() }
    }

    fn correct(&mut self, correction: Correction) {
        if correction != Correction::NONE {
            self.precision[2] = correction.of_precision(self.precision[2]);
            self.push(Correct(correction));
        }
    }

    /// Makes z a depth, or a height.
    pub fn give_depths(&mut self, wants_depths: bool) {
        if std::mem::replace(&mut self.has_depths, wants_depths) != wants_depths {
            self.correct(Correction::TURN);
        }
    }

    /// Shifts heights from their declared datum. `model` is the file whose datum `to` is, if the user named none.
    pub fn shift_heights(&mut self, to: &VerticalDatum, model: Option<&str>) {
        if let Some(from) = self.datum.replace(to.clone()) {
            self.add_to_heights(Amount::Between([from, to.clone()]), model);
        }
    }

    /// Adds a user's separation raster or constant, which puts heights on `to`, or else on the output's datum. A
    /// constant of 0 stands for none.
    pub fn separate(&mut self, separation: &Spelling, to: Option<VerticalDatum>) {
        let text = separation.to_string();
        match text.trim().parse::<f64>() {
            Ok(0.0) => return,
            Ok(metres) if metres.is_finite() => self.add_to_heights(Amount::Metres(metres), None),
            _ => self.add_to_heights(Amount::Raster(text), None),
        }
        (self.is_on_any_datum, self.datum) = (to.is_none(), to);
    }

    fn add_to_heights(&mut self, amount: Amount, model: Option<&str>) {
        let metres = self.z_unit.metres;
        let step = self.precision[2]
            .step()
            .map_or(FINEST_STEP_METRES / metres, |step| step.min(USUAL_STEP_METRES / metres));
        self.precision[2] = Precision::Computed { step };
        self.is_shifted = true;
        self.push(ShiftHeights {
            crs: self.crs().cloned(),
            amount,
            per_metre: if self.has_depths { -1.0 } else { 1.0 } / metres,
            drops: self.source.settings.args.drop_unshifted,
            model: model.map(String::from),
        });
    }

    pub fn name(&self) -> &str {
        self.source.name()
    }

    pub fn crs(&self) -> Option<&Crs> {
        self.moved_to.as_ref().or(self.source.crs())
    }

    pub fn has(&self, column: &str) -> bool {
        self.columns.iter().any(|(name, _)| name == column)
    }

    pub fn has_custom_hook(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, PlannedStep::Custom(_)))
    }

    pub fn column_names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|(name, _)| name.as_str())
    }

    /// Whether this pipeline's x and y can be compared with those of `other`.
    pub fn has_same_crs(&self, other: &Self) -> bool {
        is_same_crs(self.crs(), other.crs())
    }

    /// The least and greatest x, y and z that the source's header claims, converted as the points are.
    pub fn claimed_ranges(&self) -> Option<[[f64; 2]; 3]> {
        let bounds =
            self.source.claimed_bounds().filter(|bounds| bounds.iter().all(|edge| edge.is_finite()))?;
        let extent =
            Area { extent: bounds.into(), crs: self.source.crs().cloned() }.envelope(self.crs()).ok()?;
        let is_torn = self.moved_to.as_ref().is_some_and(Crs::is_geographic) && extent.east > 180.0;
        let factor = self.source.z_unit().metres / self.z_unit.metres;
        let shift = if self.is_shifted { LARGEST_SHIFT_METRES / self.source.z_unit().metres } else { 0.0 };
        let relief = bounds[5] - bounds[4];
        let z = if self.is_above_ground { [-relief, relief] } else { [bounds[4] - shift, bounds[5] + shift] };
        Some([
            if is_torn { [-180.0, 180.0] } else { [extent.west, extent.east] },
            [extent.south, extent.north],
            Correction { scale: if self.has_depths { -factor } else { factor }, ..Correction::NONE }
                .of_range(z),
        ])
    }

    pub fn select(&mut self, filter: ClassFilter) {
        self.steps.extend(selection(filter, |column| self.has(column)));
    }

    /// Inserts a class filter straight after reading, ahead of every hook.
    pub fn select_first(&mut self, filter: ClassFilter) {
        let place = self.reader_steps;
        self.steps.splice(place..place, selection(filter, |column| self.source.metadata().has(column)));
    }

    /// Whether filtering by class after the steps keeps the same points as filtering before them.
    pub fn can_select_last(&self) -> bool {
        !self
            .effects()
            .any(|effects| effects.needs_neighbours() || effects.change_of("classification").is_some())
    }

    pub fn filter(&mut self, test: impl Test, verdict: &Verdict) {
        let verdict = self.fit(verdict);
        self.push(Filter { test, verdict });
    }

    pub fn thin(&mut self, thinning: Thinning, verdict: &Verdict) {
        let filter = Filter { test: thinning, verdict: self.fit(verdict) };
        self.steps.push(PlannedStep::prepared(filter, EarlyPass::Thin(thinning)));
    }

    /// Adds a filter whose `test` is given what `survey` finds. If one source has such a step, all must.
    pub fn filter_after(&mut self, survey: Option<Portable<dyn Survey>>, test: impl Test, verdict: &Verdict) {
        let filter = Filter { test, verdict: self.fit(verdict) };
        self.steps.push(PlannedStep::prepared(filter, EarlyPass::Survey(survey)));
    }

    /// Adapts a verdict to the points' columns. If it flags points that have no classes, a class
    /// column is added.
    fn fit(&mut self, verdict: &Verdict) -> Verdict {
        let mut verdict = verdict.clone();
        if verdict.flag.is_some() && !self.has("classification") {
            self.columns.push(("classification".into(), NumberType::U8));
            self.push(AddClasses);
        }
        verdict.exempt.retain(|_| self.has("classification"));
        verdict
    }

    /// How the points are brought into `crs`.
    pub fn placement(&self, crs: Option<&Crs>) -> Placement {
        // The widest extent that counts as a survey tile: about 100 km, or 30 km if the unit is the
        // foot.
        let widest = if self.crs().is_some_and(Crs::is_geographic) { 1.0 } else { 100_000.0 };
        let is_tile = |tile: &Extent| tile.east - tile.west <= widest && tile.north - tile.south <= widest;
        Placement { tile: self.claimed_extent().filter(is_tile), ..Placement::between(self.crs(), crs) }
    }

    fn claimed_extent(&self) -> Option<Extent> {
        Area { extent: self.source.claimed_extent()?, crs: self.source.crs().cloned() }
            .envelope(self.crs())
            .ok()
    }

    /// How the points are compared with `area`.
    pub fn placement_in(&self, area: &Area) -> Placement {
        Placement { region: Some(self.with_edges(area)), ..self.placement(area.crs.as_ref()).within(area) }
    }

    /// Moves points that have a CRS into another.
    pub fn reproject(&mut self, to: &Crs) {
        let placement = self.placement(Some(to));
        let Some([from, _]) = &placement.reprojection else { return };
        let metres = |crs: &Crs| match crs.is_geographic() {
            true => METRES_PER_DEGREE,
            false => crs.linear_unit().map_or(1.0, |unit| unit.metres),
        };
        let step = self.precision[..2].iter().filter_map(|axis| axis.step()).reduce(f64::min);
        let step =
            step.map_or(USUAL_STEP_METRES, |step| step * metres(from)).max(FINEST_STEP_METRES) / metres(to);
        self.precision[..2].fill(Precision::Computed { step });
        self.move_by(placement);
        self.moved_to = Some(to.clone());
    }

    pub fn convert_heights(&mut self, to: &Unit) {
        if !self.z_unit.same_as(to) {
            let factor = self.z_unit.metres / to.metres;
            let step = self.precision[2].step().map_or(FINEST_STEP_METRES / to.metres, |step| step * factor);
            self.precision[2] = Precision::Computed { step };
            self.push(ScaleHeights(factor));
            self.z_unit = to.clone();
        }
    }

    /// The source's uncertainty, in the present unit of its heights.
    pub fn uncertainty(&self) -> f64 {
        self.source.uncertainty() * (self.source.z_unit().metres / self.z_unit.metres)
    }

    /// The source's weight for `w` and its uncertainty for `u`, unless the points have their own.
    pub fn constant(&self, column: &str) -> Option<f64> {
        match column {
            _ if self.has(column) => None,
            "w" => Some(self.source.weight()),
            "u" => Some(self.uncertainty()),
            _ => None,
        }
    }

    /// Gives the points their source's weight and uncertainty as `w` and `u`, if those are wanted and not stored.
    pub fn provide(&mut self, wanted: &[String]) {
        for name in ["w", "u"].into_iter().filter(|name| wanted.iter().any(|other| other == name)) {
            if let Some(value) = self.constant(name) {
                self.columns.push((name.to_owned(), NumberType::F64));
                self.push(Constant { column: name.to_owned(), value });
            }
        }
    }

    /// The columns for the caller: those `chosen`, or all.
    pub fn streamed_columns(&mut self, chosen: Option<&[String]>) -> Vec<String> {
        self.provide(chosen.unwrap_or_default());
        chosen.map_or_else(|| self.column_names().map(String::from).collect(), <[String]>::to_vec)
    }

    /// Plans the work that takes the `wanted` columns through the first `steps` steps into `sink`.
    /// Only the columns in use are decoded.
    pub fn fuse<S: Sink>(&self, steps: usize, wanted: &[String], sink: S) -> Result<Work<'a, S>> {
        let (decoder, steps) = self.decoder_and_steps(steps, wanted, &|| sink.destination())?;
        Ok(Work { decoder, steps, sink })
    }

    fn decoder_and_steps(
        &self,
        steps: usize,
        wanted: &[String],
        destination: &dyn Fn() -> Destination,
    ) -> Result<(Decoder, Vec<PlannedStep<'a>>)> {
        let (source, mut steps) = (self.source, self.steps[..steps].to_vec());
        if let Some(name) = wanted.iter().find(|name| !self.has(name.trim_end_matches(STORED))) {
            if source.reader.table().iter().any(|column| column.name == *name) {
                fail!(
                    InvalidArgument,
                    "`{name}` of {} is text, which only CSV and Parquet outputs hold",
                    source.name()
                );
            }
            return Err(unknown_name("column", name, self.column_names()).in_file(source.name()));
        }
        if self.has_custom_hook() {
            tell_hooks(&mut steps, wanted, &destination()).map_err(|error| error.in_file(source.name()))?;
        }
        let mut seen = std::collections::HashSet::new();
        let used = ["x", "y", "z"]
            .map(String::from)
            .into_iter()
            .chain(steps.iter().flat_map(|step| step.effects().reads));
        let mut columns: Vec<String> = wanted.iter().cloned().chain(used).collect();
        columns
            .retain(|name| source.metadata().has(name.trim_end_matches(STORED)) && seen.insert(name.clone()));
        let decoder = match source.surface.get() {
            Some(surface) => surface.decoder(&columns),
            None => source.reader.decoder(&columns),
        };
        Ok((decoder.map_err(|error| error.in_file(source.name()))?, steps))
    }

    /// Work that takes the `wanted` columns through every step into `sink`.
    pub fn finish<S: Sink>(&self, wanted: &[String], sink: S) -> Result<Work<'a, S>> {
        self.fuse(self.steps.len(), wanted, sink)
    }
}

/// The step for a class filter. `None` if it would keep every point, given the columns that the
/// points have.
fn selection<'a>(mut filter: ClassFilter, has: impl Fn(&str) -> bool) -> Option<PlannedStep<'a>> {
    filter.fit(has);
    (!filter.columns().is_empty()).then(|| PlannedStep::plain(filter))
}

/// Tells each custom hook among `steps` what must be left in the chunks that it gives back.
fn tell_hooks(steps: &mut [PlannedStep], wanted: &[String], destination: &Destination) -> Result<()> {
    if let Some(name) = wanted.iter().find_map(|name| name.strip_suffix(STORED)) {
        fail!(
            Unsupported,
            [Remedy::columns("leave it out")],
            "`{name}` cannot be written to LAS after a custom hook"
        );
    }
    // Whether something later may want any column at all, as the caller or another custom hook
    // does.
    let mut is_open = matches!(destination, Destination::Caller | Destination::Nowhere);
    let mut needed = ["x", "y", "z"].map(String::from).to_vec();
    needed.extend(wanted.iter().filter(|_| !is_open).cloned());
    for step in steps.iter_mut().rev() {
        match step {
            PlannedStep::Custom(handover) => {
                handover.needed.clone_from(&needed);
                handover.is_written = matches!(destination, Destination::File { .. });
                handover.passes_only_needed = !std::mem::replace(&mut is_open, true);
                needed.extend(handover.declared_reads().iter().cloned());
            }
            step => needed.extend(step.effects().reads),
        }
    }
    Ok(())
}

/// Fails if the points have no CRS to be moved from.
pub fn check_can_move(pipeline: &Pipeline, to: &Crs) -> Result<()> {
    if pipeline.crs().is_none() {
        let message = format!("it has no CRS, so it cannot be reprojected to {to}");
        return Err(ErrorCode::Crs.error(message).with(Remedy::source_crs()).in_file(pipeline.name()));
    }
    Ok(())
}
