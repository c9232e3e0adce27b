//! The files of granules in NASA's Common Metadata Repository.

use serde::Deserialize;
use serde_json::{Value, json};
use swathe_core::{Arguments, Host, Result};
use swathe_entries::{context::Context, names::name_of};

use super::{
    entries::Gatherer,
    paged::Paged,
    source::required,
    template::{members, plain},
    wcs::request,
};

/// Unlike `granules.json`, this form states its total in the body.
const SEARCH: &str = "https://cmr.earthdata.nasa.gov/search/granules.umm_json";
const PAGE_SIZE: u64 = 2000;

/// The `cmr` protocol. Every key is a template.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Cmr {
    url: Option<String>,
    /// The collection's short name, which may have wildcards.
    short_name: String,
    version: Value,
    start: Value,
    end: Value,
    /// Texts, one of which a granule's name must hold.
    containing: Value,
    query: Arguments,
    strict: Value,
}

impl Cmr {
    /// Entries get no footprint. CMR's edges are great circles, so its own test of the region is the only right one.
    pub async fn gather<H: Host>(&self, cx: &Context<'_, H>, gatherer: &mut Gatherer<'_>) -> Result<()> {
        let scope = &gatherer.scope;
        let texts = |template| {
            scope.fill(template).map(|value| members(&value).iter().map(plain).collect::<Vec<_>>())
        };
        let name = required(scope.text(&self.short_name)?)?;
        let mut usual = vec![("page_size", PAGE_SIZE.to_string())];
        if name.contains(['*', '?']) {
            usual.push(("options[short_name][pattern]", "true".into()));
        }
        usual.push(("short_name", name));
        if cx.region.is_some() {
            usual.push(("bounding_box", required(scope.text("{west},{south},{east},{north}")?)?));
        }
        usual.extend(
            texts(&self.version)?.iter().flat_map(|text| spellings(text)).map(|text| ("version[]", text)),
        );
        let (start, end) = (texts(&self.start)?.concat(), texts(&self.end)?.concat());
        if !start.is_empty() || !end.is_empty() {
            usual
                .push(("temporal", format!("{},{}", instant(&start, "00:00:00"), instant(&end, "23:59:59"))));
        }
        let parts = texts(&self.containing)?;
        usual.extend(parts.first().map(|_| ("options[readable_granule_name][pattern]", "true".into())));
        usual.extend(
            parts.iter().map(|part| ("readable_granule_name[]", format!("*{}*", part.trim_matches('*')))),
        );
        let address = required(scope.url(self.url.as_deref().unwrap_or(SEARCH), &Arguments::new())?)?;
        let search = request(&address, &usual, &scope.fill_members(&self.query)?)?;
        gatherer.scope.set("whole_search", search);
        let paged = Paged {
            url: "{whole_search}".into(),
            items: "items".into(),
            offset: Some("offset".into()),
            total: Some("hits".into()),
            strict: self.strict.clone(),
            errors: vec!["errors".into()],
            ..Paged::default()
        };
        paged.gather_many(cx, gatherer, &|granule| files(&granule["umm"])).await
    }
}

/// Archives write one version as 7, 07 or 007, and CMR compares the text.
fn spellings(version: &str) -> Vec<String> {
    match version.parse::<u16>() {
        Ok(number @ ..100) => {
            (1 + usize::from(number > 9)..=3).map(|width| format!("{number:0width$}")).collect()
        }
        _ => vec![version.to_owned()],
    }
}

/// A date alone stands for `time` on that day.
fn instant(text: &str, time: &str) -> String {
    if text.len() == "2000-01-01".len() { format!("{text}T{time}Z") } else { text.to_owned() }
}

/// A record for each of a granule's data files, or one with no URL if it has none.
fn files(granule: &Value) -> Vec<(Value, Value)> {
    let (time, links) = (&granule["TemporalExtent"], members(&granule["RelatedUrls"]).iter());
    let moment = |key: &str| time["RangeDateTime"].get(key).unwrap_or(&time["SingleDateTime"]);
    // The bucket's own addresses work only from within its AWS region.
    let urls = links.filter(|link| link["Type"] == "GET DATA").filter_map(|link| link["URL"].as_str());
    let mut urls: Vec<_> = urls.filter(|url| url.starts_with("http")).collect();
    let (listed, is_alone) =
        (members(&granule["DataGranule"]["ArchiveAndDistributionInformation"]), urls.len() == 1);
    urls.resize(urls.len().max(1), "");
    let record = |url: &str| {
        let file = listed.iter().find(|file| file["Name"] == name_of(url) || is_alone && listed.len() == 1);
        let item = json!({
            "url": url,
            "size": file.and_then(bytes),
            "granule": granule["GranuleUR"],
            "short_name": granule["CollectionReference"]["ShortName"],
            "version": granule["CollectionReference"]["Version"],
            "start": moment("BeginningDateTime"),
            "end": moment("EndingDateTime"),
        });
        (item, Value::Null)
    };
    urls.into_iter().map(record).collect()
}

fn bytes(file: &Value) -> Option<u64> {
    file["SizeInBytes"].as_u64().or_else(|| {
        let power = ["KB", "MB", "GB", "TB"].iter().position(|unit| file["SizeUnit"] == *unit)?;
        Some((file["Size"].as_f64()? * (1024_u64 << (10 * power)) as f64) as u64)
    })
}
