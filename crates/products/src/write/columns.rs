//! Which columns are written, and which of them as text.

use std::collections::HashMap;

use swathe_core::{NumberType, Result, fail, unknown_name};
use swathe_engine::pipeline::Pipeline;
use swathe_formats::{rows::common_type, texts::Holds};
use swathe_job::notes::Notes;

use super::{Columns, Format, Writing};

/// The columns to write, in the order that they were asked for or else first met. A text column is
/// given an arbitrary number type.
pub fn choose(
    pipelines: &mut [Pipeline],
    writing: &Writing,
    notes: &mut Notes,
) -> Result<Vec<(String, NumberType)>> {
    let xyz = ["x", "y", "z"].map(String::from);
    let named = match (&writing.columns, &writing.format) {
        (Columns::Only(names), _) => Some(&names[..]),
        (Columns::Usual, Format::Text(text)) if !text.is_csv => Some(&xyz[..]),
        _ => None,
    };
    let (mut all, mut places) = (Vec::new(), HashMap::new());
    for pipeline in pipelines {
        pipeline.provide(named.unwrap_or_default());
        if matches!(writing.format, Format::Las(_)) {
            check_las_holds(pipeline, named, notes)?;
        }
        for (name, number) in in_order(pipeline) {
            let place = *places.entry(name).or_insert(all.len());
            match all.get_mut(place) {
                Some((_, known)) => *known = common_type(*known, number),
                None => all.push((name.to_owned(), number)),
            }
        }
    }
    let Some(named) = named else { return Ok(all) };
    let find = |(index, name): (usize, &String)| match places.get(name.as_str()) {
        _ if named[..index].contains(name) => fail!(InvalidArgument, "`columns` names `{name}` twice"),
        Some(&place) => Ok(all[place].clone()),
        None => Err(unknown_name("column", name, all.iter().map(|(name, _)| name.as_str()))),
    };
    named.iter().enumerate().map(find).collect()
}

/// A source's columns: first those of its table in order, and then any others.
fn in_order<'a>(pipeline: &'a Pipeline) -> impl Iterator<Item = (&'a str, NumberType)> {
    let numbers = pipeline.columns.iter().map(|(name, number)| (name.as_str(), *number));
    let types: HashMap<_, _> = numbers.clone().collect();
    let table = pipeline.source.reader.table().iter().map(|column| column.name.as_str());
    table.map(move |name| (name, types.get(name).copied().unwrap_or(NumberType::F64))).chain(numbers)
}

fn check_las_holds(pipeline: &Pipeline, named: Option<&[String]>, notes: &mut Notes) -> Result<()> {
    let table = pipeline.source.reader.table().iter().map(|column| &column.name);
    for name in table.filter(|name| !pipeline.has(name)) {
        match named {
            Some(named) if named.contains(name) => {
                fail!(InvalidArgument, "`{name}` of {} is text, which LAS cannot hold", pipeline.name())
            }
            Some(_) => {}
            None => {
                notes.warn(pipeline.name(), &format!("`{name}` is text, which LAS cannot hold; CSV keeps it"))
            }
        }
    }
    Ok(())
}

/// What a column holds, if it should be written from the source's own text. `None` if its numbers
/// should be.
pub fn spelled(pipeline: &Pipeline, name: &str) -> Option<Holds> {
    let holds = pipeline.source.reader.table().iter().find(|column| column.name == name)?.holds;
    // A custom hook may change numbers, and a filter may flag the points of a table whose classes are words.
    let is_replaced = match holds {
        Holds::Measures => true,
        Holds::Numbers => pipeline.has_custom_hook(),
        Holds::Labels => pipeline.has(name) && !pipeline.source.metadata().has(name),
    };
    (!is_replaced).then_some(holds)
}
