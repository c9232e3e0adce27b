//! The sources' cells as polygons, with their tags as attributes.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use swathe_core::{Host, NumberType, Output, Result, Window, fail, ring::Ring};
use swathe_vectors::{
    Field, Kind,
    write::{Format, Shape, Writer},
};

use crate::{
    origin::{Origin, SOURCE_ID},
    outline::outlines,
    record::Footprints,
    site::{Site, area},
    touched::Touched,
};

/// A source's cells are read in squares of this side.
const PART_SIDE: u32 = 1024;

pub async fn write<H: Host>(
    site: &Site<'_, H>,
    Footprints { file, group_by, max_side }: &Footprints,
    touched: &Touched<'_, H>,
    origins: &[Origin],
) -> Result<()> {
    let mut groups: BTreeMap<String, Vec<(&Origin, Window)>> = BTreeMap::new();
    for origin in origins {
        let Some(window) = touched.bounds(origin.source, site.grid) else { continue };
        // A source that lacks one of the tags is a group of its own.
        let value = |name: &String| &**origin.tags.get(name).unwrap_or(&origin.tags[SOURCE_ID]);
        let key = match &group_by[..] {
            [] => origin.tags[SOURCE_ID].clone(),
            names => names.iter().map(value).collect::<Vec<_>>().join(" | "),
        };
        groups.entry(key).or_default().push((origin, window));
    }
    let is_listed = |name: &&String| match &***name {
        "GROUP_ID" | "SOURCE_COUNT" => false,
        name => group_by.is_empty() || name != SOURCE_ID,
    };
    let tags = BTreeSet::from_iter(origins.iter().flat_map(|origin| origin.tags.keys()).filter(is_listed));
    let field = |name: &str, kind| Field { name: name.to_owned(), kind, may_be_null: true };
    let mut fields =
        vec![field("GROUP_ID", Kind::Text), field("SOURCE_COUNT", Kind::Number(NumberType::I64))];
    fields.extend(tags.iter().map(|name| field(name, Kind::Text)));

    let Some(format) = Format::of(&file.name) else { fail!(Internal, "footprints have no format") };
    let mut writer = Writer::new(format, &file.name, fields, site.definition.crs.as_ref())?;
    let mut output = file.create(site.host).await?;
    let step = site.grid.size[0].max(site.grid.size[1]).div_ceil(*max_side);
    for (key, members) in groups {
        let joined = |name: &&String| {
            let values = BTreeSet::from_iter(members.iter().filter_map(|(origin, _)| origin.tags.get(*name)));
            let values = Vec::from_iter(values.into_iter().map(String::as_str));
            Value::from((!values.is_empty()).then(|| values.join(", ")))
        };
        let values =
            Vec::from_iter([key.into(), members.len().into()].into_iter().chain(tags.iter().map(joined)));
        let polygons = polygons(site, touched, &members, step.into()).await?;
        writer.add(&mut output, Shape::Polygons(&polygons), &values).await?;
    }
    writer.finish(&mut output).await?;
    output.commit().await
}

/// The outlines of the squares of `step` cells that any of `members` touched.
async fn polygons<H: Host>(
    site: &Site<'_, H>,
    touched: &Touched<'_, H>,
    members: &[(&Origin, Window)],
    step: i64,
) -> Result<Vec<Vec<Ring>>> {
    let grid = site.grid;
    let coarse = |axis: usize, at: i64| (at - grid.first[axis]) / step;
    let spans = |axis: usize| members.iter().map(move |(_, window)| window.range(axis));
    let first = [0, 1].map(|axis| coarse(axis, spans(axis).map(|span| span.start).min().unwrap_or(0)));
    let last = [0, 1].map(|axis| coarse(axis, spans(axis).map(|span| span.end - 1).max().unwrap_or(0)));
    let size = [0, 1].map(|axis| (last[axis] - first[axis] + 1) as u32);
    let mut cells = vec![false; area(Window { first, size })];
    for (origin, window) in members {
        let square = |first| Window { first, size: [PART_SIDE; 2] };
        for part in window.squares(PART_SIDE as usize).filter_map(|corner| square(corner).overlap(window)) {
            let number = |cell: usize| {
                let [column, row] = [cell as u32 % part.size[0], cell as u32 / part.size[0]].map(i64::from);
                let [column, row] =
                    [(0, column), (1, row)].map(|(axis, at)| coarse(axis, part.first[axis] + at));
                ((row - first[1]) * i64::from(size[0]) + column - first[0]) as usize
            };
            let mut mark =
                |run: std::ops::Range<usize>| cells[number(run.start)..=number(run.end - 1)].fill(true);
            touched.paint(origin.source, [part, grid], &mut mark).await?;
        }
    }
    let [west, width, _, north, _, height] = site.definition.lattice.geotransform(grid.first);
    let place = |corner: [u32; 2]| {
        let [column, row] = [0, 1]
            .map(|axis| ((first[axis] + i64::from(corner[axis])) * step).min(grid.size[axis].into()) as f64);
        [west + column * width, north + row * height]
    };
    let placed =
        |rings: Vec<Vec<_>>| rings.into_iter().map(|ring| ring.into_iter().map(place).collect()).collect();
    Ok(outlines(&cells, size[0] as usize).into_iter().map(placed).collect())
}
