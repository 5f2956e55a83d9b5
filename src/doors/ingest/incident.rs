//! Which incident a delivery belongs to. A service has one incident under way, and whatever starts to fire for it joins
//! that one, whichever group or sender it comes from. Every step can be repeated, so a sender's retry mends a crash.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use countersign_kernel::{Actor, CaseId, Command, Digest, Object, Time, json::cut};
use tokio::sync::{Mutex, Semaphore};

use super::{
    Delivery, Status,
    alerts::{self, Known},
};
use crate::{
    clock,
    gate::{Gate, GateError, Submission},
    notify::{self, Notice, NoticeKind},
};

const PLAYBOOK: &str = "incident";
const UNKNOWN_SERVICE: &str = "unknown";
/// New trouble that joins an incident is announced at most this often, so that a forgotten case cannot swallow it.
const QUIET_MILLIS: i64 = 3_600_000;

/// A storm waits here, and not in the queue for the store's connections, where people's requests would be behind it.
static STORING: Semaphore = Semaphore::const_new(2);
/// When each case's latest report from each sender was begun. It covers every delivery that was stored before then.
static REPORTED: Mutex<BTreeMap<(CaseId, &str), Instant>> = Mutex::const_new(BTreeMap::new());
const REMEMBER_REPORTS: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    UnderWay,
    Postmortem,
    Closed,
}

async fn stage(gate: &Gate, sender: &Actor, case: &CaseId) -> Result<Stage, GateError> {
    let held = gate.case(sender, case).await?;
    Ok(match held.case.phase.as_str() {
        _ if held.case.is_closed() => Stage::Closed,
        "postmortem" => Stage::Postmortem,
        _ => Stage::UnderWay,
    })
}

impl Delivery {
    pub(super) async fn apply(&self, gate: &Gate, sender: &Actor) -> Result<Option<CaseId>, GateError> {
        let id = Digest::of("countersign/alert/1", &[&sender.tenant, self.source, &self.key]);
        let turn = STORING.acquire().await;
        let known = alerts::find(&gate.store, &id).await?;
        let (now, sent) = (clock::now(), self.sent_at.unwrap_or_default());
        let is_firing = self.report.status == Status::Firing;
        let is_new = is_firing && known.as_ref().is_none_or(|known| sent >= known.sent && self.is_new_after(known));
        let mut stage_now = Stage::UnderWay;
        if let Some(known) = &known {
            stage_now = stage(gate, sender, &known.case).await?;
        }
        let started = self.report.started_at.unwrap_or_default();
        let alert = match known.filter(|_| stage_now == Stage::UnderWay || !is_new) {
            Some(known) => {
                let (started, news) = (started.max(known.started), if is_new { now } else { known.news });
                Known { is_firing, started, sent, news, ..known }
            }
            None if is_firing => {
                stage_now = Stage::UnderWay;
                Known { case: self.incident(gate, sender).await?, is_firing, started, sent, joined: now, news: now }
            }
            None => return Ok(None),
        };
        let report = (stage_now != Stage::Closed).then_some(&self.report);
        alerts::keep(&gate.store, &id, self.source, &alert, report).await?;
        if is_firing && stage_now == Stage::UnderWay {
            self.announce(gate, sender, &alert.case, alert.news).await?;
        }
        drop(turn);
        if stage_now != Stage::Closed {
            self.tell_the_case(gate, sender, &alert.case).await?;
        }
        Ok(Some(alert.case))
    }

    /// A reminder of alerts that people have already dealt with, as by closing a false alarm, is nothing new.
    fn is_new_after(&self, known: &Known) -> bool {
        self.report.started_at.map_or(!known.is_firing, |started| started > known.started)
    }

    fn service(&self) -> &str {
        self.service.as_deref().map_or(UNKNOWN_SERVICE, str::trim)
    }

    /// The service's incident that is under way, or else a new one.
    async fn incident(&self, gate: &Gate, sender: &Actor) -> Result<CaseId, GateError> {
        // Alerts that name no service have nothing in common.
        let key = match &self.service {
            Some(_) => format!("service/{}", self.service().to_lowercase()),
            None => format!("{}/{}", self.source, self.key),
        };
        let generation = match gate.latest(&sender.tenant, PLAYBOOK, &key).await? {
            Some((case, _, true)) if stage(gate, sender, &case).await? == Stage::UnderWay => return Ok(case),
            Some((_, generation, _)) => generation + 1,
            None => 0,
        };
        let mut input = Object::new();
        input.insert("service".to_owned(), cut(self.service(), 199).into());
        input.insert("title".to_owned(), cut(&self.report.title, 199).into());
        input.extend(self.severity.iter().map(|severity| ("severity".to_owned(), cut(severity, 39).into())));
        gate.open_in_series(sender, &*gate.playbook_named(PLAYBOOK)?, &key, generation, &input.into()).await
    }

    /// A report that lands late could cover another replica's newer one, so each is compared with the store afterwards.
    async fn tell_the_case(&self, gate: &Gate, sender: &Actor, case: &CaseId) -> Result<(), GateError> {
        let (stored, key) = (Instant::now(), (case.clone(), self.source));
        let mut reported = REPORTED.lock().await;
        if reported.get(&key).is_some_and(|begun| *begun > stored) {
            return Ok(());
        }
        let (mut told, mut begun) = (None, Instant::now());
        while let Some(data) = alerts::summary(&gate.store, case, self.source).await?
            && told.replace(data.clone()).as_ref() != Some(&data)
        {
            let report = Command::Report { source: self.source.to_owned(), data };
            gate.submit(Submission::new(sender, case, report)).await?;
            if !gate.store.is_shared() {
                break;
            }
            begun = Instant::now();
        }
        reported.retain(|_, begun| begun.elapsed() < REMEMBER_REPORTS);
        reported.insert(key, begun);
        Ok(())
    }

    async fn announce(&self, gate: &Gate, sender: &Actor, case: &CaseId, news: Time) -> Result<(), GateError> {
        let opened = gate.case(sender, case).await?.case.opened;
        let key = format!("incident/{case}/{}", (news.0 - opened.0).max(0) / QUIET_MILLIS);
        let severity = self.severity.as_ref().map(|severity| format!(" ({severity})")).unwrap_or_default();
        let notice = Notice {
            kind: NoticeKind::Incident,
            title: format!("Incident: {}{severity}", self.service()),
            text: self.report.title.clone(),
            path: format!("/cases/{case}"),
        };
        Ok(notify::once(gate, &sender.tenant, &key, notice).await?)
    }
}
