//! Finding x, y and z where the user has not named them.

use swathe_core::{Error, Remedy, Result};

use super::{arrangement::line_up, crs};
use crate::hdf5::catalog::{GroupCatalog, Variable, above, listing, split};

const HEIGHTS: [&str; 9] = ["z", "elev", "elevation", "height", "depth", "alt", "altitude", "h", "h_ph"];

/// Which horizontal coordinate a variable claims to be.
#[derive(Clone, Copy, PartialEq)]
pub struct AxisRole {
    /// 0 for x and 1 for y.
    pub axis: usize,
    pub is_degrees: bool,
}

/// Finds x, y and z, searching from the root a level at a time. Several candidates on one level are an error.
pub async fn coordinates(catalog: &mut GroupCatalog<'_>, paths: [Option<&str>; 3]) -> Result<[Variable; 3]> {
    catalog.load_around(paths.into_iter().flatten()).await?;
    let mut named = [None, None, None];
    for (variable, path) in named.iter_mut().zip(paths) {
        if let Some(path) = path {
            *variable = Some(catalog.require(path).await?);
        }
    }
    if let [Some(x), Some(y), Some(z)] = named {
        return Ok([x, y, z]);
    }
    let [x, y, z] = named;
    loop {
        let all = catalog.variables();
        let placers: Vec<_> = all.iter().filter_map(|variable| Some((variable, role(variable)?))).collect();
        let placed = |z: &Variable| Some((place(z, [x.as_ref(), y.as_ref()], &placers)?, z.clone()));
        let found: Vec<_> = match &z {
            Some(z) => placed(z).into_iter().collect(),
            None => likeliest(
                catalog,
                all.iter().filter(|other| role(other).is_none()).filter_map(placed).collect(),
            )?,
        };
        match found.as_slice() {
            [([x, y], z)] => return Ok([x.clone(), y.clone(), z.clone()]),
            [] if z.is_none() && catalog.deepen().await? => {}
            [] => return Err(not_found(catalog, z.as_ref(), &all)),
            _ => {
                let rivals: Vec<_> = found.into_iter().map(|(_, z)| z).collect();
                let choice = Remedy::reader("variable", "name the one to read").choose("NAME");
                return Err(listing("it has several variables that could be read:", &rivals).with(choice));
            }
        }
    }
}

type Candidate = ([Variable; 2], Variable);

/// Keeps the likeliest candidates for z: those called `z`, else those with a usual name for heights, else the grids.
fn likeliest(catalog: &GroupCatalog, mut placed: Vec<Candidate>) -> Result<Vec<Candidate>> {
    let rank = |name: &str| {
        HEIGHTS.iter().position(|known| known.eq_ignore_ascii_case(name)).map_or(2, |at| at.min(1))
    };
    placed.retain(|(_, z)| rank(&z.name) < 2 || z.shape().len() > 1 && !z.name.ends_with("_bnds"));
    let best = placed.iter().map(|(_, z)| rank(&z.name)).min();
    placed.retain(|(_, z)| Some(rank(&z.name)) == best);
    // A better candidate that cannot be read is an error, rather than giving way to a worse guess.
    let groups = placed.iter().filter_map(|(_, z)| catalog.group(z.folder()));
    match groups.flat_map(|group| &group.unreadable).find(|(path, _)| Some(rank(split(path).1)) <= best) {
        Some((_, error)) if placed.len() == 1 => Err(error.clone()),
        _ => Ok(placed),
    }
}

/// Finds the x and y for `z`: its dimensions, else what its `coordinates` attribute lists, else its neighbours.
fn place(
    z: &Variable,
    named: [Option<&Variable>; 2],
    placers: &[(&Variable, AxisRole)],
) -> Option<[Variable; 2]> {
    let listed = z.attributes().text("coordinates").unwrap_or_default();
    let is_in_reach = |other: &Variable| above(&z.path).any(|folder| folder == other.folder());
    let tiers: [&dyn Fn(&Variable) -> bool; 4] = [
        &|other| other.shape().len() == 1 && z.dataset.scales.contains(&Some(other.dataset.address)),
        &|other| is_in_reach(other) && listed.split([' ', ',']).any(|name| split(name).1 == other.name),
        &|other| other.folder() == z.folder(),
        &is_in_reach,
    ];
    tiers.into_iter().flat_map(|tier| [(tier, false), (tier, true)]).find_map(|(tier, is_degrees)| {
        let [xs, ys] = [0, 1].map(|axis| match named[axis] {
            Some(named) => vec![named],
            None => {
                let found = placers
                    .iter()
                    .filter(|(other, role)| *role == AxisRole { axis, is_degrees } && tier(other));
                found.map(|(other, _)| *other).take(16).collect()
            }
        });
        let pairs = xs.iter().flat_map(|&x| ys.iter().map(move |&y| [x, y]));
        let fits =
            |[x, y]: &[&Variable; 2]| x.path != z.path && y.path != z.path && line_up(x, y, z).is_some();
        match pairs.filter(fits).collect::<Vec<_>>()[..] {
            [pair] => Some(pair.map(Variable::clone)),
            _ => None,
        }
    })
}

pub fn role(variable: &Variable) -> Option<AxisRole> {
    let text = |name: &str| variable.attributes().text(name).unwrap_or_default().to_lowercase();
    let (name, standard_name) = (variable.name.to_lowercase(), text("standard_name"));
    let unit = text("units").replace("degrees", "degree").replace(['_', ' '], "");
    let axis_of = |word: &str, names: [&[&str]; 2]| names.iter().position(|names| names.contains(&word));
    let longitude_latitude: [&[&str]; 2] = [&["lon", "long", "longitude"], &["lat", "latitude"]];
    // A rotated pole's coordinates are not true longitudes and latitudes, which such files also list.
    if standard_name.starts_with("grid_l") {
        return None;
    }
    let in_degrees = axis_of(&unit, [&["degreeeast", "degreee"], &["degreenorth", "degreen"]])
        .or_else(|| axis_of(&standard_name, longitude_latitude))
        .or_else(|| {
            axis_of(name.split('_').next()?, longitude_latitude).filter(|_| crs::unit(variable).is_none())
        });
    let axis = in_degrees
        .or_else(|| axis_of(&text("axis"), [&["x"], &["y"]]))
        .or_else(|| axis_of(&standard_name, [&["projection_x_coordinate"], &["projection_y_coordinate"]]))
        .or_else(|| axis_of(&name, [&["x", "easting"], &["y", "northing"]]))
        .or_else(|| axis_of(&name, longitude_latitude))?;
    Some(AxisRole { axis, is_degrees: in_degrees.is_some() })
}

fn not_found(catalog: &GroupCatalog, z: Option<&Variable>, all: &[Variable]) -> Error {
    let mut unreadable = catalog.groups.iter().flat_map(|group| &group.unreadable).map(|(_, error)| error);
    let error = match z {
        Some(z) => listing(&format!("no coordinates of `{}` were found. It has", z.path), all)
            .with(Remedy::reader("x", "name them, with `y` likewise").choose("PATH")),
        None => listing("no datasets have the usual names. It has", all).with(Remedy::dataset_paths()),
    };
    match unreadable.next() {
        Some(cause) if all.is_empty() => cause.clone(),
        Some(cause) => Error { code: cause.code, ..error.within(format_args!("{cause}. Of the rest")) },
        None => error,
    }
}
