//! Decoded points, one vector per attribute.

/// Points as stored, before scale and offset. Decoders append.
///
/// A column that was not asked for, or that the point format lacks, stays empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Columns {
    /// Stored x.
    pub x: Vec<i32>,
    /// Stored y.
    pub y: Vec<i32>,
    /// Stored z.
    pub z: Vec<i32>,
    /// Strength of the return.
    pub intensity: Vec<u16>,
    /// Return number in the low nibble, number of returns in the high.
    pub returns: Vec<u8>,
    /// Laid out as in format 6 for every format: synthetic 1, key point 2, withheld 4, overlap 8,
    /// scanner channel in bits 4 and 5, scan direction 64, edge of flight line 128.
    pub flags: Vec<u8>,
    /// The class, without the flag bits that formats 0 to 5 keep in the same byte.
    pub classification: Vec<u8>,
    /// Degrees in formats 0 to 5, steps of 0.006 degrees in formats 6 to 10.
    pub scan_angle: Vec<i16>,
    /// The producer's own byte.
    pub user_data: Vec<u8>,
    /// Usually the flight line.
    pub point_source_id: Vec<u16>,
    /// Seconds, in the time base that the file's header names.
    pub gps_time: Vec<f64>,
    /// Red.
    pub red: Vec<u16>,
    /// Green.
    pub green: Vec<u16>,
    /// Blue.
    pub blue: Vec<u16>,
    /// Near infrared.
    pub nir: Vec<u16>,
    /// 29 bytes a point.
    pub wave_packet: Vec<u8>,
    /// All of the first point's extra bytes, then the second's, and so on.
    pub extra_bytes: Vec<u8>,
    /// The whole records, from [`decode_records`](crate::Compression::decode_records) only.
    pub records: Vec<u8>,
    pub(crate) len: usize,
}

/// Evaluates the body for each column, of one set of columns or of several side by side.
macro_rules! for_each_column {
    (|$($name:ident),+| $body:expr, $($owner:ident),+) => {
        for_each_column!(@each ($($name $owner)+) $body; x y z intensity returns flags classification scan_angle
            user_data point_source_id gps_time red green blue nir wave_packet extra_bytes records)
    };
    (@each $bindings:tt $body:expr; $($column:ident)+) => {
        $(for_each_column!(@one $bindings $body; $column);)+
    };
    (@one ($($name:ident $owner:ident)+) $body:expr; $column:ident) => {{
        $(let $name = &mut $owner.$column;)+
        $body
    }};
}

impl Columns {
    /// The number of points appended, whichever fields were asked for.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether no point has been appended.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Removes all points and keeps the memory.
    pub fn clear(&mut self) {
        for_each_column!(|column| column.clear(), self);
        self.len = 0;
    }

    /// Makes room for `points` more in the columns that are in use.
    pub(crate) fn reserve(&mut self, points: usize) {
        let len = self.len.max(1);
        for_each_column!(|column| column.reserve(column.len() / len * points), self);
    }

    /// Moves all of `other`'s points to the end.
    pub(crate) fn append(&mut self, other: &mut Self) {
        for_each_column!(|column, more| column.append(more), self, other);
        self.len += std::mem::take(&mut other.len);
    }
}
