//! Values that are exactly on a limit or an edge, however they are stored.

use serde_json::json;
use swathe_fixtures::{Las, Octree, Tiff, ground, patch};
use swathe_native::Job;

use crate::{
    support::*,
    zonal::{placed, polygon},
};

const EAST: f64 = 500_000.0;

/// So many hundredths beyond `base`, as a user would type it.
fn typed(base: f64, hundredths: u32) -> f64 {
    format!("{:.2}", base + f64::from(hundredths) / 100.0).parse().unwrap()
}

fn count(job: &Job) -> usize {
    columns(job).unwrap()["z"].len()
}

/// Each holds 30 points a hundredth apart on every axis, from `EAST`, 40 and 12, and is named for its stored type.
fn diagonals(folder: &Folder) -> Vec<String> {
    let points: Vec<_> = (0..30).map(|step| [EAST, 40.0, 12.0].map(|base| typed(base, step))).collect();
    let las = Las::new(1, ground(&points));
    let text: String = points.iter().map(|[x, y, z]| format!("{x} {y} {z}\n")).collect();
    let on_diagonal = |column: u32, row: u32| (column + row == 29).then_some(column);
    let raster = |cell: &dyn Fn(Option<u32>) -> f32| {
        let tiff = Tiff::floats([30, 30], [16, 16], |column, row| cell(on_diagonal(column, row)));
        placed(tiff, 32610, [EAST - 0.005, 40.295, 0.01]).text(42113, "0")
    };
    let floats = raster(&|step| step.map_or(0.0, |step| typed(12.0, step) as f32));
    // A scale that has been through a float32, as those from NetCDF have.
    let scale = r#"<GDALMetadata><Item name="SCALE" sample="0" role="scale">0.00999999977648258</Item>
        <Item name="OFFSET" sample="0" role="offset">-288</Item></GDALMetadata>"#;
    let steps = raster(&|step| f32::from_bits(step.map_or(0, |step| 30_000 + step)));
    let tree = Octree { width: 1e6, nodes: [([0; 4], ground(&points))].into(), page_depth: 2 };
    let ept: Vec<_> =
        tree.ept("binary").into_iter().map(|(name, bytes)| folder.write(&name, bytes)).collect();
    vec![
        ept[0].clone(),
        folder.write("scaled.las", las.bytes()),
        folder.write("chunks.laz", las.compressed(1).bytes()),
        folder.write("text.xyz", text),
        folder.write("float32.tif", floats.bytes()),
        folder.write("scaled.tif", steps.integers(339, &[2]).text(42112, scale).bytes()),
    ]
}

#[test]
fn every_kind_of_limit_keeps_the_points_that_are_on_it() {
    let folder = Folder::new();
    for file in diagonals(&folder) {
        for first in (0..24).step_by(2) {
            let [x, y, z] = [EAST, 40.0, 12.0].map(|base| [first, first + 5].map(|step| typed(base, step)));
            let (job, edges) = (Job::read([&file]), [x[0], x[1], y[0], y[1]]);
            // The points lie along its sloping edge.
            let corners = [[x[0], y[0]], [x[1], y[0]], [x[1], y[1]], [x[0], y[0]]];
            let triangle = json!({ "type": "Polygon", "coordinates": [corners] });
            let jobs = [
                job.clone().option("region", json!(edges)),
                job.clone().pipe("spatial_crop", json!({ "region": edges })),
                job.clone().pipe("vector_crop", json!({ "vector": polygon(edges).to_string() })),
                job.clone().pipe("vector_crop", json!({ "vector": triangle.to_string() })),
                job.clone().pipe("range-z", json!({ "min_z": z[0], "max_z": z[1] })),
                job.clone().pipe("filter_field", json!({ "field": "x", "min_val": x[0], "max_val": x[1] })),
            ];
            assert_eq!(jobs.map(|job| count(&job)), [6; 6], "{file} from {first}");
            let within = job.clone().option("region", json!([x[0] + 1e-4, x[1] - 1e-4, y[0], y[1]]));
            assert_eq!(count(&within), 4, "{file} from {first}");
            let scaled =
                json!({ "min_z": typed(-127.0, 650 - 10 * first), "max_z": typed(-127.0, 700 - 10 * first) });
            assert_eq!(count(&job.option("z_scale", -10).pipe("range-z", scaled)), 6, "{file} from {first}");
        }
    }
}

#[test]
fn heights_in_float16_are_on_their_limits() {
    let folder = Folder::new();
    // From 1 to 2, a float16 counts in 1024ths.
    let bits = |step: u16| 0x3c00 + (f64::from(step) * 10.24).round() as u16;
    let mut tiff = Tiff::floats([30, 1], [30, 1], |_, _| 0.0).in_strips().integers(258, &[16]);
    tiff.blocks[0] = (0..30).flat_map(|step| bits(step).to_le_bytes()).collect();
    let job = Job::read([folder.write("a.tif", tiff.bytes())]);
    for first in 0..24 {
        let limits = json!({ "min_z": typed(1.0, first), "max_z": typed(1.0, first + 5) });
        assert_eq!(count(&job.clone().pipe("range-z", limits)), 6, "from {first}");
    }
}

#[test]
fn an_uncertainty_stays_on_its_limit_when_the_source_adds_its_own() {
    let folder = Folder::new();
    // As a float32, 0.3 is 0.30000001.
    let file = folder.write("a.tif", Tiff::floats([4, 4], [16, 16], |_, _| 0.3).bytes());
    let job = Job::read([file]).option("u_band", 1).option("uncertainty", 1e-12);
    assert_eq!(count(&job.pipe("filter_field", json!({ "field": "u", "max_val": 0.3 }))), 16);
}

#[test]
fn a_sidecar_does_not_skip_a_file_whose_only_point_in_the_region_is_on_its_edge() {
    let folder = Folder::new();
    for step in 0..30 {
        let x = typed(EAST, step);
        let file = folder.write(&format!("{step}.las"), Las::new(1, ground(&[[x, 5.0, 1.0]])).bytes());
        let job = Job::read([file]).option("sidecars", "beside");
        assert_eq!(count(&job), 1);
        for edges in [[x - 1.0, x, 0.0, 9.0], [x, x + 1.0, 0.0, 9.0]] {
            assert_eq!(count(&job.clone().option("region", json!(edges))), 1, "{edges:?}");
        }
    }
}

#[test]
fn longitudes_a_turn_away_are_on_the_same_edges() {
    let folder = Folder::new();
    let text: String = (0..30).map(|step| format!("{} 5 1\n", typed(350.0, step))).collect();
    let job = Job::read([folder.write("a.xyz", text)]).option("src_srs", 4326);
    for first in 0..24 {
        let edges = [typed(-10.0, first), typed(-10.0, first + 5), 0.0, 9.0];
        assert_eq!(count(&job.clone().option("region", json!(edges))), 6);
        assert_eq!(
            count(&job.clone().pipe("vector_crop", json!({ "vector": polygon(edges).to_string() }))),
            6
        );
    }
}

#[test]
fn a_region_in_wgs_84_has_the_same_edges_on_a_datum_that_is_not_shifted() {
    let folder = Folder::new();
    let points: Vec<_> = (0..30).map(|step| [typed(-100.0, step), typed(40.0, step), 1.0]).collect();
    let job = folder.job(Las::new(1, ground(&points)).bytes()).option("src_srs", 4269);
    for first in 0..24 {
        let [x, y] = [-100.0, 40.0].map(|base| [typed(base, first), typed(base, first + 5)]);
        assert_eq!(count(&job.clone().option("region", json!([x, y].concat()))), 6, "from {first}");
    }
}

#[test]
fn text_that_is_scaled_keeps_its_edges() {
    let folder = Folder::new();
    let text: String = (0..30).map(|step| format!("{} 500 1\n", 12_000 + step)).collect();
    let job = Job::read([folder.write("a.xyz", text)]).option("x_scale", 0.01);
    for first in 0..24 {
        let edges = [typed(120.0, first), typed(120.0, first + 5), 0.0, 900.0];
        assert_eq!(count(&job.clone().option("region", json!(edges))), 6, "from {first}");
    }
}

#[test]
fn points_appended_beyond_a_large_files_bounds_are_found() {
    let folder = Folder::new();
    let mut points = vec![[1000.0, 1000.0, 1.0]; 1_000_010];
    points[1_000_007..].fill([2000.0, 1000.0, 2.0]);
    let plain = Las::new(0, ground(&points));
    for mut bytes in [plain.bytes(), plain.compressed(50_000).bytes()] {
        patch(&mut bytes, 179, &1000_f64.to_le_bytes());
        assert_eq!(
            columns(&folder.job(bytes).option("region", "1999/2001/999/1001")).unwrap()["z"],
            [2.0; 3]
        );
    }
}
