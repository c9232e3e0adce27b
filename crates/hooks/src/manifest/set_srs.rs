//! The `set-srs` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{HookStage, Host, Result, Spelling, fail};
use swathe_crs::Crs;
use swathe_entries::{context::Context, item::Item};
use swathe_sources::region::Area;

use super::rules::Rules;
use crate::entry_hook::{ANY_STAGE, Effect, EntryHook, Needs};

const AUTO_UTM: &str = "auto_utm";

/// Gives entries a `src_srs`, in place of any CRS that their files declare.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SetSrsArgs {
    /// For an entry that no rule matches. `auto_utm` or `auto-utm` is the WGS 84 UTM zone of the region's centre.
    #[schemars(extend("x-role" = "crs"))]
    pub srs: Option<Spelling>,
    /// Another name for `srs`.
    #[schemars(extend("x-role" = "redundant"))]
    pub horz_srs: Option<Spelling>,
    /// Another name for `srs`.
    #[schemars(extend("x-role" = "redundant"))]
    pub default: Option<Spelling>,
    /// Another name for `srs`.
    #[schemars(extend("x-role" = "redundant"))]
    pub src_srs: Option<Spelling>,
    /// The vertical CRS of every entry.
    pub vert_srs: Option<Spelling>,
    #[serde(flatten)]
    pub rules: Rules,
}

impl SetSrsArgs {
    fn fallback(&self) -> Option<String> {
        [&self.default, &self.horz_srs, &self.srs, &self.src_srs]
            .into_iter()
            .flatten()
            .next()
            .map(Spelling::to_string)
    }
}

fn is_auto_utm(srs: &str) -> bool {
    srs.replace('-', "_").eq_ignore_ascii_case(AUTO_UTM)
}

fn utm_zone(region: Option<&Area>) -> Result<String> {
    let Some(region) = region else { fail!(InvalidArgument, "`{AUTO_UTM}` needs a region") };
    let [longitude, latitude] = region.in_degrees()?.centre();
    let zone = ((longitude + 180.0).rem_euclid(360.0) / 6.0) as u32 + 1;
    Ok(format!("EPSG:{}", zone + if latitude < 0.0 { 32700 } else { 32600 }))
}

impl EntryHook for SetSrsArgs {
    const NAMES: &'static [&'static str] = &["set-srs", "set_srs"];
    const STAGES: &'static [HookStage] = ANY_STAGE;
    const NEEDS: Needs = Needs::Fields;
    const EFFECT: Effect = Effect::Repeatable;

    fn check(&self, _: &impl Host) -> Result<()> {
        let given = self.rules.pairs()?.into_iter().map(|(_, value)| value).chain(self.fallback());
        given.filter(|srs| !is_auto_utm(srs)).try_for_each(|srs| Crs::parse(&srs).map(drop))
    }

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let fallback = self.fallback();
        self.rules.apply(cx, items, |item, value| {
            match value.or(fallback.as_deref()) {
                Some(srs) if is_auto_utm(srs) => item.set("src_srs", utm_zone(cx.region.as_ref())?),
                Some(srs) => item.set("src_srs", srs),
                None => {}
            }
            self.vert_srs.iter().for_each(|vertical| item.set("vert_srs", vertical.to_string()));
            Ok(())
        })
    }
}
