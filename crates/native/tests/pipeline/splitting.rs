//! A run that is split into tasks gives the bytes of a single run, or says why it cannot.

use std::fs;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use swathe_fixtures::{Las, Octree, Point, Server, Tiff, ground, patch};
use swathe_native::{Division, ErrorCode, Job, Result, Split, SplitSummary, Swathe};

use crate::{support::*, surfaces::raster, zonal::cells};

const CORNER: [f64; 2] = [500_000.0, 4_999_900.0];

impl Folder {
    fn step(&self, step: impl Fn(String) -> Split, job: &Job) -> Result<SplitSummary> {
        Swathe::default().split(&step(self.path("plan.json")), job, &mut ())
    }

    /// Gives the number of tasks. `size` is that of a tile, or of a block of pairs.
    fn plan(&self, job: &Job, size: u32) -> Result<usize> {
        let division = Division { tile_size: Some(size), pairs: Some(size), download: false };
        let kind = if job.options.contains_key("sources") { Split::Zonal } else { Split::Recipe };
        self.step(|plan| kind(plan, division), &job.clone().option("overwrite", true)).map(|plan| plan.tasks)
    }

    fn task(&self, number: usize) -> Result<SplitSummary> {
        self.step(|plan| Split::Task(plan, number), &Job::default())
    }

    fn merge(&self) -> Result<SplitSummary> {
        self.step(Split::Merge, &Job::default().option("overwrite", true))
    }

    /// The numbers of the tasks that were not done already. They are done last first.
    fn tasks(&self, count: usize) -> Vec<usize> {
        (0..count).rev().filter(|&number| !self.task(number).unwrap().was_done).collect()
    }

    /// Runs `job` split and then whole, and compares these outputs. Gives the split run's summary.
    #[track_caller]
    fn assert_same(&self, job: &Job, size: u32, outputs: &[&str]) -> SplitSummary {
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
    fn scatter(&self, random: &mut fastrand::Rng) {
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

    fn gridded(&self, inputs: Job, hook: &str) -> Job {
        inputs.pipe(hook, json!({ "output": self.path("dem.tif") }))
    }

    fn scattered(&self, hooks: &str) -> Job {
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

fn square(west: f64, z: f64) -> Las {
    Las::new(1, ground(&[[west + 1.0, 1.0, z], [west + 9.0, 9.0, z]]))
}

#[test]
fn only_the_tasks_of_a_changed_input_are_done_again() {
    let folder = Folder::new();
    let job = folder.gridded(folder.tiles(&[0.0, 10.0, 50.0].map(|west| square(west, 1.0))), "grid:inc=1");
    assert_eq!(folder.plan(&job, 10), Ok(3));
    assert_fails(folder.task(3), ErrorCode::InvalidArgument, &["0 to 2"]);
    assert_fails(run(&folder.words("@/plan.json")), ErrorCode::InvalidArgument, &["--task"]);
    folder.task(2).unwrap();
    assert_fails(folder.merge(), ErrorCode::NotFound, &["2 of 3 tasks are missing: 0-1"]);
    assert_eq!(folder.tasks(3), [1, 0]);

    folder.write("1.las", square(10.0, 2.0).bytes());
    assert_fails(folder.task(1), ErrorCode::Io, &["1.las", "changed since the plan"]);
    assert_fails(folder.merge(), ErrorCode::NotFound, &["1 of 3 tasks is stale: 1", "1.las changed"]);
    folder.plan(&job, 10).unwrap();
    assert_fails(folder.merge(), ErrorCode::NotFound, &["1 of 3 tasks is stale: 1"]);
    assert_eq!(folder.tasks(3), [1]);
    folder.assert_same(&job, 10, &["dem.tif"]);

    folder.write("dem.tif", "old");
    folder.plan(&job, 10).unwrap();
    assert_fails(folder.step(Split::Merge, &Job::default()), ErrorCode::OutputExists, &["dem.tif"]);

    folder.plan(&folder.gridded(Job { hooks: Vec::new(), ..job }, "grid:inc=1,mode=max"), 10).unwrap();
    assert_eq!(folder.tasks(3), [2, 1, 0]);
}

/// Makes the folder's plan one of the first release, which named none and took other digests.
fn backdate(folder: &Folder, edit: impl Fn(&mut Value)) {
    let mut plan: Value = serde_json::from_slice(&fs::read(folder.path("plan.json")).unwrap()).unwrap();
    let grid = plan["runs"][0]["grids"][0].as_object_mut().unwrap();
    grid.shift_remove("release");
    grid["sources"].as_array_mut().unwrap().iter_mut().for_each(|source| source["work"] = json!("old"));
    edit(&mut plan);
    let digest = Sha256::digest(format!("{}{}", plan["tasks"], plan["runs"]));
    plan["checksum"] = json!(digest[..16].iter().map(|byte| format!("{byte:02x}")).collect::<String>());
    folder.write("plan.json", plan.to_string());
}

#[test]
fn an_earlier_releases_plan_runs_unless_its_tiles_miss_points() {
    let folder = Folder::new();
    let crop = |east| folder.write("crop.geojson", cells([0.0, east, 0.0, 100.0]).to_string());
    crop(50.0);
    let job = folder.scattered("vector_crop:vector=@/crop.geojson grid:inc=1,output=dem.tif");
    run(&job).unwrap();
    let (whole, count) = (fs::read(folder.path("dem.tif")).unwrap(), folder.plan(&job, 40).unwrap());
    backdate(&folder, |_| {});
    folder.tasks(count);
    folder.merge().unwrap();
    assert!(fs::read(folder.path("dem.tif")).unwrap() == whole);

    crop(49.0);
    assert_fails(folder.merge(), ErrorCode::Io, &["a crop", "plan again"]);
    crop(50.0);
    backdate(&folder, |plan| drop(plan["tasks"].as_array_mut().unwrap().pop()));
    assert_fails(folder.merge(), ErrorCode::Unsupported, &["other tiles", "plan again"]);
}

#[test]
fn an_edited_crop_or_plan_is_noticed() {
    let folder = Folder::new();
    let crop = |east| folder.write("crop.geojson", cells([0.0, east, 0.0, 100.0]).to_string());
    crop(50.0);
    let job = folder.scattered("vector_crop:vector=@/crop.geojson grid:inc=1,output=dem.tif");
    folder.assert_same(&job, 40, &["dem.tif"]);
    crop(49.0);
    assert_fails(folder.task(0), ErrorCode::Io, &["a crop", "plan again"]);
    assert_fails(folder.merge(), ErrorCode::Io, &["a crop", "plan again"]);
    assert_fails(
        folder.step(Split::Merge, &Job::default().option("region", "0/1/0/1")),
        ErrorCode::InvalidArgument,
        &["`region` is fixed"],
    );

    let plan = fs::read_to_string(folder.path("plan.json")).unwrap();
    for (old, new, code, phrase) in [
        ("\"run\":0", "\"run\":9", ErrorCode::Damaged, "edited"),
        ("\"swathe_plan\": 1", "\"swathe_plan\": 2", ErrorCode::Unsupported, "version 2"),
        ("]\n}", "", ErrorCode::Damaged, "not a whole plan"),
    ] {
        folder.write("plan.json", plan.replace(old, new));
        assert_fails(folder.task(0), code, &["plan.json", phrase]);
    }
}

#[test]
fn a_damaged_result_is_never_merged_and_is_made_again() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    folder.plan(&folder.gridded(folder.tiles(&[square(0.0, 1.0)]), "grid:inc=1"), 10).unwrap();
    std::thread::scope(|scope| drop([(); 4].map(|()| scope.spawn(|| folder.task(0).unwrap()))));
    let [path] = &fs::read_dir(folder.path("plan.tasks"))
        .unwrap()
        .map(|file| file.unwrap().path())
        .collect::<Vec<_>>()[..]
    else {
        panic!("four workers left other than one file")
    };
    let whole = fs::read(path).unwrap();
    for _ in 0..30 {
        let (mut bytes, at) = (whole.clone(), random.usize(..whole.len()));
        if random.bool() {
            bytes.truncate(at)
        } else {
            bytes[at] ^= random.u8(1..)
        }
        fs::write(path, bytes).unwrap();
        assert_fails(folder.merge(), ErrorCode::Damaged, &["task 0"]);
        assert_eq!((folder.tasks(1), fs::read(path).unwrap()), (vec![0], whole.clone()));
    }
}

#[test]
fn a_header_that_hides_points_never_loses_them() {
    for (count, is_trusted) in [(10, false), (1_000_010, true)] {
        let (folder, mut points) = (Folder::new(), vec![[1.0, 1.0, 1.0]; count]);
        points[5] = [25.0, 1.0, 2.0];
        let mut bytes = Las::new(0, ground(&points)).bytes();
        patch(&mut bytes, 179, &1.0_f64.to_le_bytes());
        let job = folder.gridded(folder.job(bytes).option("sidecars", "beside"), "grid:inc=1");
        if is_trusted {
            assert_eq!(folder.plan(&job, 10), Ok(1));
            // The second attempt finds the sidecar that the first wrote.
            (0..2).for_each(|_| {
                assert_fails(folder.task(0), ErrorCode::Damaged, &["tile.las", "swathe index"])
            });
        }
        assert_eq!(folder.assert_same(&job, 10, &["dem.tif"]).tasks, 3);
    }
}

#[test]
fn what_cannot_be_split_is_refused_with_the_reason() {
    let folder = Folder::new();
    for (hooks, phrase) in [
        ("decimate:step=2 grid:inc=1,output=dem.tif", "in order"),
        ("block_thin grid:inc=1s,output=dem.tif", "stream-reproject"),
        ("multi_stack:state=sums", "`state`"),
        ("write:output=out.laz", "writes no grid"),
        ("grid:inc=1,output={base}.tif", "each source"),
        ("checksum", "the recipe has none"),
        ("audit zonal:aois=a.geojson", "after `zonal`"),
    ] {
        assert_fails(folder.plan(&folder.scattered(hooks), 50), ErrorCode::InvalidArgument, &[phrase]);
    }
    let job = folder.scattered("grid:inc=0.001,output=dem.tif");
    assert_fails(folder.plan(&job, 1), ErrorCode::TooLarge, &["100,000 tasks", "a.laz"]);
    assert_fails(folder.plan(&job, 0), ErrorCode::InvalidArgument, &["at least one"]);
    assert_fails(
        folder.plan(&job.option("region", "501000/501001/5000000/5000001"), 9),
        ErrorCode::NoData,
        &["spans"],
    );
    assert_eq!(folder.names(), ["tiles"]);

    folder.tasks(folder.plan(&folder.scattered("grid:inc=1,classes=9,output=dem.tif"), 100).unwrap());
    assert_fails(folder.merge(), ErrorCode::NoData, &["in other classes"]);
}

#[test]
fn a_plan_holds_no_credentials() {
    let folder = Folder::new();
    folder.write("served/a.las", square(0.0, 1.0).bytes());
    let server = Server::honest(folder.path("served"));
    let job = |query: &str| folder.words(&format!("{}/a.las{query} grid:inc=1,output=dem.tif", server.url));
    let has_secret = || fs::read_to_string(folder.path("plan.json")).unwrap().contains("secret");

    folder.plan(&job("").option("headers", json!({ "Authorization": "secret" })), 10).unwrap();
    assert!(!has_secret());
    server.take_log();
    folder
        .step(|plan| Split::Task(plan, 0), &Job::default().option("headers", json!({ "Key": "own" })))
        .unwrap();
    assert!(server.take_log().iter().all(|asked| asked.headers["key"] == "own"));

    let error = folder.plan(&job("?sig=secret"), 10).unwrap_err().to_string();
    assert!(error.contains("`download`") && !error.contains("secret"), "{error}");
    let saving = Division { download: true, ..Division::default() };
    folder.step(|plan| Split::Recipe(plan, saving), &job("?sig=secret").option("overwrite", true)).unwrap();
    server.take_log();
    folder.tasks(1);
    assert_eq!(folder.merge().unwrap().summary.points_used, 2);
    assert!(!has_secret() && server.take_log().is_empty());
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
