//! Identifiers and digests, each a type of its own so that one cannot stand in for another.

use ring::digest::{Context, SHA256};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! text_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[serde(transparent)]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text)
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.to_owned())
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&self.0)
            }
        }
    };
}

text_id!(
    /// Names one run of a playbook.
    CaseId
);
text_id!(
    /// Names one gated call, through all its revisions.
    ProposalId
);
text_id!(
    /// A SHA-256 value in lower-case hex.
    Digest
);

impl Digest {
    /// SHA-256 over a domain tag and some parts, each preceded by its length as eight big-endian bytes.
    pub fn of(domain: &str, parts: &[&str]) -> Self {
        let mut hash = Context::new(&SHA256);
        for part in std::iter::once(&domain).chain(parts) {
            hash.update(&(part.len() as u64).to_be_bytes());
            hash.update(part.as_bytes());
        }
        Self(hex::encode(hash.finish()))
    }

    /// An identifier made of a prefix and this digest's first 80 bits.
    pub fn short(&self, prefix: &str) -> String {
        format!("{prefix}_{:.20}", self.0)
    }
}

impl CaseId {
    /// The same parts always give the same id, which is how racing deliveries of one alert meet in one case.
    pub fn derive(parts: &[&str]) -> Self {
        Self(Digest::of("countersign/case-id/1", parts).short("c"))
    }
}

impl ProposalId {
    pub(crate) fn derive(case: &CaseId, nonce: &str) -> Self {
        Self(Digest::of("countersign/proposal-id/1", &[case.as_str(), nonce]).short("p"))
    }
}

/// Counts a proposal's versions from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Revision(pub u32);

impl Revision {
    pub const FIRST: Self = Self(1);

    pub(crate) fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }
}
