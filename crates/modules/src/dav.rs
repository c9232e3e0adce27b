//! The `dav` module.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use swathe_core::{Arguments, ErrorCode, Extent, Host, Result, Spelling, fail, paths, unknown_name};
use swathe_entries::{
    context::Context,
    item::Item,
    names::{data_type_of, make_distinct, name_of},
};
use swathe_job::options::text_of;
use swathe_remote::Query;
use swathe_sources::{region::sides, tile_index::TileIndex};
use url::Url;

use crate::{
    built_in, datums,
    module::{DataModule, needed_region},
    yaml::{LinkFinder, ModuleDefinition, a_few_at_once, footprint, is_web, latest_year},
};

const SEARCH: &str = "https://coast.noaa.gov/dataviewer/api/v1/search/missions";
/// The type of a dataset's link to its page of files.
const BULK_DOWNLOAD: &str = "46";
/// Each `datatype`, the service's name for it, and the National Map's datasets that hold the USGS's share of it.
const KINDS: [(&str, &str, &[u8]); 6] = [
    ("lidar", "Lidar", &[11]),
    ("dem", "DEM", &[8, 2]),
    ("raster", "DEM", &[8, 2]),
    ("elevation", "DEM", &[8, 2]),
    ("imagery", "Imagery", &[]),
    ("landcover", "Land Cover", &[]),
];
/// Series whose titles show that they are on the land's datum.
const ON_LAND_DATUM: [&str; 3] = ["CUDEM", "CoNED", "SLR"];

/// Tiles of the LiDAR surveys, elevation models and imagery in NOAA's Digital Coast. Entries have `survey_id`, `year` and
/// `is_bathy`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DavArgs {
    /// `lidar`, `dem` (or `raster`), `imagery` or `landcover`. Default: `lidar`.
    datatype: Option<String>,
    /// Only the datasets with these numbers.
    survey_id: Option<Spelling>,
    /// Only datasets whose title has this text, in any letter case.
    title_filter: Option<String>,
    /// Only what is dated this year or later.
    min_year: Option<Spelling>,
    /// Only what is dated this year or earlier.
    max_year: Option<Spelling>,
    /// Takes each dataset's index of tiles, in place of the tiles.
    want_footprints: bool,
}

struct Dataset {
    id: String,
    title: String,
    year: Option<u16>,
    is_bathy: bool,
    page: Option<Url>,
}

impl DataModule for DavArgs {
    const NAMES: &'static [&'static str] = &["dav", "digital_coast"];
    const FACTS: &'static str = "
crs: Each file states its own
vertical_datum: Most files state their own. Otherwise NAVD88 for LiDAR on a geoid, CUDEM, CoNED and SLR, except on islands
checked_against: The source of Fetchez 0.13.5, and other clients of its tile indexes. No recorded reply is among the tests
probe: { region: -124.06/-124.05/44.62/44.63, args: { datatype: dem, title_filter: CUDEM } }
";

    fn check(&self) -> Result<()> {
        self.kind()?;
        self.years().map(drop)
    }

    async fn find<H: Host>(&self, cx: &Context<'_, H>) -> Result<Vec<Item>> {
        let sides = sides(needed_region(cx)?);
        let datasets = self.datasets(cx, &sides).await?;
        let is_listed_by_usgs = |dataset: &Dataset| dataset.usgs_project().is_some() && !self.want_footprints;
        let usgs_tiles = match datasets.iter().any(is_listed_by_usgs) {
            true => self.usgs_tiles(cx).await?,
            false => Vec::new(),
        };
        let tiles = async |dataset: &Dataset| {
            let found = match dataset.usgs_project().filter(|_| is_listed_by_usgs(dataset)) {
                Some(project) => {
                    Ok(Some(of_project(&usgs_tiles, &project)).filter(|tiles| !tiles.is_empty()))
                }
                None => self.indexed_tiles(cx, dataset, &sides).await,
            };
            let name = format!("dataset {} ({})", dataset.id, dataset.title);
            match found {
                Ok(Some(tiles)) => return Ok(tiles.into_iter().map(|tile| dataset.describe(tile)).collect()),
                Ok(None) => {
                    cx.warn("dav", &format!("{name} is left out, since no list of its tiles was found"))
                }
                Err(error) => cx.notes.borrow_mut().skip_or_fail(error.within(&name))?,
            }
            Result::<Vec<Item>>::Ok(Vec::new())
        };
        let mut items = a_few_at_once(datasets.iter().map(|dataset| tiles(dataset))).await?.concat();
        make_distinct(&mut items);
        Ok(items)
    }
}

impl DavArgs {
    fn kind(&self) -> Result<(&'static str, &'static [u8])> {
        let given = self.datatype.as_deref().unwrap_or("lidar");
        let found = KINDS.into_iter().find(|kind| kind.0.eq_ignore_ascii_case(given));
        found
            .map(|kind| (kind.1, kind.2))
            .ok_or_else(|| unknown_name("datatype", given, KINDS.map(|kind| kind.0)))
    }

    fn years(&self) -> Result<[Option<u16>; 2]> {
        let year = |given: &Option<Spelling>| {
            let parsed = given.as_ref().map(|year| year.to_string().parse().map_err(|_| year));
            parsed
                .transpose()
                .map_err(|year| ErrorCode::InvalidArgument.error(format!("`{year}` is not a year")))
        };
        match [year(&self.min_year)?, year(&self.max_year)?] {
            [Some(first), Some(last)] if first > last => {
                fail!(InvalidArgument, "`min_year` is after `max_year`")
            }
            years => Ok(years),
        }
    }

    async fn datasets<H: Host>(&self, cx: &Context<'_, H>, sides: &[Extent]) -> Result<Vec<Dataset>> {
        let (mut datasets, [first, last]) = (Vec::<Dataset>::new(), self.years()?);
        let (ids, words) = (self.survey_id.as_ref().map(Spelling::items), self.title_filter.as_deref());
        for Extent { west, east, south, north } in sides {
            let ring =
                format!("{west} {south}, {east} {south}, {east} {north}, {west} {north}, {west} {south}");
            let body = json!({ "aoi": format!("SRID=4269;POLYGON(({ring}))"), "published": "true", "dataTypes": [self.kind()?.0] });
            let reply = cx.host.ask(&Query { body: Some(body.to_string()), ..Query::get(SEARCH) }).await?;
            let page = reply.json()?;
            let records =
                page["data"]["datasets"].as_array().ok_or_else(|| reply.is_not("a list of datasets"))?;
            for record in records {
                let dataset =
                    Dataset::new(&record["attributes"]).ok_or_else(|| reply.is_not("a list of datasets"))?;
                if ids.as_ref().is_none_or(|ids| ids.contains(&dataset.id))
                    && words.is_none_or(|words| dataset.title.to_lowercase().contains(&words.to_lowercase()))
                    && first.is_none_or(|first| dataset.year.is_some_and(|year| year >= first))
                    && last.is_none_or(|last| dataset.year.is_some_and(|year| year <= last))
                    && datasets.iter().all(|other| other.id != dataset.id)
                {
                    datasets.push(dataset);
                }
            }
        }
        Ok(datasets)
    }

    /// What the National Map has in the region. Digital Coast only links to the USGS's projects.
    async fn usgs_tiles<H: Host>(&self, cx: &Context<'_, H>) -> Result<Vec<Item>> {
        let datasets = self.kind()?.1;
        if datasets.is_empty() {
            return Ok(Vec::new());
        }
        let arguments = Arguments::from_iter([("datasets".to_owned(), json!(datasets))]);
        let Some(module) = built_in::index().into_iter().find(|module| module.name == "tnm") else {
            fail!(Internal, "`tnm` is not built in");
        };
        ModuleDefinition::new(&module.parse()?)?.with(module.name, &arguments)?.find(cx).await
    }

    /// `None` if the dataset has no index.
    async fn indexed_tiles<H: Host>(
        &self,
        cx: &Context<'_, H>,
        dataset: &Dataset,
        sides: &[Extent],
    ) -> Result<Option<Vec<Item>>> {
        let Some(page) = &dataset.page else { return Ok(None) };
        let Some(index) = index_on(cx, page).await? else { return Ok(None) };
        let item =
            |url: &Url| Item::remote(url.as_str(), &format!("{}/{}", dataset.id, name_of(url.as_str())));
        if self.want_footprints {
            return Ok(Some(vec![item(&index)]));
        }
        let mut tiles = Vec::new();
        for tile in
            (TileIndex { path: index.as_str(), ..TileIndex::default() }).read(cx.host, Some(sides)).await?
        {
            let (record, geometry) = (tile.record(), footprint::of_polygons(tile.polygons));
            if !footprint::meets(&geometry, sides) {
                continue;
            }
            let Some(url) = tile_url(&index, &record) else {
                fail!(Damaged, "a tile in its index has no URL")
            };
            let mut tile = item(&url);
            tile.set("data_type", data_type_of(tile.name()));
            tile.set("geometry", geometry);
            if url.path().contains("/geoid")
                || ON_LAND_DATUM.iter().any(|series| dataset.title.contains(series))
            {
                tile.set(datums::FIELD, datums::USGS);
            }
            tiles.push(tile);
        }
        Ok(Some(tiles))
    }
}

impl Dataset {
    fn new(attributes: &Value) -> Option<Self> {
        let (id, title) =
            (Some(&attributes["id"]).filter(|id| !id.is_null())?, attributes["title"].as_str()?);
        let mut links = attributes["links"].as_array().into_iter().flatten();
        let page = links.find(|link| text_of(&link["linkTypeId"]) == BULK_DOWNLOAD);
        let description = attributes["projectDescription"].as_str().unwrap_or_default();
        Some(Self {
            id: text_of(id).trim().to_owned(),
            title: title.to_owned(),
            year: latest_year(&text_of(&attributes["year"])).or_else(|| latest_year(title)),
            is_bathy: [title, description].iter().any(|text| text.to_lowercase().contains("bathy")),
            page: page.and_then(|link| Url::parse(link["uri"].as_str()?).ok()),
        })
    }

    /// The part of the page's URL that the National Map's files of the same project share.
    fn usgs_project(&self) -> Option<String> {
        let mut folders = self.page.as_ref()?.as_str().split_once("/Projects/")?.1.split('/');
        folders
            .find(|folder| *folder != "legacy")
            .filter(|name| !name.is_empty())
            .map(|name| format!("/{name}/"))
    }

    fn describe(&self, mut tile: Item) -> Item {
        tile.set("survey_id", &*self.id);
        tile.set("is_bathy", self.is_bathy);
        if let Some(year) = self.year {
            tile.set("year", year);
            tile.set("date", year.to_string());
        }
        tile.set_within("metadata", "title", &*self.title);
        tile.set_within("metadata", "agency", "NOAA Digital Coast");
        tile
    }
}

fn of_project(tiles: &[Item], project: &str) -> Vec<Item> {
    tiles.iter().filter(|tile| tile.url().contains(project)).cloned().collect()
}

/// The tile index that a dataset's page links to, or else that its list of URLs has.
async fn index_on<H: Host>(cx: &Context<'_, H>, page: &Url) -> Result<Option<Url>> {
    let is_named = |url: &Url, start: &str, endings: &[&str]| {
        let name = name_of(url.as_str()).to_lowercase();
        is_web(url) && name.contains(start) && endings.contains(&&*paths::extension(&name))
    };
    let is_index = |url: &Url| is_named(url, "tileindex", &["zip", "gpkg"]);
    if !is_web(page) {
        return Ok(None);
    }
    let links = LinkFinder::new()?.links(&cx.host.ask(&Query::get(page.as_str())).await?);
    if let Some(index) = links.iter().find(|link| is_index(link)) {
        return Ok(Some(index.clone()));
    }
    let Some(list) = links.iter().find(|link| is_named(link, "urllist", &["txt"])) else { return Ok(None) };
    let list = cx.host.ask(&Query::get(list.as_str())).await?;
    Ok(list.text.lines().filter_map(|line| Url::parse(line.trim()).ok()).find(is_index))
}

/// Indexes of different years name their columns differently, and some give only a tile's folder as its URL.
fn tile_url(index: &Url, record: &Arguments) -> Option<Url> {
    let first = |keys: &[&str]| {
        keys.iter().find_map(|key| record.get(*key)?.as_str().filter(|text| !text.is_empty()))
    };
    let (link, name) =
        (first(&["url", "url_link", "path"])?, first(&["name", "location", "tile_name", "filename"]));
    let is_folder = link.ends_with('/') || !paths::split(link).1.contains('.');
    match is_folder {
        true => index.join(&format!("{}/{}", link.trim_end_matches('/'), paths::split(name?).1)).ok(),
        false => index.join(link).ok(),
    }
}
