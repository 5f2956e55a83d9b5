use countersign_memory::{Library, Memory, Obstacle, Origin, Question, Recall, Review, State, Verdict, Versions};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

pub const NOW: Timestamp = Timestamp::constant(1_790_000_000, 0);
pub const SYMPTOM: &str = "checkout latency is high and the connection pool is exhausted";

pub fn days(count: i64) -> SignedDuration {
    SignedDuration::from_hours(24 * count)
}

pub fn pending(id: &str, symptom: &str) -> Memory {
    Memory {
        id: id.to_owned(),
        tenant: "acme".to_owned(),
        service: "checkout".to_owned(),
        version: Some("v2.4.1".to_owned()),
        versions: Versions::around(Some("v2.4.1")),
        symptom: symptom.to_owned(),
        action: "recycle".to_owned(),
        summary: "Recycle the connections.".to_owned(),
        verdict: Verdict::Recovered,
        origin: Origin::Measured,
        people: ["olga".to_owned()].into(),
        observed_at: NOW - days(10),
        state: State::PendingReview,
        expires_at: None,
        reviews: Vec::new(),
    }
}

pub fn review(decision: &str, reason: &str) -> Review {
    serde_json::from_value(json!({ "by": "rita", "decision": decision, "reason": reason })).unwrap()
}

pub fn after(memory: &Memory, review: &Review) -> Result<Memory, Obstacle> {
    memory.reviewed(review, None, NOW, days(180))
}

pub fn certified(memory: Memory) -> Memory {
    after(&memory, &review("certify", "EVIDENCE_ACCEPTED")).unwrap()
}

pub fn library(memories: impl IntoIterator<Item = Memory>) -> Library {
    let mut library = Library::new("acme").unwrap();
    library.put(memories).unwrap();
    library
}

pub fn question() -> Question<'static> {
    Question { service: "checkout", version: Some("v2.4.1"), symptom: SYMPTOM, embedding: None, cites: &[], now: NOW }
}

pub fn recall(memories: impl IntoIterator<Item = Memory>) -> Recall {
    library(memories).recall(&question()).unwrap()
}
