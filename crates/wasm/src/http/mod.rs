//! Single HTTP exchanges. Redirects, retries and checks are the same for every host, and are done above it.

mod browser;
mod fetch;

use swathe_core::{Request, Response, Result};

use self::{
    browser::Browser,
    fetch::{fetch, init_for, unreachable},
};
use crate::session::Session;

/// Makes the requests of one run.
pub enum Client {
    Node(Session),
    Browser(Browser),
}

impl Client {
    pub fn new(session: Session) -> Self {
        match session.page_origin() {
            Some(origin) => Self::Browser(Browser::new(session, origin)),
            None => Self::Node(session),
        }
    }

    pub async fn exchange(&self, request: &Request) -> Result<Response> {
        let reply = match self {
            Self::Browser(browser) => browser.exchange(request).await?,
            Self::Node(session) => fetch(session, &request.url, &init_for(request), request.proxy.as_deref())
                .await
                .map_err(|thrown| unreachable(request, &thrown))?,
        };
        reply.into_response()
    }
}
