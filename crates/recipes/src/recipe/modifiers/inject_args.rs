//! The `inject-args` modifier, which gives its other arguments to every module or hook that `match` names.

use swathe_core::{Arguments, Result, fail};
use swathe_job::options::text_of;

use super::Expanded;
use crate::recipe::members::Member;

pub fn apply(mut args: Arguments, recipe: &mut Expanded) -> Result<()> {
    let Some(name) = args.shift_remove("match").filter(|_| !args.is_empty()).map(|name| text_of(&name))
    else {
        fail!(
            InvalidArgument,
            "it needs `match`, the name or id of a module or hook, and the arguments to give it"
        );
    };
    let mut is_matched = false;
    let mut inject = |member: &mut Member| {
        if member.answers_to(&name) {
            member.merge(&args);
            is_matched = true;
        }
    };
    for module in &mut recipe.modules {
        inject(module);
        module.hooks.iter_mut().for_each(&mut inject);
    }
    recipe.hooks.iter_mut().for_each(&mut inject);
    if !is_matched {
        fail!(InvalidArgument, "the recipe has no module or hook `{name}`");
    }
    Ok(())
}
