//! `points2pixels` and `multi_stack`.

use serde_json::json;
use swathe_fixtures::{Las, ground, survey};
use swathe_native::{ErrorCode, Job};

use crate::support::*;

fn weighted(mut job: Job, weights: &[f64]) -> Job {
    job.inputs
        .iter_mut()
        .zip(weights)
        .for_each(|(input, weight)| drop(input.args.insert("weight".into(), json!(weight))));
    job
}

#[test]
fn strategies_give_the_values_observed_in_fetchez() {
    let folder = Folder::new();
    let tiles = [10.0, 20.0, 40.0].map(|z| Las::new(1, ground(&[[0.5, 0.5, z]])));
    let mut job = weighted(folder.tiles(&tiles), &[0.5, 1.0, 2.0]);
    for _ in 0..3 {
        for (strategy, want) in [("mean", 30.0), ("mixed", 100.0 / 3.0), ("supercede", 40.0)] {
            let dem = folder.raster(&job, "multi_stack", json!({ "res": 1, "strategy": strategy })).unwrap();
            assert_eq!(dem.bands[0], [want], "{strategy}");
        }
        job.inputs.rotate_left(1);
    }
}

#[test]
fn of_equal_weights_the_first_source_supersedes() {
    let folder = Folder::new();
    let first = Las::new(1, ground(&[[0.5, 0.5, 1.0], [0.6, 0.5, 3.0]]));
    let job = folder.tiles(&[first, Las::new(1, ground(&[[0.5, 0.5, 50.0], [1.5, 0.5, 60.0]]))]);
    let dem = folder.raster(&job, "multi_stack", json!({ "res": 1, "mode": "supercede" })).unwrap();
    assert_eq!(dem.bands[..2], [[2.0, 60.0], [2.0, 1.0]]);
}

#[test]
fn no_strategy_depends_on_chunk_size() {
    let folder = Folder::new();
    let tiles = [survey(400, 150), survey(150, 400)];
    for strategy in ["mean", "supercede", "mixed"] {
        let [coarse, fine] = [200_000, 60_001].map(|size| {
            let job = weighted(folder.tiles(&tiles.clone().map(|tile| tile.compressed(size))), &[0.1, 0.7]);
            folder
                .raster(
                    &job,
                    "multi_stack",
                    json!({ "res": 20, "strategy": strategy, "weight_threshold": 0.7 }),
                )
                .unwrap()
        });
        assert_eq!(coarse.bands[1], fine.bands[1], "{strategy}");
        let mut pairs = coarse.bands.iter().flatten().zip(fine.bands.iter().flatten());
        assert!(pairs.all(|(a, b)| (a - b).abs() <= a.abs() * f32::EPSILON), "{strategy}");
    }
}

#[test]
fn points2pixels_streams_the_seven_sums_and_multi_stack_takes_its_cells() {
    let folder = Folder::new();
    let tile = Las::new(1, ground(&[[0.5, 0.5, 10.0], [1.5, 2.5, 20.0]]));
    let job =
        folder.job(tile.bytes()).option("region", "0/2/0/3").option("weight", 2).option("uncertainty", 0.5);
    let job = job.pipe("points2pixels", json!({ "x_inc": 2, "y_inc": 3, "want_sums": true }));
    let want = json!({
        "col": [0.0], "row": [0.0], "x": [1.0], "y": [1.5], "z_weighted_sum": [60.0], "count": [2.0], "weight_sum": [4.0],
        "z2_weighted_sum": [1000.0], "weighted_uncertainty_sq": [2.0], "x_weighted_sum": [4.0], "y_weighted_sum": [6.0],
    });
    assert_eq!(json!(columns(&job).unwrap()), want);
    let bands = folder.raster(&job, "multi_stack", json!({})).unwrap().bands;
    assert_eq!(bands, [[15.0], [2.0], [2.0], [2_f32.sqrt() / 4.0], [5.0], [1.0], [1.5]]);
    assert_fails(
        folder.raster(&job, "multi_stack", json!({ "res": 1 })),
        ErrorCode::InvalidArgument,
        &["`res` differs"],
    );
}
