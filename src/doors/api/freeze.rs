//! The stop switch. Stopping takes a login; thawing increases authority.

use axum::{Json, extract::State, http::Method};
use countersign_kernel::{Actor, Refusal, json::cut, playbook::OPERATOR, refusal::NOT_ALLOWED};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    doors::{auth::Caller, body::Body, error::ApiResult, routes::Routes},
    gate::{Gate, may_read},
    identity::{ADMIN, Freeze},
};

/// A longer reason is cut, since nothing should stand between a person and the switch.
const MAX_REASON_CHARS: usize = 1000;

pub(super) fn add_to(routes: &mut Routes) {
    routes.add(Method::GET, "/freeze", "The freezes that stand", list).reply::<Freezes>();
    (routes.add(Method::POST, "/freeze", "Stop all agents or one, and void what they have open", freeze))
        .body::<Stop>()
        .reply::<Freezes>();
    routes.add(Method::POST, "/thaw", "Lift one freeze", thaw).body::<Lift>().reply::<Freezes>();
}

#[derive(Serialize, JsonSchema)]
struct Freezes {
    freezes: Vec<Freeze>,
}

async fn list(State(gate): State<Gate>, Caller(actor): Caller) -> ApiResult<Freezes> {
    may_read(&actor)?;
    Ok(Json(Freezes { freezes: gate.identity.freezes(&actor.tenant).await? }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Stop {
    /// The default is every agent of the tenant.
    agent: Option<String>,
    reason: Option<String>,
}

async fn freeze(State(gate): State<Gate>, Caller(actor): Caller, Body(stop): Body<Stop>) -> ApiResult<Freezes> {
    may_read(&actor)?;
    if !actor.is_person() && stop.agent.as_ref() != Some(&actor.name) {
        return Err(Refusal::new(NOT_ALLOWED, "An agent can freeze only itself.", "Use a person's token.").into());
    }
    if let Some(name) = &stop.agent {
        let agent = gate.identity.actor(name).await?;
        let is_agent = |agent: &Actor| agent.tenant == actor.tenant && !agent.is_person();
        agent.filter(is_agent).ok_or_else(|| Refusal::not_found("agent", name))?;
    }
    let reason = cut(stop.reason.unwrap_or_default().trim(), MAX_REASON_CHARS);
    gate.identity.freeze(&actor.tenant, stop.agent.as_deref(), &actor.name, &reason).await?;
    gate.void_frozen(&actor.tenant).await?;
    list(State(gate), Caller(actor)).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Lift {
    /// An agent that was frozen by name. The default is the freeze of all agents, which leaves those frozen.
    agent: Option<String>,
}

async fn thaw(State(gate): State<Gate>, Caller(actor): Caller, Body(lift): Body<Lift>) -> ApiResult<Freezes> {
    if !(actor.is_person() && (actor.holds(OPERATOR) || actor.holds(ADMIN))) {
        let message = "Only a person with the role `operator` or `admin` can thaw.";
        return Err(Refusal::new(NOT_ALLOWED, message, "Ask one of them.").into());
    }
    if actor.proof < gate.deployment().config.proof {
        return Err(Refusal::proof_required().into());
    }
    gate.void_frozen(&actor.tenant).await?;
    gate.identity.thaw(&actor.tenant, lift.agent.as_deref()).await?;
    list(State(gate), Caller(actor)).await
}
