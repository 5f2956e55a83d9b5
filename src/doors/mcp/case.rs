//! `/mcp/cases/ID`: the caller's surface in one case, as it stands at each request.

use countersign_kernel::{AnswerStatus, CaseId, ProposalStatus, Refusal, Surface, surface};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Visit, waiting::Call};
use crate::{
    gate::{GateError, Submission},
    mcp,
};

pub(super) const HOW_CALLS_WAIT: &str = "A call that needs a person's approval waits for it. If it answers `pending`, \
    tell your user the proposal's `url` and send the same call again: it joins the proposal and never runs twice.";

pub(super) async fn instructions(visit: &Visit, id: &CaseId) -> Result<String, GateError> {
    let held = visit.gate.case(&visit.actor, id).await?;
    let tools = "Your tools change with the case's phase, and every answer names those that you have now.";
    Ok(format!("{} {tools} {HOW_CALLS_WAIT}", held.playbook.about.trim()).trim_start().to_owned())
}

pub(super) async fn surface_of(visit: &Visit, id: &CaseId) -> Result<Surface, GateError> {
    let held = visit.gate.current(&visit.actor, id).await?;
    Ok(surface(&held.playbook, &held.case, &visit.actor, held.now()))
}

pub(super) async fn list(visit: &Visit, id: &CaseId) -> Result<String, GateError> {
    Ok(json!({ "tools": surface_of(visit, id).await?.tools }).to_string())
}

pub(super) async fn call(
    visit: &Visit,
    call: &Call,
    id: &CaseId,
    tool: &str,
    args: Result<Value, Refusal>,
) -> Option<mcp::Response> {
    let submitted = match args {
        Ok(args) => visit.gate.submit(Submission::call(&visit.actor, id, tool, args)).await,
        Err(refusal) => Err(refusal.into()),
    };
    Some(match call.answer(visit, id, tool, submitted).await? {
        Ok(answered) => {
            use ProposalStatus::{Approved, Done, Pending, Running};
            let goes_well = matches!(answered.answer.status, AnswerStatus::Of(Pending | Approved | Running | Done));
            Ok(result(&answered.answer, !goes_well))
        }
        Err(error) => refused(error),
    })
}

/// A refusal from outside any case is still an answer. A failure of the gate is an error.
pub(super) fn refusal_of(error: GateError) -> Result<Value, mcp::Fault> {
    let GateError::Refused(Refusal { message, code, hint, alternatives }) = error else { return Err(error.into()) };
    Ok(json!({ "message": message, "status": "refused", "code": code, "hint": hint, "alternatives": alternatives }))
}

pub(super) fn refused(error: GateError) -> mcp::Response {
    refusal_of(error).map(|answer| result(&answer, true))
}

pub(super) fn result(answer: &impl Serialize, is_error: bool) -> String {
    let answer = json!(answer);
    let content = json!([{ "type": "text", "text": answer.to_string() }]);
    json!({ "content": content, "structuredContent": answer, "isError": is_error }).to_string()
}
