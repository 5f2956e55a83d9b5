//! Prometheus as the source of metrics. NaN, an infinity and a step with no sample all become a point with no value,
//! so none of them can pass for a healthy one.

use std::{collections::BTreeMap, sync::Arc};

use countersign_kernel::{OperationKind, Outcome, Period, json::cut, yaml::Problem};
use indexmap::IndexMap;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::promql;
use crate::{
    config::Config,
    health::{Catalogue, RANGE, Range, Series},
    operations::{Call, Operations, http},
};

const DEFAULT_TIMEOUT: Period = Period::seconds(10);

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PrometheusConfig {
    /// The address that `/api/v1/query_range` is under.
    pub url: String,
    /// Sent with every query, as for `Authorization` or `X-Scope-OrgID`.
    #[serde(default)]
    pub headers: IndexMap<String, String>,
    /// For one query. The default is `10s`.
    pub timeout: Option<Period>,
}

pub(super) fn check_queries(config: &Config) -> impl Iterator<Item = Problem> {
    Catalogue::of(config).written_metrics().filter_map(|(path, metric)| match metric.query {
        None => Some(Problem::at(&path, "this metric has no `query`").help("write it in PromQL")),
        Some(query) => promql::fill(&query, "", None).err().map(|cause| Problem::at(&["query"], cause).under(&path)),
    })
}

impl PrometheusConfig {
    pub(super) fn bind(&self, operations: &mut Operations) -> Result<(), Problem> {
        let base = operations.secrets.expand(&self.url).map_err(|problem| problem.under(&["url"]))?;
        let url = Url::parse(&format!("{}/api/v1/query_range", base.trim_end_matches('/'))).ok();
        let url =
            url.filter(|url| matches!(url.scheme(), "http" | "https") && url.query().is_none()).ok_or_else(|| {
                Problem::at(&["url"], "this must be an http or https address")
                    .help("write it as in `http://localhost:9090`")
            })?;
        let mut headers = HeaderMap::new();
        for (name, text) in &self.headers {
            let text = operations.secrets.expand(text).map_err(|problem| problem.under(&["headers", name]))?;
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(text.trim()).ok());
            let (name, value) = header.ok_or_else(|| Problem::at(&["headers", name], "this cannot be a header"))?;
            headers.insert(name, value);
        }
        let (prometheus, timeout) = (Arc::new(Prometheus { url, headers }), self.timeout.unwrap_or(DEFAULT_TIMEOUT));
        operations
            .bind(RANGE, OperationKind::Read, &self.url, timeout, move |call| Arc::clone(&prometheus).range(call));
        Ok(())
    }
}

struct Prometheus {
    url: Url,
    headers: HeaderMap,
}

#[derive(Deserialize)]
struct Samples {
    metric: BTreeMap<String, String>,
    /// Absent where the series holds native histograms.
    #[serde(default)]
    values: Vec<(f64, String)>,
}

impl Prometheus {
    async fn range(self: Arc<Self>, call: Call) -> Result<Value, String> {
        let range = Range::deserialize(&call.request.args).map_err(|error| error.to_string())?;
        let query = range.query.as_deref().ok_or("the metric has no `query`")?;
        if range.region.is_some() && !query.contains(promql::REGION) {
            return Err(format!("the query for `{}` does not tell regions apart, so leave `region` out", range.metric));
        }
        let query = promql::fill(query, &range.service, range.region.as_deref())?;
        let form = json!({ "query": query, "start": range.start, "end": range.end, "step": range.step });
        let request = http::client()?.post(self.url.clone()).headers(self.headers.clone()).form(&form);
        let outcome = http::send(request, false).await;
        let result = outcome.result.pointer("/data/result").filter(|_| outcome.is_done());
        let all = result.and_then(|result| Vec::<Samples>::deserialize(result).ok()).ok_or_else(|| why(&outcome))?;
        // Labels that every series shares tell none of them apart.
        let mut shared = all.first().map(|first| first.metric.clone()).unwrap_or_default();
        shared.retain(|key, value| all.iter().all(|other| other.metric.get(key) == Some(value)));
        Ok(json!({ "series": all.iter().map(|samples| samples.series(&range, &shared)).collect::<Vec<_>>() }))
    }
}

fn why(outcome: &Outcome) -> String {
    match (outcome.result.get("error").and_then(Value::as_str), &outcome.error) {
        (Some(error), _) => format!("Prometheus says: {}", cut(error, 500)),
        (None, Some(error)) => format!("Prometheus could not be read: {error}"),
        (None, None) => "the reply is not that of a Prometheus range query; check `sources.prometheus.url`".to_owned(),
    }
}

impl Samples {
    fn series(&self, range: &Range, shared: &BTreeMap<String, String>) -> Series {
        let labels = self.metric.iter().filter(|(key, _)| !shared.contains_key(*key));
        let name = labels.map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(",");
        let step = range.step as f64;
        let later = self.values.iter().skip(1).map(|(at, _)| *at).chain([range.end as f64 + step]);
        let points = self.values.iter().zip(later).flat_map(|((at, text), next)| {
            let point = (*at, text.parse().ok().filter(|value: &f64| value.is_finite()));
            std::iter::once(point).chain((next - at > step * 1.5).then_some((at + step, None)))
        });
        Series { name: if name.is_empty() { range.service.clone() } else { name }, points: points.collect() }
    }
}
