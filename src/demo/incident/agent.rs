//! The scripted agents. Each takes up its case in whatever phase it finds it, follows the person's pick even when
//! that is the wrong fix, and learns that from the gate's verdict.

use anyhow::{Result, bail};
use serde_json::{Value, json};

use crate::demo::Script;

/// Each look waits up to 20 s for a verdict.
const LOOKS: usize = 6;

pub struct Story {
    reads: Vec<(&'static str, Value)>,
    hypothesis: Value,
    question: &'static str,
    cure: Remedy,
    half_measure: Remedy,
    all_clear: &'static str,
    cause: &'static str,
    follow_up: &'static str,
}

struct Remedy {
    label: &'static str,
    hint: &'static str,
    tool: &'static str,
    args: Value,
}

pub fn latency() -> Story {
    Story {
        reads: vec![
            ("recall_memory", json!({ "symptom": "Slow and failing checkouts" })),
            ("query_metrics", json!({ "service": "checkout-api", "metric": "p99_latency_ms" })),
            ("get_service_topology", json!({})),
            ("query_metrics", json!({ "service": "catalog-db", "metric": "db_pool_saturation" })),
            ("search_logs", json!({ "service": "pricing-svc", "limit": 8 })),
            ("list_recent_deploys", json!({})),
            ("inspect_deploy", json!({ "sha": "a3f21c9" })),
        ],
        hypothesis: json!({
            "hypothesis": "pricing-svc a3f21c9 runs a query for each cart line, which fills the catalog-db pool.",
            "evidence": [
                "Checkout's latency began to rise three minutes after that deploy.",
                "pricing-svc logs that all 40 connections are taken.",
                "The deploy moved the discount query into a loop.",
            ],
            "confidence": "high",
        }),
        question: "The discount change in pricing-svc is filling the database pool. Which should I propose?",
        cure: Remedy {
            label: "Roll back pricing-svc",
            hint: "Takes the whole change out.",
            tool: "rollback_deploy",
            args: json!({ "service": "pricing-svc", "sha": "a3f21c9" }),
        },
        half_measure: Remedy {
            label: "Switch the discount flag off",
            hint: "Quicker to undo, but only part of the change is behind the flag.",
            tool: "toggle_feature_flag",
            args: json!({ "key": "pricing.per_item_discounts", "enabled": false }),
        },
        all_clear: "Checkout is working normally again. If an order failed in the last hour, please try it again.",
        cause: "pricing-svc a3f21c9 fetched discounts with one query for each cart line. That filled the catalog-db \
                pool, and checkouts timed out waiting for prices.",
        follow_up: "Batch the discount query, and load-test large carts before releasing it again.",
    }
}

pub fn certificate() -> Story {
    Story {
        reads: vec![
            ("query_metrics", json!({ "service": "edge-gateway", "metric": "error_rate" })),
            ("query_metrics", json!({ "service": "checkout-api", "metric": "rps" })),
            ("search_logs", json!({ "service": "all", "query": "error", "limit": 8 })),
            ("list_recent_deploys", json!({})),
            ("inspect_deploy", json!({ "sha": "e41aa02" })),
            ("inspect_deploy", json!({ "sha": "1c0e5aa" })),
        ],
        hypothesis: json!({
            "hypothesis": "The certificate that edge-gateway 1c0e5aa issued was valid for 196 minutes, and has expired.",
            "evidence": [
                "Handshakes fail with certificate_expired.",
                "The errors began 196 minutes after that deploy.",
                "The back ends have few errors, but most of their traffic is gone.",
            ],
            "confidence": "high",
        }),
        question: "The gateway's certificate has expired. Which should I propose?",
        cure: Remedy {
            label: "Renew the certificate",
            hint: "Replaces the expired one.",
            tool: "renew_certificate",
            args: json!({ "service": "edge-gateway" }),
        },
        half_measure: Remedy {
            label: "Roll back edge-gateway",
            hint: "Undoes the setting, but may leave the expired certificate in place.",
            tool: "rollback_deploy",
            args: json!({ "service": "edge-gateway", "sha": "1c0e5aa" }),
        },
        all_clear: "The shop can be reached again. The security warning came from an expired certificate, now replaced.",
        cause: "edge-gateway 1c0e5aa set the certificate's validity to 196 minutes where 196 days was meant. When it \
                expired, browsers refused to connect.",
        follow_up: "Correct the validity setting, and alert on certificates with under two weeks left.",
    }
}

pub async fn play(story: Story, script: Script) -> Result<()> {
    let mut phase = script.call("get_incident_overview", json!({})).await?.phase;
    if phase == "triage" || phase == "mitigate" {
        story.mitigate(&script).await?;
        phase = script.call("declare_mitigated", json!({ "evidence": "The gate measured recovery." })).await?.phase;
    }
    if phase == "verify" {
        script.done("resolve_incident", json!({})).await?;
    }
    script.done("publish_status_update", json!({ "draft": story.all_clear })).await?;
    let timeline = script.done("get_incident_timeline", json!({})).await?;
    script.done("draft_postmortem", json!({ "markdown": story.postmortem(&timeline) })).await.map(drop)
}

impl Story {
    async fn mitigate(&self, script: &Script) -> Result<()> {
        for (tool, args) in &self.reads {
            script.done(tool, args.clone()).await?;
        }
        script.done("record_hypothesis", self.hypothesis.clone()).await?;
        let options = [&self.cure, &self.half_measure].map(|fix| json!({ "label": fix.label, "hint": fix.hint }));
        let pick = script.done("ask_operator", json!({ "question": self.question, "options": options })).await?;
        let mut rationale = text(&self.hypothesis, "hypothesis").to_owned();
        let half_measure = Some(&self.half_measure).filter(|remedy| remedy.label == text(&pick, "choice"));
        for remedy in half_measure.into_iter().chain([&self.cure]) {
            script
                .done("request_escalation", json!({ "rationale": rationale, "intended_actions": [remedy.tool] }))
                .await?;
            // It may be rejected, or have been done by hand already. Either way the verdict says what comes next.
            script.call(remedy.tool, remedy.args.clone()).await?;
            let recovery = verdict(script).await?;
            if text(&recovery, "verdict") == "recovered" {
                return Ok(());
            }
            rationale = format!("“{}” did not end it. {}", remedy.label, text(&recovery, "reason"));
        }
        script.done("stand_down", json!({ "reason": rationale })).await?;
        bail!("no remedy is left")
    }

    fn postmortem(&self, timeline: &Value) -> String {
        let entries = timeline.get("entries").and_then(Value::as_array).into_iter().flatten();
        let decisions =
            entries.filter(|entry| !["Called", "Proposed"].iter().any(|verb| text(entry, "what").starts_with(verb)));
        let lines = decisions.map(|entry| {
            let clock = text(entry, "at").get(11..19).unwrap_or_default();
            format!("- {clock} {}: {}\n", text(entry, "actor"), text(entry, "what"))
        });
        let Self { cause, follow_up, .. } = self;
        let lines: String = lines.collect();
        format!("# Postmortem\n\n## Cause\n{cause}\n\n## Timeline (UTC)\n{lines}\n## Follow-up\n{follow_up}\n")
    }
}

async fn verdict(script: &Script) -> Result<Value> {
    for _ in 0..LOOKS {
        let recovery = script.done("verify_recovery", json!({ "wait_seconds": 20 })).await?;
        if text(&recovery, "verdict") != "inconclusive" {
            return Ok(recovery);
        }
    }
    bail!("the gate reached no verdict")
}

fn text<'a>(value: &'a Value, key: &str) -> &'a str {
    value.get(key).and_then(Value::as_str).unwrap_or_default()
}
