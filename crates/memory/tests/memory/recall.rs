use countersign_memory::{Abstention, Code, Embedding, Memory, Origin, Question, Verdict};

use crate::samples::{NOW, SYMPTOM, certified, days, library, pending, question, recall};

const LOOSER: &str = "slow checkout because connections in the pool ran out";

fn failure(id: &str) -> Memory {
    certified(Memory { verdict: Verdict::NotRecovered, ..pending(id, SYMPTOM) })
}

#[test]
fn a_thousand_closer_ineligible_memories_do_not_hide_an_eligible_one() {
    let noise = (0..1000).map(|n| pending(&format!("p{n}"), "checkout latency high, connection pool exhausted"));
    let answer =
        recall(noise.chain([certified(pending("good", "high latency: the pool of connections is exhausted, again"))]));
    assert_eq!(answer.selected.as_deref(), Some("good"));
    assert_eq!(answer.candidates.iter().map(|candidate| candidate.eligible).collect::<Vec<_>>(), [false, false, true]);
    assert!(!answer.similarity_only.unwrap().eligible);
}

#[test]
fn an_unreviewed_memory_shows_its_id_and_codes_and_none_of_its_text() {
    let answer = recall([pending("m", SYMPTOM)]);
    assert_eq!(answer.candidates[0].codes, [Code::LifecyclePendingReview, Code::IndependentReviewRequired]);
    assert_eq!((answer.candidates[0].similarity, answer.abstained), (1.0, Some(Abstention::NoEligibleMemory)));
    assert!(!serde_json::to_string(&answer).unwrap().to_lowercase().contains("recycle"));
}

#[test]
fn a_certified_failure_warns_and_outweighs_only_earlier_successes_of_its_action() {
    let success = |id, age| certified(Memory { observed_at: NOW - days(age), ..pending(id, LOOSER) });
    let answer = recall([failure("failed"), success("earlier", 20)]);
    assert_eq!((answer.selected, answer.warnings[0].id.as_str()), (None, "failed"));
    assert_eq!(answer.candidates[1].codes, [Code::KnownFailedOutcome]);
    assert_eq!(recall([failure("failed"), success("later", 5)]).selected.as_deref(), Some("later"));
}

#[test]
fn a_short_alert_finds_a_long_postmortem() {
    let long = format!("{SYMPTOM} {}", (0..50).map(|n| format!("detail{n} ")).collect::<String>());
    let library = library([certified(pending("m", &long))]);
    let answer = library.recall(&Question { symptom: "High latency in checkout", ..question() }).unwrap();
    assert_eq!(answer.selected.as_deref(), Some("m"));
}

#[test]
fn a_failure_on_another_version_is_no_warning() {
    let answer =
        recall([Memory { versions: "^1".parse().unwrap(), ..failure("old") }, certified(pending("m", LOOSER))]);
    assert_eq!((answer.warnings.len(), answer.selected.as_deref()), (0, Some("m")));
}

#[test]
fn it_abstains_when_nothing_is_similar_or_two_actions_tie() {
    let unlike = certified(pending("m", "the TLS certificate of checkout expired and handshakes fail at the edge"));
    assert_eq!(recall([unlike]).abstained, Some(Abstention::NoSimilarMemory));
    let twin = |id: &str, action: &str| certified(Memory { action: action.to_owned(), ..pending(id, SYMPTOM) });
    let tie = recall([twin("a", "recycle"), twin("b", "recycle"), twin("c", "scale")]);
    assert_eq!(tie.abstained, Some(Abstention::TopCandidatesAmbiguous));
    assert!(recall([twin("a", "recycle"), twin("b", "recycle")]).selected.is_some());
}

#[test]
fn of_equally_similar_memories_the_measured_the_recent_and_the_same_version_win() {
    let plain = || certified(pending("z", SYMPTOM));
    for worse in [
        Memory { origin: Origin::Imported, ..plain() },
        Memory { observed_at: NOW - days(100), ..plain() },
        Memory { version: Some("2.4.0".to_owned()), ..plain() },
    ] {
        assert_eq!(recall([worse, certified(pending("a", SYMPTOM))]).eligible, ["a", "z"]);
    }
}

#[test]
fn a_cited_memory_is_judged_however_unlike_it_is() {
    let cites = ["far".to_owned(), "absent".to_owned()];
    let answer = library([pending("far", "disk full")]).recall(&Question { cites: &cites, ..question() }).unwrap();
    assert_eq!(answer.cited.iter().map(|cited| (&*cited.id, cited.eligible)).collect::<Vec<_>>(), [("far", false)]);
    assert!(answer.candidates.is_empty());
}

#[test]
fn query_syntax_in_a_symptom_is_only_text() {
    let library = library([certified(pending("m", "pool NEAR exhausted"))]);
    for symptom in ["\"pool\" OR text:* NEAR(exhausted", "pool\0 ^exhausted ½ Ⅷ ् 数据库", "pool -exhausted*"] {
        assert_eq!(library.recall(&Question { symptom, ..question() }).unwrap().candidates.len(), 1, "{symptom}");
        library.search(symptom).unwrap();
    }
    assert!(library.recall(&Question { symptom: "?!", ..question() }).unwrap().candidates.is_empty());
}

#[test]
fn an_embedding_finds_a_memory_that_shares_no_word() {
    let mut library = library([certified(pending("m", "buyers wait for ever"))]);
    library.embed("m", Embedding::new(&[3.0, 4.0]));
    let embedding = Embedding::new(&[4.0, 3.0]);
    assert_eq!(library.recall(&question()).unwrap().selected, None);
    let answer = library.recall(&Question { embedding: Some(&embedding), ..question() }).unwrap();
    assert_eq!(answer.selected.as_deref(), Some("m"));
}

#[test]
fn search_needs_every_word_and_finds_stems_beginnings_and_ids() {
    let library = library([pending("mem_1", SYMPTOM), pending("mem_2", "latency after a deploy")]);
    let ids = |text| library.search(text).unwrap().into_iter().map(|memory| memory.id.as_str()).collect::<Vec<_>>();
    assert_eq!([ids("latencies pools"), ids("depl"), ids("mem_1")], [["mem_1"], ["mem_2"], ["mem_1"]]);
    assert_eq!(ids(" ").len(), 2);
}
