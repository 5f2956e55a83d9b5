//! Named reads and writes on real systems. Whatever its kind, an operation has a deadline, is never sent twice by
//! the gate, and has the deployment's secrets taken out of its reply.

mod command;
mod config;
pub mod http;
mod own;
pub mod process;
pub mod settings;
mod template;

use std::{collections::BTreeMap, sync::Arc};

pub use config::OperationConfig;
use countersign_kernel::{Binding, Bindings, CaseId, Digest, OperationKind, Outcome, Period, Playbook, Request};
use futures_util::{FutureExt as _, future::BoxFuture};
use serde_json::Value;

use crate::{config::Secrets, gate::Gate};

/// The most that a command or an HTTP operation may answer, in bytes.
pub const MAX_REPLY: usize = 1 << 20;
/// In characters.
const MAX_ERROR: usize = 2000;
pub const DEFAULT_TIMEOUT: Period = Period::seconds(30);

/// One use of an operation, and on whose behalf.
#[derive(Clone)]
pub struct Call {
    pub request: Request,
    pub case: CaseId,
    pub tenant: String,
    /// For the gate's own operations.
    pub gate: Gate,
    /// Where an MCP client's call is let through to this operation.
    pub line: Option<Arc<crate::mcp::Line>>,
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub outcome: Outcome,
    /// The result as its target wrote it, where the caller must get it unchanged.
    pub raw: Option<String>,
}

impl From<Outcome> for Reply {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, raw: None }
    }
}

/// `Err` means that the target said no, or was never asked. When in doubt, answer [`Outcome::unknown`] instead.
impl From<Result<Value, String>> for Reply {
    fn from(result: Result<Value, String>) -> Self {
        result.map_or_else(Outcome::failed, Outcome::done).into()
    }
}

#[derive(Clone)]
struct Bound {
    binding: Binding,
    run: Arc<dyn Fn(Call) -> BoxFuture<'static, Reply> + Send + Sync>,
}

#[derive(Clone, Default)]
pub struct Operations {
    bound: BTreeMap<String, Bound>,
    pub secrets: Secrets,
    /// What `doctor` tries.
    pub probes: Vec<crate::sources::probe::Probe>,
}

impl Operations {
    /// `target` says what the operation acts on, with no secret in it. Open proposals are void when it changes.
    /// A run that passes `timeout` is dropped.
    pub fn bind<F, R>(&mut self, name: &str, kind: OperationKind, target: &str, timeout: Period, run: F)
    where
        F: Fn(Call) -> R + Send + Sync + 'static,
        R: Future<Output: Into<Reply>> + Send + 'static,
    {
        let binding = Binding { kind, digest: Digest::of("countersign/binding/1", &[name, target]), timeout };
        self.bound
            .insert(name.to_owned(), Bound { binding, run: Arc::new(move |call| run(call).map(Into::into).boxed()) });
    }

    pub fn is_bound(&self, name: &str) -> bool {
        self.bound.contains_key(name)
    }

    pub fn kinds(&self) -> impl Iterator<Item = (&str, OperationKind)> {
        let single = self.bound.iter().filter(|(name, _)| !name.ends_with('/'));
        single.map(|(name, bound)| (name.as_str(), bound.binding.kind))
    }

    /// A name that is bound with `/` at its end stands for every name that starts so. Only a playbook that the gate
    /// wrote can use one, since [`Operations::kinds`] leaves them out.
    fn get(&self, name: &str) -> Option<&Bound> {
        self.bound.get(name).or_else(|| self.bound.get(name.split_inclusive('/').next()?))
    }

    /// The bindings of the operations that a playbook names.
    pub fn bindings(&self, playbook: &Playbook) -> Bindings {
        let bound = playbook.operations().into_iter().filter_map(|name| Some((name, self.get(name)?)));
        bound.map(|(name, bound)| (name.to_owned(), bound.binding.clone())).collect()
    }

    /// Runs an operation only if it is bound as a read. No path but a claim leads to a write.
    pub async fn read(&self, call: Call) -> Reply {
        match self.get(&call.request.operation) {
            Some(bound) if bound.binding.kind == OperationKind::Read => self.run(bound, call).await,
            _ => Outcome::failed(format!("`{}` is not bound as a read", call.request.operation)).into(),
        }
    }

    pub async fn write(&self, claim: crate::gate::Claim) -> Reply {
        let call = claim.spend();
        match self.get(&call.request.operation) {
            Some(bound) => self.run(bound, call).await,
            None => Outcome::failed(format!("`{}` is not bound", call.request.operation)).into(),
        }
    }

    async fn run(&self, bound: &Bound, call: Call) -> Reply {
        let timeout = bound.binding.timeout;
        let mut reply = (tokio::time::timeout(timeout.duration(), (bound.run)(call)).await)
            .unwrap_or_else(|_| Outcome::unknown(format!("it did not answer within {timeout}")).into());
        self.secrets.scrub(&mut reply.outcome.result);
        if let Some(text) = &mut reply.outcome.error {
            self.secrets.scrub_text(text);
            // Only now, or the cut could leave half a secret.
            *text = countersign_kernel::json::cut(text, MAX_ERROR);
        }
        reply.raw.iter_mut().for_each(|json| self.secrets.scrub_json(json));
        reply
    }
}

/// What a target answered. An effect that succeeded stays `done` even if what it printed is not JSON.
pub fn reply_value(bytes: &[u8]) -> Value {
    let text = String::from_utf8_lossy(bytes);
    match text.trim() {
        "" => Value::Null,
        text => countersign_kernel::json::parse(text).unwrap_or_else(|_| serde_json::json!({ "output": text })),
    }
}

/// The outcome of a target that succeeded and said too much.
fn oversized(is_write: bool) -> Outcome {
    let cause = "its reply is larger than 1 MiB";
    if is_write {
        Outcome::done(serde_json::json!({ "output": format!("(not kept: {cause})") }))
    } else {
        Outcome::failed(cause)
    }
}
