//! Each thing besides a plain approval that a passkey signs for: the header that it leaves, and who may have signed it.

use countersign_kernel::{Actor, Command, Limit, Outcome, OutcomeStatus, Period, ProposalView, Statement};
use countersign_receipt::{Code, Header};
use countersign_rehearsal::{Rehearsal, TENANT};
use serde_json::json;

use crate::{
    forgery::{PLAYBOOK, SIGNED_AT, act, call, opened_with, receipt_of, verify},
    passkeys::{ORIGIN, pinned, sign},
};

/// Record 1 is the proposal.
fn proposed() -> (Rehearsal, ProposalView) {
    let approve = "by: operator, standing: true, break_glass: admin";
    let mut story = opened_with(&PLAYBOOK.replace("by: [operator, reviewer], hold: 30s", approve));
    story.replies.insert("orders.refund".into(), Outcome::unknown("It timed out."));
    let proposal = act(&mut story, "bot", call("refund", json!({ "cents": 1 }))).proposal.unwrap();
    (story, proposal)
}

/// Ada gives the command, and signs it unless `verb` is empty.
fn give(story: &mut Rehearsal, command: Command, verb: &str, change: impl FnOnce(&mut Statement)) -> Header {
    let seq = story.log.len();
    act(story, "ada", command);
    let records = receipt_of(story).records;
    let cause = story.log[seq].cause.as_mut().unwrap();
    let mut statement = Statement {
        origin: ORIGIN.to_owned(),
        person: "ada".to_owned(),
        verb: verb.to_owned(),
        command: Statement::digest_of(&cause.nonce, story.case.id.as_str(), &json!(cause.command)),
        digest: records[1].read_header().unwrap().digest,
        record: Some(records[1].hash()),
        nonce: seq.to_string(),
        expires: SIGNED_AT,
    };
    change(&mut statement);
    cause.passkey = (!verb.is_empty()).then(|| sign(10, statement).into());
    records[seq].read_header().unwrap()
}

fn before(verb: &str) -> (Rehearsal, Command) {
    let (mut story, ProposalView { id: proposal, digest, .. }) = proposed();
    let command = match verb {
        "break_glass" => Command::BreakGlass { proposal, digest, reason: "It is down.".into() },
        "permit" => {
            let limits = [("cents".to_owned(), Limit::Any)].into();
            Command::Permit { proposal, digest, limits, uses: 2, lasts: Period::seconds(60) }
        }
        "resolve" => {
            give(&mut story, Command::Approve { proposal: proposal.clone(), digest }, "approve", |_| {});
            Command::Resolve { proposal, outcome: OutcomeStatus::Failed, note: "No money left.".into() }
        }
        _ => {
            act(&mut story, "bot", call("get_order", json!({})));
            Command::Erase { records: vec![2], proposals: vec![], reason: "A leak.".into() }
        }
    };
    (story, command)
}

#[test]
fn each_verb_needs_a_pinned_signature_for_that_verb() {
    for verb in ["break_glass", "permit", "resolve", "erase"] {
        let answers = [verb, "approve", ""].map(|signed| {
            let (mut story, command) = before(verb);
            give(&mut story, command, signed, |_| {});
            pinned(&receipt_of(&story))[1]
        });
        assert_eq!(answers, [None, Some(Code::BadPasskey), Some(Code::UnpinnedApprover)], "{verb}");
    }
}

#[test]
fn a_resolution_says_its_outcome_in_its_header() {
    let (mut story, command) = before("resolve");
    let outcome = |story: &Rehearsal| verify(&receipt_of(story)).runs[0].outcome;
    assert_eq!(outcome(&story), Some(OutcomeStatus::Unknown));
    assert_eq!(give(&mut story, command, "", |_| {}).outcome, Some(OutcomeStatus::Failed));
    assert_eq!(outcome(&story), Some(OutcomeStatus::Failed));
}

#[test]
fn a_signed_refusal_need_only_be_that_persons() {
    let answers = ["ada", "rita"].map(|person| {
        let (mut story, proposal) = proposed();
        let stale = Command::Approve { proposal: proposal.id, digest: "stale".into() };
        assert_eq!(give(&mut story, stale, "other", |statement| statement.person = person.into()).kind, "refused");
        pinned(&receipt_of(&story))[1]
    });
    assert_eq!(answers, [None, Some(Code::BadPasskey)]);
}

#[test]
fn retention_erases_with_no_passkey() {
    let (mut story, command) = before("erase");
    story.case.phase = "closed".into();
    story.decide(&Actor::gate(TENANT), command).unwrap();
    assert_eq!(pinned(&receipt_of(&story))[1], None);
}
