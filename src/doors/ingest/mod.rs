//! Webhooks that open and update incidents. Each sender's file checks who sent a delivery and reads it into a
//! [`Delivery`]; what then happens is the same for all. It is on disk before it is acknowledged.

mod alertmanager;

use axum::http::Method;
use countersign_kernel::{
    Actor, Case, CaseId, Command, Object, REPORTER, Refusal, Time, json::cut, refusal::NOT_ALLOWED,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::routes::Routes;
use crate::{
    gate::{Gate, GateError, Submission},
    notify::{self, Notice, NoticeKind},
};

const PLAYBOOK: &str = "incident";
/// Once a case is in one of these phases, an alert that starts anew is a new incident.
const OVER: [&str; 2] = ["postmortem", "closed"];

pub fn add_to(routes: &mut Routes) {
    (routes.add(
        Method::POST,
        "/ingest/alertmanager",
        "Open or update an alert group's incident",
        alertmanager::ingest,
    ))
    .body::<Object>()
    .reply::<Ingested>();
}

#[derive(Serialize, JsonSchema)]
struct Ingested {
    /// Absent where the delivery concerned no case.
    case: Option<CaseId>,
}

/// What one webhook says about one outside thing, such as an alert group.
struct Delivery {
    /// The sender's name, under which rules read it in `reported`.
    source: &'static str,
    /// The same for every delivery about that thing.
    key: String,
    service: String,
    title: String,
    severity: Option<String>,
    report: Report,
}

#[derive(Serialize, Deserialize)]
struct Report {
    status: Status,
    /// When the newest alert in it began. It tells a reminder of old trouble from new trouble.
    started_at: Option<Time>,
    /// The sender's own facts, which its file keeps to a few kilobytes.
    #[serde(flatten)]
    details: Object,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Firing,
    Resolved,
}

impl Delivery {
    async fn apply(self, gate: &Gate, sender: &Actor) -> Result<Ingested, GateError> {
        // The kernel would refuse the report, but only after a case had been opened for it.
        if !sender.holds(REPORTER) {
            let hint = "Use a token that was made with `--role reporter`.";
            return Err(Refusal::new(NOT_ALLOWED, "Reporting needs the role `reporter`.", hint).into());
        }
        let (key, is_firing) = (format!("{}/{}", self.source, self.key), self.report.status == Status::Firing);
        let case = match gate.latest(&sender.tenant, PLAYBOOK, &key).await? {
            None if is_firing => self.open(gate, sender, &key, 0).await?,
            None => return Ok(Ingested { case: None }),
            Some((id, generation, is_open)) => {
                let is_new = is_firing && self.is_new_after(&gate.case(sender, &id).await?.case);
                match (is_new, is_open) {
                    (true, _) => self.open(gate, sender, &key, generation + 1).await?,
                    (false, true) => id,
                    (false, false) => return Ok(Ingested { case: Some(id) }),
                }
            }
        };
        let report = Command::Report { source: self.source.to_owned(), data: json!(self.report) };
        gate.submit(Submission::new(sender, &case, report)).await?;
        if is_firing {
            notify::once(gate, &sender.tenant, &format!("incident/{case}"), self.notice(&case)).await?;
        }
        Ok(Ingested { case: Some(case) })
    }

    fn notice(&self, case: &CaseId) -> Notice {
        let severity = self.severity.as_ref().map(|severity| format!(" ({severity})")).unwrap_or_default();
        Notice {
            kind: NoticeKind::Incident,
            title: format!("Incident: {}{severity}", self.service),
            text: self.title.clone(),
            path: format!("/cases/{case}"),
        }
    }

    /// A reminder of alerts that people have already dealt with, as by closing a false alarm, is nothing new.
    fn is_new_after(&self, case: &Case) -> bool {
        let known = case.reported.get(self.source).and_then(|report| Report::deserialize(report).ok());
        let is_reminder = known.is_some_and(|known| match self.report.started_at {
            Some(started) => Some(started) <= known.started_at,
            None => known.status == Status::Firing,
        });
        OVER.contains(&case.phase.as_str()) && !is_reminder
    }

    async fn open(&self, gate: &Gate, sender: &Actor, key: &str, generation: i64) -> Result<CaseId, GateError> {
        let mut input = Object::new();
        input.insert("service".to_owned(), cut(&self.service, 199).into());
        input.insert("title".to_owned(), cut(&self.title, 199).into());
        input.extend(self.severity.iter().map(|severity| ("severity".to_owned(), cut(severity, 39).into())));
        gate.open_in_series(sender, &*gate.playbook_named(PLAYBOOK)?, key, generation, &input.into()).await
    }
}
