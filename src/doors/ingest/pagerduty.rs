//! PagerDuty's v3 webhook. It drops an event that is answered with a 4xx, and disables the subscription after three,
//! so whatever it has signed is accepted, even what the gate cannot use.

use axum::{extract::State, http::HeaderMap};
use countersign_kernel::{Time, json::cut};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Delivery, Ingested, KEPT_CHARS, Report, Status, parse, signature, take};
use crate::{
    config::Secrets,
    doors::{
        auth::Caller,
        body::Text,
        error::{ApiError, ApiResult},
    },
    gate::Gate,
    sources::OWN_PAGE,
};

const KEPT_ASSIGNEES: usize = 10;

#[derive(Deserialize)]
struct Envelope {
    event: Event,
}

#[derive(Deserialize)]
struct Event {
    event_type: String,
    occurred_at: Option<Time>,
    /// Its shape depends on its `type`.
    #[serde(default)]
    data: Value,
}

pub(super) async fn ingest(
    State(gate): State<Gate>,
    caller: Result<Caller, ApiError>,
    headers: HeaderMap,
    Text(body): Text,
) -> ApiResult<Ingested> {
    let deployment = gate.deployment();
    let sender = match (caller, headers.get("x-pagerduty-signature")) {
        (Ok(Caller(sender)), _) => sender,
        (Err(error), None) => return Err(error),
        (Err(_), Some(header)) => {
            let each = header.to_str().unwrap_or_default().split(',').filter_map(|one| one.trim().strip_prefix("v1="));
            signature::verify("pagerduty", &deployment.webhooks.pagerduty, &[&body], each)?
        }
    };
    let secrets = &deployment.operations.secrets;
    let read = parse::<Envelope>(&body).inspect_err(|error| {
        tracing::warn!("an event from PagerDuty was passed over: {}", secrets.cut(&error.refusal.message, KEPT_CHARS));
    });
    take(&gate, &sender, read.ok().and_then(|envelope| envelope.event.delivery(secrets))).await
}

impl Event {
    /// An event about an incident carries its whole state, so the event's type hardly matters.
    fn delivery(self, secrets: &Secrets) -> Option<Delivery> {
        let text = |place: &str| self.data.pointer(place)?.as_str().filter(|text| !text.trim().is_empty());
        let kept = |place| text(place).map(|text| secrets.cut(text, KEPT_CHARS));
        // A page that the gate sent belongs to the case that sent it.
        if text("/type") != Some("incident") || text("/incident_key").is_some_and(|key| key.starts_with(OWN_PAGE)) {
            return None;
        }
        let (id, state) = (text("/id")?, text("/status")?);
        let assignees = self.data.get("assignees").and_then(Value::as_array).into_iter().flatten();
        let assignees = assignees.filter_map(|one| Some(secrets.cut(one.get("summary")?.as_str()?, KEPT_CHARS)));
        let details = [
            ("id", json!(cut(id, KEPT_CHARS))),
            ("number", json!(self.data.get("number").and_then(Value::as_u64))),
            ("state", json!(kept("/status"))),
            ("urgency", json!(kept("/urgency"))),
            ("priority", json!(kept("/priority/summary"))),
            ("assignees", assignees.take(KEPT_ASSIGNEES).collect()),
            ("url", json!(kept("/html_url"))),
        ];
        Some(Delivery {
            source: "pagerduty",
            key: id.to_owned(),
            service: text("/service/summary").map(str::to_owned),
            severity: kept("/priority/summary").or_else(|| kept("/urgency")),
            sent_at: self.occurred_at,
            report: Report {
                status: if state == "resolved" { Status::Resolved } else { Status::Firing },
                title: kept("/title").unwrap_or_else(|| "An incident is open in PagerDuty".to_owned()),
                started_at: match self.event_type.as_str() {
                    "incident.reopened" => self.occurred_at,
                    _ => text("/created_at").and_then(|at| at.parse().ok()),
                },
                details: details.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
            },
        })
    }
}
