//! How a source offers itself to `countersign doctor`. A probe only reads, and runs with no gate and no case.

use std::sync::Arc;

use futures_util::{FutureExt as _, future::BoxFuture};
use serde::Serialize;

use super::read::Unread;
use crate::operations::Operations;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Ok,
    /// No read can show whether it works.
    Untried,
    /// The gate works, and something will be missing.
    Warning,
    /// Makes `doctor` fail.
    Trouble,
}

/// `doctor` masks secrets in both texts.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub level: Level,
    pub message: String,
    /// How to mend it.
    pub hint: Option<String>,
}

impl Finding {
    pub fn ok(message: impl Into<String>) -> Self {
        Self { level: Level::Ok, message: message.into(), hint: None }
    }

    pub fn untried(message: impl Into<String>) -> Self {
        Self { level: Level::Untried, message: message.into(), hint: None }
    }

    pub fn warning(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { level: Level::Warning, message: message.into(), hint: Some(hint.into()) }
    }

    pub fn trouble(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { level: Level::Trouble, message: message.into(), hint: Some(hint.into()) }
    }

    /// A read of `what` that failed. `place` is the source's place in the configuration, such as `sources.loki`, and
    /// `if_denied` says which credential or right it needs.
    pub fn unread(what: &str, unread: &Unread, place: &str, if_denied: &str) -> Self {
        let hint = match unread.status.map(|status| status.as_u16()) {
            _ if unread.cause.contains("rate limit") => "Wait, or give the gate a credential of its own.".to_owned(),
            None => format!("Check the address under `{place}`, and that this machine can reach it."),
            Some(401 | 403) => if_denied.to_owned(),
            Some(300..=399) => format!("The gate follows no redirect. Write the final address under `{place}`."),
            Some(404) => format!("Check the address and the names under `{place}`. {if_denied}"),
            Some(500..) => "The fault is on its side, or in a proxy before it. Try again later.".to_owned(),
            Some(_) => format!("Check `{place}` against what it says."),
        };
        Self::trouble(format!("{what} could not be read: {unread}"), hint)
    }
}

#[derive(Clone)]
pub struct Probe {
    pub system: String,
    pub run: Arc<dyn Fn() -> BoxFuture<'static, Vec<Finding>> + Send + Sync>,
}

impl Operations {
    /// `system` heads the findings, as in `Loki`.
    pub fn probe<F, R>(&mut self, system: &str, run: F)
    where
        F: Fn() -> R + Send + Sync + 'static,
        R: Future<Output = Vec<Finding>> + Send + 'static,
    {
        self.probes.push(Probe { system: system.to_owned(), run: Arc::new(move || run().boxed()) });
    }
}
