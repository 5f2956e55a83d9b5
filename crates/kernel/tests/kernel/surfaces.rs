//! Which tools a caller has, and what it is told about the others.

use countersign_kernel::{Command, OperationKind, Surface, surface};
use countersign_rehearsal::{binding, person};
use serde_json::json;

use crate::stage::{REFUND, Stage, bindings, gate, verdict};

fn of(stage: &Stage, who: &str) -> Surface {
    surface(&stage.playbook, &stage.case, &stage.actor(who), stage.now)
}

fn names(stage: &Stage, who: &str) -> Vec<String> {
    of(stage, who).tools.into_iter().map(|tool| tool.name).collect()
}

#[test]
fn the_surface_follows_the_phase_and_the_caller() {
    let mut stage = Stage::new(REFUND);
    assert_eq!(names(&stage, "bot"), ["get_order", "refund", "settle", "get_proposal"]);
    assert_eq!(stage.use_tool("settle").tools, ["get_order", "reopen", "get_proposal"]);
    assert_eq!(names(&stage, "ada"), ["get_order", "reopen", "close", "get_proposal"]);
    assert_eq!(names(&stage, "rita"), ["get_proposal"]);
    stage.admit(person("pager", &["reporter"]));
    assert!(names(&stage, "pager").is_empty());
    stage.call("ada", "close", json!({}));
    assert_eq!(names(&stage, "bot"), ["get_proposal"]);
    assert_eq!(stage.use_tool("get_order").message, "The case is closed.");
}

#[test]
fn a_frozen_agent_can_only_ask_after_its_proposals() {
    let mut stage = Stage::new(REFUND);
    stage.change("bot").frozen = true;
    assert_eq!(names(&stage, "bot"), ["get_proposal"]);
    assert_eq!(verdict(&stage.use_tool("close")), "FROZEN");
}

#[test]
fn each_withheld_tool_says_why_and_a_call_is_refused_in_the_same_words() {
    let mut stage = Stage::new(
        "
  settle: { in: review, then: settled }
  close: { in: settled, human: true, then: closed }
  later: { in: settled }
  last_words: { in: closed }
  people_only: { human: true }
  reviewers_only: { role: reviewer }
  far: { observe: elsewhere.get }
  after: { when: has(last.settle) }
  explained: { when: false, otherwise: Settle first. }
  broken: { when: 1 / 0 == 1 }
  hidden: { every: 1s }",
    );
    let lines = of(&stage, "bot").withheld.into_iter().map(|tool| {
        let answer = stage.use_tool(&tool.name);
        assert_eq!((&answer.message, answer.hint.as_ref()), (&tool.reason, Some(&tool.hint)));
        assert_eq!(answer.code, Some(tool.code));
        format!("{}: {} | {}", tool.name, tool.reason, tool.hint)
    });
    insta::assert_snapshot!(lines.collect::<Vec<_>>().join("\n"));
}

#[test]
fn the_hint_names_whoever_can_lead_to_the_phase() {
    let hint =
        |tools: &str| Stage::new(&format!("\n  goal: {{ in: settled }}\n  {tools}")).use_tool("goal").hint.unwrap();
    assert!(hint("a: { human: true, then: settled }\n  b: { then: settled }").starts_with("Call `b`"));
    assert!(hint("a: { human: true, then: settled }").starts_with("Someone else must call `a`"));
    assert!(hint("a: { every: 1s, then: settled }").starts_with("Wait: the gate's own `a`"));
    assert!(hint("a: { then: review }").starts_with("No tool leads"));
}

#[test]
fn a_misspelt_tool_gets_the_nearest_name() {
    assert_eq!(Stage::new(REFUND).use_tool("refnud").hint.as_deref(), Some("Did you mean `refund`?"));
}

#[test]
fn only_a_tool_that_merely_observes_is_marked_read_only() {
    let stage = Stage::new(
        "
  logs: { title: Logs, about: Read them., observe: orders.log, untrusted: true }
  note: {}
  moves: { observe: orders.get, then: settled }
  asks: { observe: orders.get, approve: { by: operator, hold: 1s } }
  keeps: { observe: orders.get, do: memory.note }",
    );
    let tools = of(&stage, "bot").tools;
    let read_only: Vec<_> =
        tools.iter().filter(|tool| tool.annotations.read_only_hint).map(|tool| &tool.name).collect();
    assert_eq!(read_only, ["logs", "get_proposal"]);
    let expected = json!({
        "name": "logs", "title": "Logs", "description": "Read them.",
        "inputSchema": { "type": "object", "properties": {}, "required": [], "additionalProperties": false },
        "annotations": { "readOnlyHint": true, "untrustedContentHint": true },
    });
    assert_eq!(json!(tools[0]), expected);
}

#[test]
fn a_read_that_is_later_bound_as_a_write_is_never_run_unapproved() {
    let mut stage = Stage::new(
        "
  observes: { observe: orders.log }
  does: { do: orders.log }
  maybe: { observe: { op: orders.log, as: log, optional: true } }
panels: { log: { title: Log, op: orders.log } }",
    );
    let mut bindings = bindings();
    bindings.insert("orders.log".into(), binding("orders.log", OperationKind::Write));
    stage.submit(&gate(), Command::Rebind { bindings });
    assert_eq!(names(&stage, "bot"), ["get_proposal"]);
    assert!(countersign_kernel::panel_request(&stage.playbook, &stage.case, &gate(), "log", stage.now).is_err());
}

#[test]
fn a_tool_can_lapse_with_time_alone() {
    let mut stage = Stage::new("\n  brief: { when: \"now - entered < duration('10m')\" }");
    stage.pass("9m");
    assert_eq!(names(&stage, "bot"), ["brief", "get_proposal"]);
    stage.pass("1m");
    assert_eq!(names(&stage, "bot"), ["get_proposal"]);
}
