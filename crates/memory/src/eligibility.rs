//! Whether a memory may be offered as evidence. Similarity has no say in it.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{State, Verdict};

/// Why a memory is not eligible.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[schemars(rename = "MemoryCode")]
pub enum Code {
    TenantScopeMismatch,
    LifecyclePendingReview,
    LifecycleQuarantined,
    LifecycleRejected,
    LifecycleSuperseded,
    LifecycleRevoked,
    LifecycleExpired,
    IndependentReviewRequired,
    ServiceVersionMismatch,
    KnownFailedOutcome,
    InconclusiveOutcome,
}

/// All that eligibility depends on, for one memory and one question.
#[derive(Clone, Copy, Debug)]
pub struct Standing {
    pub same_tenant: bool,
    pub state: State,
    pub reviewed: bool,
    pub compatible: bool,
    /// Whatever came of it then, its action has since been certified to fail on this problem and version.
    pub failed_since: bool,
    pub verdict: Verdict,
}

impl Standing {
    pub fn codes(self) -> impl Iterator<Item = Code> {
        let lifecycle = match self.state {
            State::Active => None,
            State::PendingReview => Some(Code::LifecyclePendingReview),
            State::Quarantined => Some(Code::LifecycleQuarantined),
            State::Rejected => Some(Code::LifecycleRejected),
            State::Superseded => Some(Code::LifecycleSuperseded),
            State::Revoked => Some(Code::LifecycleRevoked),
            State::Expired => Some(Code::LifecycleExpired),
        };
        let codes = [
            (!self.same_tenant).then_some(Code::TenantScopeMismatch),
            lifecycle,
            (!self.reviewed).then_some(Code::IndependentReviewRequired),
            (!self.compatible).then_some(Code::ServiceVersionMismatch),
            (self.failed_since || self.verdict == Verdict::NotRecovered).then_some(Code::KnownFailedOutcome),
            (self.verdict == Verdict::Inconclusive).then_some(Code::InconclusiveOutcome),
        ];
        codes.into_iter().flatten()
    }

    pub fn is_eligible(self) -> bool {
        self.codes().next().is_none()
    }

    /// A certified failure that holds for this version: no recommendation, but worth knowing.
    pub fn is_warning(self) -> bool {
        self.verdict == Verdict::NotRecovered && self.codes().eq([Code::KnownFailedOutcome])
    }
}
