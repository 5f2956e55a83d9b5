//! A call while it is under way: its progress, and its cancellation.
//!
//! Giving up is not the same as saying no. A client that disconnects or times out only stops waiting, and the same
//! call sent again collects the result. Only a cancellation that does not give a time-out as its reason withdraws the
//! proposal. The official SDKs cancel on their own time-outs, and say so.

use std::{
    collections::HashMap,
    sync::{Arc, LazyLock, atomic::Ordering},
    time::Duration,
};

use countersign_kernel::{CaseId, Command, ProposalId};
use parking_lot::Mutex;
use tokio::sync::mpsc;

use super::{Endpoint, Visit, request::Request};
use crate::{
    gate::{Answered, GateError, Submission, Submitted},
    mcp::{Line, Members, Params, era::Era},
};

const PROGRESS_EVERY: Duration = Duration::from_secs(2);
/// How long a proposal has to settle by itself before its caller is told that it waits.
const FIRST_PROGRESS: Duration = Duration::from_millis(100);
/// A client that reads slower than this many notes pile up misses some.
const NOTES: usize = 256;
const TIME_OUTS: [&str; 5] = ["timeout", "timed out", "time out", "time-out", "deadline"];

/// The caller, the endpoint, the session and the request's id.
type Key = (String, Endpoint, String, String);

/// The calls that this process is answering. A cancellation that reaches another replica finds nothing.
static UNDER_WAY: LazyLock<Mutex<HashMap<Key, Arc<Line>>>> = LazyLock::new(Mutex::default);

fn key(visit: &Visit, session: &str, id: &str) -> Key {
    (visit.actor.name.clone(), visit.endpoint.clone(), session.to_owned(), id.to_owned())
}

pub(super) fn cancel(visit: &Visit, session: &str, params: &Members<'_>) {
    let reason = params.get::<String>("reason").unwrap_or_default().to_lowercase();
    if let Some(line) = params.raw("requestId").and_then(|id| UNDER_WAY.lock().remove(&key(visit, session, id))) {
        line.withdrawn.store(!TIME_OUTS.iter().any(|words| reason.contains(words)), Ordering::SeqCst);
        line.cancelled.cancel();
    }
}

pub(super) struct Call {
    key: Key,
    era: Era,
    pub line: Arc<Line>,
}

impl Call {
    /// Also gives the notifications that go to the client before the result.
    pub fn begin(visit: &Visit, request: &Request<'_>, params: Option<Params>) -> (Self, mpsc::Receiver<String>) {
        let (key, (sender, notes)) = (key(visit, request.session(), request.id), mpsc::channel(NOTES));
        let line = Arc::new(Line::new(params, request.progress_token().map(|token| (token.to_owned(), sender))));
        UNDER_WAY.lock().insert(key.clone(), Arc::clone(&line));
        (Self { key, era: request.era, line }, notes)
    }

    /// Waits for the answer to what was submitted. `None` means that the client cancelled.
    pub async fn answer(
        &self,
        visit: &Visit,
        case: &CaseId,
        tool: &str,
        submitted: Result<Submitted, GateError>,
    ) -> Option<Result<Answered, GateError>> {
        let Visit { gate, actor, .. } = visit;
        let proposal = match &submitted {
            Ok(Submitted::Proposal(proposal)) => Some(proposal.clone()),
            _ => None,
        };
        let answer = gate.answer(actor, case, tool, submitted, gate.deployment().wait());
        let Some(proposal) = proposal else { return Some(answer.await) };
        tokio::select! {
            biased;
            () = self.line.cancelled.cancelled() => {
                if self.line.withdrawn.load(Ordering::SeqCst) {
                    // This is refused if the proposal has been claimed by now, and its result then stays to be collected.
                    let _ = gate.submit(Submission::new(actor, case, Command::Cancel { proposal })).await;
                }
                None
            }
            answered = answer => Some(answered),
            () = self.report(&gate.url, &proposal), if self.line.wants_progress() => None,
        }
    }

    /// Never ends.
    async fn report(&self, base: &str, proposal: &ProposalId) {
        tokio::time::sleep(FIRST_PROGRESS).await;
        loop {
            self.line.say(&format!("Waiting for the proposal at {base}/approve/{proposal}"));
            tokio::time::sleep(PROGRESS_EVERY).await;
        }
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        // In the modern era a client cancels by closing its stream. That stops an allowed call, and voids nothing.
        if self.era == Era::Modern {
            self.line.cancelled.cancel();
        }
        let mut under_way = UNDER_WAY.lock();
        if under_way.get(&self.key).is_some_and(|line| Arc::ptr_eq(line, &self.line)) {
            under_way.remove(&self.key);
        }
    }
}
