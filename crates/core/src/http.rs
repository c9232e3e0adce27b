//! One HTTP exchange. Retries, redirects and range checks sit above the host, so that every host shares them.

use futures::stream::LocalBoxStream;
use serde::Serialize;

use crate::Result;

/// An HTTP request. It has no `Debug`, because it may hold credentials.
#[derive(Serialize)]
pub struct Request {
    /// The URL, with no user name or password in it.
    pub url: String,
    /// Header names and values.
    pub headers: Vec<(String, String)>,
    /// The body of a POST. A request without one is a GET.
    pub body: Option<String>,
    /// The `http` or `https` URL of the proxy to go through, with its port and any login.
    pub proxy: Option<String>,
}

/// A reply of any status.
pub struct Response {
    /// The status code, such as 206.
    pub status: u16,
    /// Header names, in lower case, and values.
    pub headers: Vec<(String, String)>,
    /// The body, with any `Content-Encoding` undone. Dropping the stream ends the exchange.
    pub body: LocalBoxStream<'static, Result<Vec<u8>>>,
}

impl Request {
    /// Sets the header of that lower-case name, in place of any that is there.
    pub fn set_header(&mut self, name: &str, value: &str) {
        self.headers.retain(|(other, _)| other != name);
        self.headers.push((name.to_owned(), value.to_owned()));
    }
}

impl Response {
    /// The header of that lower-case name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(other, _)| other == name).map(|(_, value)| value.trim())
    }
}
