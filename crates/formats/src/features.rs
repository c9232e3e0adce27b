//! Features in memory: their boxes, their shapes and their properties. `swathe-vectors` reads them from files.

use serde_json::Value;
pub use swathe_core::ring::Ring;
use swathe_core::{Arguments, ErrorCode, Extent, Result, fail};

pub use crate::unicode::decode_text;

/// A file's features.
#[derive(Default)]
pub struct Features {
    /// The features, in the file's order.
    pub features: Vec<Feature>,
    /// The coordinate reference system, if the file or its format states one.
    pub crs: Option<String>,
}

/// One feature.
#[derive(Clone)]
pub struct Feature {
    /// The feature's bounding box.
    pub extent: Extent,
    /// The feature's polygons. Each is a list of rings, combined by the even-odd rule.
    pub polygons: Vec<Vec<Ring>>,
    /// The feature's points.
    pub points: Vec<[f64; 2]>,
    /// The feature's lines.
    pub lines: Vec<Ring>,
    /// The vertices that have a z, with it. A ring's first vertex is not repeated.
    pub raised: Vec<[f64; 3]>,
    /// Whether the feature has lines, or any other geometry besides points and polygons.
    pub has_lines: bool,
    /// The radius in metres around a point, as written, or null.
    pub radius: Value,
    /// The feature's id in the file, or null.
    pub id: Value,
    /// The feature's attributes.
    pub properties: Arguments,
    /// Why the geometry cannot be read, if it cannot. Other features are not affected.
    pub fault: Option<String>,
}

impl Default for Feature {
    fn default() -> Self {
        Self {
            extent: Extent::EMPTY,
            polygons: Vec::new(),
            points: Vec::new(),
            lines: Vec::new(),
            raised: Vec::new(),
            has_lines: false,
            radius: Value::Null,
            id: Value::Null,
            properties: Arguments::new(),
            fault: None,
        }
    }
}

impl Feature {
    /// A single point.
    pub fn at(point: [f64; 2]) -> Self {
        Self { extent: Extent::around([&point]), points: vec![point], ..Self::default() }
    }

    /// Adds a polygon without its empty rings. A polygon with no rings left is dropped.
    pub fn add_polygon(&mut self, mut rings: Vec<Ring>) {
        rings.retain(|ring| !ring.is_empty());
        self.polygons.extend(Some(rings).filter(|rings| !rings.is_empty()));
    }

    /// Adds the vertices of one point, line or ring to [`raised`](Self::raised).
    pub fn raise(&mut self, mut vertices: Vec<[f64; 3]>) {
        let first = vertices.first().copied().filter(|_| vertices.len() > 3);
        vertices.pop_if(|last| Some(*last) == first);
        self.raised.extend(vertices);
    }

    /// Fails if the feature's geometry could not be read.
    pub fn check(&self) -> Result<()> {
        let mut rings = self.polygons.iter().flatten().chain([&self.points]);
        if !rings.all(|ring| ring.as_flattened().iter().all(|number| number.abs() < 1e100)) {
            fail!(Damaged, "a vertex is not a finite number");
        }
        self.fault.as_ref().map_or(Ok(()), |fault| Err(ErrorCode::Damaged.error(fault)))
    }
}

impl Features {
    /// Keeps the features that have a geometry, and closes their rings. Fails if any feature is faulty.
    pub fn checked(mut self) -> Result<Self> {
        self.features.iter().try_for_each(Feature::check)?;
        self.features.retain(|feature| !feature.extent.is_empty());
        for ring in self.features.iter_mut().flat_map(|feature| &mut feature.polygons).flatten() {
            ring.extend(ring.first().copied().filter(|first| Some(first) != ring.last()));
        }
        Ok(self)
    }
}
