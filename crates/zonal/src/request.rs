//! From a job's options to a zonal job that is ready to compute.

use std::rc::Rc;

use swathe_core::{Arguments, ErrorCode, Host, Remedy, Result, fail, out_of_line};
use swathe_job::{
    job::{Input, Job},
    notes::Notes,
    options::{RunOptions, names, parse, text_of},
    secrets::shown,
    target::Target,
};
use swathe_remote::Remote;
use swathe_sources::{
    input::{ReadOptions, Settings, check_per_file_rules},
    opening::SettingsByFile,
    registry::Readers,
};

use crate::{
    areas::Areas,
    cloud::{Cloud, are_layers, are_points, with_folders_listed},
    job::ZonalJob,
    options::{Errors, Origin, ZonalOptions, ZonalRules},
    source::ZonalSource,
    wanted::WantedRasters,
};

/// Options of other runs that are refused here, since they would have no effect.
const NOT_FOR_ZONES: [&str; 4] = ["region", "regionSrs", "regionLayer", "regionWhere"];
/// Options and reader arguments that only matter to points. They are refused for rasters.
const FOR_POINTS: &str = "x_band y_band w_band u_band w u weight_var unc_var weight uncertainty auto_weight \
                          min_weight uncertainty_scale classification class_var conf_var extra";

/// A [`Job`]'s options, parsed and checked. The job's first input holds the areas.
pub struct ZonalRequest {
    pub rules: ZonalRules,
    pub wanted: WantedRasters,
    pub output: Option<Target>,
    pub reader_args: Arguments,
    pub access: Job,
}

impl ZonalRequest {
    pub fn new(job: &Job) -> Result<Self> {
        if let Some(name) = NOT_FOR_ZONES.into_iter().find(|name| job.options.contains_key(*name)) {
            fail!(InvalidArgument, "`{name}` does not apply to zonal statistics");
        }
        let mut rest = job.options.clone();
        let mut take = |names: Vec<String>| -> Arguments {
            names.iter().filter_map(|name| rest.shift_remove_entry(name)).collect()
        };
        let mut options: ZonalOptions = parse("option", &take(names::<ZonalOptions>()))?;
        let wanted: WantedRasters = parse("option", &take(names::<WantedRasters>()))?;
        let run_options = take(names::<RunOptions>());
        let run: RunOptions = parse("option", &run_options)?;
        if run.ignore_failures {
            options.measuring.errors = Errors::Return;
        }
        let output = rest.shift_remove("output").map(|name| text_of(&name));
        let rules = ZonalRules::new(options, Origin::Job)?;
        wanted.check()?;
        // A search is taken to be for rasters, so that a mistake is refused before any request.
        if wanted.is_search() && !rules.needs_points() {
            check_for_rasters(job, &rules)?;
        }
        let named = job
            .inputs
            .iter()
            .map(|input| input.path.as_str())
            .chain(wanted.named())
            .chain(rules.given.measuring.weights.as_deref());
        Ok(Self {
            access: Job { options: run_options, ..Job::read(named) },
            output: output.map(|name| Target { name, overwrite: false }.placed(&run)),
            reader_args: rest,
            rules,
            wanted,
        })
    }

    pub async fn settings(&self, host: &impl Host) -> Result<Rc<Settings>> {
        let readers = Readers::new(host);
        let known = || [names::<ZonalOptions>(), names::<WantedRasters>(), names::<RunOptions>()].concat();
        readers.check_names("option", &self.reader_args, known)?;
        Settings::new(host, &readers, self.reader_args.clone()).await.map(Rc::new)
    }

    pub async fn prepare<H: Host>(self, host: &Remote<'_, H>, job: &Job) -> Result<ZonalJob> {
        let settings = self.settings(host).await?;
        let Self { mut rules, wanted, access, reader_args, .. } = self;
        let Some(Input { path, .. }) = job.inputs.first() else {
            fail!(InvalidArgument, "no file of areas was given")
        };
        let (areas, mut notes) = (Areas::read(host, path, &rules).await?, Notes::new(false));
        let around = wanted.is_search().then(|| areas.degrees(&rules)).flatten();
        let mut sources = wanted.resolve(host, rules.given.asset.as_deref(), around, &mut notes).await?;
        let run_options = RunOptions::split(&access.options)?.0;
        if !rules.needs_points() || rules.suits_layers() {
            sources =
                out_of_line(with_folders_listed(host, sources, &rules, &run_options, &mut notes)).await?;
        }
        let paths: Vec<_> = sources.iter().flat_map(ZonalSource::paths).cloned().collect();
        if rules.suits_layers() && are_layers(&paths) {
            rules.turn_to_layers()?;
        }
        if !paths.is_empty()
            && rules.layers.is_none()
            && (rules.needs_points() || out_of_line(are_points(host, &paths)).await)
        {
            rules.turn_to_points()?;
            let options = access.options.clone().into_iter().chain(reader_args).collect();
            let cloud = Cloud::new(Job { options, ..Job::read(paths) });
            let (sources, warnings) = (vec![cloud.source()], notes.warnings());
            return Ok(ZonalJob { areas, sources, cloud: Some(cloud), rules, settings, access, warnings });
        }
        check_for_rasters(job, &rules)?;
        let inputs = Job::read(paths).inputs;
        out_of_line(check_per_file_rules(host, &inputs, &access.options)).await?;
        let reading = ReadOptions { options: &run_options, reader_args: &reader_args };
        let settled = out_of_line(SettingsByFile::new(host, &inputs, reading, &mut notes)).await?;
        sources.iter_mut().for_each(|source| source.settle(&settled));
        let job =
            ZonalJob { areas, sources, cloud: None, rules, settings, access, warnings: notes.warnings() };
        Ok(out_of_line(job.with_tiles_joined()?.find_series(host)).await)
    }
}

fn check_for_rasters(job: &Job, rules: &ZonalRules) -> Result<()> {
    if let Some(name) = FOR_POINTS.split(' ').find(|name| job.options.contains_key(*name)) {
        fail!(InvalidArgument, "`{name}` does not apply to zonal statistics of rasters");
    }
    for (name, of_areas, value) in [("layer", "aoiLayer", "NAME"), ("where", "aoiWhere", "SQL")] {
        if job.options.contains_key(name) && rules.measures_cells() {
            let remedy = Remedy::option(of_areas, "choose among the areas").choose(value);
            fail!(
                InvalidArgument,
                [remedy],
                "`{name}` chooses among a source's features, and the sources are rasters"
            );
        }
    }
    if job.options.contains_key("skip_bad_lines") {
        fail!(
            InvalidArgument,
            [Origin::Job.go_on()],
            "`skip_bad_lines` does not apply to zonal statistics of rasters"
        );
    }
    rules.check_for_rasters()
}

impl ZonalJob {
    /// Checks the options, reads the areas in the job's input, and finds the rasters that `url`, `sources` or `search`
    /// stands for.
    pub async fn prepare(host: &impl Host, job: &Job) -> Result<Self> {
        let request = ZonalRequest::new(job)?;
        let remote = Remote::new(host, &request.access)?;
        out_of_line(request.prepare(&remote, job)).await
    }

    /// A job on rasters that a run has found or made.
    pub async fn of(
        host: &impl Host,
        areas: &str,
        sources: Vec<ZonalSource>,
        rules: ZonalRules,
    ) -> Result<Self> {
        let settings = Settings::new(host, &Readers::new(host), Arguments::new()).await?.into();
        let areas = Areas::read(host, areas, &rules).await?;
        let job = Self {
            areas,
            sources,
            cloud: None,
            rules,
            settings,
            access: Job::default(),
            warnings: Vec::new(),
        };
        Ok(if job.rules.points.is_none() {
            out_of_line(job.with_tiles_joined()?.find_series(host)).await
        } else {
            job
        })
    }

    fn with_tiles_joined(mut self) -> Result<Self> {
        if !self.rules.given.measuring.tiles {
            return Ok(self);
        }
        let arguments = |tile: &ZonalSource| {
            let mut given = tile.settings.as_ref().unwrap_or(&self.settings).given.clone();
            given.retain(|name, _| name != "data_type" && !FOR_POINTS.split(' ').any(|own| own == name));
            given
        };
        if let Some([_, other]) = self.sources.array_windows().find(|[a, b]| arguments(a) != arguments(b)) {
            let cause = "its reader arguments differ from the other tiles'; join them with `swathe mosaic`";
            return Err(ErrorCode::InvalidArgument.error(cause).in_file(&shown(&other.url)));
        }
        self.sources = ZonalSource::of_tiles(self.sources);
        Ok(self)
    }

    /// A job on the points that `points` reads.
    pub async fn of_points(
        host: &impl Host,
        areas: &str,
        points: Job,
        mut rules: ZonalRules,
    ) -> Result<Self> {
        rules.turn_to_points()?;
        let cloud = Cloud::new(points);
        let job = Self::of(host, areas, vec![cloud.source()], rules).await?;
        Ok(Self { cloud: Some(cloud), ..job })
    }
}
