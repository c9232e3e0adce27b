//! The `preview` option.

use std::collections::HashSet;

use serde_json::json;
use swathe_fixtures::{Las, Octree, ground};
use swathe_native::{ErrorCode, Job};

use crate::{octrees, support::*};

/// A point at each whole metre, in rows of 1,000. A piece is 100 rows.
fn rows(count: u32) -> Las {
    let points = (0..1000 * count).map(|step| [f64::from(step % 1000), f64::from(step / 1000), 0.0]);
    Las::new(1, ground(&points.collect::<Vec<_>>()))
}

fn places(job: &Job) -> Vec<[i64; 2]> {
    let columns = columns(job).unwrap();
    columns["x"].iter().zip(&columns["y"]).map(|(x, y)| [x, y].map(|value| value.round() as i64)).collect()
}

#[track_caller]
fn assert_about(count: usize, wanted: usize) {
    assert!(count.abs_diff(wanted) <= wanted / 10, "{count} for {wanted}");
}

#[test]
fn a_plain_file_is_sampled_evenly_and_its_extent_comes_early() {
    let folder = Folder::new();
    let job = folder.job(rows(800).bytes());
    let sample = places(&job.clone().option("preview", 16_000));
    for square in 0..80 {
        let is_in = |[x, y]: &&[i64; 2]| x / 100 + y / 100 * 10 == square;
        assert_about(sample.iter().filter(is_in).count(), 200);
    }
    let mut strips: Vec<_> = sample.iter().map(|[_, y]| y / 100).collect();
    strips.dedup();
    assert_eq!(strips, [0, 4, 2, 6, 1, 5, 3, 7]);

    let all: HashSet<_> = places(&job.option("preview", 900_000)).into_iter().collect();
    assert_eq!(all.len(), 800_000);
    assert!(sample.iter().all(|place| all.contains(place)));
}

#[test]
fn a_preview_leaves_a_sidecar_with_which_a_region_gets_the_whole_sample() {
    let folder = Folder::new();
    let job = folder.job(rows(800).bytes()).option("sidecars", "beside");
    places(&job.clone().option("preview", 10));
    let job = job.option("region", "0/499/100/299");
    let sample = places(&job.clone().option("preview", 5_000));
    assert_about(sample.len(), 5_000);
    assert!(sample.iter().all(|[x, y]| *x < 500 && (100..300).contains(y)));
    let summary = run(&job).unwrap();
    assert_eq!((summary.points_read, summary.points_used), (200_000, 100_000));
}

#[test]
fn sources_share_the_sample_by_their_sizes() {
    let folder = Folder::new();
    let sample = places(&folder.tiles(&[rows(30), rows(10)]).option("preview", 4_000));
    assert_about(sample.iter().filter(|[_, y]| *y >= 10).count(), 2_000);
    assert_about(sample.len(), 4_000);
}

#[test]
fn an_octree_gives_its_top_levels() {
    let (folder, tree) = (Folder::new(), Octree::random(1024.0, 4, 100));
    let everywhere = [0.0, 1024.0, 0.0, 1024.0];
    for kind in octrees::KINDS {
        let job = octrees::job(&folder, &tree, kind).option("sidecars", "beside");
        let sample = |size: u32, region: [f64; 4]| {
            octrees::read(&job.clone().option("preview", size).option("region", json!(region))).unwrap()
        };
        // The levels hold 100, 400, 1,600, 6,400 and 25,600 points.
        assert_eq!(sample(3_000, everywhere), octrees::within(&tree, everywhere, 2), "{kind}");
        assert_about(sample(6_000, everywhere).len(), 6_000);
        let corner = [0.0, 256.0, 0.0, 256.0];
        assert_eq!(sample(3_000, corner), octrees::within(&tree, corner, 4), "{kind}");
        assert_eq!(octrees::read(&job.clone().option("preview", 150)).unwrap().len(), 100);
        assert_eq!(sample(34_100, everywhere).len(), 34_100);
        assert_eq!(run(&job).unwrap().points_read, 34_100, "{kind}");
    }
}

#[test]
fn nothing_is_written_or_thinned_from_a_preview() {
    let folder = Folder::new();
    let job = folder.job(rows(2).bytes()).option("preview", 100);
    assert_fails(folder.grid(&job, json!({ "inc": 1 })), ErrorCode::InvalidArgument, &["`preview`"]);
    assert_fails(folder.convert(&job, "out.laz", json!({})), ErrorCode::InvalidArgument, &["`preview`"]);
    assert_fails(
        columns(&job.pipe("decimate:step=2", json!(null))),
        ErrorCode::InvalidArgument,
        &["`preview`"],
    );
}

#[test]
fn a_crop_takes_its_polygon_as_text() {
    let folder = Folder::new();
    let polygon = json!({ "type": "Polygon", "coordinates": [[[500, 0], [502, 0], [500, 2], [500, 0]]] });
    let crop = |text: String| folder.job(rows(3).bytes()).pipe("vector_crop", json!({ "vector": text }));
    assert_eq!(
        places(&crop(polygon.to_string())),
        [[500, 0], [501, 0], [502, 0], [500, 1], [501, 1], [500, 2]]
    );
    assert_fails(run(&crop("{ nonsense }".into())), ErrorCode::Damaged, &["the GeoJSON in `vector`"]);
}
