//! The one writer of the log. It commits whatever has queued in one transaction, so a flush is shared by many calls.
//!
//! An append that nobody waits for is never dropped. If its commit fails it is kept and tried again, and until it has
//! landed every waiting append fails, which stops actions.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use countersign_kernel::{ProposalId, ProposalStatus, Time};
use countersign_receipt::Record;
use sqlx::{AnyConnection, AnyPool, AssertSqlSafe};
use tokio::sync::{mpsc, oneshot};

use super::{Series, Store, StoreError};
use crate::view::CaseSummary;

/// When the queue is full, callers wait: this bounds how far records can trail.
const QUEUE: usize = 256;
/// How long appends that nobody waits for are gathered before a commit.
const GATHER: Duration = Duration::from_millis(10);
const RETRY: Duration = Duration::from_millis(200);
const ROWS_PER_INSERT: usize = 32;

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
        if durability == Durability::Soon && !self.shared {
            return self.writer.jobs.send(Job { appends, waiter: None }).await.map_err(|_| stopped());
        }
        let (waiter, landed) = oneshot::channel();
        self.writer.jobs.send(Job { appends, waiter: Some(waiter) }).await.map_err(|_| stopped())?;
        landed.await.map_err(|_| stopped())?
    }

    /// Waits until everything queued so far is on disk.
    pub async fn flush(&self) -> Result<(), StoreError> {
        if self.shared { Ok(()) } else { self.append(Vec::new(), Durability::Now).await }
    }

    /// Whether records are waiting for the store to recover.
    pub fn is_failing(&self) -> bool {
        self.writer.failing.load(Ordering::Relaxed)
    }
}

impl Writer {
    pub(super) fn start(pool: AnyPool) -> Self {
        let (jobs, queue) = mpsc::channel(QUEUE);
        let failing = Arc::new(AtomicBool::new(false));
        tokio::spawn(write(pool, queue, Arc::clone(&failing)));
        Self { jobs, failing }
    }
}

async fn write(pool: AnyPool, mut queue: mpsc::Receiver<Job>, failing: Arc<AtomicBool>) {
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
        jobs = settle(&pool, jobs).await;
        failing.store(!jobs.is_empty(), Ordering::Relaxed);
    }
}

/// Commits the jobs, answers those that wait, and returns those that must be tried again.
async fn settle(pool: &AnyPool, jobs: Vec<Job>) -> Vec<Job> {
    let together = commit(pool, &jobs).await;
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
            (None, Err(_)) => commit(pool, std::slice::from_ref(&job)).await,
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

async fn commit(pool: &AnyPool, jobs: &[Job]) -> Result<(), StoreError> {
    let appends: Vec<&Append> = jobs.iter().flat_map(|job| &job.appends).collect();
    if appends.is_empty() {
        return Ok(());
    }
    let mut transaction = pool.begin().await?;
    insert_records(&mut transaction, &appends).await?;
    for (index, append) in appends.iter().enumerate() {
        let superseded = appends.iter().skip(index + 1).any(|later| later.summary.id == append.summary.id);
        if append.first_seq == 0 || !superseded {
            index_case(&mut transaction, append).await?;
        }
        index_proposals(&mut transaction, append).await?;
    }
    Ok(transaction.commit().await?)
}

async fn insert_records(connection: &mut AnyConnection, appends: &[&Append]) -> Result<(), StoreError> {
    let numbered =
        |append: &&'_ Append| (append.first_seq.cast_signed()..).take(append.records.len()).collect::<Vec<_>>();
    let rows: Vec<(&str, i64, &Record)> = (appends.iter())
        .flat_map(|append| {
            numbered(append)
                .into_iter()
                .zip(&append.records)
                .map(|(seq, record)| (append.summary.id.as_str(), seq, record))
        })
        .collect();
    for chunk in rows.chunks(ROWS_PER_INSERT) {
        let places = (0..chunk.len())
            .map(|row| format!("(${}, ${}, ${}, ${})", row * 4 + 1, row * 4 + 2, row * 4 + 3, row * 4 + 4));
        let sql = format!(
            "INSERT INTO records (case_id, seq, header, body) VALUES {}",
            places.collect::<Vec<_>>().join(", ")
        );
        let mut query = sqlx::query(AssertSqlSafe(sql));
        for (case, seq, record) in chunk {
            query = query.bind(*case).bind(*seq).bind(record.header.as_str()).bind(record.body.as_deref());
        }
        query.execute(&mut *connection).await?;
    }
    Ok(())
}

async fn index_case(connection: &mut AnyConnection, append: &Append) -> Result<(), StoreError> {
    let summary = &append.summary;
    sqlx::query(
        "INSERT INTO cases (id, tenant, playbook, series, generation, closed, updated, due, summary) \
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (id) DO UPDATE \
         SET closed = excluded.closed, updated = excluded.updated, due = excluded.due, summary = excluded.summary",
    )
    .bind(summary.id.as_str())
    .bind(append.tenant.as_str())
    .bind(summary.playbook.as_str())
    .bind(append.series.as_ref().map(|series| series.name.as_str()))
    .bind(append.series.as_ref().map_or(0, |series| series.generation))
    .bind(i64::from(summary.phase == countersign_kernel::playbook::CLOSED))
    .bind(summary.updated_at.0)
    .bind(append.due.map(|due| due.0))
    .bind(serde_json::to_string(summary)?)
    .execute(connection)
    .await?;
    Ok(())
}

async fn index_proposals(connection: &mut AnyConnection, append: &Append) -> Result<(), StoreError> {
    for (id, status, created) in &append.proposals {
        sqlx::query(
            "INSERT INTO proposals (id, tenant, case_id, status, created) VALUES ($1, $2, $3, $4, $5) \
             ON CONFLICT (id) DO UPDATE SET status = excluded.status, case_id = excluded.case_id",
        )
        .bind(id.as_str())
        .bind(append.tenant.as_str())
        .bind(append.summary.id.as_str())
        .bind(status.as_str())
        .bind(created.0)
        .execute(&mut *connection)
        .await?;
    }
    if let Some((proposal, result)) = &append.result {
        sqlx::query("INSERT INTO results (proposal, result) VALUES ($1, $2) ON CONFLICT (proposal) DO UPDATE SET result = excluded.result")
            .bind(proposal.as_str())
            .bind(result.as_str())
            .execute(connection)
            .await?;
    }
    Ok(())
}
