//! [`Remote`], the host that a run uses. It wraps the runtime's own, and adds URLs, downloads and checks on writing.
#![allow(missing_docs, reason = "its items are public to the layers above, and `swathe-native` is the API")]

mod access_log;
mod address;
mod ask;
mod attempts;
mod bucket_url;
mod buckets;
mod client;
mod cookies;
mod credentials;
mod download;
mod earthdata;
mod fence;
mod gunzip;
mod host;
mod ledger;
mod listing;
mod mirrors;
mod netrc;
mod proxy;
mod query;
mod ranged;
mod refusal;
mod remote;
mod reply;
mod spool;
mod token_mark;
mod tokens;
mod transport;
mod url_files;

pub use self::{
    access_log::{AccessLog, Snapshot, is_incidental},
    address::{resolve, without_login},
    bucket_url::{Endpoints, in_region},
    download::{Policy, Saved, is_same, receipt_path},
    fence::Fence,
    ledger::{Entered, Ledger, identity, shared_by_boxes},
    query::{Query, Reply},
    remote::Remote,
    token_mark::{PLANETARY_COMPUTER, wanting_token},
};
