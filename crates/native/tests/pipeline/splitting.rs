//! A run that is split into tasks gives the bytes of a single run, or says why it cannot.

use std::fs;

use serde_json::{Value, json};
use swathe_fixtures::{Las, Octree, Point, Tiff, ground};
use swathe_native::{Division, ErrorCode, Job, Result, Split, SplitSummary, Swathe};

use crate::{support::*, surfaces::raster, zonal::cells};

const CORNER: [f64; 2] = [500_000.0, 4_999_900.0];

impl Folder {
    pub fn step(&self, step: impl Fn(String) -> Split, job: &Job) -> Result<SplitSummary> {
        Swathe::default().split(&step(self.path("plan.json")), job, &mut ())
    }

    /// Gives the number of tasks. `size` is that of a tile, or of a block of pairs.
    pub fn plan(&self, job: &Job, size: u32) -> Result<usize> {
        let division = Division { tile_size: Some(size), pairs: Some(size), download: false };
        let kind = if job.options.contains_key("sources") { Split::Zonal } else { Split::Recipe };
        self.step(|plan| kind(plan, division), &job.clone().option("overwrite", true)).map(|plan| plan.tasks)
    }

    pub fn task(&self, number: usize) -> Result<SplitSummary> {
        self.step(|plan| Split::Task(plan, number), &Job::default())
    }

    pub fn merge(&self) -> Result<SplitSummary> {
        self.step(Split::Merge, &Job::default().option("overwrite", true))
    }

    /// The numbers of the tasks that were not done already. They are done last first.
    pub fn tasks(&self, count: usize) -> Vec<usize> {
        (0..count).rev().filter(|&number| !self.task(number).unwrap().was_done).collect()
    }

    /// Runs `job` split and then whole, and compares these outputs. Gives the split run's summary.
    #[track_caller]
    pub fn assert_same(&self, job: &Job, size: u32, outputs: &[&str]) -> SplitSummary {
        let take = |name: &&str| {
            let bytes = fs::read(self.path(name)).unwrap();
            fs::remove_file(self.path(name)).map(|()| bytes).unwrap()
        };
        self.tasks(self.plan(job, size).unwrap());
        let (merged, ours) = (self.merge().unwrap(), outputs.iter().map(take).collect::<Vec<_>>());
        if job.options.contains_key("sources") {
            Swathe::default().zonal(job, &mut ()).unwrap();
        } else {
            assert_eq!(merged.summary.points_used, run(job).unwrap().points_used);
        }
        for (name, ours) in outputs.iter().zip(ours) {
            assert!(ours == take(name), "{name} differs, with tasks of {size}: {job:?}");
        }
        merged
    }

    /// Three overlapping files of scattered points, many of them on the edges of cells.
    pub fn scatter(&self, random: &mut fastrand::Rng) {
        for (name, offset) in [("a", [0.0, 0.0]), ("b", [30.0, 10.0]), ("c", [20.0, 50.0])] {
            let point = |index: u32| {
                let step = if random.bool() { 1.0 } else { 0.01 };
                let [x, y] = [random.f64() * 40.0, (f64::from(index) + random.f64() * 200.0) / 55.0];
                let along = |axis: usize, at: f64| CORNER[axis] + offset[axis] + (at / step).round() * step;
                let class = [2, 2, 2, 5, 7][random.usize(..5)];
                Point { at: [along(0, x), along(1, y), random.f64() * 100.0], class, flags: 0 }
            };
            let las = Las::new(1, (0..2000).map(point).collect()).projected(32610).compressed(300);
            self.write(&format!("tiles/{name}.laz"), las.bytes());
        }
    }

    pub fn gridded(&self, inputs: Job, hook: &str) -> Job {
        inputs.pipe(hook, json!({ "output": self.path("dem.tif") }))
    }

    pub fn scattered(&self, hooks: &str) -> Job {
        self.scatter(&mut fastrand::Rng::with_seed(1));
        self.words(&format!("@/tiles {hooks}"))
    }
}

#[test]
fn any_grid_has_the_bytes_of_a_single_run() {
    let mut random = fastrand::Rng::with_seed(7);
    let ends = ["mean", "min", "max", "count", "stddev"].map(|mode| format!("grid:mode={mode},inc"));
    let stacks =
        ["mean", "supercede", "mixed"].map(|strategy| format!("multi_stack:strategy={strategy},res"));
    for end in ends.iter().chain(&stacks).cycle().take(24) {
        let folder = Folder::new();
        folder.scatter(&mut random);
        let source = |name| {
            let (weight, unit) = ([0.3, 1.0, 2.0][random.usize(..3)], ["metre", "foot"][random.usize(..2)]);
            format!("{{ path: '@/tiles/{name}.laz', args: {{ weight: {weight}, z_unit: {unit} }} }}")
        };
        let modules = ["a", "b", "c"].map(source).join(", ");
        let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
        let [cells, region, first, options] = [
            &["1", "0.7", "2/1", "0.05s", "3,crs=EPSG:2992"][..],
            &["", "region: 500010.3/500060/4999910/4999970.1"],
            &["", "'range-z:min_z=10',", "'stream-reproject:dst_srs=EPSG:32610', 'drop-class:classes=5',"],
            &["sidecars: 'off'", "sidecars: beside", "sidecars: beside, ignoreFailures: true"],
        ]
        .map(&mut pick);
        let job = folder.recipe(&format!(
            "{region}\noptions: {{ {options} }}\nmodules: [{modules}]\nglobal_hooks: [{first} '{end}={cells},output=dem.tif']"
        ));
        assert!(folder.assert_same(&job, random.u32(20..40), &["dem.tif"]).tasks > 1);
    }
}

#[test]
fn the_merge_fills_shades_and_logs() {
    let folder = Folder::new();
    let job = folder.scattered(
        "grid:inc=0.2,output=dem.tif raster_fill hillshade grid:inc=1,fill=true,output=top.tif audit",
    );
    folder.assert_same(&job, 200, &["dem.tif", "top.tif", "top_filled.tif", "top_filled_hillshade.tif"]);
    let used = |audit: Value| [0, 1, 2].map(|entry| audit[entry]["points_used"].as_u64().unwrap());
    let single = used(folder.json("audit.json"));
    folder.merge().unwrap();
    assert_eq!(used(folder.json("audit.json")), single);
}

impl Folder {
    /// Runs `job` in rounds and then whole, and compares these outputs. Gives the number of tasks in each round.
    #[track_caller]
    fn assert_same_in_rounds(&self, job: &Job, outputs: &[&str]) -> Vec<usize> {
        let read = || outputs.iter().map(|name| fs::read(self.path(name)).unwrap()).collect::<Vec<_>>();
        let (mut rounds, mut volumes) = (vec![self.plan(job, 100).unwrap()], None);
        while let Some(&count @ 1..) = rounds.last() {
            self.tasks(count);
            let merged = self.step(Split::Next, &Job::default()).unwrap();
            volumes = merged.summary.volumes.or(volumes);
            rounds.extend(merged.next_tasks);
        }
        let (ours, single) = (read(), run(&job.clone().option("overwrite", true)).unwrap());
        for ((name, ours), single) in outputs.iter().zip(ours).zip(read()) {
            assert!(ours == single, "{name} differs");
        }
        assert_eq!(json!(volumes), json!(single.volumes));
        rounds
    }
}

#[test]
fn a_grid_is_filled_and_shaded_in_rounds_of_tasks() {
    let folder = Folder::new();
    let job = folder.scattered("grid:inc=0.16,output=dem.tif raster_fill:max_dist=30 hillshade audit");
    let rounds =
        folder.assert_same_in_rounds(&job, &["dem.tif", "dem_filled.tif", "dem_filled_hillshade.tif"]);
    assert_eq!(rounds[1..], [3, 3, 0]);
}

#[test]
fn every_raster_tool_has_the_bytes_of_a_single_run() {
    let folder = Folder::new();
    // The lake crosses from one band to the next, so the fill of one band rests on cells of others.
    let ground = |x: u32, y: u32| match (x, y) {
        (5..35, 300..700) => f32::NAN,
        _ => (x as f32 / 7.0).sin() * 9.0 + (y as f32 / 31.0).cos() * 20.0,
    };
    folder.write("a.tif", Tiff::floats([40, 1100], [16, 48], ground).bytes());
    folder.write("b.tif", Tiff::floats([30, 900], [16, 16], |x, y| (x + y) as f32 / 50.0).bytes());
    folder.write("zone.json", cells([3.5, 20.0, 100.0, 800.0]).to_string());
    let job = folder.words(
        "@/a.tif --hook contours:interval=5 --hook diff:before=@/b.tif,zones=@/zone.json --hook raster_fill:max_dist=300 \
         --hook color_relief --hook hillshade:output=a.png",
    );
    let outputs = ["a_contours.geojson", "a_diff.tif", "a_filled.tif", "a_filled_relief.tif", "a.png"];
    assert_eq!(folder.assert_same_in_rounds(&job, &outputs), [5, 5, 3, 5, 0]);

    fs::remove_dir_all(folder.path("plan.tasks")).unwrap();
    assert_eq!(folder.plan(&folder.words("@/b.tif --hook slope"), 1), Ok(4));
    assert_fails(folder.merge(), ErrorCode::NotFound, &["4 of 4 tasks are missing"]);
    folder.tasks(4);
    folder.write("b.tif", Tiff::floats([30, 900], [16, 16], |_, _| 0.0).bytes());
    assert_fails(folder.task(0), ErrorCode::Io, &["b.tif", "changed since the plan"]);
    assert_fails(folder.merge(), ErrorCode::NotFound, &["4 of 4 tasks are stale"]);
}

#[test]
fn each_box_of_a_region_has_its_own_tasks() {
    let folder = Folder::new();
    folder.scatter(&mut fastrand::Rng::with_seed(1));
    let job = folder.recipe(
        "region: [500000/500030/4999900/4999930, 500100/500200/4999900/4999930, 500030/500060/4999930/4999990]
modules: ['@/tiles']\nglobal_hooks: ['grid:inc=1,output=dem.tif']",
    );
    let outputs = ["n4999930x00_e500000x00/dem.tif", "n4999990x00_e500030x00/dem.tif"];
    folder.assert_same(&job, 25, &outputs);
}

#[test]
fn thinning_sees_beyond_the_tile() {
    for mode in ["min", "first"] {
        let folder = Folder::new();
        let job = folder
            .scattered(&format!("block_thin:res=3,mode={mode} block_thin:res=7 grid:inc=1,output=dem.tif"));
        folder.assert_same(&job.option("sidecars", "beside"), 20, &["dem.tif"]);
    }
}

#[test]
fn tasks_read_only_their_part_of_octrees_and_rasters() {
    let (folder, tree) = (Folder::new(), Octree::random(1024.0, 3, 4000));
    let ept: Vec<_> = tree
        .ept("binary")
        .into_iter()
        .map(|(name, bytes)| folder.write(&format!("ept/{name}"), bytes))
        .collect();
    let raster = Tiff::floats([1024, 600], [512; 2], |column, row| (column * row) as f32 / 7.0).bytes();
    for (path, cells) in [
        (folder.write("a.copc.laz", tree.copc()), "8"),
        (ept[0].clone(), "8"),
        (folder.write("a.tif", raster), "0.25s"),
    ] {
        let job = folder.gridded(Job::read([path]), &format!("multi_stack:res={cells}"));
        let merged = folder.assert_same(&job, 44, &["dem.tif"]);
        let (tasks, summary) = (merged.tasks as u64, merged.summary);
        assert!(tasks >= 4 && 10 * summary.points_read < 9 * tasks * summary.points_used, "{job:?}");
    }
}

#[test]
fn longitudes_wrap_as_in_a_single_run() {
    let folder = Folder::new();
    let rows = |west: f64| {
        (0..300).map(|at| format!("{},{},{at}\n", west + f64::from(at) / 100.0, at % 7)).collect::<String>()
    };
    let files = [("a.csv", 177.0), ("b.csv", -180.0), ("c.csv", 181.5)]
        .map(|(name, west)| folder.write(name, format!("lon,lat,z\n{}", rows(west))));
    let job = folder.gridded(Job::read(files), "grid:inc=0.5");
    folder.assert_same(&job.clone().option("region", "178/183/0/6"), 4, &["dem.tif"]);
    folder.assert_same(&job, 16, &["dem.tif"]);
}

#[test]
fn a_mercator_map_wraps_as_in_a_single_run() {
    for (crs, edge, step) in [(4326, 180.0, 0.01), (3857, 20_037_508.0, 1000.0)] {
        let folder = Folder::new();
        let files = [("a.xyz", 1.0), ("b.xyz", -1.0)].map(|(name, side)| {
            let row = |at: i32| {
                format!("{} {} {at}\n", side * (edge - f64::from(at) * step), f64::from(at % 7) * step)
            };
            folder.write(name, (1..300).map(row).collect::<String>())
        });
        let job = folder.gridded(Job::read(files).option("src_srs", crs), "grid:inc=50000,crs=3857");
        folder.assert_same(&job, 4, &["dem.tif"]);
    }
}

#[test]
fn zonal_rows_keep_their_order() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    let area = |_| {
        let [x, y] = [random.f64() * 40.0, random.f64() * 40.0];
        json!({ "type": "Feature", "geometry": cells([x, x + 5.5, y, y + 3.0]) })
    };
    let areas = json!({ "type": "FeatureCollection", "features": (0..300).map(area).collect::<Vec<_>>() });
    let areas = folder.write("areas.geojson", areas.to_string());
    let raster = |day: u32| {
        Tiff::floats([40, 40], [16, 16], |column, row| (column * row % 9 + day) as f32 / 3.0).bytes()
    };
    let mut sources: Vec<_> =
        (0..3).map(|day| folder.write(&format!("days/{day}.tif"), raster(day))).collect();
    sources.insert(1, folder.path("absent.tif"));
    let job = Job::read([areas]).option("sources", sources).option("stats", "mean,std,freq_hist");
    assert_fails(folder.plan(&job, 100), ErrorCode::NotFound, &["absent.tif"]);
    for (size, tasks, name) in [(170, 8, "out.csv"), (900, 2, "out.geojson"), (5000, 1, "out.parquet")] {
        let job = job.clone().option("errors", "return").option("output", folder.path(name));
        assert_eq!(folder.assert_same(&job, size, &[name]).tasks, tasks);
    }

    let job = folder.words("@/days zonal:aois=@/areas.geojson,output=out.csv audit");
    assert_eq!(folder.assert_same(&job, 300, &["out.csv"]).tasks, 3);
    folder.write("days/1.tif", raster(9));
    assert_fails(folder.task(1), ErrorCode::Io, &["1.tif", "changed"]);
    assert_fails(folder.merge(), ErrorCode::NotFound, &["is stale: 1"]);
    assert_eq!(folder.tasks(folder.plan(&job, 300).unwrap()), [1]);
}

#[test]
fn each_module_is_thinned_apart() {
    let folder = Folder::new();
    for (name, text) in [("p", "0.5 0.5 1\n"), ("q", "1.5 0.5 2\n"), ("far", "40.5 0.5 3\n")] {
        folder.write(&format!("{name}.xyz"), text);
    }
    let thinned = |name, weight| {
        format!("{{ path: '@/{name}.xyz', args: {{ weight: {weight} }}, hooks: ['block-thin:res=3'] }}")
    };
    let (p, far) = (thinned("p", 1), "'@/far.xyz'");
    // Neighbouring paths with the same arguments and hooks are one module.
    for (modules, used) in [
        ([&*p, &*thinned("q", 2), far], 3),
        ([&*p, far, &*thinned("q", 1)], 3),
        ([&*p, &*thinned("q", 1), far], 2),
    ] {
        let job = folder.recipe(&format!(
            "modules: [{}]\nglobal_hooks: ['grid:inc=1,output=dem.tif']",
            modules.join(", ")
        ));
        assert_eq!(folder.assert_same(&job, 16, &["dem.tif"]).summary.points_used, used);
    }
}

#[test]
fn a_module_with_no_points_in_a_box_leaves_its_tasks_to_the_others() {
    let folder = Folder::new();
    for (name, x) in [("a.las", 10.5), ("b.las", 11.5)] {
        folder.write(name, Las::new(1, ground(&[[x, 50.5, 1.0]])).bytes());
    }
    // The plan finds that no point is near, or only the tasks find that none is left.
    for filter in ["", "'range-z:min_z=5',"] {
        let job = folder.recipe(&format!(
            "region: [10/11/50/51, 11/12/50/51]
modules: [{{path: '@/a.las', hooks: [{filter} 'grid:inc=0.5,output=own.tif']}}, '@/b.las']
global_hooks: ['grid:inc=0.5,output=dem.tif']"
        ));
        folder.assert_same(&job.option("overwrite", true), 8, &["n51x00_e011x00/dem.tif"]);
    }
}

#[test]
fn surfaces_and_mosaics_have_the_bytes_of_a_single_run() {
    let folder = Folder::new();
    folder.scatter(&mut fastrand::Rng::with_seed(3));
    let hills = |east: f64, south: f64| (east / 30.0).sin() * (south / 20.0).cos() * 20.0;
    for left in [0.0, 40.0] {
        folder.write(&format!("coarse/{left}.tif"), raster([5, 13], 8.0, [left, 0.0], hills));
    }
    let job = |hook| {
        folder.words(&format!("@/tiles/b.laz @/tiles/a.laz @/coarse --hook {hook}:inc=1,output=dem.tif"))
    };
    for job in [job("grid"), job("mosaic"), job("mosaic").option("region", "500010/500090/4999910/4999990")] {
        assert!(folder.assert_same(&job, 40, &["dem.tif"]).tasks > 1);
    }
    let warp = folder.words("@/coarse/0.tif --hook raster_warp:dst_crs=EPSG:3857,res=0.2,output=warped.tif");
    assert!(folder.assert_same(&warp, 256, &["warped.tif"]).tasks > 1);
}
