//! Statistics that need every value of a zone, when those do not fit in memory.

use serde_json::json;
use swathe_fixtures::{Server, Tiff};
use swathe_native::{ErrorCode, Figure, Job, Swathe};

use crate::{
    support::*,
    zonal::{cells, outcomes},
};

fn figures(job: &Job, memory: &str) -> Vec<Vec<Figure>> {
    let outcomes = outcomes(&Swathe::default(), &job.clone().option("memory", memory));
    outcomes.unwrap().into_iter().map(Result::unwrap).collect()
}

#[test]
fn memory_changes_no_bit_and_no_tile_is_read_twice() {
    let folder = Folder::new();
    let server = Server::honest(folder.path(""));
    // Values repeat from tile to tile. Each zone has about 5 MiB of them, and 96M leaves 6 for all.
    let value = |column: u32, row: u32| ((row * 512 + column) * 7 % 300_007) as f32 - 1000.0;
    let raster = Tiff::floats([512, 1024], [256, 256], value);
    let areas = json!([cells([0.0, 512.0, 0.0, 1024.0]), cells([0.3, 511.9, 0.7, 1023.1])]);
    let job = folder.zonal(areas, &raster, "median,p100,p0,p37.5,majority,minority,mean");
    let job = job.option("url", format!("{}/raster.tif", server.url));
    let least = figures(&job, "96M");
    assert_eq!(server.take_bytes() >> 21, 1);
    assert_eq!(least, figures(&job, "4G"));

    let mut sorted: Vec<_> = (0..512 * 1024).map(|cell| f64::from(value(cell % 512, cell / 512))).collect();
    sorted.sort_by(f64::total_cmp);
    let want = [sorted[262_143].midpoint(sorted[262_144]), sorted[524_287], sorted[0]];
    assert_eq!(least[0][..3], want.map(|value| Figure::Number(Some(value))));
}

#[test]
fn a_list_that_does_not_fit_is_refused_with_the_memory_that_will_do() {
    let folder = Folder::new();
    let raster = Tiff::floats([512, 1024], [256, 256], |column, row| (row * 512 + column) as f32);
    let job = folder.zonal(cells([0.0, 512.0, 0.0, 1024.0]), &raster, "unique");
    let refused = outcomes(&Swathe::default(), &job.clone().option("memory", "96M")).unwrap().remove(0);
    let memory = refused.as_ref().unwrap_err().remedies[0].value.clone().unwrap();
    assert_fails(refused, ErrorCode::TooLarge, &["524,288 distinct values"]);
    assert!(figures(&job, &memory)[0] == [Figure::Values((0..524_288).map(f64::from).collect())]);
}

#[test]
fn lists_that_fit_only_apart_come_in_smaller_batches() {
    let folder = Folder::new();
    // Each list takes 1 MiB, and 96M leaves 12 for those of a batch.
    let raster = Tiff::floats([256, 256], [256, 256], |column, row| (row * 256 + column) as f32);
    let areas = (0..16).map(|top| cells([0.0, 256.0, top.into(), 256.0])).collect();
    let rows = figures(&folder.zonal(areas, &raster, "freq_hist"), "96M");
    assert_eq!(rows.len(), 16);
    for (row, top) in rows.iter().zip(0..) {
        assert!(
            *row == [Figure::Frequencies((top * 256..65_536).map(|value| [value.into(), 1.0]).collect())]
        );
    }
}

#[test]
fn cells_that_are_said_to_be_depths_are_measured_as_heights() {
    let folder = Folder::new();
    let raster = Tiff::floats([2, 1], [16, 16], |column, _| column as f32 + 1.0);
    let job = folder.zonal(cells([0.0, 2.0, 0.0, 1.0]), &raster, "min").option("z_positive", "down");
    for (job, want) in
        [(job.clone(), -2.0), (job.clone().option("z_scale", -1), -2.0), (job.option("z_offset", 1), -3.0)]
    {
        assert_eq!(figures(&job, "4G"), [[Figure::Number(Some(want))]]);
    }
}
