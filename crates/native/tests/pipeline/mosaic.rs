//! Mosaics of surfaces whose heights are known.

use serde_json::{Value, json};
use swathe_fixtures::{Las, Point};
use swathe_native::{ErrorCode, Job};

use crate::{
    support::*,
    surfaces::{CORNER, assert_surface, plane, raster},
};

/// Points of a class, each so many metres east and south of the corner.
fn points(
    places: impl IntoIterator<Item = [f64; 2]>,
    class: u8,
    height: impl Fn(f64, f64) -> f64,
) -> Vec<Point> {
    let point = |[east, south]: [f64; 2]| Point {
        at: [CORNER[0] + east, CORNER[1] - south, height(east, south)],
        class,
        flags: 0,
    };
    places.into_iter().map(point).collect()
}

/// A square of `count` by `count` places.
fn square(first: f64, step: f64, count: u32) -> impl Iterator<Item = [f64; 2]> {
    (0..count * count).map(move |at| [at % count, at / count].map(|steps| first + f64::from(steps) * step))
}

fn las(points: Vec<Point>) -> Vec<u8> {
    Las::new(1, points).projected(32610).bytes()
}

fn steepest_step(cells: &[f32], width: usize) -> f32 {
    let across = cells.chunks(width).flat_map(|row| row.windows(2)).map(|pair| pair[0] - pair[1]);
    let down = cells.iter().zip(&cells[width..]).map(|(above, below)| above - below);
    across.chain(down).map(f32::abs).fold(0.0, f32::max)
}

impl Folder {
    /// A mosaic of these files, over a square of `side` metres from the corner.
    fn mosaic(&self, names: &[&str], side: f64, args: Value) -> Dem {
        let region = format!("{}/{}/{}/{}", CORNER[0], CORNER[0] + side, CORNER[1] - side, CORNER[1]);
        let job = Job::read(names.iter().map(|name| self.path(name))).option("region", region);
        self.raster(&job, "mosaic", args).unwrap()
    }

    /// Soundings 12 m apart at -20, from 302 to 698 m, and a background of 50 m cells at -17.
    fn with_a_biased_background() -> Self {
        let folder = Self::new();
        folder.write("soundings.las", las(points(square(302.0, 12.0, 34), 0, |_, _| -20.0)));
        folder.write("background.tif", raster([20, 20], 50.0, [0.0; 2], |_, _| -17.0));
        folder
    }
}

#[test]
fn lone_points_on_the_east_and_south_edges_count() {
    let folder = Folder::new();
    folder.write("corners.las", las(points(square(0.0, 40.0, 2), 0, plane)));
    let job = Job::read([folder.path("corners.las")]);
    let dem = folder.raster(&job, "mosaic", json!({ "inc": 2, "max_gap": 2 })).unwrap();
    assert_eq!([0, 19, 380, 399].map(|corner| dem.bands[1][corner]), [1.0; 4]);
    assert_surface(&dem.bands[0], 20, 2.0, 0.05, plane);
}

#[test]
fn a_background_is_hidden_between_soundings_and_bent_to_meet_them() {
    let folder = Folder::with_a_biased_background();
    let dem = folder.mosaic(&["soundings.las", "background.tif"], 1000.0, json!({ "inc": 4 }));
    // The margin is four of the background's cells, and its level adds a few of the grid's.
    let by_distance = |inside: f64, far: f64| {
        move |east: f64, south: f64| match (east - 500.0).abs().max((south - 500.0).abs()) {
            ..196.0 => inside,
            440.0.. => far,
            _ => f64::NAN,
        }
    };
    for (band, inside, far) in [(0, -20.0, -17.0), (1, 1.0, 2.0), (2, 0.0, 0.0)] {
        assert_surface(&dem.bands[band], 250, 4.0, 1e-4, by_distance(inside, far));
    }
    assert!(steepest_step(&dem.bands[0], 250) < 0.15);
    for ((z, source), uncertainty) in dem.bands[0].iter().zip(&dem.bands[1]).zip(&dem.bands[2]) {
        assert!((-20.05..-16.95).contains(z));
        assert!(*source == 1.0 || (uncertainty - (z + 17.0).abs()).abs() < 1e-3, "a bend is an uncertainty");
    }
    assert_warns(&dem.summary.remarks, "better sources are -3.00 to -3.00 above it");

    let stepped =
        folder.mosaic(&["soundings.las", "background.tif"], 1000.0, json!({ "inc": 4, "margin": 0 }));
    assert!(stepped.bands[0].iter().all(|z| [-20.0, -17.0].contains(z)));
}

#[test]
fn weights_outrank_the_order() {
    let (folder, args) = (Folder::with_a_biased_background(), json!({ "inc": 10 }));
    folder.write("all.datalist", "background.tif - 1\nsoundings.las - 5\n");
    let [listed, ordered, reversed] =
        [&["all.datalist"][..], &["soundings.las", "background.tif"], &["background.tif", "soundings.las"]]
            .map(|names| folder.mosaic(names, 1000.0, args.clone()).bands);
    assert_eq!(listed, ordered);
    assert_eq!(reversed[0], [-17.0; 100 * 100]);
}

#[test]
fn each_input_is_a_source_and_the_files_of_a_folder_are_one() {
    let folder = Folder::new();
    for (name, z) in [("pair/a.las", 1.0), ("pair/b.las", 3.0)] {
        folder.write(name, las(points(square(0.5, 1.0, 10), 2, |_, _| z)));
    }
    let apart = folder.mosaic(&["pair/b.las", "pair/a.las"], 10.0, json!({ "inc": 1 }));
    assert_eq!(apart.bands, [[3.0; 100], [1.0; 100], [0.0; 100]]);
    let together = folder.mosaic(&["pair"], 10.0, json!({ "inc": 1 }));
    assert_eq!(together.bands, [[2.0; 100], [1.0; 100], [1.0; 100]]);
}

#[test]
fn ground_is_taken_where_a_source_has_any() {
    let folder = Folder::new();
    folder.write("lidar/a.las", las(points(square(0.5, 1.0, 10), 1, |_, _| 25.0)));
    folder.write("lidar/b.las", las(points(square(0.5, 1.0, 10), 2, |_, _| 5.0)));
    let bare = folder.mosaic(&["lidar"], 10.0, json!({ "inc": 1 }));
    assert_eq!(bare.bands[0], [5.0; 100]);
    assert_eq!((bare.summary.points_used, bare.summary.left_out.other_classes), (100, 100));
    assert_eq!(folder.mosaic(&["lidar"], 10.0, json!({ "inc": 1, "classes": "all" })).bands[0], [15.0; 100]);
}

#[test]
fn any_samples_of_a_plane_give_that_plane_across_tiles_and_gaps() {
    for seed in 0..3 {
        let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(seed));
        let is_in_gap = |[east, south]: &[f64; 2]| (east - 256.0).hypot(south - 256.0) < 30.0;
        let mut scattered = |count, reach: u32| {
            let places =
                (0..count).map(|_| [(); 2].map(|()| f64::from(320 - reach + random.u32(..reach)) + 0.24));
            las(points(places.filter(|place| !is_in_gap(place)).collect::<Vec<_>>(), 2, plane))
        };
        folder.write("dense.las", scattered(4000, 100));
        folder.write("sparse.las", scattered(300 + 500 * seed, 320));
        folder.write("coarse.tif", raster([8, 20], 16.0, [0.0; 2], plane));
        let hook = "mosaic:inc=1,only_heights=true,output=dem.tif";
        let job = folder.words(&format!("@/dense.las @/sparse.las @/coarse.tif --hook {hook}"));
        let summary = run(&job.option("region", "500000/500320/4999680/5000000")).unwrap();
        assert_warns(&summary.remarks, "that no source covers");
        // A fill stays within the heights of the sources, so it levels off in the highest corner.
        let want = |east, south| if east - south > 200.0 { f64::NAN } else { plane(east, south) };
        assert_surface(&cells(&folder, "dem.tif", 0), 320, 1.0, 0.05, want);
    }
}

#[test]
fn a_gap_is_filled_unless_it_is_to_stay_empty_or_is_within_the_footprint() {
    let folder = Folder::new();
    let rim = square(0.5, 1.0, 60).filter(|[east, south]| (east - 30.0).hypot(south - 30.0) > 15.0);
    folder.write("rim.las", las(points(rim, 2, |_, _| 4.0)));
    let middle =
        |args| Vec::from_iter(folder.mosaic(&["rim.las"], 60.0, args).bands.iter().map(|band| band[30 * 61]));
    assert_eq!(middle(json!({ "inc": 1 })), [4.0, 0.0, 0.0]);
    assert_eq!(middle(json!({ "inc": 1, "fill": false })), [NODATA; 3]);
    assert_eq!(middle(json!({ "inc": 1, "fill": false, "max_gap": "40metre" })), [4.0, 1.0, 0.0]);
}

#[test]
fn the_fewest_points_make_a_mosaic_and_a_bad_length_is_refused() {
    let folder = Folder::new();
    for places in [&[[0.0, 0.0]][..], &[[0.0, 0.0], [9.0, 9.0]], &[[0.0, 3.0], [5.0, 3.0], [200.0, 3.0]]] {
        let job = folder.job(las(points(places.iter().copied(), 2, |_, _| 6.0)));
        let dem =
            folder.raster(&job, "mosaic", json!({ "inc": 1, "margin": 1e30, "max_gap": 1e30 })).unwrap();
        assert!(dem.bands[0].iter().all(|&z| z == 6.0), "{places:?}");
        let refused = folder.raster(&job, "mosaic", json!({ "inc": 1, "margin": -1 }));
        assert_fails(refused, ErrorCode::InvalidArgument, &["`margin`"]);
    }
}
