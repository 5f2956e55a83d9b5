//! The independent checker, given logs that a faulty or stolen gate has signed.

use countersign_receipt::Code;
use serde_json::json;

use crate::forgery::{Parts, codes, forged};

fn refuses(code: Code, changes: &[fn(&mut Vec<Parts>)]) {
    for (index, change) in changes.iter().enumerate() {
        let report = forged(change);
        assert_eq!((report.holds, codes(&report)[1]), (false, Some(code)), "change {index}");
    }
}

/// Puts a record of another kind before `seq`.
fn slip_in(parts: &mut Vec<Parts>, seq: usize, kind: &str) {
    parts.insert(seq, parts[seq - 1].clone());
    parts[seq].header["kind"] = json!(kind);
}

#[test]
fn a_claim_needs_a_different_fitting_person_for_each_seat() {
    refuses(
        Code::NotEnoughApprovals,
        &[
            |parts| drop(parts.remove(6)),
            |parts| drop(parts.remove(7)),
            |parts| parts[6].header["actor"] = json!("ada"),
            |parts| parts[6].header["roles"] = json!(["operator"]),
            |parts| parts[3].header["seats"] = json!(vec!["operator"; 40]),
            |parts| {
                (parts[5].header["roles"], parts[6].header["roles"]) =
                    (json!(["operator", "reviewer"]), json!(["other"]))
            },
        ],
    );
    let reseated = forged(|parts| {
        (parts[5].header["roles"], parts[6].header["roles"]) = (json!(["operator", "reviewer"]), json!(["operator"]))
    });
    assert_eq!(codes(&reseated)[1], None);
}

#[test]
fn an_edit_takes_votes_and_grant_with_it() {
    refuses(Code::NotEnoughApprovals, &[|parts| slip_in(parts, 7, "edited"), |parts| slip_in(parts, 8, "edited")]);
}

#[test]
fn every_step_must_name_the_current_digest() {
    refuses(
        Code::WrongDigest,
        &[
            |parts| parts[5].header["digest"] = parts[3].header["digest"].clone(),
            |parts| parts[7].header["digest"] = parts[3].header["digest"].clone(),
            |parts| parts[8].header["digest"] = parts[3].header["digest"].clone(),
            |parts| parts.iter_mut().for_each(|part| part.header["digest"] = json!(null)),
        ],
    );
}

#[test]
fn approvals_and_grants_end_at_their_time() {
    refuses(
        Code::Expired,
        &[
            |parts| parts[4].header["until"] = parts[6].header["at"].clone(),
            |parts| parts[7].header["until"] = parts[8].header["at"].clone(),
            |parts| parts[7].header["until"] = json!(null),
        ],
    );
    refuses(Code::TimeReversed, &[|parts| parts[8].header["at"] = parts[5].header["at"].clone()]);
}

#[test]
fn a_grant_is_spent_once_and_only_while_its_proposal_is_open() {
    refuses(
        Code::OutOfOrder,
        &[
            |parts| slip_in(parts, 9, "claimed"),
            |parts| slip_in(parts, 8, "granted"),
            |parts| slip_in(parts, 8, "rejected"),
            |parts| slip_in(parts, 8, "voided"),
            |parts| slip_in(parts, 8, "expired"),
            |parts| slip_in(parts, 8, "moved"),
            |parts| slip_in(parts, 9, "proposed"),
            |parts| slip_in(parts, 1, "opened"),
            |parts| drop(parts.remove(0)),
            |parts| drop(parts.remove(8)),
            |parts| parts[8].header["proposal"] = json!(null),
        ],
    );
}

#[test]
fn only_people_edit_and_resolve() {
    refuses(
        Code::NotAPerson,
        &[|parts| parts[4].header["actor_kind"] = json!("agent"), |parts| slip_in(parts, 10, "resolved")],
    );
}

#[test]
fn seats_that_the_playbook_does_not_give_are_left_to_replay() {
    let report = forged(|parts| {
        parts[3].header["seats"] = json!([]);
        parts.drain(5..8);
    });
    assert_eq!(codes(&report), [None, None, Some(Code::HeaderDiffers)]);
    assert!(report.runs[0].approvers.is_empty());
}

#[test]
fn a_revision_has_at_most_sixteen_votes() {
    let with_votes = |votes: usize| {
        let report = forged(|parts| {
            for other in 2..votes {
                parts.insert(6, parts[5].clone());
                parts[6].header["actor"] = json!(format!("other{other}"));
            }
        });
        codes(&report)[1]
    };
    assert_eq!([with_votes(16), with_votes(17)], [None, Some(Code::NotEnoughApprovals)]);
}
