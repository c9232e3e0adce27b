//! Public files, against the answers of laspy and PDAL.

use serde_json::json;
use swathe_native::{ErrorCode, Job};

use crate::support::*;

#[test]
fn every_las_file_gives_its_answers() {
    for (name, location, want) in corpus("las") {
        let mut job = Job::read([location]);
        if want["count"] != want["header_count"] {
            assert_fails(info(&job), ErrorCode::Damaged, &[&name, "1,065"]);
            job = job.option("recover", true);
        }
        let got = scan(&job).unwrap();
        assert_eq!(
            (json!(got.count), json!(got.classes)),
            (want["count"].clone(), want["classes"].clone()),
            "{name}"
        );
        assert_eq!(json!(got.epsg), want["epsg"], "{name}");
        assert_eq!(got.bounds.is_none(), want["bounds"].is_null(), "{name}");
        for (edge, want) in got.bounds.iter().flatten().zip(want["bounds"].as_array().into_iter().flatten()) {
            assert!((edge - want.as_f64().unwrap()).abs() < 1e-8, "{name}");
        }
        for (unit, key) in [(got.dataset.xy_unit, "xy_unit"), (got.dataset.z_unit, "z_unit")] {
            let want = want[key].as_str().map(str::to_lowercase);
            assert!(want.is_none() || unit.map(|unit| unit.to_lowercase()) == want, "{name}: {key}");
        }

        let points = columns(&job).unwrap();
        let column = |name: &str| points.get(name).into_iter().flatten();
        for (axis, coordinate) in ["x", "y", "z"].iter().enumerate() {
            let [scale, offset] = ["scale", "offset"].map(|key| want[key][axis].as_f64().unwrap());
            let sum: i64 = column(coordinate).map(|value| ((value - offset) / scale).round() as i64).sum();
            assert_eq!(sum, want["sum_raw_xyz"][axis].as_i64().unwrap(), "{name}: {coordinate}");
        }
        for (own, key) in [("intensity", "sum_intensity"), ("withheld", "withheld")] {
            assert_eq!(column(own).sum::<f64>(), want[key].as_f64().unwrap(), "{name}: {own}");
        }
    }
}
