//! What a mitigation is chosen from and judged by. The thresholds are written into the proposal, and an observation
//! gives a verdict only against those same thresholds.

use std::collections::BTreeMap;

use countersign_kernel::{Digest, Object, OperationKind, Period, Request, Time, yaml::Problem};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::own;
use crate::{
    clock,
    config::ConfigFile,
    gate::GateError,
    health::{Catalogue, RANGE},
    operations::{Call, Operations},
    random,
};

/// Each action's name, with what it does in a sentence.
pub type Actions = IndexMap<String, String>;

const MAX_ACTIONS: usize = 50;
const MAX_NAME: usize = 80;
/// A service that has neither recovered nor failed after this many windows gets the verdict `inconclusive`.
const WINDOWS_OF_PATIENCE: i64 = 3;
/// Longer than that of `health.recovery`, so that its silence is an answer here.
const OBSERVE_WITHIN: Period = Period::seconds(60);

pub(super) fn bind(file: &ConfigFile, operations: &mut Operations) -> Vec<Problem> {
    if !operations.is_bound("mitigations.list") {
        own(operations, "mitigations.list", OperationKind::Read, list);
    }
    own(operations, "mitigations.thresholds", OperationKind::Read, thresholds);
    operations.bind("mitigations.observe", OperationKind::Read, "gate", OBSERVE_WITHIN, observe);
    let unfit = |actions: &Actions| actions.len() > MAX_ACTIONS || actions.keys().any(|name| name.len() > MAX_NAME);
    let services = file.config.mitigations.iter().filter(|(_, actions)| unfit(actions));
    let message = format!("a service has at most {MAX_ACTIONS} actions, with names of at most {MAX_NAME} characters");
    services.map(|(service, _)| Problem::at(&["mitigations", service], &message)).collect()
}

fn service(call: &Call) -> &str {
    call.request.input.get("service").and_then(Value::as_str).unwrap_or_default()
}

async fn list(call: Call, _: Object) -> Result<Value, GateError> {
    let actions = call.gate.deployment().config.mitigations.get(service(&call)).cloned();
    Ok(json!({ "actions": actions.unwrap_or_default() }))
}

/// What recovery means for the case's service, as the configuration now stands.
#[derive(Serialize)]
struct Test {
    /// Stands for the thresholds, the queries behind them and the window.
    id: String,
    /// A line for each threshold of the service and its callers.
    thresholds: Vec<String>,
    /// In whole seconds, as rules write a duration.
    window: String,
    measurable: bool,
}

impl Test {
    fn of(call: &Call) -> Self {
        let (deployment, own) = (call.gate.deployment(), service(call));
        let catalogue = Catalogue::of(&deployment.config);
        let each = catalogue.with_callers(&[own]).into_iter().flat_map(|service| {
            let metrics = catalogue.metrics(service).into_iter();
            metrics.filter_map(move |(name, metric)| {
                Some((format!("{name} of {service}: {}", metric.threshold()?), metric.query))
            })
        });
        let (queries, window) = (BTreeMap::from_iter(each), format!("{}s", catalogue.window(own).millis() / 1000));
        let has_threshold = catalogue.metrics(own).values().any(|metric| metric.has_threshold());
        Self {
            id: Digest::of("countersign/recovery-test/1", &[&json!(queries).to_string(), &window]).short("test"),
            thresholds: queries.into_keys().collect(),
            window,
            measurable: has_threshold && deployment.operations.is_bound(RANGE),
        }
    }
}

async fn thresholds(call: Call, _: Object) -> Result<Value, GateError> {
    Ok(json!(Test::of(&call)))
}

#[derive(Deserialize)]
struct Fixed {
    /// The tools whose runs the window must follow.
    after: Vec<String>,
    /// The id of the [`Test`] that was approved.
    test: String,
    window: Period,
    /// A threshold was broken just before the action.
    was_failing: bool,
    waiting_since: Time,
}

#[derive(Deserialize)]
struct Recovery {
    verdict: String,
    reason: String,
    retry_in_seconds: Option<i64>,
    #[serde(default)]
    checks: Vec<Value>,
}

/// `state` is `observed`, with a verdict, or else `waiting` or `unavailable`.
async fn observe(call: Call) -> Result<Value, String> {
    let fixed = Fixed::deserialize(&call.request.args).map_err(|error| error.to_string())?;
    let none = |state: &str, reason: &str| Ok(json!({ "state": state, "reason": reason }));
    if Test::of(&call).id != fixed.test {
        return none(
            "unavailable",
            "The thresholds or their queries are no longer those that were approved. Restore them, then retry.",
        );
    }
    let args = json!({ "after": fixed.after });
    let request = Request { operation: "health.recovery".to_owned(), args, ..call.request.clone() };
    let outcome = call.gate.observe(&call.tenant, &call.case, vec![request]).await.pop().ok_or("nothing was read")?;
    let Ok(Recovery { verdict, reason, retry_in_seconds, checks }) = Recovery::deserialize(&outcome.result) else {
        return none("unavailable", outcome.error.as_deref().unwrap_or("`health.recovery` gave no verdict."));
    };
    let is_patient = clock::now().0 < fixed.waiting_since.0 + WINDOWS_OF_PATIENCE * fixed.window.millis();
    let (verdict, reason) = match (verdict.as_str(), retry_in_seconds) {
        ("recovered", _) if !fixed.was_failing => (
            "inconclusive",
            "It is healthy, but no threshold was seen broken before the action, so this shows nothing.",
        ),
        (verdict @ ("recovered" | "not_recovered"), _) => (verdict, reason.as_str()),
        (_, None) => return none("unavailable", &reason),
        (_, Some(_)) if is_patient => return none("waiting", &reason),
        (_, Some(_)) => ("inconclusive", reason.as_str()),
    };
    let id = format!("obs_{:.20}", random::nonce());
    Ok(json!({ "state": "observed", "id": id, "verdict": verdict, "reason": reason, "checks": checks }))
}
