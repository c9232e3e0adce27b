//! Following a search's `next` links.

use std::{
    collections::{HashSet, VecDeque},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};

use serde_json::Value;
use swathe_core::{Arguments, Grouped, Host, Result, fail};
use swathe_job::options::text_of;
use swathe_remote::{Query, Remote, Reply};

use super::{is_post, item::StacItem, links};

/// The most pages in a row with no new item. A server that filters after paging sends some empty ones.
const MAX_IDLE_PAGES: usize = 100;
/// Headers that belong to the connection, and that a link may not set.
const RESERVED_HEADERS: [&str; 4] = ["host", "content-length", "transfer-encoding", "connection"];

/// The items of a search, each once, in the server's order.
pub struct Items<'a, H: Host> {
    remote: &'a Remote<'a, H>,
    /// For each box that is left: its first request, and the next one to send.
    searches: VecDeque<(Query, Query)>,
    page: VecDeque<StacItem>,
    /// Hashes of the requests sent for the current box, to detect loops.
    asked: HashSet<u64>,
    /// The collection and id of each item so far.
    seen: HashSet<[String; 2]>,
    limit: usize,
    given: usize,
    /// After the last item: why the search may be incomplete, if it may. The caller must report this.
    pub shortfall: Option<String>,
}

impl<'a, H: Host> Items<'a, H> {
    pub(super) fn new(remote: &'a Remote<'a, H>, firsts: Vec<Query>, limit: usize) -> Self {
        Self {
            remote,
            searches: firsts.into_iter().map(|first| (first.clone(), first)).collect(),
            page: VecDeque::new(),
            asked: HashSet::new(),
            seen: HashSet::new(),
            limit,
            given: 0,
            shortfall: None,
        }
    }

    pub async fn next(&mut self) -> Result<Option<StacItem>> {
        let mut pages = 0;
        while self.page.is_empty()
            && let Some((first, due)) = self.searches.pop_front()
        {
            pages += 1;
            if pages > MAX_IDLE_PAGES {
                fail!(Io, "the search gave {MAX_IDLE_PAGES} pages in a row with no new item");
            }
            self.turn_page(first, due).await?;
        }
        if self.is_full() && !self.page.is_empty() {
            self.shortfall =
                Some(format!("the search has more items than its limit of {}", Grouped(self.limit as u64)));
            return Ok(None);
        }
        Ok(self.page.pop_front().inspect(|_| self.given += 1))
    }

    /// Whether the search has given as many items as its limit.
    pub fn is_full(&self) -> bool {
        self.given == self.limit
    }

    async fn turn_page(&mut self, first: Query, due: Query) -> Result<()> {
        let hash = |query: &Query| BuildHasherDefault::<DefaultHasher>::new().hash_one(query);
        self.asked.insert(hash(&due));
        let reply = self.remote.ask(&due).await?;
        let mut page = reply.json()?;
        let Some(Value::Array(features)) = page.get_mut("features").map(Value::take) else {
            return Err(reply.is_not("a page of STAC items"));
        };
        for json in features {
            if json["id"].is_null() {
                return Err(reply.is_not("a page of STAC items, each with an id"));
            }
            if self.seen.insert(["collection", "id"].map(|key| text_of(&json[key]))) {
                self.page.push_back(StacItem { json, from: reply.url.clone() });
            }
        }
        match links(&page, "next").next().map(|link| follow(link, &reply, &first)).transpose()? {
            Some(next) if self.asked.contains(&hash(&next)) => {
                self.shortfall =
                    Some("the search's pages go round in a loop, so items may be missing".to_owned());
                self.asked.clear();
            }
            Some(next) => self.searches.push_front((first, next)),
            None => self.asked.clear(),
        }
        Ok(())
    }
}

/// The request for a `next` link. Only the body is merged with the first request's, since the client adds the run's
/// headers itself.
fn follow(link: &Value, reply: &Reply, first: &Query) -> Result<Query> {
    let url = link["href"].as_str().and_then(|href| reply.url.join(href).ok());
    let url = url.ok_or_else(|| reply.is_not("a page whose `next` link has a URL"))?;
    let members = |key: &str| link[key].as_object().cloned().unwrap_or_default();
    let header = |(name, value): (String, Value)| match value {
        Value::Array(items) => {
            (name.to_lowercase(), items.iter().map(text_of).collect::<Vec<_>>().join(", "))
        }
        value => (name.to_lowercase(), text_of(&value)),
    };
    let headers = members("headers").into_iter().map(header);
    let original = first.body.as_deref().filter(|_| link["merge"] == true);
    let mut body: Arguments = original.and_then(|body| serde_json::from_str(body).ok()).unwrap_or_default();
    body.extend(members("body"));
    Ok(Query {
        url: url.into(),
        headers: headers.filter(|(name, _)| !RESERVED_HEADERS.contains(&name.as_str())).collect(),
        body: is_post(link).then(|| Value::Object(body).to_string()),
    })
}
