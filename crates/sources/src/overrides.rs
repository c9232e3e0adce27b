//! Keeping an argument that was meant for some files from changing the others.
//!
//! An argument that reaches several files goes to those that declare the least of what it sets. If those differ among
//! themselves, nothing tells which it was meant for.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;
use swathe_core::{Arguments, Error, ErrorCode, Remedy, Result};
use swathe_crs::{Crs, Direction, Heights, Unit, VerticalDatum};
use swathe_job::{job::Input, notes::Notes, options::Positive};

use crate::{input::Settings, source::Source};

/// The arguments that change what a file's numbers mean, and each thing that they set.
const OVERRIDES: [(&str, &[Aspect]); 6] = [
    ("src_srs", &[Aspect::Crs, Aspect::Datum, Aspect::Unit]),
    ("vert_srs", &[Aspect::Datum]),
    ("z_unit", &[Aspect::AnyUnit]),
    ("z_positive", &[Aspect::Direction]),
    ("z_scale", &[Aspect::Values]),
    ("z_offset", &[Aspect::Values]),
];

#[derive(Clone, Copy)]
enum Aspect {
    Crs,
    Datum,
    /// The unit of z that is part of a CRS.
    Unit,
    /// The unit of z, or else that of x and y.
    AnyUnit,
    Direction,
    Values,
}

/// What a file or an argument says of one aspect.
enum Claim {
    Nothing,
    Crs(Crs),
    Datum(VerticalDatum),
    Unit(Unit),
    /// A description.
    Kind(String),
}

struct Member<'a> {
    place: usize,
    source: &'a Source,
    /// The argument goes to the members in which this is least.
    firmness: u8,
    claim: Claim,
}

/// Whether an argument changes what a file's numbers mean.
pub fn is_override(name: &str) -> bool {
    OVERRIDES.iter().any(|(own, _)| *own == name)
}

/// By the places of the sources that some arguments were not meant for, those arguments, each as a null.
pub fn not_meant(
    sources: &[Source],
    inputs: &[Input],
    notes: &mut Notes,
) -> Result<BTreeMap<usize, Arguments>> {
    let mut spared = BTreeMap::<_, Arguments>::new();
    for (name, aspects) in OVERRIDES {
        for ((_, value), places) in groups(name, sources, inputs) {
            for &aspect in aspects {
                let Some(given) = aspect.given(name, &sources[places[0]].settings) else { continue };
                let left = places
                    .iter()
                    .filter(|&place| spared.get(place).is_none_or(|own| !own.contains_key(name)));
                let members: Vec<_> =
                    left.map(|&place| aspect.member(name, place, &sources[place])).collect();
                let least = members.iter().map(|member| member.firmness).min();
                let (meant, others): (Vec<_>, Vec<_>) =
                    members.iter().partition(|member| Some(member.firmness) == least);
                check_alike(&meant, (name, &value), &given)?;
                for Member { place, source, claim, .. } in
                    others.into_iter().filter(|own| !own.claim.is(&given))
                {
                    let meant = meant[0].source.name();
                    let message = format!(
                        "`{name}` is taken to be for {meant} and its like, and not for a file with {claim}"
                    );
                    notes.warn(source.name(), &message);
                    spared.entry(*place).or_default().insert(name.to_owned(), Value::Null);
                }
            }
        }
    }
    Ok(spared)
}

/// The places of the sources that got the argument together, by the number of their group and its value.
fn groups(name: &str, sources: &[Source], inputs: &[Input]) -> BTreeMap<(usize, String), Vec<usize>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    let mut by_path = None;
    for (place, source) in sources.iter().enumerate() {
        let settings = &source.settings;
        // A profile's arguments reach as far as the profile does.
        let carrier = if settings.given.contains_key(name) { name } else { "profile" };
        let Some(value) = settings.value_of(name).filter(|_| settings.given.contains_key(carrier)) else {
            continue;
        };
        let by_path: &HashMap<_, _> =
            by_path.get_or_insert_with(|| inputs.iter().map(|input| (&input.path, input)).collect());
        let group = match by_path.get(&source.entry.name).or_else(|| by_path.get(&source.entry.location)) {
            _ if settings.singled_out.iter().any(|own| own == carrier) => None,
            Some(input) if input.args.contains_key(carrier) => input.shared.get(carrier).copied(),
            _ => Some(0),
        };
        group.into_iter().for_each(|group| groups.entry((group, value.clone())).or_default().push(place));
    }
    groups
}

fn check_alike(members: &[&Member], (name, value): (&str, &str), given: &Claim) -> Result<()> {
    let Some(changed) = members.iter().find(|member| !member.claim.is(given)) else { return Ok(()) };
    let Some(other) = members.iter().find(|member| !member.claim.is(&changed.claim)) else { return Ok(()) };
    let keep = |member: &Member| {
        let remedy = Remedy::reader(name, "keep what it has").for_file(member.source.name());
        match (&member.claim, name) {
            (Claim::Crs(crs), _) if crs.epsg().is_some() => remedy.value(crs),
            (Claim::Datum(datum), "vert_srs") => remedy.value(datum),
            (Claim::Unit(unit), "z_unit") => remedy.value(unit),
            (_, "z_scale") => remedy.value(1),
            (_, "z_offset") => remedy.value(0),
            (_, "z_positive") => remedy.choose("up|down"),
            _ => remedy.choose("EPSG:n"),
        }
    };
    let confirm = Remedy::reader(name, "override it").value(value).for_file(changed.source.name());
    // Sparing depths the scale that turns them would leave it to turn the heights.
    let is_turned = |member: &Member| {
        name == "z_scale"
            && member.source.settings.z_scale().is_some_and(|scale| scale < 0.0)
            && matches!(member.source.found.direction(), Direction::Down | Direction::Unclear)
    };
    let remedies = match [is_turned(changed), is_turned(other)] {
        [true, true] => vec![confirm],
        [true, false] => vec![keep(other)],
        [false, true] => vec![keep(changed)],
        _ if other.claim.is(given) => vec![keep(changed), confirm],
        _ => vec![keep(changed), keep(other)],
    };
    let cause = format!(
        "`{name}` is given for {}, which has {}, and for {}, which has {}, and can hardly be meant for both",
        changed.source.name(),
        changed.claim,
        other.source.name(),
        other.claim
    );
    Err(remedies.into_iter().fold(ErrorCode::InvalidArgument.error(cause), Error::with))
}

impl Aspect {
    /// None if the argument leaves it alone.
    fn given(self, name: &str, settings: &Settings) -> Option<Claim> {
        let heights = || match name {
            "src_srs" => settings.crs.as_ref().map(Crs::heights).unwrap_or_default(),
            _ => settings.vertical.clone(),
        };
        match self {
            Self::Crs => settings.crs.clone().map(Claim::Crs),
            Self::Datum => heights().datum.map(Claim::Datum),
            Self::Unit => heights().unit.filter(|_| settings.z_unit.is_none()).map(Claim::Unit),
            Self::AnyUnit => settings.z_unit.clone().map(Claim::Unit),
            Self::Direction => settings.args.z_positive.map(|way| match way {
                Positive::Up => Claim::Kind("heights".into()),
                Positive::Down => Claim::Kind("depths".into()),
            }),
            Self::Values => Some(Claim::Nothing),
        }
    }

    fn member<'a>(self, name: &str, place: usize, source: &'a Source) -> Member<'a> {
        let (found, Heights { unit, datum }) = (&source.found, source.found.heights.clone());
        let stated = |claim: Option<Claim>| claim.map_or((0, Claim::Nothing), |claim| (2, claim));
        let direction = found.direction();
        let noun = match direction {
            Direction::Down => "depths",
            Direction::Unclear => "depths of either sign",
            Direction::Up | Direction::Unstated => "heights",
        };
        let is_text = source.format.name() == "text";
        let (firmness, claim) = match self {
            Self::Crs => stated(found.crs.clone().map(Claim::Crs)),
            Self::Datum => stated(datum.map(Claim::Datum)),
            Self::AnyUnit if unit.is_none() && found.horizontal_unit.is_some() => {
                (1, Claim::Unit(found.z_unit()))
            }
            Self::AnyUnit => stated(unit.map(Claim::Unit)),
            Self::Unit => stated(found.crs.as_ref().and_then(|crs| crs.heights().unit).map(Claim::Unit)),
            Self::Direction => {
                let firmness = match direction {
                    Direction::Unclear => 0,
                    // Nothing else would be changed by it.
                    Direction::Down if matches!(source.settings.args.z_positive, Some(Positive::Up)) => 1,
                    Direction::Unstated if datum.is_none() => 3 - u8::from(is_text),
                    _ => 4,
                };
                (firmness, Claim::Kind(noun.into()))
            }
            // Other formats store a scale and an offset of their own, and text has no way to.
            Self::Values => {
                let is_turned =
                    name == "z_scale" && source.settings.z_scale().is_some_and(|scale| scale < 0.0);
                let format = source.format.name();
                let firmness = 2 * u8::from(!is_text) + u8::from(is_turned && direction == Direction::Up);
                let datum = datum.map(|datum| format!(" on {datum}")).unwrap_or_default();
                (firmness, Claim::Kind(format!("{noun} in {}{datum}, as {format}", found.z_unit())))
            }
        };
        Member { place, source, firmness, claim }
    }
}

impl Claim {
    fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Nothing, Self::Nothing) => true,
            (Self::Crs(ours), Self::Crs(theirs)) => ours.same_horizontal(theirs),
            (Self::Datum(ours), Self::Datum(theirs)) => ours.same_as(theirs),
            (Self::Unit(ours), Self::Unit(theirs)) => ours.same_as(theirs),
            (Self::Kind(ours), Self::Kind(theirs)) => ours == theirs,
            _ => false,
        }
    }
}

impl std::fmt::Display for Claim {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Nothing => f.write_str("none"),
            Self::Crs(crs) => write!(f, "the CRS {crs}"),
            Self::Datum(datum) => write!(f, "the datum {datum}"),
            Self::Unit(unit) => write!(f, "z in {unit}"),
            Self::Kind(kind) => f.write_str(kind),
        }
    }
}
