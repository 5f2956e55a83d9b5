//! Where each case's log ended at one moment, signed, to be kept out of the gate's reach. A chain shows that nothing
//! before its end was changed. Only a head kept elsewhere shows that the end itself, or the whole case, is still there.

use countersign_kernel::{CaseId, Digest, Time};
use serde::{Deserialize, Serialize};

use crate::{Code, FORMAT, Flaw, PublicKey, Record, Seal, Signer, receipt};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Head {
    pub case: CaseId,
    /// How many records the case had.
    pub length: u64,
    /// The hash of the last of them.
    pub hash: Digest,
}

impl Head {
    /// Whether `records`, whose chain holds, still begin with the log that ended here.
    pub fn check(&self, records: &[Record]) -> Result<(), Flaw> {
        let Self { case, length, hash } = self;
        let last = usize::try_from(length.saturating_sub(1)).ok().and_then(|index| records.get(index));
        match last {
            Some(record) if record.hash() == *hash => Ok(()),
            Some(_) => {
                Err(Flaw::new(Code::Forked, format!("the first {length} records of {case} are not what they were")))
            }
            None if records.is_empty() => {
                Err(Flaw::new(Code::CaseMissing, format!("{case} had {length} records and is gone")))
            }
            None => {
                Err(Flaw::new(Code::TailDropped, format!("{case} had {length} records and now has {}", records.len())))
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Heads {
    pub format: u32,
    pub heads: Vec<Head>,
    pub seal: Seal,
}

impl Heads {
    pub fn sign(heads: Vec<Head>, at: Time, signer: &Signer) -> Self {
        Self { format: FORMAT, seal: signer.seal(&content(&heads), at), heads }
    }

    /// Reads one document and checks its signature.
    pub fn verify(text: &str, trusted: &[PublicKey]) -> Result<Self, Flaw> {
        let heads = receipt::read(text, "a list of signed heads", |heads: &Self| heads.format)?;
        heads.seal.check(&content(&heads.heads), trusted)?;
        Ok(heads)
    }
}

fn content(heads: &[Head]) -> Digest {
    let parts: Vec<String> =
        heads.iter().flat_map(|head| [head.case.to_string(), head.length.to_string(), head.hash.to_string()]).collect();
    Digest::of("countersign/heads/1", &parts.iter().map(String::as_str).collect::<Vec<_>>())
}
