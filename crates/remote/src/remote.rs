//! The state that one run keeps around its host.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use swathe_core::{Entry, Host, Result, deferred, fail, is_url, out_of_line};
use swathe_job::{job::Job, options::RunOptions, secrets::shown};
use swathe_spill::budget::Budget;
use url::Url;

use crate::{
    access_log::AccessLog,
    client::Client,
    fence::Fence,
    ledger::Ledger,
    query::{Query, Reply},
    spool::{Spool, Spooled},
    token_mark::is_marked,
    url_files::UrlFiles,
};

/// A host that also reads URLs and gzip files, and checks every write against the run's [`Ledger`].
pub struct Remote<'a, H: Host> {
    pub(crate) client: Client<'a, H>,
    pub(crate) url_files: UrlFiles,
    pub(crate) spool: Spool<H>,
    /// By the gzip file's location.
    pub(crate) gunzipped: RefCell<HashMap<String, Gunzipped>>,
    /// The configuration folders that the run's options add.
    pub(crate) config: Vec<String>,
    pub(crate) fence: Option<Fence>,
    /// Accesses are logged only while this is set.
    pub access_log: RefCell<Option<AccessLog>>,
    pub ledger: Rc<Ledger>,
    pub(crate) memory: u64,
}

/// A gzip file that has been unpacked into the spool.
#[derive(Clone)]
pub struct Gunzipped {
    /// The gzip file as it was when it was unpacked.
    pub packed: Entry,
    pub contents: Rc<Spooled>,
}

impl<'a, H: Host> Remote<'a, H> {
    pub fn new(host: &'a H, job: &Job) -> Result<Self> {
        let (options, _) = RunOptions::split(&job.options)?;
        let client = Client::new(host, &options, job.typed_urls())?;
        let budget = Budget::new(options.memory_bytes()?)?;
        host.limit_workers(budget.workers());
        Ok(Self {
            client,
            url_files: UrlFiles::default(),
            spool: Spool::new(),
            gunzipped: RefCell::default(),
            config: options.config,
            fence: None,
            access_log: RefCell::default(),
            ledger: Rc::default(),
            memory: budget.total(),
        })
    }

    /// Fails unless each configuration folder that the options name exists. The usual ones need not.
    pub async fn check_config(&self) -> Result<()> {
        if self.config.is_empty() {
            return Ok(());
        }
        let check = async || {
            for folder in self.config.iter().filter(|folder| !is_url(folder)) {
                if !self.inner().inspect(folder).await?.is_some_and(|found| found.directory) {
                    fail!(NotFound, "there is no configuration folder {folder}");
                }
            }
            Ok(())
        };
        deferred(check).await
    }

    /// Limits the run to what a recipe from a URL may do.
    pub fn within(self, fence: Option<Fence>) -> Self {
        Self { fence, ..self }
    }

    /// For one part of a run, which shares its ledger with the others.
    pub fn sharing(self, ledger: &Rc<Ledger>) -> Self {
        Self { ledger: ledger.clone(), ..self }
    }

    /// The wrapped host. Reading a file through it does not make that file an input.
    pub fn inner(&self) -> &'a H {
        self.client.host
    }

    /// See [`Ledger::reserve`].
    pub async fn reserve(&self, names: &[String]) -> Result<Option<[usize; 2]>> {
        out_of_line(self.ledger.reserve(self.client.host, names)).await
    }

    /// Sends a query. A failed one is retried, so a POST must have no side effects.
    pub async fn ask(&self, query: &Query) -> Result<Reply> {
        self.note(AccessLog::queried);
        out_of_line(self.client.ask(query)).await.map_err(|error| error.in_file(&shown(&query.url)))
    }

    /// The first bytes of a file. The rest is not read, even from a server that ignores `Range`.
    pub async fn start_of(&self, url: &str) -> Result<Reply> {
        out_of_line(self.client.start_of(url)).await.map_err(|error| error.in_file(&shown(url)))
    }

    /// `url` with a current token if it is marked as wanting one, for programs that are handed it.
    pub async fn signed(&self, url: &str) -> Result<String> {
        match Url::parse(url).ok().filter(is_marked) {
            Some(marked) => {
                self.client.tokens.sign(&self.client.transport, &marked, None).await.map(Into::into)
            }
            None => Ok(url.to_owned()),
        }
    }

    /// The buckets that have taken the user's credentials in this run.
    pub fn private_buckets(&self) -> Vec<String> {
        self.client.buckets.private()
    }

    pub(crate) fn note(&self, step: impl FnOnce(&mut AccessLog)) {
        if let Some(log) = &mut *self.access_log.borrow_mut() {
            step(log);
        }
    }

    /// Fails for a URL, or for a path outside the fence.
    pub(crate) async fn check_writable(&self, path: &str) -> Result<()> {
        if is_url(path) {
            fail!(Unsupported, "an output cannot be a URL");
        }
        self.note(|log| log.wrote(path));
        let Some(fence) = &self.fence else { return Ok(()) };
        deferred(|| fence.check(self.client.host, path)).await
    }
}
