//! Lines as GeoJSON, or in a binary format. Workers place and print them, and the driver joins those that cross patches.

use serde::{Deserialize, Serialize};
use swathe_core::{Host, NumberType, Remedy, Result, fail};
use swathe_crs::{Crs, Reprojection, metres_per_unit};
use swathe_formats::{
    geojson_lines::{COLLECTION_END, FEATURE_END, collection_start, feature_start, positions},
    raster::place,
    rows::nearest,
};
use swathe_job::target::Appender;
use swathe_raster::contour::{Ends, Joiner, Line};
use swathe_spill::{
    budget::Budget,
    scratch::{BlockStore, StoredBlock},
};
use swathe_vectors::{
    Field, Kind,
    write::{Format, Shape, Writer},
};

/// Positions are printed to this fraction of a cell, or better.
const RESOLUTION: f64 = 1e-3;
const MAX_DECIMALS: u8 = 12;
/// Numbers above this cannot be counted exactly in steps of their last decimal.
const MAX_STEPS: f64 = 1e15;
const WRITE_BYTES: usize = 1 << 20;
/// What the driver holds for each part of an unfinished line, beside its text.
const PART_BYTES: u64 = 80;

/// Turns a DEM's columns and rows into the text of positions.
#[derive(Clone, Serialize, Deserialize)]
pub struct LinePrinter {
    property: String,
    geotransform: [f64; 6],
    /// The DEM's CRS and the output's, which may be the same. `None` if the DEM has no CRS.
    reprojection: Option<[Crs; 2]>,
    /// The middle of the DEM, in its own CRS. All of its lines take the datum shift that suits this place.
    centre: [f64; 2],
    decimals: u8,
    /// The format and the file's name, unless it is GeoJSON. Positions are then pairs of `f64`, not text.
    binary: Option<(Format, String)>,
}

/// The lines of one patch.
#[derive(Default, Serialize, Deserialize)]
pub struct PrintedLines {
    /// The lines that lie wholly within the patch, as features with a comma before each.
    #[serde(with = "serde_bytes")]
    features: Vec<u8>,
    count: u64,
    /// In a binary format, whole lines are among these too.
    parts: Vec<PrintedPart>,
}

/// A part of a line that goes on in another patch.
#[derive(Serialize, Deserialize)]
struct PrintedPart {
    ends: Ends,
    value: f64,
    #[serde(with = "serde_bytes")]
    positions: Vec<u8>,
    /// The length in bytes of the first position, which repeats the previous part's last.
    first_length: usize,
}

struct HeldPart {
    value: f64,
    positions: StoredBlock<u8>,
    first_length: usize,
    is_single_position: bool,
}

impl LinePrinter {
    /// A printer to the file `name`, for a DEM with this geotransform and size.
    pub fn new(
        name: &str,
        property: &str,
        mut geotransform: [f64; 6],
        size: [u32; 2],
        reprojection: Option<[Crs; 2]>,
    ) -> Result<Self> {
        let middle = size.map(|cells| f64::from(cells) / 2.0);
        // A DEM that counts longitudes from 0 to 360 may lie wholly in the western hemisphere.
        let is_geographic = reprojection.as_ref().is_some_and(|[from, _]| from.is_geographic());
        if is_geographic && place(&geotransform, [0.5; 2])[0].min(place(&geotransform, middle)[0]) >= 180.0 {
            geotransform[0] -= 360.0;
        }
        let centre = place(&geotransform, middle);
        let [_, a, b, _, c, d] = geotransform;
        let (mut cell, mut largest) =
            ((a * a + c * c).min(b * b + d * d).sqrt(), centre[0].abs().max(centre[1].abs()));
        if let Some([from, to]) = &reprojection {
            Reprojection::new(from, to)?.near(centre[0], centre[1])?;
            cell *= metres_per_unit(from) / metres_per_unit(to);
            largest = 4e7 / metres_per_unit(to);
        }
        let is_enough = |&decimals: &u8| {
            let steps = 10_u64.pow(decimals.into()) as f64;
            cell * RESOLUTION * steps >= 1.0 - 1e-9 || largest * steps * 10.0 > MAX_STEPS
        };
        let decimals = (0..MAX_DECIMALS).find(is_enough).unwrap_or(MAX_DECIMALS);
        let binary = Format::of(name).map(|format| (format, name.to_owned()));
        Ok(Self { property: property.to_owned(), geotransform, reprojection, centre, decimals, binary })
    }

    pub(super) fn print(&self, mut lines: Vec<Line>) -> Result<PrintedLines> {
        self.place(&mut lines)?;
        let mut printed = PrintedLines::default();
        for Line { value, mut vertices, ends } in lines {
            let (text, first_length) = if self.binary.is_some() {
                vertices.dedup();
                (bytemuck::cast_slice(&vertices).to_vec(), size_of::<[f64; 2]>())
            } else {
                positions(&vertices, self.decimals)
            };
            if !ends.is_whole() || self.binary.is_some() {
                printed.parts.push(PrintedPart { ends, value, positions: text, first_length });
            } else if text.len() > first_length {
                let start = feature_start(&self.property, value);
                [&b","[..], start.as_bytes(), &text, FEATURE_END]
                    .iter()
                    .for_each(|bytes| printed.features.extend(*bytes));
                printed.count += 1;
            }
        }
        Ok(printed)
    }

    /// Moves vertices from columns and rows to the file's CRS.
    fn place(&self, lines: &mut [Line]) -> Result<()> {
        lines
            .iter_mut()
            .flat_map(|line| &mut line.vertices)
            .for_each(|vertex| *vertex = place(&self.geotransform, *vertex));
        let Some([from, to]) = self.reprojection.as_ref().filter(|[from, to]| !from.same_horizontal(to))
        else {
            return Ok(());
        };
        let transform = Reprojection::new(from, to)?.near(self.centre[0], self.centre[1])?;
        let meridian = transform.point(self.centre[0], self.centre[1]).filter(|_| to.is_geographic());
        let (mut x, mut y): (Vec<_>, Vec<_>) =
            lines.iter().flat_map(|line| &line.vertices).map(|&[x, y]| (x, y)).unzip();
        transform.columns(&mut x, &mut y, |_, _, _| false);
        let mut interpolated = x.into_iter().zip(y).map(<[f64; 2]>::from);
        for Line { vertices, ends, .. } in lines {
            let last = vertices.len() - 1;
            for ((index, vertex), near) in vertices.iter_mut().enumerate().zip(&mut interpolated) {
                // A joint is converted exactly, so that the patches on both sides of it agree.
                let is_joint = (index == 0 || index == last) && !ends.is_whole();
                let moved = if is_joint { transform.point(vertex[0], vertex[1]) } else { Some(near) };
                let Some([x, y]) = moved.filter(|[x, y]| (x + y).is_finite()) else {
                    let ([x, y], keep) =
                        (*vertex, Remedy::hook("crs", "keep the lines in the DEM's own CRS"));
                    fail!(
                        Crs,
                        [keep.choose("EPSG:n")],
                        "the position {x}, {y} cannot be converted from {from} to {to}"
                    )
                };
                // Longitudes run on past 180, so that a line across the antimeridian does not jump round the world.
                let turns = meridian.map_or(0.0, |[middle, _]| nearest((x - middle) / 360.0));
                *vertex = [x - 360.0 * turns, y];
            }
        }
        Ok(())
    }
}

/// Writes each line once its last part has come. The parts before wait in memory, and then in a temporary file.
pub(super) struct LineWriter<'a, H: Host> {
    property: &'a str,
    file: Appender<H::Output>,
    unwritten: Vec<u8>,
    binary: Option<Writer>,
    joiner: Joiner<HeldPart>,
    store: BlockStore<'a, H>,
    budget: Budget,
    held_parts: u64,
    count: u64,
}

impl<'a, H: Host> LineWriter<'a, H> {
    /// `budget` is what is left beside the DEM's rows.
    pub fn new(host: &'a H, printer: &'a LinePrinter, file: H::Output, budget: Budget) -> Result<Self> {
        let allowance = budget.held().min(budget.tiles());
        let crs = printer.reprojection.as_ref().map(|[_, to]| to);
        let fields = vec![Field::new(&printer.property, Kind::Number(NumberType::F64))];
        let binary = printer.binary.as_ref().map(|(format, name)| Writer::new(*format, name, fields, crs));
        Ok(Self {
            binary: binary.transpose()?,
            property: &printer.property,
            file: Appender::new(file),
            unwritten: collection_start(crs).into_bytes(),
            joiner: Joiner::default(),
            store: BlockStore::new(host, allowance),
            budget,
            held_parts: 0,
            count: 0,
        })
    }

    pub async fn add(&mut self, lines: PrintedLines) -> Result<()> {
        // The file's first feature has no comma before it.
        self.write(lines.features.get(usize::from(self.count == 0)..).unwrap_or_default()).await?;
        self.count += lines.count;
        for PrintedPart { ends, value, positions, first_length } in lines.parts {
            let is_single_position = positions.len() == first_length;
            let positions = self.store.put(positions).await?;
            self.held_parts += 1;
            let part = HeldPart { value, positions, first_length, is_single_position };
            let whole = if ends.is_whole() {
                Some(vec![part])
            } else {
                self.joiner.add(ends, part).map(Vec::from_iter)
            };
            if let Some(parts) = whole {
                self.held_parts -= parts.len() as u64;
                self.write_line(parts).await?;
            }
        }
        self.budget.check_held(self.held_parts * PART_BYTES, "so many unfinished lines")
    }

    async fn write_line(&mut self, parts: Vec<HeldPart>) -> Result<()> {
        // A summit that is exactly on a level gives a ring of one position, which is no line.
        if parts.iter().all(|part| part.is_single_position) {
            return Ok(());
        }
        if let Some(writer) = &mut self.binary {
            let (value, mut line) = (parts[0].value, Vec::new());
            for part in parts {
                let vertices: Vec<[f64; 2]> =
                    bytemuck::pod_collect_to_vec(&self.store.take(part.positions).await?);
                line.extend(&vertices[usize::from(!line.is_empty())..]);
                // The line is held as vertices, and twice more as it is encoded.
                self.budget
                    .check_held(3 * size_of_val(&line[..]) as u64, "so long a line in a binary format")?;
            }
            self.count += 1;
            return writer.add(&mut self.file.file, Shape::Line(&line), &[value.into()]).await;
        }
        self.unwritten.extend((self.count > 0).then_some(b','));
        self.unwritten.extend(feature_start(self.property, parts[0].value).as_bytes());
        for (index, part) in parts.into_iter().enumerate() {
            let positions = self.store.take(part.positions).await?;
            self.write(&positions[if index == 0 { 0 } else { part.first_length }..]).await?;
        }
        self.count += 1;
        self.write(FEATURE_END).await
    }

    async fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.unwritten.extend_from_slice(bytes);
        if self.unwritten.len() >= WRITE_BYTES {
            self.file.append(&self.unwritten).await?;
            self.unwritten.clear();
        }
        Ok(())
    }

    /// Gives the file, which is yet to be committed, and the number of lines.
    pub async fn finish(mut self) -> Result<(Appender<H::Output>, u64)> {
        if self.joiner.unfinished() > 0 {
            fail!(Internal, "{} lines lack a part", self.joiner.unfinished());
        }
        if let Some(writer) = self.binary {
            self.file.length = writer.finish(&mut self.file.file).await?;
        } else {
            self.unwritten.extend(COLLECTION_END);
            self.file.append(&self.unwritten).await?;
        }
        Ok((self.file, self.count))
    }
}
