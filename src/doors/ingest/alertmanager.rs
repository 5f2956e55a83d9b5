//! Alertmanager's webhook. Each delivery carries its whole group, so the latest replaces the one before. Fields that
//! the gate does not use are ignored, which lets senders that extend this shape share the reader.

use std::collections::BTreeMap;

use axum::{Json, extract::State};
use countersign_kernel::{Object, Time, json::cut};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Delivery, Ingested, Report, Status};
use crate::{
    doors::{
        auth::Caller,
        body::Text,
        error::{ApiError, ApiResult},
    },
    gate::Gate,
};

/// The labels that may name the service, the best first.
const SERVICE_LABELS: [&str; 3] = ["service", "app", "job"];
const KEPT_ALERTS: usize = 10;
const KEPT_LABELS: usize = 24;
const KEPT_CHARS: usize = 300;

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
    let group: Group = serde_json::from_str(body.trim_start_matches('\u{feff}')).map_err(ApiError::invalid)?;
    Ok(Json(group.delivery("alertmanager").apply(&gate, &sender).await?))
}

impl Group {
    pub(super) fn delivery(mut self, source: &'static str) -> Delivery {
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
            let (labels, annotations) = (kept(&alert.labels), kept(&alert.annotations));
            json!({ "status": alert.status, "started_at": alert.starts_at, "labels": labels, "annotations": annotations })
        });
        let details = [
            ("firing", firing.into()),
            ("resolved", (self.alerts.len() - firing).into()),
            ("omitted", (self.alerts.len().saturating_sub(KEPT_ALERTS) + truncated).into()),
            ("alerts", each.collect::<Value>()),
        ];
        Delivery {
            source,
            service: SERVICE_LABELS.into_iter().find_map(label).unwrap_or_else(|| "unknown".to_owned()),
            title: summary.or_else(|| label("alertname")).unwrap_or_else(|| "An alert is firing".to_owned()),
            severity: label("severity"),
            report: Report {
                status: if is_firing { Status::Firing } else { Status::Resolved },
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

fn kept(labels: &Labels) -> Object {
    let first = labels.iter().flatten().take(KEPT_LABELS);
    first.map(|(name, value)| (cut(name, 60), cut(value, KEPT_CHARS).into())).collect()
}
