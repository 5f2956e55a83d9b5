//! Receipts over HTTP.

use std::collections::BTreeSet;

use axum::{
    Json,
    extract::{Path, State},
    http::Method,
};
use countersign_kernel::CaseId;
use countersign_receipt::{Receipt, Report};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{erase, keys};
use crate::{
    doors::{auth::Caller, body::Body, error::ApiResult, routes::Routes, signer::Signer},
    gate::Gate,
};

pub fn add_to(routes: &mut Routes) {
    routes.add(Method::GET, "/cases/{case}/receipt", "The case's records, signed", receipt).reply::<Receipt>();
    routes
        .add(Method::GET, "/cases/{case}/verification", "The gate's own check of the case's receipt", verification)
        .reply::<Report>();
    routes
        .add(Method::POST, "/cases/{case}/erase", "Erase the bodies of records", erase)
        .body::<Erase>()
        .reply::<Erased>();
    routes
        .add(Method::GET, "/signing-keys", "The public keys that the gate has signed with", signing_keys)
        .reply::<SigningKeys>();
}

async fn receipt(State(gate): State<Gate>, Caller(actor): Caller, Path(id): Path<CaseId>) -> ApiResult<Receipt> {
    drop(gate.read(&actor, &id).await?);
    Ok(Json(super::issue(&gate, &id).await?))
}

async fn verification(State(gate): State<Gate>, Caller(actor): Caller, Path(id): Path<CaseId>) -> ApiResult<Report> {
    drop(gate.read(&actor, &id).await?);
    Ok(Json(super::check(&gate, super::issue(&gate, &id).await?).await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Erase {
    /// Each record's `seq`. A record of a proposal stands for all of that proposal's records.
    records: BTreeSet<u64>,
    /// It stays on record.
    reason: String,
}

#[derive(Serialize, JsonSchema)]
struct Erased {
    records: Vec<u64>,
}

async fn erase(
    State(gate): State<Gate>,
    signer: Signer,
    Path(id): Path<CaseId>,
    Body(asked): Body<Erase>,
) -> ApiResult<Erased> {
    let command = erase::command(&gate, &signer.actor, &id, &asked.records, asked.reason).await?;
    Ok(Json(Erased { records: erase::carry_out(&gate, signer.submission(&id, command).await?).await? }))
}

#[derive(Serialize, JsonSchema)]
struct SigningKeys {
    /// Oldest first. The last is in use.
    keys: Vec<String>,
}

async fn signing_keys(State(gate): State<Gate>, _: Caller) -> ApiResult<SigningKeys> {
    let keys = keys::all(&gate.data).map_err(super::failed)?;
    Ok(Json(SigningKeys { keys: keys.iter().map(ToString::to_string).collect() }))
}
