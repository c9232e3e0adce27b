//! Small, sound files of the formats of surveys: S-57, MB-System's, file geodatabases and Erdas Imagine.

use crate::{
    host::Files,
    samples::{Sample, WKT},
};

/// The bytes of some numbers of any types, each little-endian. A number with no stated type is an `i32`.
macro_rules! little {
    ($($number:expr),+) => { [$(bytemuck::bytes_of(&$number)),+].concat() };
}

/// A sample for each of `files`, with the others beside it.
fn each_of(files: &[(&str, Vec<u8>)]) -> Vec<Sample> {
    let all: Files = files.iter().map(|(name, bytes)| ((*name).to_owned(), bytes.clone())).collect();
    files.iter().map(|(name, bytes)| Sample::new(name, bytes.clone()).beside(&all)).collect()
}

fn iso_record(kind: char, fields: &[(&str, &[u8])]) -> Vec<u8> {
    let (mut directory, mut area) = (String::new(), Vec::new());
    for (tag, bytes) in fields {
        directory += &format!("{tag}{:03}{:03}", bytes.len() + 1, area.len());
        area.extend([bytes, &b"\x1e"[..]].concat());
    }
    let start = 25 + directory.len();
    [format!("{:05} {kind}     {start:05}   3304{directory}\x1e", start + area.len()).into_bytes(), area]
        .concat()
}

/// A cell, and an update that replaces a sounding and a pointer.
pub fn charts() -> Vec<Sample> {
    let file = |update: u8, records: &[&[(&str, &[u8])]]| {
        let identity = format!("\n\x01\0\0\0\x01\x05a\x1f1\x1f{update}\x1f");
        let head = [
            iso_record('L', &[("DSID", b"EXPP(b11,b14)")]),
            iso_record('D', &[("DSID", identity.as_bytes())]),
        ];
        head.into_iter().chain(records.iter().map(|fields| iso_record('D', fields))).flatten().collect()
    };
    let sounding = |step: i32| little!(440_460_000 + 90 * step, -1_230_749_000 + 200 * step, 50 + step);
    let soundings: Vec<u8> = (0..6).flat_map(sounding).collect();
    let parameters =
        [b"\x14\x01\0\0\0\x02\x10\x0c\0\0\0\0\x01\x01\x01\x01", &little!(10_000_000, 10)[..]].concat();
    let (pointer, replace) = (("FSPT", &b"n\x01\0\0\0\xff\xff\xff"[..]), b"\x03\x01\0\x01\0");
    let base: [&[(&str, &[u8])]; 3] = [
        &[("DSPM", &parameters)],
        &[("VRID", b"n\x01\0\0\0\x01\0\x01"), ("SG3D", &soundings)],
        &[("FRID", b"d\x01\0\0\0\x01\x02\x81\0\x01\0\x01"), ("ATTF", b"}\x001\x1f"), pointer],
    ];
    let update: [&[(&str, &[u8])]; 2] = [
        &[("VRID", b"n\x01\0\0\0\x02\0\x03"), ("SGCC", replace), ("SG3D", &sounding(7))],
        &[("FRID", b"d\x01\0\0\0\x01\x02\x81\0\x02\0\x03"), ("FSPC", replace), pointer],
    ];
    each_of(&[("a.000", file(0, &base)), ("a.001", file(1, &update))])
}

/// Pings of three beams, in a new version and an old one.
pub fn pings() -> Vec<Sample> {
    let shorts = |numbers: &[i16]| numbers.iter().flat_map(|number| number.to_be_bytes()).collect::<Vec<_>>();
    let beams = [vec![0, 5, 0], shorts(&[900, 950, 990, -40, 0, 40, 1, 2, 3])].concat();
    let place = [1e9, -123.0748, 44.046, 2.0, 9.0].map(f64::to_be_bytes).concat();
    let scales = [0.01, 0.1, 0.0].map(f32::to_be_bytes).concat();
    let new = [b"V4", &place[..], &[0; 28], &shorts(&[3, 0, 0, 0]), &scales, &beams].concat();
    let header = shorts(&[
        1999, 1, 0, 0, 0, 14_215, 5120, 8042, 7600, 900, 0, 3, 0, 0, 10, 100, 0, 2000, 0, 0, 0, 0, 0,
    ]);
    let old = [b"DD", &header[..], &beams].concat();
    [new, old].map(|ping| Sample::new("a.fbt", [b"cc", &[b' '; 128][..], &ping.repeat(3)].concat())).into()
}

/// A table, and its index. Each field is a name, and its type and what follows that.
fn table(flags: u32, fields: &[(&str, &[u8])], rows: &[Vec<u8>]) -> [Vec<u8>; 2] {
    let mut described = little!(4, flags, fields.len() as u16);
    for (name, rest) in fields {
        described.extend([&[name.len() as u8], &utf16(name)[..], &[0], rest].concat());
    }
    let count = rows.len() as u32;
    let mut table =
        [little!(3, count, 0, 5, 0_u64, 0_u64, 40_u64, described.len() as u32), described].concat();
    let mut index = little!(3, 1, count, 4);
    for row in rows {
        index.extend(little!(table.len() as u32));
        table.extend([&little!(row.len() as u32)[..], row].concat());
    }
    index.resize(16 + 4096, 0);
    [table, [index, little!(0, 1, 1, 0)].concat()]
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// The list of tables, and a survey with a point, a multipoint, a line and a polygon.
pub fn geodatabases() -> Vec<Sample> {
    let counted = |bytes: &[u8]| [&[bytes.len() as u8], bytes].concat();
    let text = &b"\x04\xff\0\0\0\x04\0"[..];
    let names = ["GDB_SystemCatalog", "SurveyPoint"].map(|name| counted(name.as_bytes()));
    let [catalog, catalog_index] = table(256, &[("ID", b"\x06\x04\x02"), ("Name", text)], &names);
    let numbers = [494_000.0, 4_877_000.0, 4.0, 0.01, 494_000.0, 4_877_000.0, 494_020.0, 4_877_010.0];
    let numbers = numbers.map(f64::to_le_bytes).concat();
    let geometry =
        [&little!(7_u8, 0_u8, 7_u8, 2 * WKT.len() as u16)[..], &utf16(WKT), &[1], &numbers, &[0; 5]].concat();
    let steps = [0, 0, 0, 0, 9, 9, 0, 20, 20, 0, 84, 84];
    let shapes = [
        &[1, 9, 9][..],
        &[&[8, 4][..], &steps].concat(),
        &[&[3, 4, 1][..], &steps].concat(),
        &[&[5, 4, 1][..], &steps].concat(),
    ];
    let row = |shape| {
        [vec![0], counted(shape), little!(9.5_f64, 45_000.5_f64), counted(b"MLLW"), counted(b"foot")].concat()
    };
    let fields = [
        ("Shape", &geometry[..]),
        ("Z_use", b"\x03\x08\x05\0"),
        ("day", b"\x05\x08\x05\0"),
        ("elevationDatum", text),
        ("elevationUOM", text),
    ];
    let [rows, index] = table(257, &fields, &shapes.map(row));
    each_of(&[
        ("a00000001.gdbtable", catalog),
        ("a00000001.gdbtablx", catalog_index),
        ("a00000002.gdbtable", rows),
        ("a00000002.gdbtablx", index),
    ])
}

/// A raster of two blocks of 4 by 4 cells, one of them compressed.
pub fn erdas() -> Vec<Sample> {
    let plain: Vec<u8> = (0..16_i16).flat_map(i16::to_le_bytes).collect();
    let packed = [little!(5, 3, 17, 4_u8), vec![0x40, 9, 3, 4, 0x21, 0x03]].concat();
    let list = |count: u32, items: &[u8]| [&little!(count, 1)[..], items].concat();
    let blocks =
        [little!(0_u16, 32, 32, 1_u16, 0_u16), little!(0_u16, 64, packed.len() as u32, 1_u16, 1_u16)];
    let corners = [
        little!(494_001.0_f64, 4_877_009.0_f64),
        little!(494_015.0_f64, 4_877_003.0_f64),
        little!(2.0_f64, 2.0_f64),
    ];
    let corners = corners.map(|pair| list(1, &pair)).concat();
    let projection =
        [little!(0_u16, 1), list(0, &[]), list(4, b"UTM\0"), little!(10), list(4, &[0; 32])].concat();
    // Each is a name, a type, its data, and whether the next node is its child and not its sibling.
    let nodes = [
        ("root", "root", Vec::new(), true),
        ("Layer_1", "Eimg_Layer", little!(8, 4, 1_u16, 6_u16, 4, 4), true),
        ("RasterDMS", "", [little!(2, 16, 32, 1_u16), list(2, &blocks.concat())].concat(), false),
        ("Eimg_NonInitializedValue", "", list(1, &little!(1, 1, 6_u16, 0_u16, 3_i16)), false),
        ("Map_Info", "Eprj_MapInfo", [list(0, &[]), corners, list(7, b"meters\0")].concat(), false),
        ("Projection", "", projection, true),
        ("Datum", "", list(6, b"NAD83\0"), false),
    ];
    let root = 64 + packed.len() as u32;
    let mut file = [b"EHFA_HEADER_TAG\0", &little!(20, 1, 0, root)[..], &plain, &packed].concat();
    for (name, kind, data, has_child) in nodes {
        let start = file.len() as u32 + 120;
        let after = if name == "Datum" { 0 } else { start + data.len() as u32 };
        let [next, child] = if has_child { [0, after] } else { [after, 0] };
        file.extend(little!(next, 0, 0, child, start, data.len() as u32));
        file.extend([format!("{name:\0<64}{kind:\0<32}").into_bytes(), data].concat());
    }
    vec![Sample::new("a.img", file)]
}
