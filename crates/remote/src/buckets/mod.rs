//! Requests to S3, Google Cloud Storage and Azure, signed where a bucket turns out to be private.
//!
//! The user's keys open every bucket of their account, so they sign only for buckets that the user named. A remote
//! list or catalogue could otherwise have any of them read.

mod access;
mod aws_profile;
mod azure_key;
mod signature_v4;

use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::HashSet,
    rc::Rc,
};

use swathe_core::{Error, ErrorCode, Host, Remedy, Request, Response, Result};
use url::Url;

use self::{access::Access, aws_profile::AwsProfile};
use crate::{
    address::{self, below},
    attempts::Failure,
    bucket_url::{BucketUrl, Endpoints, Service, in_region, is_label},
    refusal::Refusal,
    transport::{Extras, Transport},
};

/// Unsigned and then signed, each perhaps to the wrong region first.
const MAX_ROUNDS: usize = 4;

/// The buckets that a run has met.
#[derive(Default)]
pub struct Buckets {
    known: RefCell<Vec<Rc<Bucket>>>,
    /// The roots, such as `s3://lidar`, that may be signed for.
    trusted: RefCell<HashSet<String>>,
    requester_pays: bool,
    aws_profile: OnceCell<AwsProfile>,
}

pub struct Bucket {
    root: String,
    service: Service,
    /// What the addresses of its files begin with, before its region or a profile's endpoint is known.
    address: String,
    /// Once the service has named it.
    region: RefCell<Option<String>>,
    /// Whether it has taken a signature, so that asking without one can be skipped.
    is_private: Cell<bool>,
}

impl Buckets {
    pub fn new(requester_pays: bool) -> Self {
        Self { requester_pays, ..Self::default() }
    }

    /// Lets requests be signed for the bucket of `path`, if it is in one.
    pub fn trust(&self, path: &str) {
        self.trusted.borrow_mut().extend(BucketUrl::parse(path).map(|url| url.root.to_owned()));
    }

    /// Remembers the bucket of `path`, if it is in one, so that its addresses are recognised.
    pub fn note(&self, path: &str, endpoints: &Endpoints) -> Result<()> {
        let mut known = self.known.borrow_mut();
        let Some(url) =
            BucketUrl::parse(path).filter(|url| known.iter().all(|bucket| bucket.root != url.root))
        else {
            return Ok(());
        };
        known.push(Rc::new(Bucket {
            root: url.root.to_owned(),
            service: url.service,
            address: address::resolve(url.root, endpoints)?.as_str().trim_end_matches('/').to_owned(),
            region: RefCell::default(),
            is_private: Cell::new(false),
        }));
        Ok(())
    }

    /// The known bucket that `url` is in, and the rest of `url`. A presigned URL needs nothing more.
    pub fn holding(&self, url: &Url) -> Option<(Rc<Bucket>, String)> {
        if url.query_pairs().any(|(name, _)| name.ends_with("Signature") || name == "sig") {
            return None;
        }
        let (global, known) = (in_region(url, None), self.known.borrow());
        known.iter().find_map(|bucket| {
            let rest = below(url, &bucket.address).or_else(|| below(global.as_ref()?, &bucket.address))?;
            Some((bucket.clone(), rest.to_owned()))
        })
    }

    pub fn private(&self) -> Vec<String> {
        self.known
            .borrow()
            .iter()
            .filter(|bucket| bucket.is_private.get())
            .map(|bucket| bucket.root.clone())
            .collect()
    }

    /// One attempt at a request. It is signed only after a denial, so that stale keys never close a public bucket.
    pub async fn send(
        &self,
        transport: &Transport<'_, impl Host>,
        bucket: &Bucket,
        rest: &str,
        extras: Extras<'_>,
    ) -> Result<Response, Failure> {
        let (host, is_trusted) = (transport.host, self.trusted.borrow().contains(&bucket.root));
        if bucket.service == Service::S3 && self.aws_profile.get().is_none() {
            drop(self.aws_profile.set(AwsProfile::load(host).await?));
        }
        let profile = self.aws_profile.get().filter(|_| bucket.service == Service::S3);
        let access = Access::find(host, &bucket.root, &transport.endpoints, profile, self.requester_pays);
        let usable = access.as_ref().ok().filter(|_| is_trusted);
        // Azure hides a private container behind a 404, and its credentials are for one account anyway.
        let mut signer = usable.filter(|_| bucket.is_private.get() || bucket.service == Service::Azure);
        for _ in 0..MAX_ROUNDS {
            let region = bucket.region.borrow().clone();
            let url = bucket.locate(rest, region.as_deref(), &transport.endpoints, profile)?;
            let sign = |request: &mut Request| {
                signer.map_or(Ok(()), |access| access.sign(request, region.as_deref(), host.now()))
            };
            let exchange = transport.exchange(&url, extras, sign).await?;
            if exchange.is_served() {
                bucket.is_private.set(bucket.is_private.get() || signer.is_some());
                return Ok(exchange.response);
            }
            let next = exchange.redirect()?;
            let refusal = Refusal::read(transport.body(exchange.response)).await;
            if refusal.region.as_deref().is_some_and(is_label) && refusal.region != region {
                bucket.region.replace(refusal.region);
            } else if let Some(next) = next {
                return Ok(transport.follow(&next, Extras { headers: &[], ..extras }).await?.0);
            } else if refusal.is_denial() && signer.is_none() && usable.is_some() {
                signer = usable;
            } else {
                let failure = refusal.failure(&exchange.sent);
                return Err(failure.amended(|error| bucket.advise(error, &access, is_trusted)));
            }
        }
        Err(ErrorCode::Io.error("the service keeps naming another region for the bucket").into())
    }
}

impl Bucket {
    /// Where `rest`, a path and query within the bucket, is served.
    fn locate(
        &self,
        rest: &str,
        region: Option<&str>,
        endpoints: &Endpoints,
        profile: Option<&AwsProfile>,
    ) -> Result<Url> {
        let of_profile =
            profile.and_then(|profile| profile.endpoint.as_deref()).filter(|_| endpoints.s3.is_none());
        let root = match of_profile.zip(BucketUrl::parse(&self.root)) {
            Some((endpoint, url)) => url.root_address(&Endpoints::of_s3(Some(endpoint)))?,
            None => self.address.clone(),
        };
        let url = address::resolve(&format!("{root}{rest}"), endpoints)?;
        Ok(region.and_then(|region| in_region(&url, Some(region))).unwrap_or(url))
    }

    /// Adds to a denial what would let the user in. `access` holds why, if there are no credentials.
    fn advise(&self, mut error: Error, access: &Result<Access, String>, is_trusted: bool) -> Error {
        match access {
            _ if error.code != ErrorCode::Denied => error,
            Err(cause) => {
                error.message += &format!(". If the bucket is private: {cause}");
                error
            }
            Ok(_) if !is_trusted => {
                error.with(Remedy::option("trustOrigins", "use your credentials for it").value(&self.root))
            }
            Ok(access) if access.could_pay() => {
                error.with(Remedy::option("requesterPays", "pay for the transfer, if the bucket asks that"))
            }
            Ok(_) => error,
        }
    }
}
