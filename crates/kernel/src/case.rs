//! The state of a case: always the fold of its events, and changed in no other way.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    CaseId, Digest, Event, Object, Opening, Outcome, Period, Permission, Playbook, Proposal, ProposalId,
    ProposalStatus, Time, playbook::CLOSED,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OperationKind {
    Read,
    /// Changes an outside system, so it needs approval.
    Write,
    /// Changes the gate's own data. It is claimed like a write, and a playbook may run it with no approval.
    Own,
}

/// What the kernel knows of a bound operation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Binding {
    pub kind: OperationKind,
    /// Stands for the host or program. Approval holds only while it stays the same.
    pub digest: Digest,
    pub timeout: Period,
}

pub type Bindings = BTreeMap<String, Binding>;

/// A tool's latest `done` call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Done {
    pub at: Time,
    pub show: Object,
    pub people: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    pub id: CaseId,
    pub tenant: String,
    pub input: Value,
    pub bindings: Bindings,
    pub phase: String,
    /// Counts entries into phases, so that leaving a phase and coming back is not the same as staying.
    pub entry: u32,
    pub opened: Time,
    pub entered: Time,
    pub updated: Time,
    /// Counts claims and outcomes.
    pub effects: u64,
    pub done: BTreeMap<String, Done>,
    /// The latest report from each source.
    pub reported: Object,
    pub proposals: BTreeMap<ProposalId, Proposal>,
    /// The proposals that still matter to a decision, so that deciding does not slow down with history.
    live: BTreeSet<ProposalId>,
    /// The case that rolled over into this one.
    pub previous: Option<CaseId>,
    /// The case that this one rolled over into.
    pub next: Option<CaseId>,
    permissions: Vec<Permission>,
}

impl Case {
    pub fn new(playbook: &Playbook, opening: &Opening, at: Time) -> Self {
        Self {
            id: opening.case.clone(),
            tenant: opening.by.tenant.clone(),
            input: opening.input.clone(),
            bindings: opening.bindings.clone(),
            phase: playbook.start().to_owned(),
            entry: 0,
            opened: at,
            entered: at,
            updated: at,
            effects: 0,
            done: BTreeMap::new(),
            reported: Object::new(),
            proposals: BTreeMap::new(),
            live: BTreeSet::new(),
            previous: None,
            next: None,
            permissions: Vec::new(),
        }
    }

    pub fn is_closed(&self) -> bool {
        self.phase == CLOSED
    }

    /// Proposals that are unfinished, unresolved or not yet delivered to their caller.
    pub fn live(&self) -> impl Iterator<Item = &Proposal> {
        self.live.iter().filter_map(|id| self.proposals.get(id))
    }

    /// The standing permissions that still cover a call.
    pub fn permissions(&self, now: Time) -> impl Iterator<Item = &Permission> {
        self.permissions.iter().filter(move |permission| permission.is_live(now))
    }

    /// The earliest time at which [`crate::Command::Tick`] has something to do.
    pub fn next_deadline(&self) -> Option<Time> {
        self.live().filter_map(|proposal| proposal.deadline).min()
    }

    pub fn evolve(&mut self, event: &Event, at: Time) {
        self.updated = at;
        self.evolve_permissions(event, at);
        match event {
            Event::Rolled { next, proposals } => {
                self.next = Some(next.clone());
                for id in proposals {
                    self.live.remove(id);
                    self.proposals.remove(id);
                }
            }
            Event::Followed { from, done, .. } => (self.previous, self.done) = (Some(from.clone()), done.clone()),
            Event::Carried { proposal } => {
                self.proposals.insert(proposal.id.clone(), (**proposal).clone());
                self.live.insert(proposal.id.clone());
            }
            Event::Rebound { bindings } => self.bindings = bindings.clone(),
            Event::Reported { source, data } => drop(self.reported.insert(source.clone(), data.clone())),
            Event::Called { tool, by, show, outcome, .. } if outcome.is_done() => {
                let people = [by.person().to_owned()].into();
                self.done.insert(tool.clone(), Done { at, show: show.clone(), people });
            }
            Event::Moved { phase } => (self.phase, self.entry, self.entered) = (phase.clone(), self.entry + 1, at),
            Event::Erased { proposals, .. } => self.proposals.retain(|id, _| !proposals.contains(id)),
            Event::Proposed { proposal, tool, by, asked, seats, terms } => {
                let new = Proposal {
                    id: proposal.clone(),
                    tool: tool.clone(),
                    by: by.clone(),
                    asked: asked.clone(),
                    seats: seats.clone(),
                    entry: self.entry,
                    created: at,
                    updated: at,
                    status: ProposalStatus::Pending,
                    first: terms.args.clone(),
                    terms: terms.clone(),
                    editor: None,
                    votes: Vec::new(),
                    permission: None,
                    held: false,
                    deadline: Some(terms.decide_by),
                    executor: None,
                    shown: None,
                    outcome: None,
                    closed_by: None,
                    void: None,
                    delivered: false,
                };
                self.proposals.insert(proposal.clone(), new);
                self.live.insert(proposal.clone());
            }
            _ => self.evolve_proposal(event, at),
        }
    }

    fn evolve_permissions(&mut self, event: &Event, at: Time) {
        match event {
            Event::Permitted { permission, .. } => {
                self.permissions.retain(|earlier| earlier.is_live(at));
                self.permissions.push((**permission).clone());
            }
            Event::Covered { permission: id, .. } => {
                let used = self.permissions.iter_mut().filter(|permission| permission.id == *id);
                used.for_each(|permission| permission.left = permission.left.saturating_sub(1));
            }
            Event::Revoked { permission: id } => self.permissions.retain(|permission| permission.id != *id),
            // An erased record may have been one of its uses.
            Event::Moved { .. } | Event::Rebound { .. } | Event::Erased { .. } => self.permissions.clear(),
            _ => {}
        }
    }

    fn evolve_proposal(&mut self, event: &Event, at: Time) {
        let Some(proposal) = event.proposal().and_then(|id| self.proposals.get_mut(id)) else { return };
        let (status, deadline) = match event {
            Event::Edited { by, terms, .. } => {
                (proposal.terms, proposal.editor, proposal.held) = (terms.clone(), Some(by.clone()), false);
                (proposal.votes, proposal.permission) = (Vec::new(), None);
                (ProposalStatus::Pending, Some(terms.decide_by))
            }
            Event::Approved { vote, .. } => {
                // Someone who has approved may go on to break the glass.
                proposal.votes.retain(|earlier| earlier.person != vote.person);
                proposal.votes.push(vote.clone());
                (proposal.status, proposal.deadline)
            }
            Event::Covered { permission, vote, .. } => {
                (proposal.votes, proposal.permission) = (vec![vote.clone()], Some(permission.clone()));
                (proposal.status, proposal.deadline)
            }
            Event::Granted { until, held, .. } => {
                proposal.held = *held;
                (ProposalStatus::Approved, Some(*until))
            }
            Event::Rejected { by, reason, .. } => {
                proposal.closed_by = Some((by.clone(), reason.clone()));
                (ProposalStatus::Rejected, None)
            }
            Event::Voided { why, .. } => {
                proposal.void = Some(why.clone());
                (ProposalStatus::Void, None)
            }
            Event::Expired { .. } => (ProposalStatus::Expired, None),
            Event::Claimed { by, show, deadline, .. } => {
                (proposal.executor, proposal.shown) = (by.clone(), Some(show.clone()));
                (ProposalStatus::Running, Some(*deadline))
            }
            Event::Finished { outcome, .. } => {
                proposal.outcome = Some(outcome.clone());
                (outcome.status.into(), None)
            }
            Event::Resolved { by, outcome, note, .. } => {
                proposal.outcome = Some(Outcome { status: *outcome, result: Value::Null, error: None });
                proposal.closed_by = Some((by.clone(), note.clone()));
                ((*outcome).into(), None)
            }
            Event::Delivered { .. } => {
                proposal.delivered = true;
                (proposal.status, proposal.deadline)
            }
            _ => return,
        };
        if status != proposal.status || !status.is_final() {
            proposal.updated = at;
        }
        if status == ProposalStatus::Done && proposal.status != status {
            let show = proposal.shown.clone().unwrap_or_default();
            self.done.insert(proposal.tool.clone(), Done { at, show, people: proposal.people() });
        }
        if matches!(event, Event::Claimed { .. } | Event::Finished { .. } | Event::Resolved { .. }) {
            self.effects += 1;
        }
        (proposal.status, proposal.deadline) = (status, deadline);
        if proposal.delivered && status != ProposalStatus::Unknown {
            self.live.remove(&proposal.id);
        }
    }
}
