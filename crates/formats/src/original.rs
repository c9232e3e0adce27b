//! A piece's LAS records and LAZ chunks as its file has them, which travel beside its columns to a LAS writer.

/// The column that says which record of the [`Original`] each point is, whatever hooks have removed. Asking a LAS
/// decoder for it also makes that keep the original. It is spelled as a stored form of `x`, which every file has.
pub const RECORD: &str = "x\0\0";

/// Empty unless [`RECORD`] was asked for.
#[derive(Default)]
pub struct Original {
    /// Every record of the piece.
    pub records: Vec<u8>,
    /// The chunks that the records were decoded from, each with its number of points. Empty for plain records.
    pub chunks: Vec<(Vec<u8>, usize)>,
}
