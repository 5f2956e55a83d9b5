//! One connection to a server: requests go out once, and each reply finds the request that waits for it.

use std::{
    collections::HashMap,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
};

use parking_lot::Mutex;
use serde_json::json;
use tokio::{
    sync::{Notify, mpsc, oneshot},
    time::Instant,
};
use tokio_util::sync::CancellationToken;

use super::{Changes, http::Session};
use crate::mcp::{self, Fault, Line, Members, Message, Params, era};

pub(super) enum Transport {
    /// Lines for the program's standard input.
    Stdio(mpsc::Sender<String>),
    Http(Session),
}

/// Why a request has no response.
#[derive(Clone, Debug)]
pub enum Trouble {
    /// The server never took it.
    NotSent(String),
    /// The server may have acted on it.
    Lost(String),
    TooLarge,
    TimedOut,
    Cancelled,
}

pub struct Request<'a> {
    pub method: &'a str,
    pub params: &'a Params,
    /// What a modern HTTP server wants repeated from the parameters.
    pub headers: Vec<(&'a str, String)>,
    /// Where its progress goes.
    pub progress: Option<Arc<Line>>,
    pub cancelled: Option<&'a CancellationToken>,
    pub deadline: Option<Instant>,
}

impl<'a> Request<'a> {
    pub fn new(method: &'a str, params: &'a Params) -> Self {
        Self { method, params, headers: Vec::new(), progress: None, cancelled: None, deadline: None }
    }
}

struct Waiting {
    reply: oneshot::Sender<Result<mcp::Response, Trouble>>,
    progress: Option<Arc<Line>>,
}

pub struct Connection {
    pub(super) transport: Transport,
    /// The protocol version, once there is one.
    pub(super) version: OnceLock<String>,
    /// Cancelled when no more requests should go this way.
    pub(super) retired: CancellationToken,
    pub(super) why_retired: OnceLock<String>,
    pub(super) tools_changed: Notify,
    changes: Arc<Changes>,
    next_id: AtomicU64,
    /// `None` once nothing more can arrive.
    waiting: Mutex<Option<HashMap<u64, Waiting>>>,
}

/// Takes a request off the list however its wait ends.
struct Listed<'a>(&'a Connection, u64);

impl Drop for Listed<'_> {
    fn drop(&mut self) {
        self.0.take(self.1);
    }
}

impl Connection {
    pub(super) fn new(transport: Transport, changes: Arc<Changes>) -> Arc<Self> {
        Arc::new(Self {
            transport,
            version: OnceLock::new(),
            retired: CancellationToken::new(),
            why_retired: OnceLock::new(),
            tools_changed: Notify::new(),
            changes,
            next_id: AtomicU64::new(1),
            waiting: Mutex::new(Some(HashMap::new())),
        })
    }

    pub(super) fn is_modern(&self) -> bool {
        self.version.get().is_some_and(|version| version == era::MODERN)
    }

    pub(super) fn is_idle(&self) -> bool {
        self.waiting.lock().as_ref().is_none_or(HashMap::is_empty)
    }

    pub(super) fn retire(&self, why: &str) {
        self.why_retired.get_or_init(|| why.to_owned());
        self.retired.cancel();
    }

    /// Nothing more will arrive, so whatever still waits is lost.
    pub(super) fn close(&self, why: &str) {
        self.retire(why);
        for (_, waiting) in self.waiting.lock().take().into_iter().flatten() {
            let _ = waiting.reply.send(Err(Trouble::Lost(why.to_owned())));
        }
    }

    fn take(&self, id: u64) -> Option<Waiting> {
        self.waiting.lock().as_mut()?.remove(&id)
    }

    pub(super) fn settle(&self, id: u64, reply: Result<mcp::Response, Trouble>) {
        if let Some(waiting) = self.take(id) {
            let _ = waiting.reply.send(reply);
        }
    }

    /// A request that passes its deadline retires the connection, since a server that hangs tends to stay hung.
    pub async fn request(self: &Arc<Self>, request: Request<'_>) -> Result<mcp::Response, Trouble> {
        let (id, (reply, replied)) = (self.next_id.fetch_add(1, Ordering::Relaxed), oneshot::channel());
        let gone = || Trouble::NotSent(self.why_retired.get().cloned().unwrap_or_else(|| "it has stopped".to_owned()));
        let waiting = Waiting { reply, progress: request.progress.clone() };
        self.waiting.lock().as_mut().ok_or_else(gone)?.insert(id, waiting);
        let (_listed, text) = (Listed(self, id), self.text(id, &request));
        let sent = async {
            match &self.transport {
                Transport::Stdio(lines) => lines.send(text).await.map_err(|_| gone())?,
                Transport::Http(session) => session.request(self, id, &request, text).await?,
            }
            std::future::pending().await
        };
        let trouble = tokio::select! {
            biased;
            reply = replied => return reply.unwrap_or_else(|_| Err(Trouble::Lost("it has stopped".to_owned()))),
            ended = sent => return ended,
            Some(()) = async { request.cancelled?.cancelled().await; Some(()) } => Trouble::Cancelled,
            Some(()) = async { tokio::time::sleep_until(request.deadline?).await; Some(()) } => Trouble::TimedOut,
        };
        // To a modern HTTP server, closing the stream has said it.
        if !(self.is_modern() && matches!(self.transport, Transport::Http(_))) {
            self.tell(mcp::notification(mcp::CANCELLED, &json!({ "requestId": id }).to_string()));
        }
        if matches!(trouble, Trouble::TimedOut) {
            self.retire("it left a call unanswered");
        }
        Err(trouble)
    }

    fn text(&self, id: u64, request: &Request<'_>) -> String {
        let (id, version) = (id.to_string(), json!(era::MODERN).to_string());
        let client = self.is_modern().then(|| era::implementation().to_string());
        let passed = request.params.meta.as_deref().and_then(|meta| Members::parse(meta).ok()).unwrap_or_default();
        let hop = client.iter().flat_map(|client| {
            [(era::VERSION_KEY, version.as_str()), (era::CAPABILITIES_KEY, "{}"), (era::CLIENT_KEY, client.as_str())]
        });
        let token = request.progress.as_ref().map(|_| ("progressToken", id.as_str()));
        let meta = mcp::object(passed.iter().chain(hop).chain(token));
        let (method, plain) = (json!(request.method).to_string(), request.params.plain.as_str());
        let head = [r#"{"jsonrpc":"2.0","id":"#, &id, r#","method":"#, &method, r#","params":"#].concat();
        match (meta.as_str(), plain.strip_prefix('{').unwrap_or(plain)) {
            ("{}", _) => [head.as_str(), plain, "}"].concat(),
            (_, rest) => [head.as_str(), r#"{"_meta":"#, &meta, if rest == "}" { "" } else { "," }, rest, "}"].concat(),
        }
    }

    /// Sends a notification or a response, if the server is reading.
    pub(super) fn tell(self: &Arc<Self>, text: String) {
        match &self.transport {
            Transport::Stdio(lines) => drop(lines.try_send(text)),
            Transport::Http(session) => session.tell_later(self, text),
        }
    }

    /// Takes in one message. Anything else, such as a banner on standard output, is dropped.
    pub(super) fn receive(self: &Arc<Self>, text: &str) {
        let Some(Ok(message)) = text.find('{').map(|start| Message::parse(text.split_at(start).1)) else { return };
        let params = message.params.unwrap_or_default();
        let number = |text: &str| text.trim_matches('"').parse::<u64>().ok();
        match (message.id.map(|id| id.get()), message.method.as_deref()) {
            (Some(id), None) => {
                let error = message.error.map(|error| Err(Fault(error.get().to_owned())));
                let response = error.or_else(|| message.result.map(|result| Ok(result.get().to_owned())));
                if let Some((id, response)) = number(id).zip(response) {
                    self.settle(id, Ok(response));
                }
            }
            (Some(id), Some("ping")) => self.tell(mcp::response(id, &Ok("{}".to_owned()))),
            (Some(id), Some(_)) => {
                let fault = Fault::new(mcp::METHOD_NOT_FOUND, "Countersign passes no request on to its clients.");
                self.tell(mcp::response(id, &Err(fault)));
            }
            (None, Some(mcp::PROGRESS)) => {
                let id = params.raw("progressToken").and_then(number);
                let line = id.and_then(|id| self.waiting.lock().as_ref()?.get(&id)?.progress.clone());
                line.inspect(|line| line.pass(&params));
            }
            (None, Some(mcp::TOOLS_CHANGED)) => {
                self.changes.tools.fetch_add(1, Ordering::Relaxed);
                self.tools_changed.notify_one();
            }
            (None, Some(mcp::RESOURCES_CHANGED)) => drop(self.changes.resources.fetch_add(1, Ordering::Relaxed)),
            (None, Some(mcp::PROMPTS_CHANGED)) => drop(self.changes.prompts.fetch_add(1, Ordering::Relaxed)),
            (None, _) => {}
        }
    }
}
