//! Where a grid's cells go by default: lengths on the ground, a raster's own cells, and the antimeridian.

use std::fmt::Write;

use serde_json::json;
use swathe_fixtures::{Las, ground};
use swathe_native::{ErrorCode, Job};

use crate::support::*;

/// The y of 60° N in EPSG:3857, where a metre on the ground is 1.995 units eastward and 1.998 northward.
const SIXTY_NORTH: f64 = 8_399_738.0;

fn text(folder: &Folder, name: &str, points: impl IntoIterator<Item = [f64; 3]>) -> Job {
    let lines = points.into_iter().fold(String::new(), |mut lines, [x, y, z]| {
        writeln!(lines, "{x} {y} {z}").unwrap();
        lines
    });
    Job::read([folder.write(name, lines)])
}

fn cell_size(folder: &Folder, job: &Job, inc: &str) -> [f64; 2] {
    let [_, width, .., height] =
        folder.grid(job, json!({ "inc": inc })).unwrap().summary.grid.unwrap().geotransform;
    [width, -height]
}

#[test]
fn a_length_is_on_the_ground_where_the_map_is_far_from_true() {
    let folder = Folder::new();
    // EPSG:4087 stretches only its parallels. The last two are the usual grids of Antarctica and of a UTM zone.
    for (crs, y, want) in [
        (3857, SIXTY_NORTH, [19.97, 19.97]),
        (3857, 0.0, [10.0, 10.0]),
        (4087, 6_654_073.0, [19.95, 10.0]),
        (3031, 0.0, [10.0, 10.0]),
        (32610, 4_900_000.0, [10.0, 10.0]),
    ] {
        let job = text(&folder, "a.xyz", [[0.0, y, 1.0]]).option("src_srs", crs);
        let found = cell_size(&folder, &job, "10metre");
        assert!((0..2).all(|axis| (found[axis] - want[axis]).abs() < 0.011), "{crs}: {found:?}");
        assert_eq!(cell_size(&folder, &job, "10"), [10.0; 2]);
    }
}

#[test]
fn thinning_by_a_length_is_on_the_ground() {
    let folder = Folder::new();
    let job = text(&folder, "a.xyz", (0..1997).map(|x| [f64::from(x) + 0.5, SIXTY_NORTH, 1.0]));
    let thinned = job.option("src_srs", 3857).pipe("block_thin", json!({ "res": "10metre" }));
    assert_eq!(run(&thinned).unwrap().points_used, 100);
}

#[test]
fn slopes_on_web_mercator_are_those_on_the_ground() {
    let folder = Folder::new();
    // It rises eastward at 45 degrees, and so faces a light that is 45 degrees up in the west.
    let cell = |at: i32| [f64::from(at % 4), SIXTY_NORTH + f64::from(at / 4), f64::from(at % 4) / 1.995];
    let job = text(&folder, "a.xyz", (0..16).map(cell).map(|[x, y, z]| [x + 0.5, y + 0.5, z]));
    folder.grid(&job.option("src_srs", 3857), json!({ "inc": 1 })).unwrap();
    run(&folder.words("@/dem.tif --hook hillshade:azimuth=270,output=shade.tif")).unwrap();
    assert_eq!(cells(&folder, "shade.tif", 0), [255.0; 16]);
}

#[test]
fn a_raster_keeps_its_own_cells() {
    let folder = Folder::new();
    let job = text(&folder, "a.xyz", (0..16).map(|at| [at % 4, -(at / 4), at].map(f64::from)));
    let first = folder.grid(&job.option("region", "-0.5/3.5/-3.5/0.5"), json!({ "inc": 1 })).unwrap();
    let raster = Job::read([folder.write("a.tif", std::fs::read(folder.path("dem.tif")).unwrap())]);
    let again = folder.grid(&raster, json!({ "inc": 1 })).unwrap();
    assert_eq!((again.corner, again.bands), ([-0.5, 0.5], first.bands));
    let coarse = folder.grid(&raster, json!({ "inc": 2 })).unwrap();
    assert_eq!((coarse.corner, coarse.bands), ([-0.5, 0.5], vec![vec![2.5, 4.5, 10.5, 12.5]]));
    assert_eq!(folder.grid(&raster, json!({ "inc": 1.5 })).unwrap().corner, [0.0, 0.0]);

    let args = json!({ "res": 1, "state": folder.path("stack.state") });
    folder.raster(&raster, "multi_stack", args.clone()).unwrap();
    let later = folder.raster(&text(&folder, "b.xyz", [[4.2, 0.2, 1.0]]), "multi_stack", args).unwrap();
    assert_eq!((later.corner, later.size), ([-0.5, 0.5], [5, 4]));
}

#[test]
fn a_count_is_zero_where_no_point_is() {
    let folder = Folder::new();
    let job = text(&folder, "a.xyz", [[0.5, 0.5, 1.0], [999.5, 0.5, 1.0]]);
    run(&job.pipe("grid", json!({ "inc": 1, "mode": "count", "output": folder.path("n.tif") }))).unwrap();
    assert_eq!(cells(&folder, "n.tif", 0), [&[1.0][..], &[0.0; 998], &[1.0]].concat());
}

#[test]
fn a_survey_across_a_jump_in_longitude_is_narrow_in_any_order() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    for (west, east, corner) in [(179.75, -179.75, 179.5), (359.75, 0.25, -0.5)] {
        for order in 0..3 {
            let mut points = [vec![[west, 0.25, 1.0]; 2000], vec![[east, 0.25, 2.0]; 2000]].concat();
            match order {
                0 => points.reverse(),
                1 => random.shuffle(&mut points),
                _ => {}
            }
            let las = Las { scale: 1e-6, ..Las::new(1, ground(&points)) }.keys(&[[1024, 2], [2048, 4326]]);
            for job in [text(&folder, "a.xyz", points).option("src_srs", 4326), folder.job(las.bytes())] {
                let dem = folder.grid(&job, json!({ "inc": 0.5 })).unwrap();
                assert_eq!(
                    (dem.corner[0], dem.bands, dem.summary.points_read),
                    (corner, vec![vec![1.0, 2.0]], 4000)
                );
                // Cells that are streamed must come once.
                let counts =
                    columns(&job.pipe("points2pixels", json!({ "x_inc": 0.5, "y_inc": 0.5 }))).unwrap();
                assert_eq!(counts["count"], [2000.0; 2]);
            }
        }
    }
}

#[test]
fn a_survey_across_the_edge_of_a_mercator_map_is_narrow() {
    let folder = Folder::new();
    // A degree is 111,319.49 units, so the points are at 20,026,376 and 20,048,640.
    let degrees = text(&folder, "a.xyz", [[179.9, 0.01, 1.0], [-179.9, 0.01, 2.0]]).option("src_srs", 4326);
    let own = text(&folder, "b.xyz", [[20_026_376.0, 1113.0, 1.0], [-20_026_376.0, 1113.0, 2.0]]);
    for job in [degrees, own.option("src_srs", 3857)] {
        let dem = folder.grid(&job, json!({ "inc": 20_000, "crs": 3857 })).unwrap();
        assert_eq!((dem.corner[0], dem.bands), (20_020_000.0, vec![vec![1.0, 2.0]]));
    }
    for (region, want) in [("179/181/-1/1", &[1.0, 2.0][..]), ("-180/-179/-1/1", &[2.0])] {
        assert_eq!(
            columns(&Job::read([folder.path("dem.tif")]).option("region", region)).unwrap()["z"],
            want
        );
    }
    let world = text(&folder, "c.xyz", [-170.0, -60.0, 60.0, 170.0].map(|x| [x, 1.0, 1.0]));
    let dem = folder.grid(&world.option("src_srs", 4326), json!({ "inc": 1e6, "crs": 3857 })).unwrap();
    assert_eq!((dem.corner[0], dem.size), (-19e6, [38, 1]));
}

#[test]
fn fine_cells_across_the_antimeridian_are_not_too_many() {
    let folder = Folder::new();
    let job =
        text(&folder, "a.xyz", [[179.999_955, 0.0, 1.0], [-179.999_955, 0.0, 2.0]]).option("src_srs", 4326);
    assert_eq!(folder.grid(&job, json!({ "inc": 0.000_01 })).unwrap().size, [10, 1]);
}

#[test]
fn cells_that_may_be_degrees_are_not_shaded_as_metres() {
    let folder = Folder::new();
    folder.grid(&text(&folder, "a.xyz", [[10.005, 50.005, 1.0]]), json!({ "inc": 0.01 })).unwrap();
    let job = folder.words("@/dem.tif --hook hillshade").option("overwrite", true);
    assert_fails(run(&job), ErrorCode::Crs, &["degrees or lengths"]);
    run(&job.option("src_srs", 4326)).unwrap();
    run(&folder.words("@/dem.tif --hook hillshade:z_factor=1,overwrite")).unwrap();
}
