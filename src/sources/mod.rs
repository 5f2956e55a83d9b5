//! Outside systems that the gate speaks to by configuration alone. Each binds operations that playbooks already name.

mod prometheus;
mod promql;

use countersign_kernel::yaml::Problem;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{config::Config, operations::Operations};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SourcesConfig {
    /// Answers the queries under `metrics` and `services`.
    pub prometheus: Option<prometheus::PrometheusConfig>,
}

/// Call it before `operations:` is bound, so that a user's own binding of a name wins.
pub fn bind(config: &Config, operations: &mut Operations) -> Vec<Problem> {
    let mut problems = Vec::new();
    if let Some(prometheus) = &config.sources.prometheus {
        problems.extend(prometheus::check_queries(config));
        problems.extend(prometheus.bind(operations).err().map(|problem| problem.under(&["sources", "prometheus"])));
    }
    problems
}
