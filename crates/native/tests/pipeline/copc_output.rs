//! The octree of a written COPC, taken apart by the specification and decoded with the `laz` crate.

use std::{collections::HashSet, fs, io::Cursor};

use laz::{
    LazVlrBuilder,
    record::{LayeredPointRecordDecompressor, RecordDecompressor},
};
use serde_json::json;
use swathe_fixtures::{Las, ground, survey};
use swathe_native::ErrorCode;

use crate::support::*;

struct Tree {
    /// Each node's key, and its points in steps.
    nodes: Vec<([i32; 4], Vec<[i32; 3]>)>,
    pages: usize,
}

/// Writes `source` as COPC, and checks that each point is there once, within a node whose parent is listed.
fn tree_of(source: &Las) -> Tree {
    let folder = Folder::new();
    folder.convert(&folder.job(source.bytes()), "a.copc.laz", json!({})).unwrap();
    let file = fs::read(folder.path("a.copc.laz")).unwrap();
    let word = |at: usize| u64::from_le_bytes(file[at..at + 8].try_into().unwrap());
    let number = |bytes: &[u8], at: usize| i32::from_le_bytes(bytes[at..at + 4].try_into().unwrap());
    let [x, y, z, half] = [0, 8, 16, 24].map(|at| f64::from_bits(word(429 + at)));
    let items =
        LazVlrBuilder::default().with_point_format(6, source.extra_bytes.len() as u16).unwrap().build();

    let mut tree = Tree { nodes: Vec::new(), pages: 0 };
    let mut pages = vec![(word(469) as usize, word(477) as usize)];
    while let Some((start, bytes)) = pages.pop() {
        tree.pages += 1;
        for at in (start..start + bytes).step_by(32) {
            let key = [0, 4, 8, 12].map(|field| number(&file, at + field));
            let (start, bytes) = (word(at + 16) as usize, number(&file, at + 24) as usize);
            let Ok(count) = usize::try_from(number(&file, at + 28)) else {
                pages.push((start, bytes));
                continue;
            };
            let length = 30 + source.extra_bytes.len();
            let mut records = vec![0; count * length];
            let mut decoder = LayeredPointRecordDecompressor::new(Cursor::new(&file[start..start + bytes]));
            decoder.set_fields_from(items.items()).unwrap();
            decoder.decompress_many(&mut records).unwrap();
            let points = records.chunks(length).map(|record| [0, 4, 8].map(|at| number(record, at)));
            tree.nodes.push((key, points.collect()));
        }
    }

    let keys: HashSet<_> = tree.nodes.iter().map(|&(key, _)| key).collect();
    assert_eq!(keys.len(), tree.nodes.len());
    for ([depth, cell @ ..], points) in &tree.nodes {
        assert!(*depth == 0 || keys.contains(&[depth - 1, cell[0] / 2, cell[1] / 2, cell[2] / 2]));
        let side = 2.0 * half / 2_f64.powi(*depth);
        for (axis, centre) in [x, y, z].into_iter().enumerate() {
            let low = centre - half + side * f64::from(cell[axis]);
            let room = low - 1e-9 * half..low + side + 1e-9 * half;
            assert!(points.iter().all(|point| room.contains(&(f64::from(point[axis]) * source.scale))));
        }
    }
    let mut got: Vec<_> = tree.nodes.iter().flat_map(|(_, points)| points.clone()).collect();
    let mut want: Vec<_> =
        source.points.iter().map(|point| point.at.map(|at| (at / source.scale).round() as i32)).collect();
    [&mut got, &mut want].into_iter().for_each(|points| points.sort_unstable());
    assert!(got == want);
    tree
}

/// Long records, so that few of them fill a subtree.
fn bulky(points: &[[f64; 3]]) -> Las {
    Las { extra_bytes: vec![0; 220], ..Las::new(6, ground(points)) }
}

#[test]
fn each_upper_level_covers_all_the_ground_evenly() {
    let tree = tree_of(&survey(512, 512));
    for (depth, cell) in [(0, 400), (1, 200)] {
        let level = || tree.nodes.iter().filter(|(key, _)| key[0] == depth).flat_map(|(_, points)| points);
        let cells: HashSet<_> = level().map(|point| [point[0] / (2 * cell), point[1] / (2 * cell)]).collect();
        let across = (51_200 / (2 * cell)) as usize;
        assert!(cells.len() >= across * across && level().count() < 12 * across * across, "level {depth}");
    }
}

#[test]
fn points_that_fill_a_volume_make_no_large_node() {
    let mut random = fastrand::Rng::with_seed(1);
    let points: Vec<_> = (0..100_000).map(|_| [0; 3].map(|_| 100.0 * random.f64())).collect();
    let tree = tree_of(&bulky(&points));
    assert!(tree.nodes.iter().all(|(_, points)| points.len() * 250 < 9 << 20));
}

#[test]
fn clusters_of_every_size_make_a_deep_tree_of_several_pages() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut near = |reach: f64| [reach, reach, reach / 8.0].map(|reach| reach * random.f64() - 7.0);
    let reaches = [(2e7, 300), (2e5, 2_000), (2e3, 20_000), (20.0, 90_000)];
    let mut points: Vec<_> =
        reaches.iter().flat_map(|&(reach, count)| vec![reach; count]).map(&mut near).collect();
    random.shuffle(&mut points);
    let tree = tree_of(&bulky(&points));
    assert!(tree.pages > 1 && tree.nodes.iter().any(|(key, _)| key[0] > 16));
}

#[test]
fn points_at_one_place_share_a_node_up_to_a_limit() {
    assert_eq!(tree_of(&Las::new(0, ground(&[[1.0; 3]]))).nodes.len(), 1);
    assert_eq!(tree_of(&Las::new(6, vec![])).nodes, [([0; 4], vec![])]);
    tree_of(&Las::new(6, ground(&vec![[5.0; 3]; 120_000])));

    let folder = Folder::new();
    let heap = Las { extra_bytes: vec![0; 970], ..Las::new(6, ground(&vec![[5.0; 3]; 70_000])) };
    let result = folder.convert(&folder.job(heap.bytes()), "a.copc.laz", json!({}));
    assert_fails(result, ErrorCode::TooLarge, &["70,000 points are at one place"]);
}

#[test]
fn a_region_of_the_output_reads_little_of_it() {
    let folder = Folder::new();
    let job = folder.job(survey(800, 600).bytes());
    let (written, _) = folder.convert(&job, "a.copc.laz", json!({})).unwrap();
    let [want, got] =
        [job, written].map(|job| run(&job.option("region", "494010/494090/4877010/4877070")).unwrap());
    assert_eq!((got.points_used, got.warnings), (want.points_used, vec![]));
    assert!(got.points_read < want.points_read / 5);
}
