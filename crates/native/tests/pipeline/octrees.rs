//! Reading COPC and EPT.

use futures::{TryStreamExt, executor::block_on};
use serde_json::json;
use swathe_core::File;
use swathe_fixtures::{COPC_INFO, Octree, ground, patch};
use swathe_formats::{Bytes, Query, las, las_reader};
use swathe_native::{ErrorCode, Job, Result};

use crate::{counted::Counted, support::*};

pub const KINDS: [&str; 3] = ["copc", "laszip", "binary"];

pub fn job(folder: &Folder, tree: &Octree, kind: &str) -> Job {
    if kind == "copc" {
        return folder.job(tree.copc());
    }
    let paths: Vec<_> = tree
        .ept(kind)
        .into_iter()
        .map(|(name, bytes)| folder.write(&format!("{kind}/{name}"), bytes))
        .collect();
    Job::read([paths[0].clone()])
}

fn centimetres(points: impl Iterator<Item = [f64; 3]>) -> Vec<[i64; 3]> {
    let mut points: Vec<_> = points.map(|point| point.map(|value| (value * 100.0).round() as i64)).collect();
    points.sort_unstable();
    points
}

pub fn read(job: &Job) -> Result<Vec<[i64; 3]>> {
    let columns = columns(job)?;
    let count = columns.get("x").map_or(0, Vec::len);
    Ok(centimetres((0..count).map(|index| ["x", "y", "z"].map(|axis| columns[axis][index]))))
}

pub fn within(tree: &Octree, [west, east, south, north]: [f64; 4], depth: i32) -> Vec<[i64; 3]> {
    let points = tree.nodes.iter().filter(|(key, _)| key[0] <= depth).flat_map(|(_, points)| points);
    let is_inside = |[x, y, _]: &[f64; 3]| (west..=east).contains(x) && (south..=north).contains(y);
    centimetres(points.map(|point| point.at).filter(is_inside))
}

fn everything(tree: &Octree) -> Vec<[i64; 3]> {
    within(tree, [f64::MIN, f64::MAX, f64::MIN, f64::MAX], i32::MAX)
}

fn word(file: &[u8], at: usize) -> usize {
    u64::from_le_bytes(file[at..at + 8].try_into().unwrap()) as usize
}

#[test]
fn every_ept_gives_its_answers() {
    for (name, location, want) in corpus("ept") {
        let job = Job::read([location]);
        let got = scan(&job).unwrap();
        assert_eq!(got.count, want["count"], "{name}");
        // One tree states no code, and has the definition of this one.
        assert_eq!(got.epsg.map(u64::from).filter(|&code| code != 2994), want["epsg"].as_u64(), "{name}");
        assert_eq!(
            json!(got.classes.as_ref().filter(|classes| !classes.is_empty())),
            want["classes"],
            "{name}"
        );
        assert_eq!(json!(got.xy_unit), want["xy_unit"], "{name}");
        for (edge, want) in got.bounds.unwrap().iter().zip(want["bounds"].as_array().unwrap()) {
            assert!((edge - want.as_f64().unwrap()).abs() < 1e-8, "{name}");
        }
        let is_consistent = want["count"] == want["header_count"] && want["count"] == want["hierarchy_count"];
        assert_eq!(got.warnings.is_empty(), is_consistent, "{name}: {:?}", got.warnings);

        let points = columns(&job).unwrap();
        for (axis, coordinate) in ["x", "y", "z"].into_iter().enumerate() {
            let [scale, offset] = ["scale", "offset"].map(|key| want[key][axis].as_f64().unwrap());
            let sum: i64 =
                points[coordinate].iter().map(|value| ((value - offset) / scale).round() as i64).sum();
            assert_eq!(sum, want["sum_raw_xyz"][axis].as_i64().unwrap(), "{name}: {coordinate}");
        }
        let intensity = points.get("intensity").map(|values| values.iter().sum::<f64>());
        assert_eq!(intensity, want["sum_intensity"].as_f64(), "{name}");
    }
}

#[test]
fn public_copc_is_read_through_its_octree() {
    for (name, location, _) in corpus("las").into_iter().filter(|(_, _, want)| want["copc"] == true) {
        let got = scan(&Job::read([location])).unwrap();
        assert_eq!(got.format.as_deref(), Some("COPC 1.0"), "{name}");
        assert!(!got.warnings.iter().any(|warning| warning.contains("octree")), "{name}: {:?}", got.warnings);
    }
}

#[test]
fn regions_and_resolutions_give_exactly_their_points() {
    let (folder, tree, mut random) =
        (Folder::new(), Octree::random(1024.0, 3, 60), fastrand::Rng::with_seed(1));
    for kind in KINDS {
        let job = job(&folder, &tree, kind);
        assert_eq!(read(&job).unwrap(), everything(&tree));
        // The root's spacing is 128.
        for (resolution, depth) in
            [(0.0, 3), (500.0, 0), (128.0, 0), (127.0, 1), (64.0, 1), (40.0, 2), (1e-9, 3)]
        {
            let [x, y] = [0; 2].map(|_| f64::from(random.u8(..6)) * 128.0 + 0.005);
            let region = [x, x + 300.0, y, y + 256.0];
            let job = job.clone().option("resolution", resolution);
            assert_eq!(info(&job).unwrap().count, (0..=depth).map(|depth| 60 << (2 * depth)).sum::<u64>());
            assert_eq!(
                read(&job.option("region", json!(region))).unwrap(),
                within(&tree, region, depth),
                "{kind}"
            );
        }
        assert_fails(read(&job.option("resolution", -1)), ErrorCode::InvalidArgument, &["resolution"]);
    }
}

#[test]
fn a_region_that_meets_no_node_is_an_error() {
    let (folder, tree) = (Folder::new(), Octree::random(1024.0, 1, 5));
    for kind in KINDS {
        let job = job(&folder, &tree, kind).option("region", json!([5000, 5100, 5000, 5100]));
        assert_fails(run(&job), ErrorCode::NoData, &["5000/5100/5000/5100", "the data spans"]);
    }
}

#[test]
fn resolution_without_an_octree_is_reported() {
    let folder = Folder::new();
    let job = folder.job(swathe_fixtures::Las::new(6, ground(&[[1.0; 3]])).bytes()).option("resolution", 5);
    assert_warns(&run(&job).unwrap().warnings, "`resolution` needs an octree");
}

#[test]
fn a_hundredth_of_the_ground_takes_under_a_twentieth_of_the_file() {
    let counted = Counted::new(Octree::random(1000.0, 5, 1000).copc());
    let file: &dyn File = &counted;
    let reader = block_on(las_reader::open(file, las::LasArgs::default())).unwrap();
    assert!(counted.bytes.take() < 20_000);
    let query = Query { region: Some(vec![[520.0, 620.0, 270.0, 370.0].into()]), ..Query::default() };
    for piece in block_on(reader.pieces(file, &query).try_collect::<Vec<_>>()).unwrap() {
        let Bytes::Ranges(ranges) = piece.bytes else { panic!("nodes are ranges") };
        block_on(file.gather(&ranges)).unwrap();
    }
    assert!(
        (file.size() / 100..file.size() / 20).contains(&counted.bytes.get()),
        "{:?} of {}",
        counted.bytes,
        file.size()
    );
}

#[test]
fn a_region_fetches_no_other_tile_or_page() {
    let (folder, tree, region) = (Folder::new(), Octree::random(1024.0, 3, 5), [10.0, 200.0, 10.0, 200.0]);
    let job = job(&folder, &tree, "binary");
    for name in ["ept-hierarchy/2-1-0-0.json", "ept-data/1-1-1-0.bin"] {
        std::fs::remove_file(folder.path(&format!("binary/{name}"))).unwrap();
    }
    assert_eq!(read(&job.clone().option("region", json!(region))).unwrap(), within(&tree, region, 3));
    assert_fails(run(&job), ErrorCode::Damaged, &["is missing"]);
}

#[test]
fn empty_nodes_are_descended_and_junk_after_a_name_is_ignored() {
    let (folder, mut tree) = (Folder::new(), Octree::random(1024.0, 3, 5));
    tree.nodes.iter_mut().filter(|(key, _)| key[0] % 2 == 0).for_each(|(_, points)| points.clear());
    for kind in KINDS {
        assert_eq!(read(&job(&folder, &tree, kind)).unwrap(), everything(&tree), "{kind}");
    }
    let mut file = tree.copc();
    for user in [377, word(&file, 235) + 2] {
        patch(&mut file, user + 5, &[0xff; 11]);
    }
    let got = scan(&folder.job(file)).unwrap();
    assert_eq!((got.count, got.format.as_deref()), (5 * (4 + 64), Some("COPC 1.0")));
}

#[test]
fn a_damaged_hierarchy_is_named_and_can_be_done_without() {
    let (folder, tree) = (Folder::new(), Octree::random(1024.0, 2, 20));
    let whole = tree.copc();
    // The root's page lists five nodes, then sixteen links.
    let root = word(&whole, COPC_INFO + 40);
    let (node, link) = (root + 32, root + 5 * 32);
    let number = |number: i32| number.to_le_bytes().to_vec();
    for (at, bytes, phrase) in [
        (link + 16, whole[COPC_INFO + 40..][..12].to_vec(), "cycle"),
        (root + 28, number(-1), "cycle"),
        (node + 28, number(i32::MAX), "2,147,483,647"),
        (node + 28, number(-2), "-2 points"),
        (node + 28, number(19), "claims 420 points, but the hierarchy lists 419"),
        (link + 28, number(0), "claims 420 points, but the hierarchy lists 400"),
        (node + 16, whole[root + 16..][..8].to_vec(), "overlap"),
        (node + 24, number(-5), "cannot be the -5 bytes"),
        (node, vec![0; 16], "twice"),
        (node + 4, number(2), "no node of an octree"),
        (link + 24, number(1 << 30), "page of node 2-0-0-0"),
    ] {
        let mut file = whole.clone();
        patch(&mut file, at, &bytes);
        let job = folder.job(file);
        assert_fails(run(&job), ErrorCode::Damaged, &[phrase, "recover=true"]);
        let job = job.option("recover", true);
        assert_eq!(read(&job).unwrap(), everything(&tree), "{phrase}");
        assert_warns(&run(&job).unwrap().warnings, "plain LAZ");
    }
}

#[test]
fn a_copc_that_is_cut_short_fails_at_once_and_gives_up_its_whole_nodes() {
    let (folder, mut file) = (Folder::new(), Octree::random(1024.0, 2, 20).copc());
    let third_node = word(&file, word(&file, COPC_INFO + 40) + 2 * 32 + 16);
    file.truncate(third_node + 50);
    let job = folder.job(file);
    assert_fails(info(&job), ErrorCode::Damaged, &["cut short", "recover=true"]);
    assert_eq!(read(&job.option("recover", true)).unwrap().len(), 40);
}

#[test]
fn points_that_left_their_nodes_are_not_lost() {
    let (folder, region) = (Folder::new(), [600.005, 900.005, 100.005, 400.005]);
    let moved = |shift: fn([f64; 3]) -> [f64; 3]| {
        let mut tree = Octree::random(1024.0, 3, 20);
        tree.nodes.values_mut().flatten().for_each(|point| point.at = shift(point.at));
        tree
    };
    // The header gives the first away, and a sample of points the second.
    for tree in [moved(|[x, y, z]| [x + 500.0, y, z]), moved(|[x, y, z]| [1024.0 - x, y, z])] {
        let job = job(&folder, &tree, "copc").option("region", json!(region));
        assert_eq!(read(&job).unwrap(), within(&tree, region, 3));
        assert_warns(&run(&job).unwrap().warnings, "a region skips no node");
    }
    let mut tree = moved(|point| point);
    tree.nodes.values_mut().for_each(|points| points[7].at[0] = 700.0);
    for kind in KINDS {
        let job = job(&folder, &tree, kind).option("region", json!(region));
        assert_fails(run(&job), ErrorCode::Damaged, &["its points span", "trust_octree=false"]);
        assert_eq!(read(&job.option("trust_octree", false)).unwrap(), within(&tree, region, 3));
    }
}

#[test]
fn a_tile_outranks_its_count() {
    let (folder, tree) = (Folder::new(), Octree::random(1024.0, 0, 5));
    for kind in ["laszip", "binary"] {
        let job = job(&folder, &tree, kind);
        folder.write(&format!("{kind}/ept-hierarchy/0-0-0-0.json"), r#"{"0-0-0-0": 6}"#);
        assert_eq!(read(&job).unwrap(), everything(&tree));
        assert_warns(
            &run(&job).unwrap().warnings,
            "node 0-0-0-0 gives 5 points, where the hierarchy lists 6",
        );
    }
    let job = job(&folder, &tree, "binary");
    folder.write("binary/ept-data/0-0-0-0.bin", &tree.ept("binary")[2].1[..4 * 14 + 3]);
    assert_fails(run(&job), ErrorCode::Damaged, &["0-0-0-0.bin", "recover=true"]);
    assert_eq!(read(&job.option("recover", true)).unwrap().len(), 4);
}

#[test]
fn recovery_leaves_out_a_missing_or_zeroed_tile_and_says_so() {
    for (kind, ending) in [("laszip", "laz"), ("binary", "bin")] {
        for (key, is_zeroed) in [([0; 4], true), ([0; 4], false), ([1, 1, 0, 0], true), ([1, 1, 0, 0], false)]
        {
            let (folder, mut tree) = (Folder::new(), Octree::random(1024.0, 1, 5));
            let job = job(&folder, &tree, kind);
            let name = format!("{}-{}-0-0.{ending}", key[0], key[1]);
            let path = folder.path(&format!("{kind}/ept-data/{name}"));
            if is_zeroed { std::fs::write(path, [0; 420]) } else { std::fs::remove_file(path) }.unwrap();
            assert_fails(run(&job), ErrorCode::Damaged, &[&name]);
            tree.nodes.remove(&key);
            let job = job.option("recover", true);
            assert_eq!(read(&job).unwrap(), everything(&tree));
            for job in [job.clone(), job.option("region", json!([1, 1000, 1, 1000]))] {
                assert_warns(&run(&job).unwrap().warnings, &format!("{name} is left out"));
            }
        }
    }
}

#[test]
fn withheld_points_of_a_tree_stay_out_of_a_grid() {
    let (folder, mut tree) = (Folder::new(), Octree::random(1024.0, 0, 5));
    tree.nodes.values_mut().for_each(|points| (points[0].flags, points[1].flags) = (4, 11));
    for kind in KINDS {
        let dem = folder.grid(&job(&folder, &tree, kind), json!({ "inc": 64 })).unwrap();
        assert_eq!(dem.summary.points_used, 4, "{kind}");
    }
}

#[test]
fn a_description_is_checked_and_its_codes_give_a_crs() {
    let (folder, tree) = (Folder::new(), Octree::random(1024.0, 0, 5));
    let job = job(&folder, &tree, "binary");
    let with = |old: &str, new: &str| {
        folder.write("binary/ept.json", String::from_utf8_lossy(&tree.ept("binary")[0].1).replace(old, new));
        info(&job)
    };
    assert_fails(with("binary", "draco"), ErrorCode::Unsupported, &["draco"]);
    assert_fails(with(r#""json""#, r#""gzip""#), ErrorCode::Unsupported, &["gzip"]);
    assert_fails(with(r#""Z""#, r#""H""#), ErrorCode::Damaged, &["no dimension Z"]);
    assert_fails(with("schema", "scheme"), ErrorCode::Damaged, &["`schema`"]);
    let got = with("{}", r#"{"authority": "EPSG", "horizontal": "6339", "vertical": "5703"}"#).unwrap();
    assert_eq!(got.epsg, Some(6339));
    assert!(got.dataset.vertical_datum.unwrap().contains("88"));
}
