//! Dividing a list of stream hooks into passes over the points.

use swathe_core::{Result, fail};
use swathe_entries::pass::Pass;
use swathe_hooks::{call::Call, chain::Chain};
use swathe_job::{job::HookCall, target::PRINTED};

/// Adds a pass for each hook that writes a file, with the maps that come before it. Returns all the maps.
pub fn plan_passes(module: Option<usize>, calls: &[Call], passes: &mut Vec<Pass>) -> Result<Vec<HookCall>> {
    let mut calls: Vec<_> = calls.iter().filter_map(Call::for_stream).collect();
    swathe_core::sort::by_key(&mut calls, |call| !Chain::only_sets_reader_args(call));
    let (mut chain, mut maps, mut hooks, mut writer) = (Chain::default(), Vec::new(), Vec::new(), None);
    let (mut is_open, mut calls) = (false, calls.into_iter().peekable());
    while let Some(call) = calls.next() {
        chain.add(&call)?;
        hooks.push(call.clone());
        let records =
            Vec::from_iter(chain.records().into_iter().map(|(artifact, file)| (artifact, file.name)));
        let output = chain.target().map(|target| target.name.clone());
        is_open = output.is_none() && records.is_empty();
        if is_open {
            maps.extend(chain.end.is_none().then_some(call));
        } else if !calls.peek().is_some_and(|next| shares_pass(&mut chain, &hooks, next)) {
            let hooks = std::mem::replace(&mut hooks, maps.clone());
            passes.push(Pass { module, hooks, output, makes_dem: chain.makes_dem(), records });
            (chain.end, writer) = (None, Some(call.name));
        }
    }
    let printers = passes.iter().filter(|pass| pass.output.as_deref() == Some(PRINTED));
    if printers.count() > 1 {
        fail!(InvalidArgument, "two hooks would print their points");
    }
    let last = hooks.last().map_or("", |hook| &hook.name);
    match (module, writer) {
        (Some(_), _) if chain.end.is_some() => {
            fail!(InvalidArgument, "{last}: it must be in the same list as the hook that takes its cells")
        }
        (None, Some(writer)) if is_open => fail!(
            InvalidArgument,
            "{last}: it comes after `{writer}`, and no later hook writes what it gives"
        ),
        (None, None) if is_open => passes.push(Pass { module, hooks, ..Pass::default() }),
        _ => {}
    }
    Ok(maps)
}

/// Whether the product of `hooks` and `next` writes all that `chain`, which is that of `hooks`, would and records
/// provenance. If so, one pass serves both.
fn shares_pass(chain: &mut Chain, hooks: &[HookCall], next: &HookCall) -> bool {
    let files = |chain: &mut Chain| {
        let records = chain.records().into_iter().map(|(_, record)| record.name);
        Vec::from_iter(records.chain(chain.target().map(|target| target.name.clone())))
    };
    let Ok(mut both) = Chain::new(&[hooks, std::slice::from_ref(next)].concat()) else { return false };
    let (ours, all) = (files(chain), files(&mut both));
    !both.records().is_empty() && all.len() > ours.len() && ours.iter().all(|file| all.contains(file))
}
