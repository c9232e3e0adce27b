//! Damaged files fail with their name and the cause, and never give points that were not written.

use serde_json::json;
use swathe_fixtures::{Las, ground, patch, survey};
use swathe_native::{ErrorCode, Job};

use crate::support::*;

/// 400 points, in four chunks if compressed.
fn small(format: u8, compressed: bool) -> Las {
    Las { format, chunk_size: compressed.then_some(100), ..survey(20, 10) }
}

fn variants() -> [Las; 4] {
    [small(1, false), small(6, false), small(1, true), small(6, true)]
}

fn set_count(file: &mut [u8], count: u32) {
    let at = if file[25] == 4 { 247 } else { 107 };
    patch(file, at, &count.to_le_bytes());
}

fn points_start(file: &[u8]) -> usize {
    u32::from_le_bytes(file[96..100].try_into().unwrap()) as usize
}

fn table_start(file: &[u8]) -> usize {
    u64::from_le_bytes(file[points_start(file)..][..8].try_into().unwrap()) as usize
}

fn damaged_in_last_chunk() -> Vec<u8> {
    let mut file = survey(300, 250).bytes();
    let inside_last_chunk = table_start(&file) - 5000;
    patch(&mut file, inside_last_chunk, &[0x5a; 400]);
    file
}

#[test]
fn a_missing_record_is_never_invented() {
    let folder = Folder::new();
    let file = Las::new(1, ground(&[[1.0; 3], [2.0; 3], [3.0; 3]])).bytes();
    let job = folder.job(&file[..file.len() - 5]);
    assert_fails(info(&job), ErrorCode::Damaged, &["tile.las", "claims 3 points", "holds 2", "recover=true"]);
    let job = job.option("recover", true);
    assert_eq!(columns(&job).unwrap()["z"], [1.0, 2.0]);
    assert_warns(&run(&job).unwrap().warnings, "recovered 2 points");
}

#[test]
fn a_file_cut_anywhere_fails_and_recovers_only_true_points() {
    let folder = Folder::new();
    for las in variants() {
        let file = las.bytes();
        let all = columns(&folder.job(&file)).unwrap().remove("z").unwrap();
        let end = if las.chunk_size.is_some() { table_start(&file) } else { file.len() };
        for length in (0..end).step_by(end / 60).chain([end - 1]) {
            let job = folder.job(&file[..length]);
            assert_fails(info(&job), ErrorCode::Damaged, &["tile.las"]);
            if length >= points_start(&file) {
                let some = columns(&job.option("recover", true)).unwrap().remove("z").unwrap_or_default();
                assert!(
                    all.starts_with(&some) && (length < end - 1 || some.len() >= 300),
                    "{length} of {end}"
                );
            }
        }
    }
}

#[test]
fn a_wrong_count_is_an_error_in_either_direction() {
    let folder = Folder::new();
    for las in variants() {
        for count in [0, 150, 399, 401, u32::MAX] {
            let mut file = las.bytes();
            set_count(&mut file, count);
            let job = folder.job(file);
            assert_fails(scan(&job), ErrorCode::Damaged, &["tile.las"]);
            let recovered = scan(&job.option("recover", true)).unwrap().count;
            assert!((300..=400).contains(&recovered), "format {}, count {count}: {recovered}", las.format);
        }
    }
}

#[test]
fn absurd_header_fields_are_refused() {
    let folder = Folder::new();
    let fields: [(usize, &[u8]); 7] = [
        (94, &[9, 0]),
        (96, &[255; 4]),
        (100, &[255; 4]),
        (105, &[1, 0]),
        (131, &[0; 8]),
        (155, &[255; 8]),
        (247, &[255; 8]),
    ];
    for las in [small(6, false), small(6, true)] {
        for (at, bytes) in fields {
            let mut file = las.bytes();
            patch(&mut file, at, bytes);
            assert_fails(info(&folder.job(file)), ErrorCode::Damaged, &["tile.las"]);
        }
    }
    assert_fails(info(&folder.job("x,y,z\n1,2,3\n")), ErrorCode::Unsupported, &["tile.las", "not a LAS"]);
}

#[test]
fn chunks_are_read_in_order_without_their_table() {
    let folder = Folder::new();
    for las in [small(1, true), small(6, true)] {
        let file = las.bytes();
        let (start, table) = (points_start(&file), table_start(&file));
        let want = columns(&folder.job(&file)).unwrap();

        let mut absurd = file.clone();
        patch(&mut absurd, table + 4, &[255; 4]);
        let mut unwritten = file[..table].to_vec();
        patch(&mut unwritten, start, &(start as u64).to_le_bytes());
        for broken in [&file[..table], &absurd, &unwritten] {
            let job = folder.job(broken);
            assert_eq!(columns(&job).unwrap(), want);
            assert_warns(&info(&job).unwrap().warnings, "chunk table");
        }

        let mut streamed = [&file[..], &(table as u64).to_le_bytes()].concat();
        patch(&mut streamed, start, &[255; 8]);
        assert_eq!(
            scan(&folder.job(streamed)).map(|found| (found.count, found.dataset.warnings)),
            Ok((400, vec![]))
        );
    }
}

#[test]
fn a_damaged_chunk_fails_the_run_or_is_left_out_whole() {
    let folder = Folder::new();
    for las in [small(1, true), small(6, true)] {
        let mut file = las.bytes();
        let all = columns(&folder.job(&file)).unwrap().remove("z").unwrap();
        let inside_first_chunk = points_start(&file) + 110;
        patch(&mut file, inside_first_chunk, &[0x5a; 24]);
        let job = folder.job(file);
        assert_fails(
            folder.grid(&job, json!({ "inc": 1 })),
            ErrorCode::Damaged,
            &["tile.las", "recover=true"],
        );
        assert_eq!(folder.names(), ["tile.las"]);
        assert_eq!(columns(&job.option("recover", true)).unwrap()["z"], all[100..]);
    }
}

#[test]
fn a_file_that_fails_late_is_skipped_whole() {
    let folder = Folder::new();
    let late = damaged_in_last_chunk();
    let good = folder.write("b.laz", small(1, true).bytes());
    let job = Job::read([folder.write("a.laz", late), good, folder.path("absent.laz")])
        .option("ignoreFailures", true);
    let dem = folder.grid(&job, json!({ "inc": 1, "mode": "count", "classes": "all" })).unwrap();
    assert_eq!((dem.size, dem.filled().iter().sum::<f32>(), dem.summary.points_read), ([20, 10], 400.0, 400));
    let skipped: Vec<_> = dem.summary.skipped.iter().map(|skipped| skipped.code).collect();
    assert_eq!(skipped, [ErrorCode::NotFound, ErrorCode::Damaged]);

    let none = Job::read([folder.path("a.laz")]).option("ignoreFailures", true);
    assert_fails(run(&none), ErrorCode::Damaged, &["no input could be read", "a.laz"]);
}

#[test]
fn absurdly_many_columns_are_refused() {
    let (folder, file) = (Folder::new(), Las::new(1, ground(&[[1.0; 3]])));
    let with = |count| folder.job(Las { extra_bytes: vec![0; count], ..file.clone() }.bytes());
    assert_eq!(columns(&with(1000)).unwrap()["extra_byte_999"], [0.0]);
    assert_fails(info(&with(60_000)), ErrorCode::TooLarge, &["tile.las", "columns", "4096"]);
}

/// Four chunks, of which the first is damaged. That shows only when it is read.
fn with_a_bad_chunk() -> Vec<u8> {
    let mut file = small(1, true).bytes();
    let inside_first_chunk = points_start(&file) + 110;
    patch(&mut file, inside_first_chunk, &[0x5a; 24]);
    file
}

#[test]
fn a_skipped_input_is_not_replaced_by_the_output() {
    let (folder, file) = (Folder::new(), small(1, false).bytes());
    let job = Job::read([folder.write("cut.las", &file[..999]), folder.write("good.las", &file)]);
    let written = folder.convert(&job.option("ignoreFailures", true), "cut.las", json!({}));
    assert_fails(written, ErrorCode::InvalidArgument, &["cut.las", "also an input"]);
    assert_eq!(std::fs::read(folder.path("cut.las")).unwrap(), file[..999]);
}

#[test]
fn a_pass_over_only_damaged_sources_skips_them() {
    let folder = Folder::new();
    folder.write("bad.laz", with_a_bad_chunk());
    folder.write("good.laz", small(1, true).bytes());
    let stack = "@/good.laz @/bad.laz --global-hook multi_stack:res=1,classes=all,output=s.tif,state=sums";
    for (words, used) in [
        ("@/bad.laz --hook decimate:step=2 @/good.laz --hook range-z:min_z=-999", 400),
        ("@/bad.laz @/good.laz --hook decimate:step=2", 200),
        (stack, 400),
        (stack, 0),
    ] {
        let summary =
            run(&folder.words(words).option("ignoreFailures", true).option("overwrite", true)).unwrap();
        let skipped: Vec<_> = summary.skipped.iter().map(|skipped| skipped.code).collect();
        assert_eq!((summary.points_used, skipped), (used, vec![ErrorCode::Damaged]), "{words}");
    }
}

#[test]
fn a_sidecar_does_not_hide_what_recovery_lost() {
    let folder = Folder::new();
    let job = folder.job(damaged_in_last_chunk()).option("recover", true).option("sidecars", "beside");
    let recovered = run(&job).unwrap().points_read;
    let part = run(&job.option("region", "494000/494010/4877000/4877010")).unwrap();
    assert!(part.points_read <= recovered && recovered < 150_000);
    assert_warns(&part.warnings, "header claims 150,000");
}
