//! A case's records under the gate's signature.

use std::{fmt, str::FromStr};

use countersign_kernel::{CaseId, Digest, Time};
use ed25519_dalek::{Signature, Signer as _, SigningKey, VerifyingKey};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Chain, FORMAT, Record, record::body_hash};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Receipt {
    pub format: u32,
    pub case: CaseId,
    pub signed_at: String,
    pub records: Vec<Record>,
    pub signature: String,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct VerifyError(String);

/// A gate's public signing key, written `ed25519:HEX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PublicKey(pub VerifyingKey);

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ed25519:{}", hex::encode(self.0.as_bytes()))
    }
}

impl FromStr for PublicKey {
    type Err = VerifyError;

    fn from_str(text: &str) -> Result<Self, VerifyError> {
        let bytes = text.trim().strip_prefix("ed25519:").and_then(|digits| hex::decode(digits).ok());
        let key = bytes.and_then(|bytes| VerifyingKey::try_from(bytes.as_slice()).ok());
        key.map(Self).ok_or_else(|| VerifyError("this is not a key as `countersign key` prints it".to_owned()))
    }
}

impl Receipt {
    pub fn sign(case: CaseId, records: Vec<Record>, at: Time, key: &SigningKey) -> Self {
        let mut receipt = Self { format: FORMAT, case, signed_at: at.to_string(), records, signature: String::new() };
        receipt.signature = hex::encode(key.sign(receipt.statement().as_str().as_bytes()).to_bytes());
        receipt
    }

    fn statement(&self) -> Digest {
        let head = self.records.last().map(|record| record.hash().to_string()).unwrap_or_default();
        let erased: String = self.records.iter().map(|record| if record.body.is_some() { '1' } else { '0' }).collect();
        Digest::of(
            "countersign/receipt/1",
            &[&self.format.to_string(), self.case.as_str(), &self.signed_at, &head, &erased],
        )
    }

    pub fn verify(&self, key: &PublicKey) -> Result<(), VerifyError> {
        let mut chain = Chain::new(self.case.clone());
        for record in &self.records {
            let broken = |what: &str| VerifyError(format!("record {} {what}", chain.length));
            let header = record.read_header().map_err(|_| broken("has no readable header"))?;
            if (&header.case, header.seq, &header.prev) != (&chain.case, chain.length, &chain.head) {
                return Err(broken("does not follow the one before"));
            }
            if record.body.as_deref().is_some_and(|body| body_hash(body) != header.body) {
                return Err(broken("has an altered body"));
            }
            chain.follow(record);
        }
        let signature = hex::decode(&self.signature).ok().and_then(|bytes| Signature::from_slice(&bytes).ok());
        let holds = signature
            .is_some_and(|signature| key.0.verify_strict(self.statement().as_str().as_bytes(), &signature).is_ok());
        holds.then_some(()).ok_or_else(|| VerifyError("the signature is not this key's over these records".to_owned()))
    }
}
