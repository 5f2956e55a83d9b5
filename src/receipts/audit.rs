//! Verifies the receipt of every case in a store, and holds the store to the heads that were kept elsewhere.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::BufRead,
};

use anyhow::{Context as _, Result};
use countersign_kernel::CaseId;
use countersign_receipt::{Finding, Flaw, Head, Heads, PublicKey, Signer, Verifier};
use serde::Serialize;

use crate::{progress::Progress, store::Store};

#[derive(Debug, Serialize)]
pub struct CaseFlaw {
    pub case: CaseId,
    #[serde(flatten)]
    pub flaw: Flaw,
}

#[derive(Debug, Default, Serialize)]
pub struct Audit {
    pub holds: bool,
    pub cases: usize,
    pub records: usize,
    /// How many of the cases an outside head names.
    pub witnessed: usize,
    pub flaws: Vec<CaseFlaw>,
    /// Cases that are intact and authorised, and could not be replayed.
    pub not_replayed: Vec<CaseFlaw>,
}

pub type Witnessed = BTreeMap<CaseId, BTreeSet<Head>>;

/// Reads signed heads, one document to a line. Every head counts: a fork may lie before the newest.
pub fn read_heads(lines: impl BufRead, trusted: &[PublicKey], witnessed: &mut Witnessed) -> Result<()> {
    for (index, line) in lines.lines().enumerate() {
        let line = line?;
        if line.trim().is_empty() {
            continue;
        }
        for head in Heads::verify(&line, trusted).with_context(|| format!("line {}", index + 1))?.heads {
            witnessed.entry(head.case.clone()).or_default().insert(head);
        }
    }
    Ok(())
}

pub async fn run(store: &Store, signer: &Signer, mut verifier: Verifier, mut witnessed: Witnessed) -> Result<Audit> {
    let mut audit = Audit { witnessed: witnessed.len(), ..Audit::default() };
    let stored = sqlx::query_scalar::<_, String>("SELECT case_id FROM records UNION SELECT id FROM cases");
    for id in stored.fetch_all(store.pool()).await? {
        witnessed.entry(id.into()).or_default();
    }
    let (progress, total) = (Progress::default(), witnessed.len());
    for (case, heads) in witnessed {
        progress.show(format_args!("Verifying case {} of {total}", audit.cases + 1));
        let receipt = super::export(store, signer, &case).await?;
        let report = verifier.verify(&serde_json::to_string(&receipt)?, None);
        audit.cases += 1;
        audit.records += receipt.records.len();
        let lost = heads.iter().find_map(|head| head.check(&receipt.records).err());
        match (lost.or_else(|| report.flaw().cloned()), report.replayed) {
            (Some(flaw), _) => audit.flaws.push(CaseFlaw { case, flaw }),
            (None, Finding::NotChecked(flaw)) => audit.not_replayed.push(CaseFlaw { case, flaw }),
            (None, _) => {}
        }
    }
    audit.holds = audit.flaws.is_empty();
    Ok(audit)
}
