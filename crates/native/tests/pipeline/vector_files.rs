//! Files of features, as regions, clips and zones.

use serde_json::{Value, json};
use swathe_fixtures::{Las, Server, Tiff, ground};
use swathe_native::{ErrorCode, Job, Swathe};

use crate::{support::*, zonal::polygon};

/// A `.shp` with a unit square from each of these numbers on both axes, by Esri's technical description.
fn squares(corners: &[f64]) -> Vec<u8> {
    let record = |&low: &f64| {
        let high = low + 1.0;
        let doubles = |numbers: &[f64]| numbers.iter().flat_map(|number| number.to_le_bytes()).collect();
        let parts: [Vec<u8>; 4] = [
            [0, 0, 0, 1, 0, 0, 0, 64, 5, 0, 0, 0].into(),
            doubles(&[low, low, high, high]),
            [1_u32, 5, 0].map(u32::to_le_bytes).concat(),
            doubles(&[low, low, low, high, high, high, high, low, low, low]),
        ];
        parts.concat()
    };
    let words = (50 + 68 * corners.len() as u32).to_be_bytes();
    let header = [&[0, 0, 0x27, 0x0a][..], &[0; 20], &words, &[0; 72]].concat();
    header.into_iter().chain(corners.iter().flat_map(record)).collect()
}

/// A `.dbf` with one field of four bytes, `id`. Each row begins with its mark of deletion.
fn table(kind: u8, rows: &[&[u8; 5]]) -> Vec<u8> {
    let mut head = [0; 65];
    (head[8], head[10], head[32], head[33], head[43], head[48], head[64]) =
        (65, 5, b'i', b'd', kind, 4, b'\r');
    head.into_iter().chain(rows.iter().flat_map(|row| **row)).collect()
}

fn points(folder: &Folder) -> Job {
    folder.job(Las::new(1, ground(&[[0.5, 0.5, 1.0], [2.5, 2.5, 2.0]])).bytes())
}

fn labels(folder: &Folder, areas: &str) -> Value {
    let raster = folder.write("a.tif", Tiff::floats([1, 1], [16, 16], |_, _| 0.0).bytes());
    let job = Job::read([areas]).option("url", raster).option("label", "id");
    Swathe::default().prepare_zonal(&job).unwrap().tasks().map(|task| task.label.clone()).collect()
}

#[test]
fn a_clip_leaves_out_deleted_shapes_and_refuses_a_file_cut_between_two() {
    let (folder, shapes) = (Folder::new(), squares(&[0.0, 2.0]));
    let job = points(&folder).pipe("vector_crop", json!({ "vector": folder.write("a.shp", &shapes) }));
    assert_eq!(columns(&job).unwrap()["z"], [1.0, 2.0]);
    folder.write("a.dbf", table(b'N', &[b"*   1", b"    2"]));
    assert_eq!(columns(&job).unwrap()["z"], [2.0]);
    folder.write("a.shp", &shapes[..236]);
    assert_fails(columns(&job), ErrorCode::Damaged, &["a.shp", "cut short"]);
}

#[test]
fn the_index_says_which_shapes_count() {
    // The first shape was edited, and its new form written at the end.
    let (folder, shapes) = (Folder::new(), squares(&[0.0, 4.0, 2.0]));
    let index = |records: &[u32]| {
        let mut header = shapes[..100].to_vec();
        header[24..28].copy_from_slice(&(50 + 4 * records.len() as u32).to_be_bytes());
        let entries = records.iter().flat_map(|record| [50 + 68 * record, 64]).flat_map(u32::to_be_bytes);
        header.into_iter().chain(entries).collect::<Vec<_>>()
    };
    let job = points(&folder).pipe("vector_crop", json!({ "vector": folder.write("a.shp", &shapes) }));
    folder.write("a.shx", index(&[2, 1]));
    folder.write("a.dbf", table(b'N', &[b"    1", b"    2"]));
    assert_eq!(columns(&job).unwrap()["z"], [2.0]);
    for damaged in [&index(&[2, 1])[..108], &index(&[3]), &index(&[0; 9]), b""] {
        folder.write("a.shx", damaged);
        assert_fails(columns(&job), ErrorCode::Damaged, &["a.shp", "its .shx"]);
    }
}

#[test]
fn the_files_beside_a_shapefile_may_end_in_either_case() {
    for [shp, dbf, cpg] in [["a.shp", "a.DBF", "a.CPG"], ["a.SHP", "a.dbf", "a.CPG"]] {
        let folder = Folder::new();
        folder.write(dbf, table(b'C', &[b" \xc4\xe0  "]));
        folder.write(cpg, "1251");
        assert_eq!(labels(&folder, &folder.write(shp, squares(&[0.0]))), json!(["Да"]));
    }
}

#[test]
fn labels_are_read_in_their_code_page_and_as_dbase_writes_numbers() {
    let folder = Folder::new();
    let areas = folder.write("a.shp", squares(&[0.0, 2.0]));
    folder.write("a.dbf", table(b'N', &[b" 0007", b"   .5"]));
    assert_eq!(labels(&folder, &areas), json!([7, 0.5]));
    folder.write("a.dbf", table(b'C', &[b" \xc4\xe0  ", b" a   "]));
    assert_eq!(labels(&folder, &areas)[0], "Äà");
    // As Python's codecs decode those bytes.
    for (cpg, want) in [("1251", "Да"), ("ANSI 1251\r\n", "Да"), ("88595", "Фр"), ("ISO-8859-7", "Δΰ")]
    {
        folder.write("a.cpg", cpg);
        assert_eq!(labels(&folder, &areas)[0], want, "{cpg}");
    }
}

#[test]
fn a_signed_url_is_read_and_never_shown() {
    let folder = Folder::new();
    folder.write("a.geojson", polygon([0.0, 1.0, 0.0, 1.0]).to_string());
    folder.write("a.shp", squares(&[0.0]));
    folder.write("a.dbf", table(b'N', &[b"    9"]));
    folder.write("bad.geojson", "{");
    folder.write("empty.geojson", "[]");
    let server = Server::honest(folder.path(""));
    let url = |name: &str| format!("{}/{name}?sig=secret.1", server.url.replace("://", "://me:secret@"));
    let jobs = |name: &str| {
        [
            points(&folder).option("region", url(name)),
            points(&folder).pipe("vector_crop", json!({ "vector": url(name) })),
        ]
    };
    for job in ["a.geojson", "a.shp"].into_iter().flat_map(jobs) {
        assert_eq!(columns(&job).unwrap()["z"], [1.0]);
    }
    assert_eq!(labels(&folder, &url("a.shp")), json!([9]));
    for job in ["bad.geojson", "empty.geojson", "missing.kml", "a.dbf"].into_iter().flat_map(jobs) {
        let error = run(&job).unwrap_err().to_string();
        assert!(error.contains(&server.url) && !error.contains("secret"), "{error}");
    }
}
