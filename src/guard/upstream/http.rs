//! A server at a URL, over Streamable HTTP. It gets the headers that the configuration names, and never a caller's token.

use std::{
    io,
    sync::{Arc, OnceLock},
    time::Duration,
};

use reqwest::{
    Method, RequestBuilder, StatusCode,
    header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue},
};
use tokio::sync::Semaphore;
use url::Url;

use super::connection::{Connection, Request, Trouble};
use crate::{
    mcp::{self, Fault, Message, era},
    operations::http,
};

const TELL_WITHIN: Duration = Duration::from_secs(10);
/// The most notifications and responses under way at once. More are dropped.
const TELLING: usize = 64;

pub(super) struct Session {
    url: Url,
    headers: HeaderMap,
    id: OnceLock<HeaderValue>,
    telling: Arc<Semaphore>,
}

impl Session {
    pub(super) fn new(url: Url, headers: HeaderMap) -> Self {
        Self { url, headers, id: OnceLock::new(), telling: Arc::new(Semaphore::new(TELLING)) }
    }

    fn begin(&self, connection: &Connection, method: Method) -> Result<RequestBuilder, String> {
        let mut headers = self.headers.clone();
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        if let Some(version) = connection.version.get().and_then(|version| version.parse().ok()) {
            headers.insert(era::VERSION_HEADER, version);
        }
        if let Some(id) = self.id.get() {
            headers.insert(era::SESSION_HEADER, id.clone());
        }
        Ok(http::client()?.request(method, self.url.clone()).headers(headers))
    }

    /// Posts a request and reads its reply, at whose end the request is settled one way or another.
    pub(super) async fn request(
        &self,
        connection: &Arc<Connection>,
        id: u64,
        request: &Request<'_>,
        text: String,
    ) -> Result<(), Trouble> {
        let mut post = self.begin(connection, Method::POST).map_err(Trouble::NotSent)?.body(text);
        if connection.is_modern() {
            post = post.header(era::METHOD_HEADER, request.method);
            post = request.headers.iter().fold(post, |post, (name, value)| post.header(*name, era::to_header(value)));
        }
        let response = post.send().await.map_err(|error| {
            let (is_unsent, is_down) = (error.is_connect() || error.is_builder(), error.is_connect());
            let why = http::describe(error);
            if is_down {
                connection.retire(&why);
            }
            if is_unsent { Trouble::NotSent(why) } else { Trouble::Lost(why) }
        })?;
        let status = response.status();
        if let Some(session) = response.headers().get(era::SESSION_HEADER).filter(|_| request.method == "initialize") {
            self.id.get_or_init(|| session.clone());
        }
        let why = format!("it answered {status}");
        // The specification says 404 for a session that is gone, and many servers say 400.
        if self.id.get().is_some() && matches!(status, StatusCode::NOT_FOUND | StatusCode::BAD_REQUEST) {
            connection.retire("it forgot the gate's session");
        }
        if status.is_server_error() {
            return Err(Trouble::Lost(why));
        }
        let mut refusal = None;
        let read = mcp::read::reply(response, |text| match status.is_success() {
            true => connection.receive(&text),
            false => {
                refusal = Message::parse(&text).ok().and_then(|message| Some(Fault(message.error?.get().to_owned())))
            }
        });
        let ending = match read.await {
            _ if !status.is_success() => {
                refusal.filter(|fault| fault.code().is_some()).map(Err).ok_or(Trouble::NotSent(why))
            }
            Ok(()) => Err(Trouble::Lost("it ended its reply without a result".to_owned())),
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => Err(Trouble::TooLarge),
            Err(error) => Err(Trouble::Lost(error.to_string())),
        };
        // This changes nothing if the result has come.
        connection.settle(id, ending);
        Ok(())
    }

    pub(super) fn tell(&self, connection: &Connection, text: String) -> impl Future<Output = ()> + use<> {
        let post = self.begin(connection, Method::POST);
        async move {
            if let Ok(post) = post {
                let _ = post.body(text).timeout(TELL_WITHIN).send().await;
            }
        }
    }

    pub(super) fn tell_later(&self, connection: &Connection, text: String) {
        if let Ok(permit) = Arc::clone(&self.telling).try_acquire_owned() {
            let told = self.tell(connection, text);
            tokio::spawn(async move { (told.await, permit) });
        }
    }

    /// Reads a legacy server's standing stream to its end. `false` means that the server has none.
    pub(super) async fn listen(&self, connection: &Arc<Connection>) -> bool {
        let Ok(get) = self.begin(connection, Method::GET) else { return false };
        match get.send().await {
            Ok(response) if !response.status().is_success() => return false,
            Ok(response) => drop(mcp::read::reply(response, |text| connection.receive(&text)).await),
            Err(_) => {}
        }
        true
    }

    /// Lets the server free what it holds for this session.
    pub(super) fn end(&self, connection: &Connection) {
        if let (Some(_), Ok(delete)) = (self.id.get(), self.begin(connection, Method::DELETE)) {
            tokio::spawn(delete.timeout(TELL_WITHIN).send());
        }
    }
}
