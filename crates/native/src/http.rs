//! One HTTP exchange, on a thread of its own so that the driver never blocks.

use std::{io::Read, time::Duration};

use flate2::read::{MultiGzDecoder, ZlibDecoder};
use futures::{
    SinkExt, StreamExt,
    channel::{mpsc, oneshot},
    executor::block_on,
    future::{Either, select},
};
use futures_timer::Delay;
use swathe_core::{Error, ErrorCode, Request, Response, Result, fail};
use ureq::{
    Agent, Body, Proxy, http,
    tls::{RootCerts, TlsConfig},
};

use crate::io_error::io_error;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const REPLY_TIMEOUT: Duration = Duration::from_secs(120);
const BLOCK_BYTES: usize = 256 << 10;
const CONNECTIONS: usize = 64;

struct Head {
    status: u16,
    headers: Vec<(String, String)>,
}

pub fn agent() -> Agent {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("swathe/", env!("CARGO_PKG_VERSION")))
        .accept_encoding("identity")
        .http_status_as_error(false)
        .max_redirects(0)
        .proxy(None)
        .max_idle_connections(CONNECTIONS)
        .max_idle_connections_per_host(CONNECTIONS)
        .timeout_connect(Some(CONNECT_TIMEOUT));
    config.build().into()
}

pub async fn exchange(agent: Agent, request: Request) -> Result<Response> {
    let ((send_head, head), (send_block, blocks)) = (oneshot::channel(), mpsc::channel(2));
    std::thread::Builder::new()
        .spawn(move || transfer(&agent, &request, send_head, send_block))
        .map_err(|cause| io_error("start a thread", &cause))?;
    let Head { status, headers } = match select(head, Delay::new(REPLY_TIMEOUT)).await {
        Either::Left((Ok(head), _)) => head?,
        Either::Left(_) => fail!(Internal, "a request's thread failed"),
        Either::Right(_) => fail!(Io, "the server did not answer within {} s", REPLY_TIMEOUT.as_secs()),
    };
    Ok(Response { status, headers, body: blocks.boxed_local() })
}

/// Sends the request and passes on the reply. It ends early if the receivers are dropped.
fn transfer(
    agent: &Agent,
    request: &Request,
    head: oneshot::Sender<Result<Head>>,
    mut blocks: mpsc::Sender<Result<Vec<u8>>>,
) {
    let (parts, body) = match send(agent, request) {
        Ok(response) => response.into_parts(),
        Err(cause) => return drop(head.send(Err(failure(cause, request)))),
    };
    let headers = parts
        .headers
        .iter()
        .filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.to_owned())));
    let coding = parts.headers.get("content-encoding").and_then(|coding| coding.to_str().ok()).unwrap_or("");
    let mut is_wanted =
        head.send(Ok(Head { status: parts.status.as_u16(), headers: headers.collect() })).is_ok();
    let mut body = match decoded(body.into_reader(), coding) {
        Ok(body) => body,
        Err(error) => return drop(block_on(blocks.send(Err(error)))),
    };
    let mut buffer = vec![0; BLOCK_BYTES];
    while is_wanted {
        let block = match body.read(&mut buffer) {
            Ok(0) => return,
            Ok(length) => Ok(buffer[..length].to_vec()),
            Err(cause) => Err(io_error("read the reply", &cause)),
        };
        is_wanted = block.is_ok() & block_on(blocks.send(block)).is_ok();
    }
}

fn send(agent: &Agent, request: &Request) -> Result<http::Response<Body>, ureq::Error> {
    let head = http::Request::builder().uri(&request.url);
    let head = request.headers.iter().fold(head, |head, (name, value)| head.header(name, value));
    let proxy = request.proxy.as_deref().map(Proxy::new).transpose()?;
    match &request.body {
        Some(body) => {
            agent.run(agent.configure_request(head.method("POST").body(body.as_str())?).proxy(proxy).build())
        }
        None => agent.run(agent.configure_request(head.body(())?).proxy(proxy).build()),
    }
}

/// `ureq` could undo gzip, but would then hide `Content-Encoding`, which the code that checks ranges needs.
fn decoded(body: impl Read + 'static, coding: &str) -> Result<Box<dyn Read>> {
    Ok(match &*coding.trim().to_lowercase() {
        "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(body)),
        "deflate" => Box::new(ZlibDecoder::new(body)),
        other if other.contains(',') || matches!(other, "br" | "zstd" | "compress") => {
            fail!(Unsupported, "the server sent it in the encoding `{other}`, which was not asked for")
        }
        // Buckets repeat whatever the uploader wrote here, such as a character set.
        _ => Box::new(body),
    })
}

fn failure(cause: ureq::Error, request: &Request) -> Error {
    let doing =
        if request.proxy.is_some() { "reach the server through the proxy" } else { "reach the server" };
    let is_tls = |cause: &std::io::Error| cause.get_ref().is_some_and(|inner| inner.is::<rustls::Error>());
    match cause {
        // These would repeat the URL, with any credentials in it.
        ureq::Error::BadUri(_) | ureq::Error::Http(_) | ureq::Error::InvalidProxyUrl => {
            ErrorCode::InvalidArgument.error("the URL or a header is not valid HTTP")
        }
        ureq::Error::Io(cause) if is_tls(&cause) => {
            ErrorCode::Denied.error(format!("no secure connection: {cause}"))
        }
        ureq::Error::Rustls(cause) => ErrorCode::Denied.error(format!("no secure connection: {cause}")),
        ureq::Error::Io(cause) => io_error(doing, &cause),
        cause => ErrorCode::Io.error(format!("cannot {doing}: {cause}")),
    }
}
