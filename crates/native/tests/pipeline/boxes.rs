//! Running a region of several boxes again.

use swathe_fixtures::{Las, Server, ground};
use swathe_native::{ErrorCode, Job, Summary};

use crate::support::*;

const WEST: &str = "n51x00_e010x00/points.xyz";
const EAST: &str = "n51x00_e011x00/points.xyz";

fn tile(x: f64, z: f64) -> Vec<u8> {
    Las::new(1, ground(&[[x, 50.5, z]])).bytes()
}

fn two_boxes() -> Folder {
    let folder = Folder::new();
    folder.write("in/a.las", tile(10.5, 1.0));
    folder.write("in/b.las", tile(11.5, 2.0));
    folder
}

fn recipe(folder: &Folder, input: &str, hooks: &str) -> Job {
    folder.recipe(&format!(
        "region: [10/11/50/51, 11/12/50/51]\nmodules: ['@/{input}']\n\
         global_hooks: [{hooks} 'write:output=points.xyz']"
    ))
}

fn finished(job: &Job) -> Vec<u64> {
    let Summary { tiles, .. } = run(&job.clone().option("overwrite", true)).unwrap();
    tiles.iter().map(|tile| tile.summary.finished_boxes).collect()
}

fn heights(folder: &Folder, name: &str) -> Vec<f64> {
    let text = std::fs::read_to_string(folder.path(name)).unwrap();
    text.lines().map(|line| line.rsplit(' ').next().unwrap().parse().unwrap()).collect()
}

#[test]
fn a_second_run_does_only_the_boxes_that_lack_their_files() {
    // With paths alone, with entries, and with the outputs among the inputs.
    for (input, hooks) in [("in", ""), ("in", "audit, checksum,"), ("", "")] {
        let folder = two_boxes();
        let job = recipe(&folder, input, hooks).option("sidecars", "beside");
        let first = run(&job).unwrap();
        let again = run(&job).unwrap();
        assert_eq!(
            (first.finished_boxes, again.finished_boxes, again.points_read),
            (0, 2, 0),
            "{input} {hooks}"
        );
        assert_eq!(again.outputs, first.outputs);
        std::fs::remove_file(folder.path(EAST)).unwrap();
        let mended = run(&job).unwrap();
        assert_eq!((mended.finished_boxes, mended.points_used), (1, 1));
        assert_eq!([heights(&folder, WEST), heights(&folder, EAST)], [[1.0], [2.0]]);
        assert_eq!(finished(&job.option("refresh", true)), [0, 0]);
    }
}

#[test]
fn a_box_runs_again_if_anything_that_it_read_has_changed() {
    let folder = two_boxes();
    let crop = |east: f64| {
        let ring = [[10.0, 50.0], [east, 50.0], [east, 51.0], [10.0, 51.0], [10.0, 50.0]];
        folder.write("crop.json", serde_json::json!({ "type": "Polygon", "coordinates": [ring] }).to_string())
    };
    crop(12.0);
    folder.write("all.datalist", "in");
    let job = recipe(&folder, "all.datalist", "'vector_crop:vector=@/crop.json',");
    assert_eq!([finished(&job), finished(&job)], [[0, 0], [1, 1]]);

    folder.write("in/c.las", tile(11.75, 3.0));
    assert_fails(run(&job), ErrorCode::OutputExists, &["points.xyz"]);
    assert_eq!((finished(&job), heights(&folder, EAST)), (vec![0, 0], vec![2.0, 3.0]));
    crop(11.625);
    assert_eq!((finished(&job), heights(&folder, EAST)), (vec![0, 0], vec![2.0]));
    folder.write("in/a.las", Las::new(1, ground(&[[10.5, 50.5, 4.0], [10.5, 50.5, 5.0]])).bytes());
    assert_eq!((finished(&job), heights(&folder, WEST)), (vec![0, 0], vec![4.0, 5.0]));
    folder.write(WEST, "0 0 0\n");
    assert_eq!((finished(&job), heights(&folder, WEST)), (vec![0, 1], vec![4.0, 5.0]));
    folder.write("n51x00_e011x00/.swathe-finished.json", "{");
    assert_eq!(finished(&job), [1, 0]);

    let job = recipe(&folder, "all.datalist", "'vector_crop:vector=@/crop.json', 'range-z:max_z=4',");
    assert_eq!((finished(&job), heights(&folder, WEST)), (vec![0, 0], vec![4.0]));
}

#[test]
fn a_box_that_prints_or_passed_over_a_file_is_never_finished() {
    let folder = two_boxes();
    let job = recipe(&folder, "in", "pipe,");
    assert_eq!([finished(&job), finished(&job)], [[0, 0]; 2]);
    folder.write("in/broken.las", "LASF");
    let job = recipe(&folder, "in", "").option("ignoreFailures", true);
    assert_eq!([finished(&job), finished(&job)], [[0, 0]; 2]);
}

#[test]
fn a_recipe_from_a_url_finishes_its_boxes_and_misses_a_lost_download() {
    let (folder, served) = (Folder::new(), two_boxes());
    let server = Server::honest(served.path(""));
    let text = format!(
        "region: [10/11/50/51, 11/12/50/51]\nmodules: ['{}/in/a.las']\nglobal_hooks: [checksum]",
        server.url
    );
    served.write("theirs.yaml", text);
    let job =
        folder.words(&format!("{}/theirs.yaml", server.url)).option("sharedCache", folder.path("cache"));
    assert_eq!([finished(&job), finished(&job)], [[0, 0], [1, 1]]);
    std::fs::remove_file(folder.path("cache/url_fetcher/a.las")).unwrap();
    assert_eq!(finished(&job)[0], 0);
    assert_eq!(std::fs::read(folder.path("cache/url_fetcher/a.las")).unwrap(), tile(10.5, 1.0));
}

#[test]
fn a_box_runs_again_if_a_url_that_it_streamed_has_changed() {
    let (folder, served) = (Folder::new(), two_boxes());
    let server = Server::honest(served.path(""));
    let job = |query: &str| {
        let url = &server.url;
        folder.recipe(&format!(
            "region: [10/11/50/51, 11/12/50/51]\nmodules: ['{url}/in/a.las', '{url}/in/b.las{query}']\n\
             global_hooks: ['write:output=points.xyz']"
        ))
    };
    assert_eq!([finished(&job("")), finished(&job(""))], [[0, 0], [1, 1]]);
    served.write("in/b.las", tile(11.5, 7.0));
    assert_fails(run(&job("")), ErrorCode::OutputExists, &["points.xyz"]);
    assert_eq!((finished(&job("")), heights(&folder, EAST)), (vec![0, 0], vec![7.0]));

    // A signed URL may not be stored, so it cannot be checked.
    let signed = job("?token=secret");
    assert_eq!([finished(&signed), finished(&signed)], [[0, 0]; 2]);
    assert_eq!(run(&signed).unwrap().finished_boxes, 2);
    let record = std::fs::read_to_string(folder.path("n51x00_e011x00/.swathe-finished.json")).unwrap();
    assert!(!record.contains("secret"), "{record}");
}

#[test]
fn two_boxes_may_not_write_one_file() {
    let folder = two_boxes();
    for hook in ["'grid:inc=1,output=%outdir%/all.tif',", "'audit:file=../all.json',"] {
        let job = recipe(&folder, "in", hook).option("overwrite", true);
        assert_fails(
            run(&job),
            ErrorCode::InvalidArgument,
            &["two boxes would write", "all.", "%batch_name%"],
        );
    }
}

#[test]
fn a_box_does_not_replace_what_an_earlier_one_wrote() {
    for hook in ["'copy-artifact:match=points',", "'write:output=%outdir%/{name}.las',"] {
        let folder = two_boxes();
        let job = recipe(&folder, "in", hook).option("overwrite", true);
        // The second time, the first box is finished.
        for _ in 0..2 {
            assert_fails(run(&job), ErrorCode::InvalidArgument, &["two boxes would write", "%batch_name%"]);
        }
    }
    // Copies of the sources that they share are the same.
    let folder = two_boxes();
    assert_eq!(run(&recipe(&folder, "in", "copy-artifact,")).unwrap().tiles.len(), 2);
}

#[test]
fn a_box_does_not_read_what_another_wrote() {
    for (output, hooks) in [("clip.las", ""), ("clip.las", "audit,"), ("../%batch_name%.las", "")] {
        let folder = two_boxes();
        let job = folder.recipe(&format!(
            "region: [10/12/50/51, 11/12/50/51]\nmodules: ['@/']\nglobal_hooks: [{hooks} 'write:output={output}']"
        ));
        let used = |job: &Job| {
            run(job).unwrap().tiles.iter().map(|tile| tile.summary.points_used).collect::<Vec<_>>()
        };
        assert_eq!(used(&job), [2, 1]);
        if output == "clip.las" {
            assert_eq!(used(&job.option("refresh", true).option("overwrite", true)), [2, 1]);
        }
    }
}

#[test]
fn a_box_runs_again_if_its_modules_file_has_changed() {
    let folder = two_boxes();
    let define = |path: &str| {
        folder.write("modules/mine.yaml", format!("extends: file\nargs: {{path: '{}'}}", folder.path(path)))
    };
    folder.write("other.las", tile(10.5, 9.0));
    define("in/a.las");
    let job = folder.recipe(
        "region: [10/11/50/51, 11/12/50/51]\nmodules: [mine, '@/in/b.las']\nglobal_hooks: ['write:output=points.xyz']",
    );
    assert_eq!([finished(&job), finished(&job)], [[0, 0], [1, 1]]);
    define("other.las");
    assert_eq!((finished(&job), heights(&folder, WEST)), (vec![0, 0], vec![9.0]));
}

#[test]
fn a_module_with_no_points_in_a_box_leaves_it_to_the_others() {
    let folder = two_boxes();
    let summary = run(&folder.recipe(
        "region: [10/11/50/51, 11/12/50/51, 13/14/50/51]
modules: [{path: '@/in/a.las', hooks: ['grid:inc=0.5,output=own.tif', hillshade, 'focus:target=grid']}, '@/in/b.las']
global_hooks: ['write:output=points.xyz']",
    ))
    .unwrap();
    assert_eq!(summary.tiles.iter().map(|tile| tile.summary.outputs.len()).collect::<Vec<_>>(), [3, 1]);
    assert_eq!(heights(&folder, EAST), [2.0]);
    assert_warns(&summary.warnings, "n51x00_e011x00: local_fs: ");
}

/// The heights that the boxes write, which number the `points`.
fn shared_out(points: &[[f64; 2]], region: &str, crs: Option<u32>) -> Vec<f64> {
    let folder = Folder::new();
    let lines = points.iter().enumerate().map(|(number, [x, y])| format!("{x} {y} {number}\n"));
    folder.write("in.xyz", lines.collect::<String>());
    let job = folder
        .recipe(&format!("region: [{region}]\nmodules: ['@/in.xyz']\nglobal_hooks: ['write:output=o.xyz']"));
    let outputs = run(&crs.into_iter().fold(job, |job, crs| job.option("src_srs", crs))).unwrap().outputs;
    let mut all: Vec<_> = outputs.iter().flat_map(|output| heights(&folder, output)).collect();
    all.sort_by(f64::total_cmp);
    all
}

#[test]
fn a_point_on_a_shared_edge_or_corner_lands_in_one_box() {
    let points: Vec<_> =
        (0..49).map(|step| [1000.0 + f64::from(step % 7), 5000.0 + f64::from(step / 7)]).collect();
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..8 {
        // Each cut parts one box in two, so edges come to end on other edges.
        let mut boxes = vec![[1000, 1006, 5000, 5006]];
        for _ in 0..9 {
            let (place, axis) = (random.usize(..boxes.len()), 2 * random.usize(..2));
            let mut other = boxes[place];
            if other[axis + 1] - other[axis] > 1 {
                other[axis] = random.i32(other[axis] + 1..other[axis + 1]);
                boxes[place][axis + 1] = other[axis];
                boxes.push(other);
            }
        }
        random.shuffle(&mut boxes);
        let region =
            boxes.iter().map(|[w, e, s, n]| format!("{w}/{e}/{s}/{n}")).collect::<Vec<_>>().join(", ");
        assert_eq!(shared_out(&points, &region, None), Vec::from_iter((0..49).map(f64::from)), "{region}");
    }
    assert_eq!(shared_out(&[[1003.0, 5003.0]], "1000/1003/5000/5003, 1003/1006/5003/5006", None), [0.0]);
    assert_eq!(shared_out(&[[1003.0, 5001.0]], "1000/1004/5000/5003, 1003/1006/5000/5003", None), [0.0, 0.0]);
    let across = [[179.5, 1.0], [180.0, 1.0], [-180.0, 1.0], [-179.5, 1.0]];
    assert_eq!(shared_out(&across, "179/180/0/2, -180/-179/0/2", Some(4326)), [0.0, 1.0, 2.0, 3.0]);
}

#[test]
fn grids_of_neighbouring_boxes_count_a_shared_edge_once() {
    let folder = Folder::new();
    folder.write("in.xyz", (1000..1010).map(|x| format!("{x} 5001 1\n")).collect::<String>());
    // With the second size of cell, the first box's grid reaches past its edge.
    for inc in [1, 3] {
        let job = folder.recipe(&format!(
            "region: [1000/1005/5000/5006, 1005/1011/5000/5006]\nmodules: ['@/in.xyz']\n\
             global_hooks: ['grid:inc={inc},mode=count,output=n.tif']"
        ));
        let outputs = run(&job.option("overwrite", true)).unwrap().outputs;
        assert_eq!(
            outputs
                .iter()
                .flat_map(|output| cells(&folder, output, 0))
                .filter(|&count| count != NODATA)
                .sum::<f32>(),
            10.0
        );
    }
}

#[cfg(unix)]
#[test]
fn boxes_share_what_a_program_makes_of_their_source() {
    let folder = Folder::new();
    folder.write("a.las", Las::new(1, ground(&[[10.5, 50.5, 1.0], [11.5, 50.5, 2.0]])).bytes());
    let summary = run(&recipe(&folder, "a.las", "'exec:cmd=cp {file} {output}',")).unwrap();
    assert_eq!(Vec::from_iter(summary.tiles.iter().map(|tile| tile.summary.points_used)), [1, 1]);
    // Each box would make something else under one name.
    let job = recipe(&folder, "a.las", "'exec:cmd=env BOX=%batch_name% cp {file} {output},overwrite',");
    assert_fails(run(&job.option("overwrite", true)), ErrorCode::InvalidArgument, &["two boxes would write"]);
}
