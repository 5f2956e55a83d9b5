//! The rows that a batch of appends becomes. Each table gets few statements of many rows, since a statement costs far
//! more than a row.

use std::collections::BTreeMap;

use countersign_kernel::playbook::CLOSED;
use sqlx::{Any, AnyConnection, AssertSqlSafe, any::AnyArguments, query::Query};

use super::{Append, StoreError, placeholders, replicas};

/// A connection keeps 100 prepared statements, and each table has one for every count up to this.
const ROWS_PER_INSERT: usize = 24;

type Insert<'a> = Query<'a, Any, AnyArguments>;

struct Table {
    name: &'static str,
    columns: &'static str,
    on_conflict: &'static str,
}

const RECORDS: Table = Table { name: "records", columns: "case_id, seq, header, body", on_conflict: "" };
const CASES: Table = Table {
    name: "cases",
    columns: "id, tenant, playbook, series, generation, closed, updated, due, summary",
    on_conflict: "ON CONFLICT (id) DO UPDATE \
                  SET closed = excluded.closed, updated = excluded.updated, due = excluded.due, summary = excluded.summary",
};
const PROPOSALS: Table = Table {
    name: "proposals",
    columns: "id, tenant, case_id, status, created",
    on_conflict: "ON CONFLICT (id) DO UPDATE SET status = excluded.status, case_id = excluded.case_id",
};
const RESULTS: Table = Table {
    name: "results",
    columns: "proposal, result",
    on_conflict: "ON CONFLICT (proposal) DO UPDATE SET result = excluded.result",
};
const BROKEN_GLASS: Table =
    Table { name: "broken_glass", columns: "id, tenant, case_id, proposal, person, reason", on_conflict: "" };

impl Table {
    async fn insert<'a, Row>(
        &self,
        connection: &mut AnyConnection,
        rows: &[Row],
        bind: impl Fn(Insert<'a>, &Row) -> Insert<'a>,
    ) -> Result<(), StoreError> {
        let Self { name, columns, on_conflict } = self;
        for chunk in rows.chunks(ROWS_PER_INSERT) {
            let values = placeholders(chunk.len(), columns.split(',').count());
            let sql = AssertSqlSafe(format!("INSERT INTO {name} ({columns}) VALUES {values} {on_conflict}"));
            chunk.iter().fold(sqlx::query(sql), &bind).execute(&mut *connection).await?;
        }
        Ok(())
    }
}

/// `appends` are in the order in which they were decided, so the last word on a case or a proposal stands. Rows are
/// written in the order of their keys, so that two replicas' batches cannot deadlock.
pub(super) async fn write(
    connection: &mut AnyConnection,
    appends: &[&Append],
    is_shared: bool,
) -> Result<(), StoreError> {
    let (mut records, mut glass) = (Vec::new(), Vec::new());
    let (mut cases, mut proposals, mut results) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    for &append in appends {
        let case = append.summary.id.as_str();
        records
            .extend((append.first_seq.cast_signed()..).zip(&append.records).map(|(seq, record)| (case, seq, record)));
        cases.entry(case).or_insert((append, append)).1 = append;
        proposals.extend(append.proposals.iter().map(|proposal| (proposal.0.as_str(), (append, proposal))));
        results.extend(append.result.iter().map(|(proposal, result)| (proposal.as_str(), result.as_str())));
        glass.extend(append.broken_glass.iter().map(|broken| (append, broken)));
    }
    records.sort_unstable_by_key(|(case, seq, _)| (*case, *seq));
    let cases = cases.into_values().map(|(first, last)| Ok((first, last, serde_json::to_string(&last.summary)?)));
    let cases = cases.collect::<Result<Vec<_>, StoreError>>()?;

    let inserted = RECORDS.insert(connection, &records, |insert, (case, seq, record)| {
        insert.bind(*case).bind(*seq).bind(record.header.as_str()).bind(record.body.as_deref())
    });
    inserted.await?;
    let inserted = CASES.insert(connection, &cases, |insert, (first, last, summary)| {
        (insert.bind(last.summary.id.as_str()).bind(last.tenant.as_str()).bind(last.summary.playbook.as_str()))
            .bind(first.series.as_ref().map(|series| series.name.as_str()))
            .bind(first.series.as_ref().map_or(0, |series| series.generation))
            .bind(i64::from(last.summary.phase == CLOSED))
            .bind(last.summary.updated_at.0)
            .bind(last.due.map(|due| due.0))
            .bind(summary.as_str())
    });
    inserted.await?;
    let proposals = Vec::from_iter(proposals.into_values());
    let inserted = PROPOSALS.insert(connection, &proposals, |insert, (append, (id, status, created))| {
        let insert = insert.bind(id.as_str()).bind(append.tenant.as_str()).bind(append.summary.id.as_str());
        insert.bind(status.as_str()).bind(created.0)
    });
    inserted.await?;
    RESULTS.insert(connection, &Vec::from_iter(results), |insert, (id, result)| insert.bind(*id).bind(*result)).await?;
    let inserted = BROKEN_GLASS.insert(connection, &glass, |insert, (append, (proposal, person, reason))| {
        (insert.bind(format!("{proposal}/{}", append.first_seq)).bind(append.tenant.as_str()))
            .bind(append.summary.id.as_str())
            .bind(proposal.as_str())
            .bind(person.as_str())
            .bind(reason.replace('\0', " "))
    });
    inserted.await?;
    if is_shared {
        replicas::announce(connection, &Vec::from_iter(cases.iter().map(|(_, last, _)| *last))).await?;
    }
    Ok(())
}
