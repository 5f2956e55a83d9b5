//! `countersign verify` and `countersign audit`. Text from a receipt is printed with its control characters escaped.

use std::{
    fs::File,
    io::{BufReader, Read as _},
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result, bail, ensure};
use clap::Args;
use countersign_kernel::{Playbook, ProposalStatus};
use countersign_receipt::{Finding, PublicKey, Report, Trust, Verifier};

use super::site::Site;
use crate::{
    config::read_source,
    receipts::{audit, keys},
};

const MAX_RECEIPT: u64 = 1 << 30;

#[derive(Args)]
#[command(after_help = "Example:\n  countersign key > gate.pub\n  countersign verify receipt.json --key gate.pub")]
pub struct Verify {
    receipt: PathBuf,
    /// The keys to trust, one to a line, as `countersign key` prints them
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// An older receipt of the case, all of whose records must still be there
    #[arg(long, value_name = "OLDER")]
    extends: Option<PathBuf>,
    /// The playbook that the case must have run under
    #[arg(long, value_name = "FILE")]
    playbook: Option<PathBuf>,
    /// The passkeys that must have signed each approval, as `countersign people keys` prints them
    #[arg(long, value_name = "FILE")]
    approvers: Option<PathBuf>,
    /// Also fail when the receipt could not be replayed
    #[arg(long)]
    strict: bool,
    /// Print the report as JSON, with stable codes
    #[arg(long)]
    json: bool,
}

impl Verify {
    pub fn run(self) -> Result<()> {
        let playbook = self.playbook.map(|path| anyhow::Ok(Playbook::load(&read_source(&path)?)?.hash)).transpose()?;
        let approvers = self.approvers.as_deref().map(super::people::read_keys).transpose()?;
        let trust = Trust { keys: read_keys(&self.key)?, playbook, approvers };
        let older = self.extends.as_deref().map(read_receipt).transpose()?;
        let mut report = Verifier::new(trust).verify(&read_receipt(&self.receipt)?, older.as_deref());
        if let (true, true, Finding::NotChecked(flaw)) = (self.strict, report.holds, &report.replayed) {
            (report.holds, report.replayed) = (false, Finding::No(flaw.clone()));
        }
        if self.json {
            println!("{}", serde_json::to_string(&report)?);
        } else {
            account(&report).iter().for_each(|line| println!("{}", plain(line)));
        }
        report.flaw().map_or(Ok(()), |flaw| bail!("the receipt does not hold: {}", plain(&flaw.to_string())))
    }
}

fn read_keys(path: &Path) -> Result<Vec<PublicKey>> {
    let text = read_source(path)?.text;
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let keys = lines.map(|(number, line)| line.parse().with_context(|| format!("{}:{number}", path.display())));
    let keys = keys.collect::<Result<Vec<_>>>()?;
    ensure!(!keys.is_empty(), "`{}` holds no key; write it with `countersign key`", path.display());
    Ok(keys)
}

fn read_receipt(path: &Path) -> Result<String> {
    let mut text = String::new();
    (File::open(path).and_then(|file| file.take(MAX_RECEIPT + 1).read_to_string(&mut text)))
        .with_context(|| format!("cannot read `{}` as UTF-8 text", path.display()))?;
    ensure!(text.len() as u64 <= MAX_RECEIPT, "`{}` is larger than 1 GiB", path.display());
    Ok(text)
}

fn plain(text: &str) -> String {
    let shown = |c: char| if "\"'\\".contains(c) { c.to_string() } else { c.escape_debug().to_string() };
    text.chars().map(shown).collect()
}

fn account(report: &Report) -> Vec<String> {
    let answer = |question: &str, finding: &Finding, meaning: &str| match finding {
        Finding::Yes => format!("{question:<11} yes  {meaning}"),
        Finding::No(flaw) => format!("{question:<11} NO   {flaw}"),
        Finding::NotChecked(flaw) => {
            format!("{question:<11} -    not {question}: {flaw}").replace("not authorised", "not checked")
        }
    };
    let mut lines = vec![
        answer("intact", &report.intact, "every record is chained and signed by a trusted key"),
        answer("authorised", &report.authorised, "each claim follows enough unexpired approvals of the same digest"),
        answer("replayed", &report.replayed, "the embedded playbook gives the same events and surfaces"),
    ];
    lines.extend(
        report.extends.iter().map(|finding| answer("extends", finding, "it has all the older receipt's records")),
    );
    let Some(case) = &report.case else { return lines };
    lines.extend([
        String::new(),
        format!("Case {case}. Records: {}, of which refusals: {}.", report.records, report.refusals),
    ]);
    lines.extend(report.runs.iter().map(|run| {
        let approval = match run.approvers.join(" and ") {
            nobody if nobody.is_empty() => "it needed no approval".to_owned(),
            people if run.break_glass => format!("approved by {people}, who broke the glass"),
            people => format!("approved by {people}"),
        };
        let outcome = run.outcome.map_or(ProposalStatus::Running, Into::into).as_str();
        format!("  {}  {}: asked for by {}, {approval}, {outcome}", run.at, run.tool, run.caller)
    }));
    lines.extend(report.erasures.iter().map(|erasure| {
        format!(
            "  {}  {} erased the bodies of records {:?}: {}",
            erasure.at, erasure.by, erasure.records, erasure.reason
        )
    }));
    lines.extend([String::new(), "A receipt does not prove:".to_owned()]);
    lines.extend(report.not_proven.iter().map(|limit| format!("  - {limit}")));
    lines
}

#[derive(Args)]
pub struct Audit {
    /// Signed heads that were kept elsewhere; may be repeated
    #[arg(long, value_name = "FILE")]
    heads: Vec<PathBuf>,
    /// The keys to trust [default: those in the data folder]
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Print the findings as JSON, with stable codes
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    site: Site,
}

impl Audit {
    pub async fn run(self) -> Result<()> {
        let data = self.site.data()?;
        let keys = self.key.as_deref().map_or_else(|| keys::all(&data), read_keys)?;
        let mut witnessed = audit::Witnessed::new();
        for path in &self.heads {
            let read = File::open(path)
                .map_err(Into::into)
                .and_then(|file| audit::read_heads(BufReader::new(file), &keys, &mut witnessed));
            read.with_context(|| format!("cannot use the heads in `{}`", path.display()))?;
        }
        let verifier = Verifier::new(Trust { keys, ..Trust::default() });
        let audit = audit::run(&self.site.store().await?, &keys::signer(&data)?, verifier, witnessed).await?;
        if self.json {
            println!("{}", serde_json::to_string(&audit)?);
        } else {
            for (word, found) in [("NO", &audit.flaws), ("not replayed", &audit.not_replayed)] {
                found
                    .iter()
                    .for_each(|found| println!("{}", plain(&format!("{}  {word}: {}", found.case, found.flaw))));
            }
            println!(
                "Cases: {}. Records: {}. Cases that an outside head names: {}.",
                audit.cases, audit.records, audit.witnessed
            );
            if audit.witnessed == 0 {
                println!("With no --heads, a deleted case or a dropped tail cannot show.");
            }
        }
        ensure!(audit.holds, "{} of {} cases do not hold", audit.flaws.len(), audit.cases);
        Ok(())
    }
}
