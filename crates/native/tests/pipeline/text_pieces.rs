//! Text across the boundaries of pieces, through gzip, and damaged.

use futures::{TryStreamExt, executor::block_on};
use serde_json::json;
use swathe_core::File;
use swathe_fixtures::gzip;
use swathe_formats::{Bytes, Piece, Query, text};
use swathe_native::ErrorCode;

use crate::{
    support::*,
    text::{job, points},
};

const PIECE: usize = 2 << 20;

/// An untidy file of at least `length` bytes, its points, and its number of lines.
fn survey(seed: u64, length: usize) -> (String, Vec<[f64; 3]>, usize) {
    let mut random = fastrand::Rng::with_seed(seed);
    let (gap, mark) = [(",", "."), (" ", "."), (";", ","), ("\t", ".")][seed as usize % 4];
    let end = ["\n", "\r\n", "\r"][seed as usize % 3];
    let mut text = format!("Title{end}{}{end}", ["x", "note", "y", "z"].join(gap));
    let mut points = Vec::new();
    while text.len() < length {
        let point = [0; 3].map(|_| f64::from(random.i32(-9_999_999..9_999_999)) / 100.0);
        let [x, y, z] = point.map(|value| value.to_string().replace('.', mark));
        let note = match random.u8(..4) {
            0 => "plain".to_owned(),
            1 => format!("\"a{gap}\"\"b\"\"\""),
            _ => format!("\"{}\"", format!("a long remark{end}").repeat(random.usize(..40))),
        };
        text += &([x, note, y, z].join(gap) + end);
        text +=
            &[String::new(), format!("# remark{end}"), end.to_owned()][random.usize(..9).saturating_sub(6)];
        points.push(point);
    }
    let lines = text.matches(end).count();
    (text, points, lines)
}

#[test]
fn points_and_line_numbers_hold_across_pieces() {
    let folder = Folder::new();
    for seed in 0..6 {
        let (text, want, lines) = survey(seed, 2 * PIECE + 50_000);
        let pack = |text: &str| match seed {
            0 => gzip(text.as_bytes()),
            1 => text.as_bytes().chunks(700_001).chain([&[][..]]).flat_map(gzip).chain([0; 9]).collect(),
            2 => {
                gzip(&format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>())
            }
            _ => text.as_bytes().to_vec(),
        };
        assert!(points(&job(&folder, "a.csv", pack(&text), &json!({}))).unwrap() == want, "seed {seed}");
        let damaged = job(&folder, "a.csv", pack(&(text + "oops")), &json!({}));
        assert_fails(run(&damaged), ErrorCode::Damaged, &[&format!("line {} is", lines + 1)]);
    }
}

#[test]
fn a_piece_may_end_anywhere_in_a_line() {
    let folder = Folder::new();
    let filler = format!("#{}\r\n", "-".repeat(1021)).repeat(PIECE / 1024 - 1);
    for shift in 0..12 {
        let start = "1 2 3\r\n".repeat(10);
        let text =
            format!("{start}{filler}#{}\r\n4 5 6.5\r\n7 8\r\n", "-".repeat(1021 - start.len() - shift));
        let line = format!("line {} is", PIECE / 1024 + 12);
        assert_fails(run(&job(&folder, "a.xyz", text, &json!({}))), ErrorCode::Damaged, &[&line, "`7 8`"]);
    }
}

#[test]
fn spans_give_the_same_points_and_the_true_line() {
    let (text, _, lines) = survey(4, 2 * PIECE + 50_000);
    let bytes = (text + "oops").into_bytes();
    let file: &dyn File = &bytes;
    let reader = block_on(text::open(file, text::TextArgs::default(), None)).unwrap();
    let decoder = reader.decoder(&["x", "y", "z"].map(String::from)).unwrap();
    let pieces = |query: Query| block_on(reader.pieces(file, &query).try_collect::<Vec<_>>()).unwrap();
    let decode = |piece: Piece| {
        let bytes = match piece.bytes {
            Bytes::Ranges(ranges) => block_on(file.gather(&ranges)).unwrap(),
            Bytes::Ready(bytes) => bytes,
            Bytes::Beside { .. } => unreachable!(),
        };
        swathe_sources::readers::decode(&decoder, &piece.detail, bytes).map(|decoded| decoded.chunk)
    };
    let all = pieces(Query::default());
    let spans: Vec<_> = all[1..].iter().map(|piece| piece.span.unwrap()).collect();
    let some: Vec<_> =
        pieces(Query { spans: Some(spans), ..Query::default() }).into_iter().map(decode).collect();
    assert!(some.len() == 2 && all.into_iter().skip(1).map(decode).eq(some.iter().cloned()));
    assert_fails(some[1].clone(), ErrorCode::Damaged, &[&format!("line {} is", lines + 1)]);
}

#[test]
fn a_sidecar_skips_pieces() {
    let folder = Folder::new();
    let text: String = (0..300_000).map(|at| format!("{}.5,4000000.5,{}\n", 500_000 + at, at % 7)).collect();
    let near = job(
        &folder,
        "a.csv",
        text,
        &json!({ "region": "790000/790010/4000000/4000001", "sidecars": "beside" }),
    );
    let (first, second) = (run(&near).unwrap(), run(&near).unwrap());
    assert_eq!([first.points_read, first.points_used, second.points_used], [300_000, 10, 10]);
    assert!(second.points_read < 100_000);
}

#[test]
fn damaged_gzip_fails_unless_it_is_recovered() {
    let folder = Folder::new();
    let want: Vec<_> = (0..20_000).map(|at| [f64::from(at), 0.5, 12_345.0]).collect();
    let packed = gzip(want.iter().map(|[x, y, z]| format!("{x} {y} {z}\n")).collect::<String>().as_bytes());
    let mut wrong_sum = packed.clone();
    wrong_sum[packed.len() - 6] ^= 1;
    for (bytes, cause) in [
        (packed[..packed.len() / 2].to_vec(), "cut short"),
        (packed[..packed.len() - 1].to_vec(), "cut short"),
        (wrong_sum, "damaged"),
        ([&packed[..], b"more"].concat(), "damaged"),
    ] {
        let damaged = job(&folder, "a.xyz.gz", bytes, &json!({}));
        assert_fails(run(&damaged), ErrorCode::Damaged, &[cause, "recover=true"]);
        let recovering = damaged.option("recover", true);
        let got = points(&recovering).unwrap();
        assert!(got.len() > 5000 && want.starts_with(&got));
        assert_warns(&run(&recovering).unwrap().warnings, &format!("lines 1 to {}", got.len()));
    }
    let binary = job(&folder, "a.bin.gz", gzip(&[0; 300]), &json!({}));
    assert_fails(run(&binary), ErrorCode::Unsupported, &["not a known format", "unpack"]);
}

#[test]
fn a_line_has_a_limit() {
    let folder = Folder::new();
    for length in [(1 << 20) + 1, 5 << 20] {
        let text = "1,2,3,a\n".repeat(10) + "1,2,3," + &"a".repeat(length) + "\n";
        for bytes in [gzip(text.as_bytes()), text.into_bytes()] {
            assert_fails(
                run(&job(&folder, "a.csv", bytes, &json!({}))),
                ErrorCode::TooLarge,
                &["line 11", "1 MiB"],
            );
        }
    }
}
