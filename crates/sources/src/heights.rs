//! Making the heights of several sources comparable.

use swathe_core::{Error, ErrorCode, Remedy, Result, Warning, fail};
use swathe_crs::{Direction, Heights, VerticalDatum};
use swathe_job::{notes::Notes, options::Positive};

use crate::source::Source;

/// Warns of each source whose z is a depth, and says whether its sign is changed.
pub fn note_directions(sources: &[Source], notes: &mut Notes) {
    for source in sources {
        let z_positive =
            |way, purpose| Remedy::reader("z_positive", purpose).value(way).for_file(source.name());
        let warning = match source.declared.direction() {
            Direction::Down if source.settings.args.z_positive == Some(Positive::Down) => Warning::from(
                "z is taken as a depth, as `z_positive=down` says, and is turned into a height".to_owned(),
            ),
            Direction::Down => Warning::new(
                "z is declared as a depth, and is turned into a height",
                "; `z_positive=up` keeps its sign",
                z_positive("up", "keep its sign"),
            ),
            Direction::Unclear => Warning::new(
                "z is called a depth, and keeps its sign",
                "; `z_positive=down` turns positive depths into heights",
                z_positive("down", "turn positive depths into heights"),
            ),
            Direction::Up | Direction::Unstated => continue,
        };
        notes.advise(source.name(), warning);
    }
}

/// Fails if depths of unknown sign would be mixed with heights.
pub fn check_directions(sources: &[Source]) -> Result<()> {
    match sources.iter().find(|source| source.declared.direction() != Direction::Unclear) {
        Some(heights) => check_sign_is_known(sources, &format!("the heights of {}", heights.name())),
        None => Ok(()),
    }
}

/// Fails if any source has depths of unknown sign. `others` describes what they would be mixed with.
pub fn check_sign_is_known(sources: &[Source], others: &str) -> Result<()> {
    let Some(source) = sources.iter().find(|source| source.declared.direction() == Direction::Unclear) else {
        return Ok(());
    };
    let say = |way, purpose| Remedy::reader("z_positive", purpose).value(way).for_file(source.name());
    fail!(
        Crs,
        [
            say("down", "turn positive depths into heights"),
            say("up", "keep depths that are negative already")
        ],
        "{} has depths, with nothing to say which way they grow, so they cannot be mixed with {others}",
        source.name()
    )
}

/// The first source's unit, and the datum if every source declares the same, for work that cannot shift heights.
pub fn common_heights(sources: &[Source], allow_mixed: bool, notes: &mut Notes) -> Result<Heights> {
    check_directions(sources)?;
    sources.iter().try_for_each(Source::refuse_separation)?;
    let datum = common_datum(&sources.iter().map(NamedDatum::of).collect::<Vec<_>>(), allow_mixed, notes)?;
    Ok(Heights { unit: sources.first().map(Source::z_unit), datum })
}

/// The datum, if all `sides` have the same.
pub fn common_datum(
    sides: &[NamedDatum],
    allow_mixed: bool,
    notes: &mut Notes,
) -> Result<Option<VerticalDatum>> {
    // Compare against a specific datum where possible: two that each fit a generic one may still differ.
    let declaring = sides.iter().filter(|side| side.datum.is_some());
    let Some(first) = declaring.min_by_key(|side| side.datum.as_ref().is_some_and(VerticalDatum::is_generic))
    else {
        return Ok(None);
    };
    let mut is_shared = true;
    for side in sides {
        is_shared &= compare_datums([first, side], allow_mixed || side.may_mix, notes)?;
    }
    Ok(first.datum.clone().filter(|_| is_shared).map(|datum| widened(datum, sides)))
}

/// The datum to label the output with: `datum`, or a more generic one that some side has.
pub fn widened(datum: VerticalDatum, sides: &[NamedDatum]) -> VerticalDatum {
    let mut others = sides.iter().filter_map(|side| Some(side.datum.clone()?.as_depth(datum.is_depth())));
    others.find(|other| other.includes(&datum)).unwrap_or(datum)
}

/// The vertical datum of some heights, with a name for messages.
pub struct NamedDatum<'a> {
    pub name: &'a str,
    pub datum: Option<VerticalDatum>,
    /// Whether the heights come from a source, which can be given reader arguments.
    pub is_source: bool,
    /// Whether its own `allow_mixed_datums` is set.
    pub may_mix: bool,
}

impl<'a> NamedDatum<'a> {
    pub fn of(source: &'a Source) -> Self {
        let may_mix = source.settings.args.allow_mixed_datums;
        Self { name: source.name(), datum: source.vertical_datum(), is_source: true, may_mix }
    }
}

/// Whether the two have the same datum. Fails if they are known to differ, or are likely to by tens of metres.
pub fn compare_datums(
    [first, second]: [&NamedDatum; 2],
    is_allowed: bool,
    notes: &mut Notes,
) -> Result<bool> {
    let allow = Remedy::option("allow_mixed_datums", "combine them unshifted");
    match (&first.datum, &second.datum) {
        (None, None) => return Ok(true),
        (None, Some(_)) => return compare_datums([second, first], is_allowed, notes),
        (Some(datum), Some(other)) if datum.same_as(other) || datum.includes(other) || other.includes(datum) => {
            return Ok(true);
        }
        (Some(datum), Some(other)) if is_allowed => {
            notes.warn(second.name, &format!("heights on {other} are mixed, unshifted, with heights on {datum}"))
        }
        (Some(datum), Some(other)) => {
            fail!(Crs, [allow], "{} has heights on {datum} but {} on {other}", first.name, second.name)
        }
        (Some(datum), None) if datum.is_ellipsoid() && !is_allowed => {
            let (bare, other) = (second.name, first.name);
            let cause = format!(
                "{bare} declares no vertical datum, and the heights of {other} are above the {datum}, up to 100 m from sea level"
            );
            let state = Remedy::reader("vert_srs", "say that its heights are too").value("ellipsoid").for_file(bare);
            let remedies = second.is_source.then_some(state).into_iter().chain([allow]);
            return Err(remedies.fold(ErrorCode::Crs.error(cause), Error::with));
        }
        (Some(datum), None) => notes.warn(
            second.name,
            &format!("no vertical datum is declared; it is mixed with heights on {datum}, and the output claims none"),
        ),
    }
    Ok(false)
}

/// Applies the vertical part of a compound `crs`, whose datum the heights must have been shifted to.
pub fn with_wanted(heights: Heights, wanted: Heights) -> Result<Heights> {
    let is_on =
        |to: &VerticalDatum| heights.datum.clone().is_some_and(|own| own.as_depth(to.is_depth()).same_as(to));
    if let Some(to) = wanted.datum.as_ref().filter(|to| !is_on(to)) {
        fail!(Internal, "heights were not shifted to {to}");
    }
    Ok(Heights { unit: wanted.unit.or(heights.unit), datum: wanted.datum.or(heights.datum) })
}
