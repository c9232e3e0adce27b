//! Cuts a scan into pieces. Its packets hold a stretch of each field's stream of bits, and may end within a point.

use swathe_core::{File, Result, fail};

use super::{
    pages::{Pages, integer},
    scans::Scan,
};
use crate::{Bytes, Detail, Piece};

/// A multiple of eight, so that every field's bits end on a whole byte.
const PIECE_POINTS: u64 = 1 << 16;
/// Writers keep the fields roughly in step, so little of one waits for another.
const MAX_WAITING_BYTES: usize = 256 << 20;
const SECTION_HEADER_BYTES: usize = 32;
const POINTS_SECTION: u8 = 1;
const DATA_PACKET: u8 = 1;

pub struct Packets<'a> {
    scan: &'a Scan,
    pages: Pages<'a>,
    /// The bytes of each field that no piece has taken yet.
    streams: Vec<Vec<u8>>,
    points_left: u64,
}

impl<'a> Packets<'a> {
    pub async fn open(file: &'a dyn File, scan: &'a Scan) -> Result<Self> {
        let header =
            Pages::new(file, scan.start, SECTION_HEADER_BYTES as u64).take(SECTION_HEADER_BYTES).await?;
        if header[0] != POINTS_SECTION {
            fail!(Damaged, "its points are not where its XML says");
        }
        let pages = Pages::new(file, integer(&header[16..24]), integer(&header[8..16]));
        Ok(Self { scan, pages, streams: vec![Vec::new(); scan.fields.len()], points_left: scan.count })
    }

    /// The next piece, whose bytes are those of each field in turn.
    pub async fn piece(&mut self) -> Result<Option<Piece>> {
        let points = self.points_left.min(PIECE_POINTS);
        if points == 0 {
            return Ok(None);
        }
        let lengths: Vec<_> = self.scan.fields.iter().map(|field| field.bytes(points as usize)).collect();
        while self.streams.iter().zip(&lengths).any(|(stream, &length)| stream.len() < length) {
            self.read_packet().await?;
        }
        let mut bytes = Vec::with_capacity(lengths.iter().sum());
        self.streams
            .iter_mut()
            .zip(lengths)
            .for_each(|(stream, length)| bytes.extend(stream.drain(..length)));
        self.points_left -= points;
        let (memory, detail) = (bytes.len() as u64 + 128 * points, Detail::new(&(self.scan, points))?);
        Ok(Some(Piece { bytes: Bytes::Ready(bytes), memory, span: None, detail }))
    }

    async fn read_packet(&mut self) -> Result<()> {
        let head = self.pages.take(4).await?;
        let body = self.pages.take((integer(&head[2..]) as usize + 1).saturating_sub(head.len())).await?;
        if head[0] != DATA_PACKET {
            return Ok(());
        }
        let table = body.split_at_checked(2 + 2 * self.streams.len());
        let Some((table, mut rest)) =
            table.filter(|(table, _)| integer(&table[..2]) == self.streams.len() as u64)
        else {
            fail!(Damaged, "a packet does not have a stream for each field");
        };
        for (stream, length) in self.streams.iter_mut().zip(table[2..].chunks(2)) {
            let Some(own) = rest.split_off(..integer(length) as usize) else {
                fail!(Damaged, "a packet passes its end")
            };
            stream.extend(own);
        }
        if self.streams.iter().map(Vec::len).sum::<usize>() > MAX_WAITING_BYTES {
            fail!(TooLarge, "one field runs over {} MiB ahead of another", MAX_WAITING_BYTES >> 20);
        }
        Ok(())
    }
}
