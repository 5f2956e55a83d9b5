//! The one writer of the log. It commits whatever has queued in one transaction, so a flush is shared by many calls.
//!
//! An append that nobody waits for is never dropped. If its commit fails it is kept and tried again, and until it has
//! landed every waiting append fails, which stops actions.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use countersign_kernel::{ProposalId, ProposalStatus, Time};
use countersign_receipt::Record;
use sqlx::AnyPool;
use tokio::sync::{mpsc, oneshot};

use super::{Series, Store, StoreError, promptly, rows};
use crate::{metrics::METRICS, view::CaseSummary};

/// When the queue is full, callers wait: this bounds how far records can trail.
const QUEUE: usize = 256;
/// How long appends that nobody waits for are gathered before a commit.
const GATHER: Duration = Duration::from_millis(10);
const RETRY: Duration = Duration::from_millis(200);

/// Records for one case, with the index rows that follow from them.
pub struct Append {
    pub tenant: String,
    pub summary: CaseSummary,
    /// Read only when the append opens the case.
    pub series: Option<Series>,
    pub due: Option<Time>,
    pub first_seq: u64,
    pub records: Vec<Record>,
    /// Each proposal that the records touch, with its status after them and the time it was made.
    pub proposals: Vec<(ProposalId, ProposalStatus, Time)>,
    pub result: Option<(ProposalId, String)>,
    /// The proposal, the person and the reason, where these records break the glass. Everyone must be told.
    pub broken_glass: Option<(ProposalId, String, String)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// On disk before `append` returns.
    Now,
    /// Queued, in order. On a shared store this is `Now`, since a conflict must reach whoever can decide again.
    Soon,
}

struct Job {
    appends: Vec<Append>,
    waiter: Option<oneshot::Sender<Result<(), StoreError>>>,
}

#[derive(Clone)]
pub(super) struct Writer {
    jobs: mpsc::Sender<Job>,
    failing: Arc<AtomicBool>,
}

impl Store {
    /// All of `appends` land or none do.
    pub async fn append(&self, appends: Vec<Append>, durability: Durability) -> Result<(), StoreError> {
        let stopped = || StoreError::Failed("its writer has stopped".to_owned());
        if durability == Durability::Soon && !self.is_shared() {
            return self.writer.jobs.send(Job { appends, waiter: None }).await.map_err(|_| stopped());
        }
        let (waiter, landed) = oneshot::channel();
        self.writer.jobs.send(Job { appends, waiter: Some(waiter) }).await.map_err(|_| stopped())?;
        landed.await.map_err(|_| stopped())?
    }

    /// Waits until everything queued so far is on disk.
    pub async fn flush(&self) -> Result<(), StoreError> {
        if self.is_shared() { Ok(()) } else { self.append(Vec::new(), Durability::Now).await }
    }

    /// Whether records are waiting for the store to recover.
    pub fn is_failing(&self) -> bool {
        self.writer.failing.load(Ordering::Relaxed)
    }
}

impl Writer {
    pub(super) fn start(pool: AnyPool, is_shared: bool) -> Self {
        let (jobs, queue) = mpsc::channel(QUEUE);
        let failing = Arc::new(AtomicBool::new(false));
        tokio::spawn(write(Log { pool, is_shared }, queue, Arc::clone(&failing)));
        Self { jobs, failing }
    }
}

struct Log {
    pool: AnyPool,
    is_shared: bool,
}

async fn write(log: Log, mut queue: mpsc::Receiver<Job>, failing: Arc<AtomicBool>) {
    let mut jobs = Vec::new();
    loop {
        if jobs.is_empty() && queue.recv_many(&mut jobs, QUEUE).await == 0 {
            return;
        }
        let until = tokio::time::Instant::now() + if failing.load(Ordering::Relaxed) { RETRY } else { GATHER };
        while jobs.iter().all(|job| job.waiter.is_none()) && (jobs.len() < QUEUE || failing.load(Ordering::Relaxed)) {
            if !tokio::time::timeout_at(until, queue.recv_many(&mut jobs, QUEUE)).await.is_ok_and(|count| count > 0) {
                break;
            }
        }
        jobs = settle(&log, jobs).await;
        failing.store(!jobs.is_empty(), Ordering::Relaxed);
    }
}

/// Commits the jobs, answers those that wait, and returns those that must be tried again.
async fn settle(log: &Log, jobs: Vec<Job>) -> Vec<Job> {
    let together = promptly(commit(log, &jobs)).await;
    let mut failure = match &together {
        Err(StoreError::Failed(cause)) => Some(cause.clone()),
        _ => None,
    };
    let mut again = Vec::new();
    for job in jobs {
        let result = match (&failure, &together) {
            (Some(cause), _) => Err(StoreError::Failed(cause.clone())),
            (None, Ok(())) => Ok(()),
            // One job's conflict must not fail the others.
            (None, Err(_)) => promptly(commit(log, std::slice::from_ref(&job))).await,
        };
        if let Err(StoreError::Failed(cause)) = &result {
            failure = Some(cause.clone());
        }
        match job.waiter {
            Some(waiter) => drop(waiter.send(result)),
            None if failure.is_some() => again.push(job),
            // With one gate on the store, a conflict here means that a commit reported as failed had landed.
            None => {}
        }
    }
    if let Some(cause) = failure {
        tracing::error!("the log cannot be written, so the gate refuses until it can: {cause}");
    }
    again
}

async fn commit(log: &Log, jobs: &[Job]) -> Result<(), StoreError> {
    let appends: Vec<&Append> = jobs.iter().flat_map(|job| &job.appends).collect();
    if appends.is_empty() {
        return Ok(());
    }
    let (started, mut transaction) = (Instant::now(), log.pool.begin().await?);
    rows::write(&mut transaction, &appends, log.is_shared).await?;
    transaction.commit().await?;
    METRICS.time_commit(started.elapsed());
    Ok(())
}
