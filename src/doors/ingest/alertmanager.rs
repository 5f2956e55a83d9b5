//! Alertmanager's webhook. Each delivery carries its whole group, so the latest replaces the one before. Fields that
//! the gate does not use are ignored, which lets senders that extend this shape share the reader.

use std::collections::BTreeMap;

use axum::extract::State;
use countersign_kernel::{Object, Time};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Delivery, Ingested, KEPT_CHARS, Report, Status, parse, take};
use crate::{
    config::Secrets,
    doors::{auth::Caller, body::Text, error::ApiResult},
    gate::Gate,
};

/// The labels that may name the service, the best first.
const SERVICE_LABELS: [&str; 3] = ["service", "app", "job"];
const KEPT_ALERTS: usize = 10;
const KEPT_LABELS: usize = 24;

type Labels = Option<BTreeMap<String, String>>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Group {
    group_key: String,
    alerts: Vec<Alert>,
    status: Option<Status>,
    common_labels: Labels,
    common_annotations: Labels,
    truncated_alerts: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Alert {
    status: Status,
    labels: Labels,
    annotations: Labels,
    starts_at: Option<Time>,
}

pub(super) async fn ingest(State(gate): State<Gate>, Caller(sender): Caller, Text(body): Text) -> ApiResult<Ingested> {
    let delivery = parse::<Group>(&body)?.delivery("alertmanager", &gate.deployment().operations.secrets);
    take(&gate, &sender, Some(delivery)).await
}

impl Group {
    pub(super) fn delivery(mut self, source: &'static str, secrets: &Secrets) -> Delivery {
        // In a fixed order, so that a repeated delivery is the same report and adds no record.
        self.alerts
            .sort_by(|a, b| (a.status != Status::Firing, &a.labels).cmp(&(b.status != Status::Firing, &b.labels)));
        let firing = self.alerts.iter().filter(|alert| alert.status == Status::Firing).count();
        let truncated = self.truncated_alerts.unwrap_or_default() as usize;
        // The alerts that were cut off may be the ones that fire.
        let is_firing = firing > 0 || self.status == Some(Status::Firing);
        let label = |name| find(name, &self.common_labels, self.alerts.iter().map(|alert| &alert.labels));
        let summary = find("summary", &self.common_annotations, self.alerts.iter().map(|alert| &alert.annotations));
        let each = self.alerts.iter().take(KEPT_ALERTS).map(|alert| {
            let (labels, annotations) = (kept(&alert.labels, secrets), kept(&alert.annotations, secrets));
            json!({ "status": alert.status, "started_at": alert.starts_at, "labels": labels, "annotations": annotations })
        });
        let details = [
            ("firing", firing.into()),
            ("resolved", (self.alerts.len() - firing).into()),
            ("omitted", (self.alerts.len().saturating_sub(KEPT_ALERTS) + truncated).into()),
            ("alerts", each.collect::<Value>()),
        ];
        let title = summary.or_else(|| label("alertname"));
        Delivery {
            source,
            service: SERVICE_LABELS.into_iter().find_map(label),
            severity: label("severity"),
            sent_at: None,
            report: Report {
                status: if is_firing { Status::Firing } else { Status::Resolved },
                title: secrets.cut(title.as_deref().unwrap_or("An alert is firing"), KEPT_CHARS),
                started_at: self.alerts.iter().filter_map(|alert| alert.starts_at).max(),
                details: details.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
            },
            key: self.group_key,
        }
    }
}

/// The value that the whole group shares, or else the first alert's that has one.
fn find<'a>(name: &str, common: &'a Labels, each: impl Iterator<Item = &'a Labels>) -> Option<String> {
    let mut values = std::iter::once(common).chain(each).filter_map(|labels| labels.as_ref()?.get(name));
    values.find(|value| !value.trim().is_empty()).cloned()
}

fn kept(labels: &Labels, secrets: &Secrets) -> Object {
    let first = labels.iter().flatten().take(KEPT_LABELS);
    first.map(|(name, value)| (secrets.cut(name, 60), secrets.cut(value, KEPT_CHARS).into())).collect()
}
