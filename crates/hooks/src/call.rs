//! One use of a hook in a recipe, checked, and the stage that it runs at.

use std::cell::OnceCell;

use serde::Deserialize;
use serde_json::Value;
use swathe_core::{Arguments, ErrorCode, HookStage, Host, Result, fail, out_of_line, unknown_name};
use swathe_engine::custom::Custom;
use swathe_entries::{context::Context, item::Item};
use swathe_filters::fields::is_true;
use swathe_job::{
    job::HookCall,
    options::{RunOptions, check_names},
};
use swathe_zonal::Errors;

use crate::{
    collection::{PipelineArgs, ZonalArgs},
    custom_entries::apply_custom,
    entry_hook::{Effect, Needs},
    entry_hooks::{Action, entry_hooks},
    points::HOOKS,
    rasters::{
        RASTER_HOOKS,
        hook::{AnyRasterHook, Replaces},
    },
    registry::load,
};

pub struct Call {
    pub name: String,
    pub stage: HookStage,
    pub args: Arguments,
    /// The parsed arguments of a built-in entry hook. A stream hook has none, since the planner
    /// runs it with the others.
    action: Option<Action>,
    custom: Option<Custom>,
    /// The call again, once an argument that names a module has been given the path of that module's file.
    settled: OnceCell<Box<Call>>,
}

/// The name of the built-in hook that `name` stands for.
pub fn canonical(name: &str) -> Option<&'static str> {
    all_names().find(|names| names.contains(&name)).map(|names| names[0])
}

/// The canonical name of a hook's argument, which `argument` may be an alias of.
pub fn canonical_argument<'a>(hook: &str, argument: &'a str) -> &'a str {
    let mut synonyms = entry_hooks().filter(|known| known.names[0] == hook).flat_map(|known| known.synonyms);
    synonyms.find(|[second, _]| *second == argument).map_or(argument, |[_, first]| first)
}

/// Whether `name` is that of a built-in or a custom hook.
pub fn is_hook(host: &impl Host, name: &str) -> bool {
    canonical(name).is_some() || Custom::find(host, name).is_some()
}

pub fn names<'a>() -> impl Iterator<Item = &'a str> {
    all_names().map(|names| names[0])
}

fn all_names() -> impl Iterator<Item = &'static [&'static str]> {
    HOOKS.iter().map(|hook| hook.names).chain(entry_hooks().map(|hook| hook.names))
}

impl Call {
    pub async fn new(host: &impl Host, name: &str, mut args: Arguments) -> Result<Self> {
        let custom = Custom::find(host, name);
        let name = match (canonical(name), &custom) {
            (Some(_), Some(Custom { declared, .. })) => fail!(
                InvalidArgument,
                "the hook `{name}` ({}) has the name of a built-in hook, and needs another",
                declared.origin
            ),
            (None, None) => return Err(unknown_name("hook", name, names())),
            (Some("dynamic-weight"), _) if args.get("on_entry").is_some_and(is_true) => "entry-weight",
            (built_in, _) => built_in.unwrap_or(name),
        };
        let checked = async {
            let hook = entry_hooks().find(|hook| hook.names[0] == name);
            let stages = match &custom {
                Some(custom) => custom.declared.stages(),
                None => hook.map_or(&[HookStage::Stream][..], |hook| hook.stages).to_vec(),
            };
            let stage = take_stage(&mut args, &stages)?;
            if let Some(Custom { declared, .. }) = &custom {
                let known: Vec<_> = declared.arguments.iter().map(|(name, _)| name.clone()).collect();
                if let Some(given) = args.keys().next().filter(|_| known.is_empty()) {
                    fail!(InvalidArgument, "unknown argument `{given}`; it takes none");
                }
                check_names("argument", &args, &known)?;
            }
            load(&|known| known == name).await;
            let action = match hook {
                Some(_) => Action::new(host, name, &args).await?,
                None => None,
            };
            Ok(Self { name: name.to_owned(), stage, args, action, custom, settled: OnceCell::new() })
        };
        checked.await.map_err(|error: swathe_core::Error| error.within(name))
    }

    /// Gives `argument` the `path` of what was fetched for it.
    pub async fn settle(&self, host: &impl Host, argument: &str, path: &str) -> Result<()> {
        let mut args = self.args.clone();
        args.insert(argument.to_owned(), path.into());
        let call = Self::new(host, &self.name, args).await?;
        self.settled.get_or_init(|| Box::new(Self { stage: self.stage, ..call }));
        Ok(())
    }

    /// The call with the paths of what has been fetched for it.
    pub fn settled(&self) -> &Self {
        self.settled.get().map_or(self, |call| call)
    }

    pub fn is_custom(&self) -> bool {
        self.custom.is_some()
    }

    /// Runs the hook on `items`: the entries of the context's module, or of all modules.
    pub async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        match (&self.settled().action, &self.custom) {
            (Some(action), _) => action.apply(cx, items).await,
            (_, Some(custom)) => {
                out_of_line(apply_custom(custom, cx, cx.module.get(), &self.args, items)).await
            }
            _ => Ok(()),
        }
    }

    /// The call for the planner, if this is a stream hook.
    pub fn for_stream(&self) -> Option<HookCall> {
        (self.stage == HookStage::Stream)
            .then(|| HookCall { name: self.name.clone(), args: Value::Object(self.args.clone()) })
    }

    /// The hook, if it is one that works on a DEM.
    pub fn raster_hook(&self) -> Option<&(dyn AnyRasterHook + 'static)> {
        match &self.settled().action {
            Some(Action::Raster(hook)) if hook.replaces() != Replaces::ItsDem => Some(&**hook),
            _ => None,
        }
    }

    /// Whether this is a raster hook whose patches a plan can share out.
    pub fn has_patches(&self) -> bool {
        self.raster_hook().is_some_and(|hook| hook.has_patches())
    }

    /// Whether this is a raster hook that can give the stream new rasters to read.
    pub fn may_precede_stream(&self) -> bool {
        RASTER_HOOKS.iter().any(|hook| hook.names[0] == self.name && hook.stages.contains(&HookStage::File))
    }

    pub fn needs_files(&self) -> bool {
        self.action.as_ref().is_some_and(|action| action.needs() != Needs::Fields)
            || self.custom.is_some() && !matches!(self.stage, HookStage::Manifest | HookStage::Stream)
    }

    pub fn runs_programs(&self) -> bool {
        self.action.as_ref().is_some_and(|action| action.needs() == Needs::Programs)
    }

    /// Whether this is a custom hook that has not declared itself safe. A user's code is not bound
    /// by the run's limits on access.
    pub fn is_unconfined(&self) -> bool {
        self.custom.as_ref().is_some_and(|custom| !custom.declared.safe)
    }

    /// The log file that the hook writes, even if the run fails.
    pub fn log(&self) -> Option<&str> {
        self.action.as_ref()?.log()
    }

    /// The file that the hook writes. `dem` is the path of the run's latest DEM, which the hook may
    /// update.
    pub fn output(&self, dem: &mut Option<String>) -> Option<String> {
        self.action.as_ref()?.output(dem)
    }

    /// Whether the hook's only results are files, which the same inputs would give again.
    pub fn is_repeatable(&self, options: &RunOptions) -> bool {
        let keeps_failures = |zonal: &ZonalArgs| zonal.errors(options.ignore_failures) != Errors::Raise;
        self.custom.is_none()
            && !self.as_zonal().is_some_and(keeps_failures)
            && self.effect().is_none_or(|effect| matches!(effect, Effect::Repeatable | Effect::Unpacks))
    }

    pub fn is_dry_run(&self) -> bool {
        self.effect() == Some(Effect::DropsEntries)
    }

    /// The hook's [`Effect`]. `None` for a stream hook or a custom one.
    pub fn effect(&self) -> Option<Effect> {
        self.action.as_ref().map(Action::effect)
    }

    pub fn as_pipeline(&self) -> Option<&PipelineArgs> {
        if let Some(Action::Pipeline(pipeline)) = &self.action { Some(pipeline) } else { None }
    }

    pub fn as_zonal(&self) -> Option<&ZonalArgs> {
        if let Some(Action::Zonal(zonal)) = &self.action { Some(zonal) } else { None }
    }
}

/// Removes the argument `stage` and checks that it is one of `stages`. The default is the first of
/// those.
fn take_stage(args: &mut Arguments, stages: &[HookStage]) -> Result<HookStage> {
    let stage = args.shift_remove("stage").filter(|stage| !stage.is_null()).map(HookStage::deserialize);
    let stage =
        stage.transpose().map_err(|cause| ErrorCode::InvalidArgument.error(format!("`stage`: {cause}")))?;
    let stage = stage.unwrap_or(stages[0]);
    if !stages.contains(&stage) {
        let stages: Vec<_> = stages.iter().map(HookStage::to_string).collect();
        fail!(InvalidArgument, "it cannot run at the {stage} stage, only at {}", stages.join(" or "));
    }
    Ok(stage)
}
