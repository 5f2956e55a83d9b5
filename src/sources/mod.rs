//! Outside systems that the gate speaks to by configuration alone. Each binds operations that playbooks already name.

mod alertmanager;
pub mod api;
mod approver;
pub mod kubernetes;
pub mod probe;
mod prometheus;
mod promql;
mod queries;
pub mod read;

use countersign_kernel::yaml::Problem;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{config::Config, operations::Operations};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SourcesConfig {
    /// Deploys, logs and events, and rollback, scaling and restart. `{}` uses the kubeconfig or the pod's own account.
    pub kubernetes: Option<kubernetes::KubernetesConfig>,
    /// Active alerts, and silences.
    pub alertmanager: Option<alertmanager::AlertmanagerConfig>,
    /// Answers the queries under `metrics` and `services`.
    pub prometheus: Option<prometheus::PrometheusConfig>,
}

/// Call it before `operations:` is bound, so that a user's own binding of a name wins.
///
/// Where two sources give one operation the later wins, in this order: Kubernetes, Alertmanager, GitHub, Datadog, Loki,
/// Prometheus, PagerDuty, then Statuspage with Slack. GitHub gives deploys only if its `services` are listed.
pub fn bind(config: &Config, folder: &std::path::Path, operations: &mut Operations) -> Vec<Problem> {
    let mut problems = Vec::new();
    if let Some(kubernetes) = &config.sources.kubernetes {
        let bound = kubernetes.bind(config, folder, operations);
        problems.extend(bound.err().map(|problem| problem.under(&["sources", "kubernetes"])));
    }
    if let Some(alertmanager) = &config.sources.alertmanager {
        problems.extend(alertmanager.bind(operations).err().map(|problem| problem.under(&["sources", "alertmanager"])));
    }
    if let Some(prometheus) = &config.sources.prometheus {
        problems.extend(prometheus::check_queries(config));
        problems
            .extend(prometheus.bind(config, operations).err().map(|problem| problem.under(&["sources", "prometheus"])));
    }
    problems
}
