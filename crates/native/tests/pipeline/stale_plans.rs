//! A plan that is out of date, damaged or cannot be split never gives a wrong result.

use std::fs;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use swathe_fixtures::{Las, Server, ground, patch};
use swathe_native::{Division, ErrorCode, Job, Split};

use crate::{support::*, zonal::cells};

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
