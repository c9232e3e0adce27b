//! The LAZ decoder alone, whose several ways of decoding a chunk must agree.

use fastrand::Rng;
use swathe_core::Result;
use swathe_fixtures::Las;
use swathe_laz::{ChunkBytes, Columns, Compression, Fields, RecordFormat, Sequential};

/// The point format, the record length, the number of points and the length of the LASzip VLR; that VLR; and then a
/// chunk. It is cut from a file with one chunk and no other VLR. `version` relabels its codecs.
pub fn sample(las: &Las, version: u8) -> Vec<u8> {
    let file = las.bytes();
    let number = |at: usize| usize::from(u16::from_le_bytes([file[at], file[at + 1]]));
    let mut vlr = file[number(94) + 54..number(96)].to_vec();
    vlr[34..].chunks_mut(6).for_each(|item| item[4] = version);
    let head = [las.format, file[105], file[106], las.points.len() as u8, 0, vlr.len() as u8];
    [&head, &vlr[..], &file[number(96) + 8..number(number(96))]].concat()
}

pub fn check(input: &[u8], seed: u64) -> Result<()> {
    let Some((head, rest)) = input.split_first_chunk::<6>() else { return Ok(()) };
    let Some((vlr, bytes)) = rest.split_at_checked(head[5].into()) else { return Ok(()) };
    let [length, points] = [1, 3].map(|at| u16::from_le_bytes([head[at], head[at + 1]]));
    let compression = Compression::parse(vlr, RecordFormat::new(head[0], length)?)?;
    let (chunk, random) = (ChunkBytes { bytes, points: points.into() }, &mut Rng::with_seed(seed));

    if let Ok(table) = compression.chunk_table(bytes, 10_000) {
        assert!(table.len() <= 10_000);
    }
    let decode = |chunks: &[ChunkBytes], fields| {
        let mut columns = Columns::default();
        compression.decode(chunks, fields, &mut columns).map(|()| columns)
    };
    // Several chunks are decoded side by side, and fields that are not wanted are passed over.
    let copies = random.usize(1..5);
    let some = decode(&vec![chunk; copies], Fields::from_bits_truncate(random.u32(..) as _) | Fields::XY);
    let in_order = decode_in_order(&compression, chunk, random);
    let all = decode(&[chunk], Fields::all())?;
    assert_eq!(all.x.len(), usize::from(points));
    assert!(some.expect("fewer fields cannot fail").x == all.x.repeat(copies), "x depends on the fields");
    if let Some(in_order) = in_order {
        assert!((in_order.x, in_order.z) == (all.x, all.z), "decoding in order gives other points");
    }
    Ok(())
}

/// `None` if it fails, or would take the bytes for several chunks.
fn decode_in_order(compression: &Compression, chunk: ChunkBytes, random: &mut Rng) -> Option<Columns> {
    let mut decoder = Sequential::new(compression, chunk.points.into());
    let (mut parts, mut records) = (chunk.bytes.chunks(random.usize(1..2000)), Vec::new());
    loop {
        match (decoder.next_records(random.usize(1..500), &mut records).ok()?, decoder.wants_input()) {
            (0, false) => break,
            (0, true) => match parts.next() {
                Some(part) => decoder.feed(part),
                None => decoder.finish_input(),
            },
            _ => {}
        }
    }
    let mut columns = Columns::default();
    compression.format().unpack(&records, Fields::all(), &mut columns);
    let is_split = matches!(compression.chunking(), swathe_laz::Chunking::Fixed(size) if size < chunk.points);
    (!is_split).then_some(columns)
}
