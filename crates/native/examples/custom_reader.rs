//! Reads `.xyzb` files: x, y and z as little-endian doubles, a point after a point.
//!
//! `cargo run -p swathe-native --example custom_reader -- FILE.xyzb`

use futures::{
    StreamExt,
    stream::{self, LocalBoxStream},
};
use swathe_native::{Arguments, Chunk, CustomReader, ErrorCode, File, Info, Result, Swathe};

const RECORD: usize = 24;
const BLOCK: u64 = 50_000 * RECORD as u64;

struct Xyzb;

impl CustomReader for Xyzb {
    fn name(&self) -> String {
        "xyzb".into()
    }

    fn extensions(&self) -> Vec<String> {
        vec![".xyzb".into()]
    }

    fn read_chunks<'a>(&'a self, file: &'a dyn File, _: &'a Arguments) -> LocalBoxStream<'a, Result<Chunk>> {
        let read = async |start: u64| {
            let bytes = file.read(start..file.size().min(start + BLOCK)).await?;
            let (numbers, rest) = bytes.as_chunks::<8>();
            if !rest.is_empty() || numbers.len() % 3 != 0 {
                return Err(ErrorCode::Damaged.error("the last point is cut short"));
            }
            let column = |(axis, name): (usize, &str)| {
                let values: Vec<f64> =
                    numbers.iter().skip(axis).step_by(3).map(|&bytes| f64::from_le_bytes(bytes)).collect();
                (name.to_owned(), values.into())
            };
            Ok(Chunk {
                length: bytes.len() / RECORD,
                columns: ["x", "y", "z"].into_iter().enumerate().map(column).collect(),
            })
        };
        stream::iter((0..file.size()).step_by(BLOCK as usize)).then(read).boxed_local()
    }
}

#[allow(clippy::disallowed_methods, reason = "a program may read its arguments")]
fn main() -> Result<()> {
    let info = Swathe::default().with_reader(Xyzb).read(std::env::args().skip(1)).scan()?;
    if let Info::Points(info) = info {
        println!("{} points within {:?}", info.count, info.bounds);
    }
    Ok(())
}

#[test]
#[allow(clippy::disallowed_methods)]
fn its_files_are_found_clipped_and_skipped_like_any_other() {
    let folder = tempfile::tempdir().unwrap();
    for (name, west) in [("a.xyzb", 1000.0), ("b.XYZB", 200_000.0)] {
        let numbers = (0..120_000).flat_map(|step| [west + f64::from(step), 5000.0, 7.0]);
        std::fs::write(folder.path().join(name), numbers.flat_map(f64::to_le_bytes).collect::<Vec<_>>())
            .unwrap();
    }
    let engine = Swathe::default().with_reader(Xyzb);
    let job = swathe_native::Job::read([folder.path().to_str().unwrap()]).option("sidecars", "beside");
    let clip = || engine.job(job.clone()).option("region", "1000/1099/0/9000").run().unwrap();
    let (first, second) = (clip(), clip());
    assert_eq!((first.points_read, first.points_used, first.passed_over.on_sidecar), (240_000, 100, 0));
    assert_eq!((second.points_read, second.points_used, second.passed_over.on_sidecar), (120_000, 100, 1));

    std::fs::write(folder.path().join("a.xyzb"), [0; 25]).unwrap();
    assert!(engine.job(job).run().unwrap_err().to_string().ends_with("a.xyzb: the last point is cut short"));
}
