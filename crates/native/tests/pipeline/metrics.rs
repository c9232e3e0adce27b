//! Metrics of the points in cells and in plots. `tests/oracles/test_metrics.py` compares them with NumPy.

use std::{fs, num::NonZero};

use serde_json::{Value, json};
use swathe_fixtures::{Las, Point, ground};
use swathe_native::{ErrorCode, Figure, Job, Result, Swathe};

use crate::{
    support::*,
    zonal::{outcomes, polygon},
};

const UTM: u16 = 32610;

/// Level ground at 100, with a point in each square metre from 0 to 20. Over each in the western half is another,
/// whose height above the ground is its y, rounded down.
fn stand() -> Vec<Point> {
    let positions = (0..400).map(|index| [index % 20, index / 20].map(|at| f64::from(at) + 0.5));
    let floor = positions.clone().map(|[x, y]| Point { at: [x, y, 100.0], class: 2, flags: 0 });
    let trees =
        positions.filter(|&[x, _]| x < 10.0).map(|[x, y]| Point { at: [x, y, 99.5 + y], class: 5, flags: 0 });
    floor.chain(trees).collect()
}

fn stand_file(folder: &Folder, name: &str) -> String {
    folder.write(name, Las::new(6, stand()).projected(UTM).bytes())
}

fn plots(folder: &Folder, areas: Value, source: &str, stats: &str) -> Job {
    Job::read([folder.write("plots.geojson", areas.to_string())])
        .option("aoiSrs", "EPSG:32610")
        .option("url", source)
        .option("stats", stats)
}

/// Each plot's figures, with nulls for those that have no value.
fn measured(job: &Job) -> Result<Value> {
    let number = |figure: Figure| if let Figure::Number(number) = figure { number } else { panic!("a list") };
    let rows = outcomes(&Swathe::default(), job)?.into_iter();
    rows.map(|row| Ok(row?.into_iter().map(number).collect::<Value>())).collect()
}

#[test]
fn each_mode_is_a_band_and_cover_is_of_heights_even_beside_elevations() {
    let folder = Folder::new();
    let job = Job::read([stand_file(&folder, "a.las")]);
    for (normalize, base) in [(false, 100.0), (true, 0.0)] {
        let args = json!({ "inc": 10, "mode": "p75,max,mean,count,density,cover", "normalize": normalize });
        let dem = folder.grid(&job, args).unwrap();
        assert_eq!(dem.summary.grid.unwrap().bands, ["p75", "max", "mean", "count", "density", "cover"]);
        let heights = [[14.25, 0.0, 4.25, 0.0], [19.0, 0.0, 9.0, 0.0], [7.25, 0.0, 2.25, 0.0]];
        assert_eq!(dem.bands[..3], heights.map(|band| band.map(|height| base + height)));
        assert_eq!(
            dem.bands[3..],
            [[200.0, 100.0, 200.0, 100.0], [2.0, 1.0, 2.0, 1.0], [0.5, 0.0, 0.35, 0.0]]
        );
    }
    let classes = folder.grid(&job, json!({ "inc": 10, "mode": "mean", "value": "classification" })).unwrap();
    assert_eq!(classes.bands, [[3.5, 2.0, 3.5, 2.0]]);
}

#[test]
fn a_listed_mode_has_the_cells_that_it_has_alone() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    // Many of the points are on the edges of cells, and of the grid.
    let mut points = || ground(&[[0; 3]; 900].map(|at| at.map(|_| f64::from(random.u8(..=32)) / 2.0)));
    let mut job = folder.tiles(&[Las::new(6, points()), Las::new(6, points())]);
    job.inputs[1].args.insert("weight".into(), 3.into());
    for job in [job.clone(), job.option("region", "1/12.4/2/11")] {
        let modes = ["mean", "min", "max", "count", "stddev"];
        let together = folder.grid(&job, json!({ "inc": 1, "mode": modes })).unwrap();
        for (mode, band) in modes.iter().zip(&together.bands) {
            let alone = folder.grid(&job, json!({ "inc": 1, "mode": mode })).unwrap();
            assert_eq!((alone.size, alone.corner), (together.size, together.corner));
            assert!(alone.bands[0].iter().zip(band).all(|(a, b)| (a - b).abs() < 1e-5), "{mode}");
        }
    }
}

#[test]
fn order_files_and_workers_change_no_byte() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(2));
    let mut points: Vec<_> =
        (0..3000).map(|_| [0; 3].map(|_| f64::from(random.u16(..5000)) / 100.0)).collect();
    let results = [(3000, 1), (700, 3)].map(|(in_a_file, threads)| {
        random.shuffle(&mut points);
        let file = |some: &[[f64; 3]]| Las::new(6, ground(some)).projected(UTM).compressed(200);
        let job = folder.tiles(&points.chunks(in_a_file).map(file).collect::<Vec<_>>());
        let (engine, stats) = (Swathe::with_threads(NonZero::new(threads).unwrap()), "mean,std,p33,density");
        let mut zonal = plots(&folder, json!([polygon([3.0, 41.5, 7.0, 30.0])]), "", stats);
        zonal.options.shift_remove("url");
        let zonal =
            zonal.option("sources", job.inputs.iter().map(|input| input.path.clone()).collect::<Value>());
        let grid = json!({ "inc": 7, "mode": stats, "output": folder.path("a.tif"), "overwrite": true });
        engine.run(&job.pipe("grid", grid), &mut ()).unwrap();
        (fs::read(folder.path("a.tif")).unwrap(), outcomes(&engine, &zonal).unwrap())
    });
    assert!(results[0] == results[1]);
}

#[test]
fn modes_that_cannot_be_made_are_refused() {
    let folder = Folder::new();
    let job = Job::read([stand_file(&folder, "a.las")]);
    for (mut args, phrase) in [
        (json!({ "mode": "p101" }), "from 0 to 100"),
        (json!({ "mode": "mean,medain" }), "`median`"),
        (json!({ "mode": "tin,p95" }), "cannot be listed"),
        (json!({ "mode": "idw", "value": "intensity" }), "takes no `value`"),
        (json!({ "mode": "max", "value": "intensty" }), "`intensity`"),
        (json!({ "mode": "density", "fill": true }), "make up counts"),
        (json!({ "mode": "p5,p95", "fill": true }), "one band"),
    ] {
        args["inc"] = json!(10);
        assert_fails(folder.grid(&job, args), ErrorCode::InvalidArgument, &[phrase]);
    }
}

#[test]
fn plots_may_overlap_span_files_and_be_empty() {
    let folder = Folder::new();
    for (name, points) in ["tiles/a.las", "tiles/b.las"].into_iter().zip(stand().chunks(450)) {
        folder.write(name, Las::new(6, points.to_vec()).projected(UTM).bytes());
    }
    let areas = [[0.0, 10.0, 0.0, 10.0], [5.0, 15.0, 0.0, 20.0], [50.0, 60.0, 0.0, 9.0]].map(polygon);
    let job = plots(&folder, json!(areas), &folder.path("tiles"), "count,density,max,p75,cover")
        .option("normalize", true);
    assert_eq!(Swathe::default().prepare_zonal(&job).unwrap().columns()[3..], ["z_p75", "z_cover"]);
    assert_eq!(
        measured(&job).unwrap(),
        json!([
            [200.0, 2.0, 9.0, 4.25, 0.35],
            [300.0, 1.5, 19.0, 4.25, 85.0 / 300.0],
            [0.0, 0.0, null, null, null]
        ])
    );
    // The ground is used, though it is not among the classes that are measured.
    assert_eq!(measured(&job.option("classes", 5)).unwrap()[0], json!([100.0, 1.0, 9.0, 7.0, 0.7]));
}

#[test]
fn a_circle_holds_its_edge_and_a_bare_point_is_no_plot() {
    let folder = Folder::new();
    let centre = json!([{ "type": "Point", "coordinates": [14.5, 10.5] }]);
    let job =
        plots(&folder, centre, &stand_file(&folder, "a.las"), "count,sum").option("value", "classification");
    assert_fails(measured(&job), ErrorCode::InvalidArgument, &["needs an area"]);
    // Of the 81 whole positions within 5 of the centre, the westernmost also has a tree.
    assert_eq!(measured(&job.option("radius", 5)).unwrap(), json!([[82.0, 167.0]]));
}

#[test]
fn a_file_that_fails_partway_adds_nothing_to_a_plot() {
    let folder = Folder::new();
    stand_file(&folder, "tiles/a.las");
    let mut damaged = Las::new(6, stand()).projected(UTM).compressed(100).bytes();
    let length = damaged.len();
    damaged[length * 2 / 3..length * 5 / 6].fill(0xff);
    folder.write("tiles/b.laz", damaged);
    let job = plots(&folder, json!([polygon([0.0, 20.0, 0.0, 20.0])]), &folder.path("tiles"), "count,max");
    assert_fails(measured(&job), ErrorCode::Damaged, &["b.laz"]);
    assert_eq!(measured(&job.option("ignoreFailures", true)).unwrap(), json!([[600.0, 119.0]]));
}

#[test]
fn the_hook_measures_the_entries_points_but_not_what_stream_hooks_make_of_them() {
    let folder = Folder::new();
    stand_file(&folder, "a.las");
    folder.write("plots.geojson", json!([polygon([0.0, 10.0, 0.0, 10.0])]).to_string());
    let hook =
        "--hook zonal:aois=@/plots.geojson,aoi_srs=EPSG:32610,stats=max/cover,normalize=true,overwrite=true";
    let summary = run(&folder.words(&format!("@/a.las {hook}"))).unwrap();
    assert_warns(&summary.remarks, "own ground");
    let table = fs::read_to_string(folder.path("zonal.csv")).unwrap();
    assert!(
        table.starts_with("label,source,z_max,z_cover\n") && table.ends_with("a.las,9,0.35\n"),
        "{table}"
    );
    let filtered = folder.words(&format!("@/a.las --hook range-z:max_z=101 {hook}"));
    assert_fails(run(&filtered), ErrorCode::InvalidArgument, &["stream hooks"]);
}

#[test]
fn options_of_cells_are_refused_for_points() {
    let folder = Folder::new();
    let job =
        |stats| plots(&folder, json!([polygon([0.0, 9.0, 0.0, 9.0])]), &stand_file(&folder, "a.las"), stats);
    assert_fails(measured(&job("majority")), ErrorCode::InvalidArgument, &["statistic of points"]);
    assert_fails(measured(&job("mean").option("bands", 2)), ErrorCode::InvalidArgument, &["for rasters"]);
}

#[test]
fn a_plot_that_the_survey_covers_in_part_has_the_density_of_that_part() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    // Four points to the square metre, up to a diagonal edge. Those of class 5 are all in the south.
    let places = (0..14_400).map(|_| [0; 2].map(|_| random.f64() * 60.0)).filter(|[x, y]| x + y < 60.0);
    let points =
        places.map(|[x, y]| Point { at: [x, y, 0.0], class: if y < 10.0 { 5 } else { 2 }, flags: 0 });
    let source = folder.write("a.las", Las::new(6, points.collect()).projected(UTM).bytes());
    let areas = [[0.0, 20.0, 0.0, 20.0], [20.0, 40.0, 20.0, 40.0], [-15.0, 5.0, 10.0, 30.0]].map(polygon);
    let job = plots(&folder, json!(areas), &source, "count,density");
    let area = |job: &Job, plot: usize| {
        let figures = &measured(job).unwrap()[plot];
        figures[0].as_f64().unwrap() / figures[1].as_f64().unwrap()
    };
    assert!(
        (area(&job, 0) - 400.0).abs() < 1e-9
            && (area(&job.clone().option("classes", 5), 0) - 400.0).abs() < 1e-9
    );
    for (plot, covered) in [(1, 200.0), (2, 100.0)] {
        assert!((area(&job, plot) / covered - 1.0).abs() < 0.06, "{}", area(&job, plot));
    }
}
