//! One HTTP exchange. Retries, redirects and checks are the pipeline's, so that every host shares them.

use futures::stream::LocalBoxStream;
use serde::Serialize;

use crate::Result;

/// A request. It may hold credentials, so it cannot be printed.
#[derive(Serialize)]
pub struct Request {
    /// With no user name or password in it.
    pub url: String,
    /// Names and values.
    pub headers: Vec<(String, String)>,
    /// With one it is a POST, and without one a GET.
    pub body: Option<String>,
    /// The `http` or `https` URL of the proxy to go through, with its port and any login.
    pub proxy: Option<String>,
}

/// A reply of any status.
pub struct Response {
    /// Such as 206.
    pub status: u16,
    /// Lower-case names, and values.
    pub headers: Vec<(String, String)>,
    /// With any `Content-Encoding` undone. Dropping it ends the exchange.
    pub body: LocalBoxStream<'static, Result<Vec<u8>>>,
}

impl Response {
    /// The header of that lower-case name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(other, _)| other == name).map(|(_, value)| value.trim())
    }
}
