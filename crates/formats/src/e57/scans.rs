//! The XML of an E57 file: its scans, their poses, and how their fields are packed.

use roxmltree::{Document, Node};
use serde::{Deserialize, Serialize};
use swathe_core::{ErrorCode, Result, fail};

use crate::xml::{child_number, child_text};

const MAX_FIELDS: usize = 256;
pub const CARTESIAN: [&str; 3] = ["cartesianX", "cartesianY", "cartesianZ"];
pub const SPHERICAL: [&str; 3] = ["sphericalRange", "sphericalAzimuth", "sphericalElevation"];

#[derive(Serialize, Deserialize)]
pub struct Scan {
    /// The place in the file of its section.
    pub start: u64,
    pub count: u64,
    pub fields: Vec<Field>,
    /// A unit quaternion: w, x, y and z.
    pub rotation: [f64; 4],
    pub translation: [f64; 3],
}

#[derive(Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub bits: usize,
    /// None for a float.
    pub integer: Option<Integer>,
    /// The least and greatest value that the sensor gives, for an intensity or a colour.
    pub limits: Option<[f64; 2]>,
}

/// The bits hold the distance from `least`. The value is that integer times `scale`, plus `offset`.
#[derive(Serialize, Deserialize)]
pub struct Integer {
    pub least: i64,
    pub scale: f64,
    pub offset: f64,
}

impl Field {
    /// The bytes that so many values take.
    pub fn bytes(&self, count: usize) -> usize {
        (self.bits * count).div_ceil(8)
    }
}

/// The scans, and the text of any CRS.
pub fn parse(xml: &str, file_size: u64) -> Result<(Vec<Scan>, Option<String>)> {
    let document = Document::parse(xml.trim_end_matches('\0'));
    let document =
        document.map_err(|cause| ErrorCode::Damaged.error(format!("its XML is not valid: {cause}")))?;
    let root = document.root_element();
    let nodes = child(root, "data3D").into_iter().flat_map(|list| list.children()).filter(Node::is_element);
    let numbered =
        |(index, node)| scan(node).map_err(|error| error.within(format_args!("scan {}", index + 1)));
    let scans = nodes.enumerate().map(numbered).collect::<Result<Vec<_>>>()?;
    // A field that never changes takes no bits, but a point is allowed at least one.
    if scans.iter().fold(0, |all: u64, scan| all.saturating_add(scan.count)) / 8 > file_size {
        fail!(Damaged, "it is too small for the points that its XML gives");
    }
    Ok((scans, child_text(root, "coordinateMetadata").map(String::from)))
}

fn child<'a, 'input>(node: Node<'a, 'input>, name: &str) -> Option<Node<'a, 'input>> {
    node.children().find(|child| child.has_tag_name(name))
}

fn attribute<T: std::str::FromStr>(node: Node, name: &str) -> Result<Option<T>> {
    let parse = |text: &str| {
        text.trim().parse().map_err(|_| ErrorCode::Damaged.error(format!("its {name} is not a number")))
    };
    node.attribute(name).map(parse).transpose()
}

/// The numbers in the children of those names. An empty element stands for zero.
fn numbers<const N: usize>(node: Node, names: [&str; N]) -> Result<[f64; N]> {
    let mut values = [0.0; N];
    for (value, name) in values.iter_mut().zip(names) {
        let scaling = |name_of, usual| {
            child(node, name)
                .map_or(Ok(usual), |own| attribute(own, name_of).map(|given| given.unwrap_or(usual)))
        };
        *value = child_number(node, name, 0.0)? * scaling("scale", 1.0)? + scaling("offset", 0.0)?;
    }
    Ok(values)
}

fn scan(node: Node) -> Result<Scan> {
    let Some(points) = child(node, "points") else { fail!(Damaged, "it has no points") };
    let (Some(start), Some(count)) = (attribute(points, "fileOffset")?, attribute(points, "recordCount")?)
    else {
        fail!(Damaged, "its points have no fileOffset or no recordCount");
    };
    let mut codecs =
        child(points, "codecs").into_iter().flat_map(|codecs| codecs.children()).filter(Node::is_element);
    if codecs.any(|codec| child(codec, "bitPackCodec").is_none()) {
        fail!(Unsupported, "its points use a codec of an extension; export them as LAZ");
    }
    let leaves = child(points, "prototype").into_iter().flat_map(|prototype| prototype.descendants().skip(1));
    let leaves = leaves.filter(|leaf| leaf.is_element() && leaf.attribute("type") != Some("Structure"));
    let fields = leaves.take(MAX_FIELDS + 1).map(|leaf| field(leaf, node)).collect::<Result<Vec<_>>>()?;
    if fields.len() > MAX_FIELDS {
        fail!(TooLarge, "its points have over {MAX_FIELDS} fields");
    }
    let has = |names: [&str; 3]| names.iter().all(|name| fields.iter().any(|field| field.name == *name));
    if count > 0 && !has(CARTESIAN) && !has(SPHERICAL) {
        fail!(Damaged, "its points have neither Cartesian nor spherical coordinates");
    }
    let part = |name| child(child(node, "pose")?, name);
    let rotation =
        part("rotation").map_or(Ok([1.0, 0.0, 0.0, 0.0]), |part| numbers(part, ["w", "x", "y", "z"]))?;
    let translation = part("translation").map_or(Ok([0.0; 3]), |part| numbers(part, ["x", "y", "z"]))?;
    let norm = rotation.iter().map(|part| part * part).sum::<f64>().sqrt();
    // Some writers leave a pose that they do not use as zeros.
    let rotation = if norm == 0.0 { [1.0, 0.0, 0.0, 0.0] } else { rotation.map(|part| part / norm) };
    Ok(Scan { start, count, fields, rotation, translation })
}

fn field(node: Node, scan: Node) -> Result<Field> {
    let name = node.tag_name().name().to_owned();
    let (bits, integer, own_limits) = match node.attribute("type").unwrap_or_default() {
        "Float" => {
            let limits = attribute::<f64>(node, "minimum")?.zip(attribute(node, "maximum")?);
            // The ends of the type's own range say nothing of the sensor.
            let limits = limits.map(<[f64; 2]>::from).filter(|[_, most]| *most < 1e30);
            (if node.attribute("precision") == Some("single") { 32 } else { 64 }, None, limits)
        }
        "Integer" | "ScaledInteger" => {
            let (least, most) = (
                attribute(node, "minimum")?.unwrap_or(i64::MIN),
                attribute(node, "maximum")?.unwrap_or(i64::MAX),
            );
            let (scale, offset) =
                (attribute(node, "scale")?.unwrap_or(1.0), attribute(node, "offset")?.unwrap_or(0.0));
            let bits = u64::BITS - most.abs_diff(least).leading_zeros();
            (
                bits as usize,
                Some(Integer { least, scale, offset }),
                Some([least, most].map(|end| end as f64 * scale + offset)),
            )
        }
        other => {
            fail!(Unsupported, "its field `{name}` is a {other:.20}, and not a number; export it as LAZ")
        }
    };
    let stated = child(scan, if name == "intensity" { "intensityLimits" } else { "colorLimits" });
    let stated = stated
        .map(|limits| numbers(limits, [&format!("{name}Minimum"), &format!("{name}Maximum")]))
        .transpose()?;
    let limits = stated.into_iter().chain(own_limits).find(|[least, most]| least < most);
    Ok(Field { name, bits, integer, limits })
}
