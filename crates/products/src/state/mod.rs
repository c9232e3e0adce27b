//! A stack's sums, kept between runs so that later sources can be added to them.

mod file;
mod sources;

use std::{collections::HashMap, ops::Range};

use swathe_core::{Entry, Extent, Host, HostFile, Lattice, Output, Remedy, Result, fail, out_of_line};
use swathe_crs::{Crs, Unit, VerticalDatum};
use swathe_engine::{datums::named_datums, outcome::Outcome, planner::Planner, run::Run, work::EarlyPass};
use swathe_job::{job::HookCall, target::Target};
use swathe_sources::{
    heights::{NamedDatum, check_sign_is_known, compare_datums, widened},
    source::{Source, is_same_crs},
};

use self::file::{Header, Stacked, StateReader};
use crate::{
    grid_definition::GridDefinition,
    gridding::{Gridding, StateSettings},
    strategy::Strategy,
    sums::Sums,
};

/// The fraction by which a cell size may differ between runs, where it depends on the map's scale
/// at the first source.
const LOCAL_SIZE_SLACK: f64 = 0.05;

pub struct State<'a> {
    gridding: &'a Gridding,
    maps: &'a [HookCall],
    pub name: String,
    /// The state file as it was when the run began.
    found: Option<Entry>,
    /// The header of the state that is being resumed.
    header: Option<Header>,
    /// The indices of the run's sources that the state already holds. `new` has the others.
    pub known: Range<usize>,
    pub new: Range<usize>,
}

impl<'a> State<'a> {
    /// Reads the state's header, and reorders the run's sources to separate those that it holds
    /// from the new ones.
    pub async fn open(
        host: &impl Host,
        gridding: &'a Gridding,
        state_settings: &'a StateSettings,
        run: &mut Run,
    ) -> Result<Self> {
        let target = Target { name: state_settings.path.clone(), overwrite: true }.placed(&run.options);
        target.create(host).await?;
        let found = host.inspect(&target.name).await?;
        found.iter().for_each(|found| host.note_updated(found));
        let read = async {
            let Some(found) = &found else { return Ok(None) };
            let file = HostFile(host, found);
            let mut reader = StateReader::open(&file).await?;
            if state_settings.resume { reader.header().await.map(Some) } else { Ok(None) }
        };
        let header = read.await.map_err(|error| error.in_file(&target.name))?;
        let mut state = Self {
            gridding,
            maps: &state_settings.maps,
            name: target.name,
            found,
            header,
            known: 0..0,
            new: 0..0,
        };
        sources::prefer_stacked(&mut run.sources, state.stacked());
        let is_known = sources::find_stacked(host, &run.sources, state.stacked(), gridding, state.maps).await;
        let is_known = is_known.map_err(|error| error.in_file(&state.name))?;
        // The first source sets the run's height unit and CRS, so the group that best matches the
        // state goes first. That may be the new group, since a source that gave no points is not
        // recorded.
        let first_known = is_known.iter().position(|&is_known| is_known).unwrap_or(0);
        let known_lead = state.likeness(&run.sources[first_known]) >= state.likeness(&run.sources[0]);
        let (ahead, behind): (Vec<_>, Vec<_>) =
            run.sources.drain(..).zip(is_known).partition(|(_, is_known)| *is_known == known_lead);
        let (front, back) = (0..ahead.len(), ahead.len()..ahead.len() + behind.len());
        (state.known, state.new) = if known_lead { (front, back) } else { (back, front) };
        run.sources = ahead.into_iter().chain(behind).map(|(source, _)| source).collect();
        Ok(state)
    }

    /// Whether a source has the state's height unit, and whether it has the state's CRS.
    fn likeness(&self, source: &Source) -> Option<(bool, bool)> {
        let header = self.header.as_ref()?;
        Some((
            source.z_unit().same_as(&header.unit()),
            is_same_crs(source.crs(), header.parsed_crs().as_ref()),
        ))
    }

    fn stacked(&self) -> &[Stacked] {
        self.header.as_ref().map_or(&[], |header| &header.sources)
    }

    /// Whether the state holds no points yet.
    pub fn is_empty(&self) -> bool {
        self.stacked().is_empty()
    }

    /// The datum of the points in the state, and the state's name.
    pub fn datum(&self) -> Option<(VerticalDatum, String)> {
        let datum = self.header.as_ref().filter(|_| !self.is_empty())?.datum.clone()?;
        Some((datum.as_depth(false), self.name.clone()))
    }

    /// The extent of the points in the state.
    pub fn extent(&self) -> Extent {
        self.header.as_ref().map_or(Extent::EMPTY, |header| header.extent.into())
    }

    /// Checks that `definition` matches the state, and gives it the lattice, datum and meridian
    /// that earlier runs chose.
    pub fn settle(&mut self, definition: &mut GridDefinition, planner: &mut Planner) -> Result<()> {
        if let Some(Header { lattice: [west, north, width, height], region: None, .. }) = self.header
            && definition.bounds.is_none()
        {
            // The lattice was fixed by the first source that was ever stacked.
            let [_, own_width, .., own_height] = definition.lattice.geotransform([0, 0]);
            let slack = if definition.is_size_local { LOCAL_SIZE_SLACK } else { 0.0 };
            if [own_width / width, -own_height / height].iter().all(|ratio| (ratio - 1.0).abs() <= slack) {
                definition.lattice = Lattice::anchored([west, north], [width, height]);
            }
        }
        let own = describe(definition, &self.gridding.strategy, planner);
        let has_points = !self.is_empty();
        let header = self.header.get_or_insert_with(|| own.clone());
        check_same(header, &own, definition).map_err(|error| error.in_file(&self.name))?;
        // Hooks take heights in the first source's unit, which may differ between runs, and the
        // state does not record it.
        if let Some(unit) =
            planner.hooks_unit.as_ref().filter(|unit| !self.new.is_empty() && !unit.same_as(&own.unit()))
        {
            fail!(
                InvalidArgument,
                "the hooks would take heights in {}, but {} keeps them in {}; put `stream-reproject` to a CRS with \
                 that unit of heights ahead of them, and give their limits in it",
                unit.name,
                self.name,
                own.z_unit.0
            );
        }
        let new = &planner.sources[self.new.clone()];
        check_sign_is_known(new, &format!("what {} holds now or later", self.name))?;
        // A state that began as depths or as heights stays that way.
        let has_depths = header.datum.as_ref().is_some_and(VerticalDatum::is_depth);
        if has_points && !new.is_empty() {
            let is_allowed = self.gridding.common.allow_mixed_datums
                || new.iter().all(|source| source.settings.args.allow_mixed_datums);
            let old = NamedDatum {
                name: &self.name,
                datum: header.datum.clone(),
                is_source: false,
                may_mix: false,
            };
            let sides = named_datums(&planner.pipelines[self.new.clone()]);
            let mut is_shared = true;
            for side in &sides {
                let datum = side.datum.clone().map(|datum| datum.as_depth(has_depths));
                is_shared &=
                    compare_datums([&old, &NamedDatum { datum, ..*side }], is_allowed, planner.notes)?;
            }
            if has_depths && !is_shared {
                fail!(
                    Crs,
                    [Remedy::hook("resume", "start afresh").value(false)],
                    "{} holds depths, and only sources on their datum can be added to those",
                    self.name
                );
            }
            header.has_mixed_datums |= !is_shared;
            header.datum = match header.datum.take() {
                Some(datum) if !header.has_mixed_datums => Some(widened(datum, &sides)),
                held => held.or_else(|| sides.iter().find_map(|side| side.datum.clone())),
            };
        }
        definition.heights.datum = header.datum.clone().filter(|_| !header.has_mixed_datums);
        definition.central_meridian = header.central_meridian;
        // A survey is of one source, so other sources do not change it.
        let steps = planner.pipelines.iter().flat_map(|pipeline| &pipeline.steps);
        if steps.filter_map(|step| step.pending_pass()).any(|pass| !matches!(pass, EarlyPass::Survey(_)))
            && !self.is_empty()
            && !self.new.is_empty()
        {
            let done = if planner.tile_passes().is_empty() { "thinned" } else { "classified or normalised" };
            let message = format!("its points were {done} without regard to the sources that are added now");
            planner.notes.warn(&self.name, &message);
        }
        Ok(())
    }

    /// Puts the saved sums into `sums`. Returns the ranks of the `new` sources among all.
    pub async fn restore<H: Host>(
        &mut self,
        host: &H,
        new: &[Source],
        sums: &mut Sums<'_, H>,
    ) -> Result<Vec<u32>> {
        let weights: Vec<_> =
            self.stacked().iter().map(|old| old.weight).chain(new.iter().map(Source::weight)).collect();
        let mut ranks = self.gridding.strategy.ranks(&weights);
        let stacked = self.header.iter_mut().flat_map(|header| &mut header.sources);
        let reranked: HashMap<_, _> =
            stacked.zip(&ranks).map(|(old, &rank)| (std::mem::replace(&mut old.rank, rank), rank)).collect();
        if let Some(found) = self.found.as_ref().filter(|_| !self.is_empty()) {
            let file = HostFile(host, found);
            let read = async {
                let mut reader = StateReader::open(&file).await?;
                reader.header().await?;
                reader.sums(sums, &|rank| reranked.get(&rank).copied()).await
            };
            read.await.map_err(|error| error.in_file(&self.name))?;
        }
        Ok(ranks.split_off(weights.len() - new.len()))
    }

    /// Writes the new state, for [`commit`](Self::commit) to put in place. Returns `None` if
    /// nothing was added.
    pub async fn write<H: Host>(
        &mut self,
        host: &H,
        new: &[Source],
        ranks: &[u32],
        outcome: &Outcome,
        sums: &mut Sums<'_, H>,
    ) -> Result<Option<H::Output>> {
        let extent = self.extent().union(&outcome.tally.grid_extent).edges();
        let is_changed = |header: &&mut Header| outcome.tally.used > 0 || header.extent != extent;
        let Some(header) = self.header.as_mut().filter(is_changed) else { return Ok(None) };
        header.extent = extent;
        // A source that failed or gave no point is not in the sums, so a later run may try it again.
        let mut counts = outcome.sources.iter().peekable();
        for (source, &rank) in new.iter().zip(ranks) {
            if counts.next_if(|count| count.name == source.name()).is_some_and(|count| count.used > 0) {
                header
                    .sources
                    .push(out_of_line(sources::record(host, source, rank, self.gridding, self.maps)).await?);
            }
        }
        let written =
            async { file::write(host.create(&self.name, self.found.is_some()).await?, header, sums).await };
        written.await.map(Some).map_err(|error| error.in_file(&self.name))
    }

    pub async fn commit<H: Host>(&self, host: &H, file: H::Output) -> Result<()> {
        let version = |entry: &Entry| (entry.size, entry.stamp.clone());
        if host.inspect(&self.name).await?.as_ref().map(version) != self.found.as_ref().map(version) {
            fail!(Io, "{} was changed by another run meanwhile; run this one again", self.name);
        }
        file.commit().await.map_err(|error| error.in_file(&self.name))
    }
}

/// An empty state for `definition`.
fn describe(definition: &GridDefinition, strategy: &Strategy, planner: &Planner) -> Header {
    let [west, dx, _, north, _, dy] = definition.lattice.geotransform([0, 0]);
    let Unit { name, metres } = definition.heights.unit.clone().unwrap_or_else(Unit::metre);
    let spelled = |crs: &Crs| {
        crs.epsg().map(|code| format!("EPSG:{code}")).or_else(|| crs.wkt()).unwrap_or_else(|| crs.to_string())
    };
    let declared = planner.pipelines.iter().find_map(|pipeline| pipeline.datum.clone());
    Header {
        strategy: strategy.to_string(),
        crs: definition.crs.as_ref().map(spelled),
        lattice: [west, north, dx, -dy],
        region: definition.bounds.map(|(extent, _)| extent.edges()),
        central_meridian: definition.central_meridian,
        z_unit: (name, metres),
        has_mixed_datums: definition.heights.datum.is_none() && declared.is_some(),
        datum: definition.heights.datum.clone().or(declared),
        extent: Extent::EMPTY.edges(),
        sources: Vec::new(),
    }
}

fn check_same(old: &Header, new: &Header, definition: &GridDefinition) -> Result<()> {
    let old_crs = old.parsed_crs();
    let is_same_crs = old.crs == new.crs
        || old_crs.as_ref().zip(definition.crs.as_ref()).is_some_and(|(old, new)| old.same_horizontal(new));
    let (what, [old, new]) = if old.strategy != new.strategy {
        ("strategy", [old, new].map(|header| header.strategy.clone()))
    } else if !is_same_crs {
        ("CRS", [&old_crs, &definition.crs].map(|crs| crs.as_ref().map_or("none".to_owned(), Crs::to_string)))
    } else if old.lattice[2..] != new.lattice[2..] {
        ("cell size", [old, new].map(|header| format!("{} by {}", header.lattice[2], header.lattice[3])))
    } else if (old.region, old.lattice) != (new.region, new.lattice) {
        let shown = |header: &Header| {
            header.region.map_or("none".to_owned(), |edges| Extent::from(edges).to_string())
        };
        ("region", [old, new].map(shown))
    } else if !old.unit().same_as(&new.unit()) {
        ("unit of heights", [old, new].map(|header| header.z_unit.0.clone()))
    } else {
        return Ok(());
    };
    fail!(
        InvalidArgument,
        [sources::afresh()],
        "its {what} is {old}, but this run's is {new}, and they must agree"
    )
}
