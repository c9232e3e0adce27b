//! Choosing the scale and offset of an axis.

use swathe_core::{Remedy, Result, fail};

use super::{Input, Request, occupied};
use crate::{
    las::header::is_usable,
    precision::{MAX_DECIMALS, Precision, power_of_ten},
};

/// How far from a whole number of steps two offsets can be, by the rounding of their writers.
const SLACK_STEPS: f64 = 1e-3;

/// The scale and the offset, which the reader will take.
pub fn choose(
    inputs: &[Input],
    request: &Request,
    axis: usize,
    warnings: &mut Vec<(usize, String)>,
) -> Result<[f64; 2]> {
    let found @ [scale, offset] = best(inputs, request, axis, warnings)?;
    if !is_usable(found) {
        fail!(TooLarge, "a scale of {scale:e} and an offset of {offset:e} cannot give coordinates");
    }
    Ok(found)
}

fn best(
    inputs: &[Input],
    request: &Request,
    axis: usize,
    warnings: &mut Vec<(usize, String)>,
) -> Result<[f64; 2]> {
    let (name, measure) = (["x", "y", "z"][axis], request.measures[axis]);
    let [low, high] = if measure.range[0] <= measure.range[1] { measure.range } else { [0.0; 2] };
    let fits = |&[scale, offset]: &[f64; 2]| {
        [low, high].iter().all(|edge| ((edge - offset) / scale).abs() < f64::from(i32::MAX) * 0.999)
    };
    let given_offset = request.offset.map(|offset| offset[axis]);
    // `origin` if it will do, else the nearest to the middle that keeps values on the same steps.
    let placed = |scale: f64, origin: f64| {
        let stride = scale * (1.0 / scale.abs()).round().max(1.0);
        let middle = origin + ((low.midpoint(high) - origin) / stride).round() * stride;
        given_offset
            .map_or([origin, middle], |offset| [offset; 2])
            .map(|offset| [scale, offset])
            .into_iter()
            .find(fits)
    };
    let stored = |input: &Input| match input.precision[axis] {
        Precision::Stored { scale, offset } => Some([scale, offset]),
        _ => None,
    };
    let grids: Vec<[f64; 2]> = occupied(inputs).filter_map(stored).collect();

    if let Some(scale) = request.scale.map(|scale| scale[axis]) {
        // Headers may overstate their bounds, so only a point can show that it overflows.
        let fallback = [scale, given_offset.unwrap_or(low.midpoint(high).round())];
        return Ok(placed(scale, 0.0).unwrap_or(fallback));
    }
    if grids.len() == occupied(inputs).count() {
        let [scale, origin] = grids[0];
        if grids.iter().all(|grid| *grid == grids[0]) && given_offset.is_none() {
            return Ok(grids[0]);
        }
        let finest = grids.iter().fold(scale.abs(), |finest, [scale, _]| finest.min(scale.abs()));
        let holds_all = |[scale, offset]: &[f64; 2]| {
            let is_whole = |length: f64, slack| (length / scale - (length / scale).round()).abs() <= slack;
            grids.iter().all(|[step, own]| {
                is_whole(*step, 1e-12 * step.abs() / scale) && is_whole(own - offset, SLACK_STEPS)
            })
        };
        let mut finer =
            (0..=MAX_DECIMALS).filter_map(|decimals| placed(finest / power_of_ten(decimals), origin));
        let Some(found) = finer.find(holds_all) else {
            fail!(
                Unsupported,
                [Remedy::hook("scale", "round them").choose("STEP")],
                "no one scale and offset hold every input's {name}, from {low} to {high}, without moving points"
            );
        };
        return Ok(found);
    }

    let decimals = |input: &Input| input.precision[axis].decimals().unwrap_or(measure.decimals);
    let wanted = occupied(inputs).map(decimals).max().unwrap_or(0);
    let least = occupied(inputs).filter(|input| stored(input).is_some()).map(decimals).max().unwrap_or(0);
    let mut choices = (least..=wanted.min(MAX_DECIMALS)).rev();
    let Some((kept, found)) = choices.find_map(|kept| Some((kept, placed(1.0 / power_of_ten(kept), 0.0)?)))
    else {
        fail!(
            TooLarge,
            [Remedy::hook("scale", "round it").choose("STEP")],
            "{name} runs from {low} to {high}, too far for LAS to keep the inputs' precision"
        );
    };
    if kept < wanted {
        let finest = inputs.iter().position(|input| decimals(input) == wanted).unwrap_or(0);
        warnings.push((
            finest,
            format!("{name} is rounded to {kept} decimals, the most that LAS holds over its range"),
        ));
    }
    Ok(found)
}
