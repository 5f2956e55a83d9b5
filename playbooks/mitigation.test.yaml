# yaml-language-server: $schema=../docs/schemas/examples.json
input: { service: checkout, service_version: v2.4.1, symptom: The pool is exhausted. }
people: { both: [operator, reviewer] }
replies:
  mitigations.list: { actions: { recycle: Recycle the connections., restart: Restart the workers. } }
  mitigations.thresholds: { id: test_1, measurable: true, thresholds: ["latency of checkout: at most 300"], window: 60s }
  health.recovery: { checks: [{ service: checkout, metric: latency, state: failing, now: 1420.5 }] }
  memory.recall: { cited: [], warnings: [], eligible: [mem_12] }
  mitigations.observe: { state: observed, id: obs_1, verdict: recovered, reason: It held., checks: [] }
  memory.address: { id: mem_88, url: "http://localhost/review/mem_88" }
  memory.preview: &preview
    id: mem_88
    people: []
    verdict: recovered
    decisions: [certify, quarantine, reject]
    reasons: [EVIDENCE_ACCEPTED]
    obstacle: null
    after: { state: active, versions: "~2.4", expires_at: "2999-01-01T00:00:00Z", recallable: true }

cases:
  - name: a staged proposal withdraws the tool, and a rejection brings it back
    steps:
      - &propose { call: propose_mitigation, args: { action: recycle, rationale: It fits. } }
      - expect:
          status: pending
          withheld: [propose_mitigation]
          show: { thresholds: ["latency of checkout: at most 300"], failing_now: [latency of checkout is 1420.5], evidence: [It cites no memory] }
      - reject: Not that one.
      - { call: get_proposal, expect: { status: rejected, offered: [propose_mitigation], ran: [] } }

  - name: only an allowed action can be proposed
    steps:
      - { call: propose_mitigation, args: { action: drop_tables, rationale: Why not. }, expect: { code: ACTION_NOT_ALLOWED, alternatives: [recycle, restart] } }

  - name: an action whose result cannot be measured is refused
    replies: { mitigations.thresholds: { measurable: false, thresholds: [], window: 60s } }
    steps:
      - { call: propose_mitigation, args: { action: recycle, rationale: It fits. }, expect: { code: NOTHING_TO_MEASURE } }

  - name: an ineligible memory cannot be cited
    replies: { memory.recall: { cited: [{ id: mem_47, eligible: false }], warnings: [], eligible: [mem_12] } }
    steps:
      - { call: propose_mitigation, args: { action: restart, rationale: It is closest., cites: [mem_47] }, expect: { code: CITATION_NOT_ELIGIBLE, alternatives: [mem_12] } }

  - name: the card says when a cited memory is about another action
    replies: { memory.recall: { cited: [{ id: mem_12, eligible: true, action: recycle, summary: Recycle. }], warnings: [], eligible: [mem_12] } }
    steps:
      - { call: propose_mitigation, args: { action: restart, rationale: See there., cites: [mem_12] }, expect: { show: { evidence: ["mem_12 (ANOTHER action): Recycle."] } } }

  - name: approval runs nothing, and the agent cannot apply
    steps:
      - *propose
      - &approve { approve: operator }
      - { call: apply_mitigation, expect: { code: TOOL_NOT_AVAILABLE } }
      - { call: execute, expect: { code: TOOL_NOT_AVAILABLE, ran: [] } }

  - name: a change of thresholds voids the approval
    steps:
      - *propose
      - *approve
      - replies: { mitigations.thresholds: { id: test_2, measurable: true, thresholds: ["latency of checkout: at most 9000"], window: 60s } }
        call: apply_mitigation
        by: operator
        expect: { status: void, code: TARGET_CHANGED, ran: [] }

  - name: there is no assessment before the window has passed, or of another observation
    steps:
      - *propose
      - *approve
      - &apply { call: apply_mitigation, by: operator }
      - wait: 30s
      - { call: get_proposal, expect: { phase: observe, withheld: [record_postcheck_assessment] } }
      - &window { wait: 61s }
      - { call: record_postcheck_assessment, args: { observation_id: obs_2, classification: recovered, rationale: Trust me. }, expect: { code: WRONG_OBSERVATION } }

  - name: only a person can retry an observation, and not once there is a verdict
    replies: { mitigations.observe: { state: unavailable, reason: Prometheus is down. } }
    steps:
      - *propose
      - *approve
      - *apply
      - *window
      - { call: retry_observation, expect: { code: TOOL_NOT_AVAILABLE, phase: observe } }
      - replies: { mitigations.observe: { state: observed, id: obs_1, verdict: not_recovered, reason: Still failing., checks: [] } }
        call: retry_observation
        by: operator
      - *window
      - { call: retry_observation, by: operator, expect: { code: TOOL_NOT_AVAILABLE, phase: assess } }

  - name: the verdict outranks the agent, and recall waits for the review
    steps:
      - *propose
      - *approve
      - *apply
      - *window
      - &assess { call: record_postcheck_assessment, args: { observation_id: obs_1, classification: not_recovered, rationale: I doubt it. } }
      - expect: { result: { verdict: recovered, agrees: false }, phase: review, withheld: [recall_reviewed_memory] }
      - { call: review_memory, by: reviewer, args: &certify { decision: certify, reason: EVIDENCE_ACCEPTED } }
      - { call: recall_reviewed_memory, expect: { status: done } }

  - name: whoever edited the proposal cannot review it
    steps:
      - *propose
      - { edit: { action: restart }, by: both }
      - *approve
      - *apply
      - *window
      - *assess
      - { call: review_memory, by: both, args: *certify, expect: { code: INDEPENDENT_REVIEW_REQUIRED } }

  - name: recall is not offered once the certificate has run out
    replies:
      memory.preview: { <<: *preview, after: { state: active, versions: "~2.4", expires_at: "1970-01-01T00:00:00Z", recallable: true } }
    steps:
      - *propose
      - *approve
      - *apply
      - *window
      - *assess
      - { call: review_memory, by: reviewer, args: *certify }
      - { call: recall_reviewed_memory, expect: { code: TOOL_NOT_AVAILABLE } }
