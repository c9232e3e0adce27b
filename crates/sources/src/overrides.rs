//! Keeps an argument that was meant for some files from changing the others.
//!
//! An argument such as `src_srs` that reaches several files applies only to those that declare the least about what it
//! sets. If those files differ among themselves, the argument is ambiguous, and that is an error.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;
use swathe_core::{Arguments, Error, ErrorCode, Remedy, Result};
use swathe_crs::{Crs, Direction, Heights, Unit, VerticalDatum};
use swathe_job::{job::Input, notes::Notes, options::Positive};

use crate::{input::Settings, source::Source};

/// The arguments that change what a file's numbers mean, and the aspects that each sets.
const OVERRIDES: [(&str, &[Aspect]); 7] = [
    ("src_srs", &[Aspect::Crs, Aspect::Datum, Aspect::Unit]),
    ("vert_srs", &[Aspect::Datum]),
    ("vert_grid", &[Aspect::Separation]),
    ("z_unit", &[Aspect::AnyUnit]),
    ("z_positive", &[Aspect::Direction]),
    ("z_scale", &[Aspect::Values]),
    ("z_offset", &[Aspect::Values]),
];

#[derive(Clone, Copy)]
enum Aspect {
    Crs,
    Datum,
    /// The datum that a separation starts from.
    Separation,
    /// The unit of z that is part of a CRS.
    Unit,
    /// The unit of z, or else that of x and y.
    AnyUnit,
    Direction,
    Values,
}

/// What a file or an argument says of one aspect.
enum Statement {
    Nothing,
    Crs(Crs),
    Datum(VerticalDatum),
    Unit(Unit),
    /// A description in words, such as "depths".
    Kind(String),
}

struct Affected<'a> {
    place: usize,
    source: &'a Source,
    /// How firmly the file declares this aspect. The argument applies to the files where this is least.
    firmness: u8,
    claim: Statement,
}

/// Whether an argument changes what a file's numbers mean.
pub fn is_override(name: &str) -> bool {
    OVERRIDES.iter().any(|(own, _)| *own == name)
}

/// Finds the sources that got an argument which was not meant for them. Returns, by each source's index, those
/// arguments set to null.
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
                check_alike(&meant, name, &value, &given)?;
                for Affected { place, source, claim, .. } in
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

/// The indexes of the sources that got the argument together, keyed by their group's number and the argument's value.
fn groups(name: &str, sources: &[Source], inputs: &[Input]) -> BTreeMap<(usize, String), Vec<usize>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    let mut by_path = None;
    for (place, source) in sources.iter().enumerate() {
        let settings = &source.settings;
        // An argument from a profile is shared by the same files as the profile is.
        let carrier = if settings.given.contains_key(name) { name } else { "profile" };
        let Some(value) = settings.value_of(name).filter(|_| settings.given.contains_key(carrier)) else {
            continue;
        };
        let by_path: &HashMap<_, _> =
            by_path.get_or_insert_with(|| inputs.iter().map(|input| (&input.path, input)).collect());
        let group = match by_path.get(&source.entry.name).or_else(|| by_path.get(&source.entry.location)) {
            _ if settings.set_per_file.iter().any(|own| own == carrier) => None,
            Some(input) if input.args.contains_key(carrier) => input.shared.get(carrier).copied(),
            _ => Some(0),
        };
        group.into_iter().for_each(|group| groups.entry((group, value.clone())).or_default().push(place));
    }
    groups
}

fn check_alike(members: &[&Affected], name: &str, value: &str, given: &Statement) -> Result<()> {
    let Some(changed) = members.iter().find(|member| !member.claim.is(given)) else { return Ok(()) };
    let Some(other) = members.iter().find(|member| !member.claim.is(&changed.claim)) else { return Ok(()) };
    let keep = |member: &Affected| {
        let remedy = Remedy::reader(name, "keep what it has").for_file(member.source.name());
        match (&member.claim, name) {
            (Statement::Crs(crs), _) if crs.epsg().is_some() => remedy.value(crs),
            (Statement::Datum(datum), "vert_srs") => remedy.value(datum),
            (Statement::Unit(unit), "z_unit") => remedy.value(unit),
            (_, "z_scale") => remedy.value(1),
            (_, "z_offset" | "vert_grid") => remedy.value(0),
            (_, "z_positive") => remedy.choose("up|down"),
            _ => remedy.choose("EPSG:n"),
        }
    };
    let confirm = Remedy::reader(name, "override it").value(value).for_file(changed.source.name());
    // Never advise exempting the depths from a negative scale, which would leave it to negate the heights.
    let is_turned = |member: &Affected| {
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
    /// What the argument `name` says of this aspect, or None if it does not set it.
    fn given(self, name: &str, settings: &Settings) -> Option<Statement> {
        let heights = || match name {
            "src_srs" => settings.crs.as_ref().map(Crs::heights).unwrap_or_default(),
            _ => settings.vertical.clone(),
        };
        match self {
            Self::Crs => settings.crs.clone().map(Statement::Crs),
            Self::Datum => heights().datum.map(Statement::Datum),
            Self::Unit => heights().unit.filter(|_| settings.z_unit.is_none()).map(Statement::Unit),
            Self::AnyUnit => settings.z_unit.clone().map(Statement::Unit),
            Self::Direction => settings.args.z_positive.map(|way| match way {
                Positive::Up => Statement::Kind("heights".into()),
                Positive::Down => Statement::Kind("depths".into()),
            }),
            Self::Separation => Some(Statement::Kind("a separation".into())),
            Self::Values => Some(Statement::Nothing),
        }
    }

    fn member<'a>(self, name: &str, place: usize, source: &'a Source) -> Affected<'a> {
        let (found, Heights { unit, datum }) = (&source.found, source.found.heights.clone());
        let stated = |claim: Option<Statement>| claim.map_or((0, Statement::Nothing), |claim| (2, claim));
        let direction = found.direction();
        let noun = match direction {
            Direction::Down => "depths",
            Direction::Unclear => "depths of either sign",
            Direction::Up | Direction::Unstated => "heights",
        };
        let is_text = source.format.is_text();
        let (firmness, claim) = match self {
            Self::Crs => stated(found.crs.clone().map(Statement::Crs)),
            Self::Datum => stated(datum.map(Statement::Datum)),
            Self::Separation => {
                let datum =
                    source.vertical_datum().map_or("no declared datum".into(), |datum| datum.to_string());
                (0, Statement::Kind(format!("heights on {datum}")))
            }
            Self::AnyUnit if unit.is_none() && found.horizontal_unit.is_some() => {
                (1, Statement::Unit(found.z_unit()))
            }
            Self::AnyUnit => stated(unit.map(Statement::Unit)),
            Self::Unit => stated(found.crs.as_ref().and_then(|crs| crs.heights().unit).map(Statement::Unit)),
            Self::Direction => {
                let firmness = match direction {
                    Direction::Unclear => 0,
                    // `z_positive=up` changes only declared depths, so it must be meant for them.
                    Direction::Down if matches!(source.settings.args.z_positive, Some(Positive::Up)) => 1,
                    Direction::Unstated if datum.is_none() => 3 - u8::from(is_text),
                    _ => 4,
                };
                (firmness, Statement::Kind(noun.into()))
            }
            // Text is the likeliest target, since other formats can store a scale and an offset of their own.
            Self::Values => {
                let is_turned =
                    name == "z_scale" && source.settings.z_scale().is_some_and(|scale| scale < 0.0);
                let format = source.format.name();
                let firmness = 2 * u8::from(!is_text) + u8::from(is_turned && direction == Direction::Up);
                let datum = datum.map(|datum| format!(" on {datum}")).unwrap_or_default();
                (firmness, Statement::Kind(format!("{noun} in {}{datum}, as {format}", found.z_unit())))
            }
        };
        Affected { place, source, firmness, claim }
    }
}

impl Statement {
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

impl std::fmt::Display for Statement {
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
