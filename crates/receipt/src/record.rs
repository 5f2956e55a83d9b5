//! One entry of a case's log: a small chained header, and a body that can be erased without breaking the chain.
//!
//! Both are kept and hashed as the text that was first written. Nothing is ever serialised again to be checked.

use countersign_kernel::{Actor, ActorKind, CaseId, Cause, Digest, Event, Proof, ProposalId, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The version of the record and receipt formats.
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Record {
    /// The JSON text of a [`Header`].
    pub header: String,
    /// The JSON text of a [`Body`], unless it has been erased.
    pub body: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub format: u32,
    pub case: CaseId,
    /// Counts from 0.
    pub seq: u64,
    /// The hash of the record before.
    pub prev: Option<Digest>,
    pub at: Time,
    pub kind: String,
    pub actor: String,
    pub actor_kind: ActorKind,
    pub proof: Proof,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proposal: Option<ProposalId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<Digest>,
    /// The hash of the body, which holds a salt.
    pub body: Digest,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Body {
    /// Keeps a short erased body from being guessed from its hash.
    pub salt: String,
    /// On the first record of each decision: what was asked, so that it can be decided again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    pub event: Event,
}

impl Record {
    pub fn hash(&self) -> Digest {
        Digest::of("countersign/record/1", &[&self.header])
    }

    pub fn read_header(&self) -> Result<Header, serde_json::Error> {
        serde_json::from_str(&self.header)
    }

    pub fn read_body(&self) -> Result<Option<Body>, serde_json::Error> {
        self.body.as_deref().map(serde_json::from_str).transpose()
    }
}

pub(crate) fn body_hash(body: &str) -> Digest {
    Digest::of("countersign/body/1", &[body])
}

/// The end of one case's log, to which records are added.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chain {
    pub case: CaseId,
    /// How many records there are, which is also the next one's `seq`.
    pub length: u64,
    pub head: Option<Digest>,
}

impl Chain {
    pub fn new(case: CaseId) -> Self {
        Self { case, length: 0, head: None }
    }

    pub fn push(&mut self, at: Time, actor: &Actor, body: &Body) -> Result<Record, serde_json::Error> {
        let text = serde_json::to_string(body)?;
        let digest = match &body.event {
            Event::Proposed { terms, .. } | Event::Edited { terms, .. } => Some(&terms.digest),
            Event::Approved { digest, .. } | Event::Granted { digest, .. } | Event::Claimed { digest, .. } => {
                Some(digest)
            }
            _ => None,
        };
        let header = Header {
            format: FORMAT,
            case: self.case.clone(),
            seq: self.length,
            prev: self.head.clone(),
            at,
            kind: body.event.kind().to_owned(),
            actor: actor.name.clone(),
            actor_kind: actor.kind,
            proof: actor.proof,
            proposal: body.event.proposal().cloned(),
            digest: digest.cloned(),
            body: body_hash(&text),
        };
        let record = Record { header: serde_json::to_string(&header)?, body: Some(text) };
        self.follow(&record);
        Ok(record)
    }

    /// Moves on past a record that is already stored.
    pub fn follow(&mut self, record: &Record) {
        self.length += 1;
        self.head = Some(record.hash());
    }
}
