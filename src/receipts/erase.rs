//! Takes bodies out of a case's log. The record that says so is on disk first, so a body is never gone unexplained.
//!
//! A case's state is folded from its bodies, so only what no later decision can depend on may go: a refusal, a call,
//! a report, or a proposal that has ended, with all its records at once.

use std::{collections::BTreeSet, sync::Arc};

use countersign_kernel::{Actor, CaseId, Command, Playbook, ProposalId, Refusal, refusal::NOT_ALLOWED};
use countersign_receipt::Header;

use crate::{
    gate::{Gate, GateError, Submission},
    store::StoreError,
};

/// The command that erases the named records, widened to whole proposals.
pub async fn command(
    gate: &Gate,
    actor: &Actor,
    case: &CaseId,
    named: &BTreeSet<u64>,
    reason: String,
) -> Result<Command, GateError> {
    let (playbook, is_over, headers) = read(gate, actor, case).await?;
    let mut proposals = BTreeSet::new();
    for seq in named {
        let header = usize::try_from(*seq).ok().and_then(|index| headers.get(index));
        proposals.extend(header.ok_or_else(|| Refusal::not_found("record", seq))?.proposal.clone());
    }
    let chosen = |header: &&Header| {
        named.contains(&header.seq) || header.proposal.as_ref().is_some_and(|id| proposals.contains(id))
    };
    headers.iter().filter(chosen).try_for_each(|header| may_go(&playbook, is_over, header))?;
    let records = headers.iter().filter(chosen).map(|header| header.seq).collect();
    Ok(Command::Erase { records, proposals: proposals.into_iter().collect(), reason })
}

/// The command that erases all that may go, if anything may.
pub async fn everything(
    gate: &Gate,
    actor: &Actor,
    case: &CaseId,
    reason: String,
) -> Result<Option<Command>, GateError> {
    let (playbook, is_over, headers) = read(gate, actor, case).await?;
    let (may, kept): (Vec<_>, Vec<_>) = headers.iter().partition(|header| may_go(&playbook, is_over, header).is_ok());
    let kept: BTreeSet<&ProposalId> = kept.into_iter().filter_map(|header| header.proposal.as_ref()).collect();
    let chosen = || may.iter().filter(|header| header.proposal.as_ref().is_none_or(|id| !kept.contains(id)));
    let records: Vec<u64> = chosen().map(|header| header.seq).collect();
    let proposals: BTreeSet<ProposalId> = chosen().filter_map(|header| header.proposal.clone()).collect();
    Ok((!records.is_empty()).then(|| Command::Erase { records, proposals: proposals.into_iter().collect(), reason }))
}

/// A case's playbook, whether no rule will run in it again, and its headers.
async fn read(gate: &Gate, actor: &Actor, case: &CaseId) -> Result<(Arc<Playbook>, bool, Vec<Header>), GateError> {
    let held = gate.read(actor, case).await?;
    let (playbook, is_over) =
        (Arc::clone(&held.playbook), held.case.is_closed() && !held.playbook.acts_in(&held.case.phase));
    drop(held);
    gate.store.flush().await?;
    let query = sqlx::query_scalar("SELECT header FROM records WHERE case_id = $1 ORDER BY seq").bind(case.as_str());
    let texts: Vec<String> = query.fetch_all(gate.store.pool()).await.map_err(StoreError::from)?;
    Ok((playbook, is_over, texts.iter().map(|text| serde_json::from_str(text)).collect::<Result<_, _>>()?))
}

fn may_go(playbook: &Playbook, is_over: bool, header: &Header) -> Result<(), Refusal> {
    let (seq, kind) = (header.seq, header.kind.as_str());
    if header.proposal.is_none() && !matches!(kind, "refused" | "called" | "reported") {
        let message = format!("Record {seq} is of the kind `{kind}`, and the case cannot be read without it.");
        return Err(Refusal::new(NOT_ALLOWED, message, "Erase calls, refusals, reports and proposals."));
    }
    let is_read = header.tool.as_ref().is_some_and(|tool| playbook.remembers(tool))
        || (kind == "reported" && playbook.reads_reports());
    if is_read && !is_over {
        let message = format!("The playbook's rules read record {seq}, so erasing it could change what is allowed.");
        return Err(Refusal::new(NOT_ALLOWED, message, "Close the case first."));
    }
    Ok(())
}

/// Gives the records that are now erased. If this is cut short, erasing the same records again finishes it.
pub async fn carry_out(gate: &Gate, submission: Submission) -> Result<Vec<u64>, GateError> {
    let (case, Command::Erase { records, proposals, .. }) = (submission.case.clone(), submission.command.clone())
    else {
        return Ok(Vec::new());
    };
    gate.submit(submission).await?;
    remove(gate, &case, &records, &proposals).await.map_err(StoreError::from)?;
    Ok(records)
}

async fn remove(gate: &Gate, case: &CaseId, records: &[u64], proposals: &[ProposalId]) -> sqlx::Result<()> {
    let mut transaction = gate.store.pool().begin().await?;
    for seq in records {
        let query = sqlx::query("UPDATE records SET body = NULL WHERE case_id = $1 AND seq = $2");
        query.bind(case.as_str()).bind(seq.cast_signed()).execute(&mut *transaction).await?;
    }
    for proposal in proposals {
        // A proposal that was carried into the next case lives on there.
        for query in [
            "DELETE FROM results WHERE proposal IN (SELECT id FROM proposals WHERE id = $1 AND case_id = $2)",
            "DELETE FROM proposals WHERE id = $1 AND case_id = $2",
        ] {
            sqlx::query(query).bind(proposal.as_str()).bind(case.as_str()).execute(&mut *transaction).await?;
        }
    }
    let alerts = "UPDATE alerts SET report = NULL WHERE case_id IN (SELECT id FROM cases WHERE id = $1 AND closed = 1)";
    sqlx::query(alerts).bind(case.as_str()).execute(&mut *transaction).await?;
    transaction.commit().await?;
    if !gate.store.is_shared() {
        // SQLite's write-ahead log would keep the old pages.
        sqlx::raw_sql("PRAGMA wal_checkpoint(TRUNCATE)").execute(gate.store.pool()).await?;
    }
    Ok(())
}
