//! Chooses among eligible memories, or abstains. Every candidate is judged before any is ranked, so no number of
//! closer but ineligible ones can hide an eligible one.

use schemars::JsonSchema;
use serde::Serialize;

use crate::Standing;

/// After this many days a success counts half as much.
const HALF_LIFE_DAYS: f32 = 180.0;
/// Two different actions that score within this of each other are too close to call.
const TOO_CLOSE: f32 = 0.03;

#[derive(Clone, Copy, Debug)]
pub struct Candidate<'a> {
    pub id: &'a str,
    pub action: &'a str,
    /// From 0 to 1.
    pub similarity: f32,
    pub standing: Standing,
    /// How much its success counts, from 0 to 1.
    pub strength: f32,
    /// It happened on this very version, and not only on one in its range.
    pub same_version: bool,
    pub age_days: f32,
}

impl Candidate<'_> {
    pub fn score(&self) -> f32 {
        let freshness = (-self.age_days.max(0.0) / HALF_LIFE_DAYS).exp2();
        let compatibility = if self.same_version { 1.0 } else { 0.7 };
        0.55 * self.similarity + 0.20 * self.strength + 0.15 * compatibility + 0.10 * freshness
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Abstention {
    /// Nothing remembered is like this.
    NoSimilarMemory,
    /// Something is like this, and none of it is eligible.
    NoEligibleMemory,
    /// The best two recommend different actions, and score almost the same.
    TopCandidatesAmbiguous,
}

pub struct Choice<'a, 'c> {
    pub selected: Result<&'c Candidate<'a>, Abstention>,
    /// What a search by similarity alone would have picked.
    pub closest: Option<&'c Candidate<'a>>,
    /// Every eligible candidate that is similar enough, with its score.
    pub eligible: Vec<(f32, &'c Candidate<'a>)>,
    pub warnings: Vec<&'c Candidate<'a>>,
}

/// A candidate less similar than `floor` is neither selected nor a warning.
pub fn choose<'a, 'c>(candidates: &'c [Candidate<'a>], floor: f32) -> Choice<'a, 'c> {
    let similar = || candidates.iter().filter(|candidate| candidate.similarity >= floor);
    let eligible = similar().filter(|candidate| candidate.standing.is_eligible());
    let eligible: Vec<_> = eligible.map(|candidate| (candidate.score(), candidate)).collect();
    let best = eligible.iter().max_by(|a, b| a.0.total_cmp(&b.0).then_with(|| a.1.id.cmp(b.1.id)));
    let selected = match best {
        None if similar().next().is_none() => Err(Abstention::NoSimilarMemory),
        None => Err(Abstention::NoEligibleMemory),
        Some((top, best))
            if eligible.iter().any(|(score, other)| top - score < TOO_CLOSE && other.action != best.action) =>
        {
            Err(Abstention::TopCandidatesAmbiguous)
        }
        Some((_, best)) => Ok(*best),
    };
    Choice {
        selected,
        closest: candidates.iter().max_by(|a, b| a.similarity.total_cmp(&b.similarity).then_with(|| a.id.cmp(b.id))),
        warnings: similar().filter(|candidate| candidate.standing.is_warning()).collect(),
        eligible,
    }
}
