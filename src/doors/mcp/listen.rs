//! Tells a listening client when its list of tools has changed, whether a call, a role or the clock changed it.

use std::time::Duration;

use axum::{
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse as _, Response},
};
use futures_util::{Stream, StreamExt as _, stream};
use serde_json::json;

use super::{
    Endpoint, Visit, case, reply,
    request::{Request, takes_a_stream},
    server,
};
use crate::{
    doors::error::ApiError,
    gate::GateError,
    mcp::{self, Members, era},
};

/// How often a stream looks for what wakes nobody: the clock or a role.
const LOOK_EVERY: Duration = Duration::from_secs(1);

/// Each list that can change: its key in a modern client's filter, and its notification.
const LISTS: [(&str, &str); 3] = [
    ("toolsListChanged", mcp::TOOLS_CHANGED),
    ("resourcesListChanged", mcp::RESOURCES_CHANGED),
    ("promptsListChanged", mcp::PROMPTS_CHANGED),
];

/// For each of [`LISTS`], something that differs whenever the list does.
type Marks = [Vec<String>; LISTS.len()];

async fn marks(visit: &Visit) -> Result<Marks, GateError> {
    Ok(match &visit.endpoint {
        Endpoint::Fixed => Marks::default(),
        Endpoint::Case(id) => {
            let tools = case::surface_of(visit, id).await?.tools;
            [tools.into_iter().map(|tool| tool.name).collect(), Vec::new(), Vec::new()]
        }
        Endpoint::Server(name) => server::marks(visit, name).await?,
    })
}

/// The notification of each change from now on, until the gate stops or the caller loses access.
async fn changes(visit: Visit) -> Result<impl Stream<Item = &'static str> + Send + 'static, GateError> {
    let watch = match &visit.endpoint {
        Endpoint::Fixed | Endpoint::Server(_) => None,
        Endpoint::Case(id) => Some(visit.gate.watch(id)),
    };
    let (last, stopping) = (marks(&visit).await?, visit.gate.stopping.clone());
    let looks = stream::unfold((visit, watch, last), |(mut visit, mut watch, last)| async move {
        match &mut watch {
            Some(watch) => drop(tokio::time::timeout(LOOK_EVERY, watch.changed()).await),
            None => tokio::time::sleep(LOOK_EVERY).await,
        }
        visit.actor = visit.gate.identity.actor(&visit.actor.name).await.ok()??;
        let now = marks(&visit).await.ok()?;
        let changed = LISTS.iter().zip(now.iter().zip(&last)).filter(|(_, (now, last))| now != last);
        let methods: Vec<_> = changed.map(|((_, method), _)| *method).collect();
        Some((methods, (visit, watch, now)))
    });
    Ok(looks.flat_map(stream::iter).take_until(stopping.cancelled_owned()))
}

/// A legacy client's standing stream.
pub(super) async fn legacy(visit: Visit, headers: HeaderMap) -> Result<Response, ApiError> {
    let is_modern = headers.get(era::VERSION_HEADER).is_some_and(|version| version == era::MODERN);
    if visit.endpoint == Endpoint::Fixed || is_modern || !takes_a_stream(&headers) {
        let hint = "This is an MCP endpoint: give its address to a client that speaks Streamable HTTP.";
        let error = ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "WRONG_METHOD", "There is no stream to get.", hint);
        return Ok(([(header::ALLOW, "POST")], error).into_response());
    }
    Ok(reply::events(changes(visit).await?.map(|method| mcp::notification(method, "{}"))))
}

/// `subscriptions/listen`.
pub(super) async fn modern(visit: Visit, request: &Request<'_>) -> Result<Response, ApiError> {
    let filter: Members = request.params.get("notifications").unwrap_or_default();
    let is_offered = |key: &str| match key.trim_end_matches("ListChanged") {
        "tools" => visit.endpoint != Endpoint::Fixed,
        list => visit.passing(&format!("{list}/list")).is_some(),
    };
    let is_wanted = |(key, _): &(&str, &str)| is_offered(key) && filter.get(key) == Some(true);
    let wanted: Vec<_> = LISTS.into_iter().filter(is_wanted).collect();
    let accepted = wanted.iter().map(|(key, _)| (*key, json!(true))).collect::<serde_json::Value>().to_string();
    let meta = mcp::object([(era::SUBSCRIPTION_KEY, request.id)]);
    let first = mcp::object([("_meta", meta.as_str()), ("notifications", &accepted)]);
    let first = mcp::notification("notifications/subscriptions/acknowledged", &first);
    let params = mcp::object([("_meta", meta.as_str())]);
    let last = mcp::response(request.id, &Ok(request.era.complete(&request.method, params.clone())));
    let changes = changes(visit).await?.filter_map(move |method| {
        let is_wanted = wanted.iter().any(|(_, other)| *other == method);
        std::future::ready(is_wanted.then(|| mcp::notification(method, &params)))
    });
    Ok(reply::events(stream::iter([first]).chain(changes).chain(stream::iter([last]))))
}
