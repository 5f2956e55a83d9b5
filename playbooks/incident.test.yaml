# yaml-language-server: $schema=../docs/schemas/examples.json
input: { service: checkout }
replies:
  services.list: { services: [{ name: checkout, owner: payments }], omitted: 0, teams: [payments] }
  services.impact: { blast_radius: [checkout, storefront] }
  health.recovery: &failing { verdict: not_recovered, reason: Still failing., retry_in_seconds: null, checks: [] }
  memory.address: { id: mem_1 }
  deploys.current: { sha: bad1234, previous: { sha: good567 } }

cases:
  - name: triage has no action, and says how to get one
    steps:
      - call: get_incident_overview
        expect:
          result: { unlocked_actions: [], escalation: null }
          withheld: [rollback_deploy, toggle_feature_flag, scale_service, restart_service, drain_region, renew_certificate]
          offered: [page_oncall, publish_status_update]
      - call: rollback_deploy
        args: &bad { service: checkout, sha: bad1234 }
        expect: { code: TOOL_NOT_AVAILABLE, hint: request_escalation }

  - name: an escalation unlocks what the approver left on its card, and nothing else
    steps:
      - call: request_escalation
        args: { rationale: A bad deploy., intended_actions: [rollback_deploy, drain_region, page_oncall] }
        expect: { show: { unlocks: [rollback_deploy, drain_region] } }
      - edit: { intended_actions: [rollback_deploy] }
      - approve: operator
      - call: get_incident_overview
        expect:
          result: { unlocked_actions: [rollback_deploy] }
          offered: [rollback_deploy]
          withheld: [drain_region, scale_service, toggle_feature_flag, renew_certificate]

  - name: an escalation names real, connected actions and is short
    unbound: [regions.drain]
    steps:
      - call: request_escalation
        args: { rationale: A bad deploy., intended_actions: [roll it back] }
        expect: { code: NOT_AN_ACTION, alternatives: [rollback_deploy, toggle_feature_flag, scale_service, restart_service, renew_certificate] }
      - { call: request_escalation, args: { rationale: A bad region., intended_actions: [drain_region] }, expect: { code: NOT_CONNECTED } }
      - { call: request_escalation, args: { rationale: A bad deploy., intended_actions: [rollback_deploy], lasts: 5h }, expect: { code: TOO_LONG } }

  - name: a lapsed escalation runs nothing, and can be asked for again
    steps:
      - &escalate { call: request_escalation, args: { rationale: A bad deploy., intended_actions: [rollback_deploy] } }
      - &approve { approve: operator }
      - { wait: 29m, call: rollback_deploy, args: *bad }
      - { wait: 2m, approve: operator, expect: { status: void, ran: [] } }
      - { call: get_incident_overview, expect: { result: { unlocked_actions: [] }, withheld: [rollback_deploy] } }
      - { call: request_escalation, args: { rationale: It lapsed., intended_actions: [rollback_deploy] } }
      - { approve: operator, expect: { offered: [rollback_deploy] } }

  - name: a rollback names both releases, and a deploy in between voids it
    steps:
      - *escalate
      - *approve
      - { call: rollback_deploy, args: { service: checkout, sha: good567 }, expect: { code: NOT_LIVE, alternatives: [bad1234] } }
      - call: rollback_deploy
        args: *bad
        expect: { show: { before: bad1234, after: good567, blast_radius: [checkout, storefront] } }
      - replies: { deploys.current: { sha: new9999, previous: { sha: bad1234 } } }
        approve: operator
        expect: { code: TARGET_CHANGED, ran: [] }
      - replies: { deploys.current: { sha: first11, previous: null } }
        call: rollback_deploy
        args: { service: checkout, sha: first11 }
        expect: { code: NO_EARLIER_RELEASE }

  - name: only the gate's verdict moves the case on, and a fix that does not hold leads back
    steps:
      - *escalate
      - *approve
      - { call: rollback_deploy, args: *bad }
      - approve: operator
        expect: { ran: [{ operation: deploys.rollback, args: { from: bad1234, to: good567 } }] }
      - { call: declare_mitigated, args: &sure { evidence: It looks fine. }, expect: { code: NOT_RECOVERED } }
      - replies: { health.recovery: { verdict: inconclusive, reason: No data. } }
        call: declare_mitigated
        args: *sure
        expect: { code: NOT_RECOVERED }
      - replies: &recovered { health.recovery: { verdict: recovered, reason: It held. } }
        call: declare_mitigated
        args: *sure
        expect: { phase: verify, withheld: [rollback_deploy], offered: [publish_status_update, page_oncall] }
      - call: resolve_incident
      - { replies: { health.recovery: *failing }, approve: operator, expect: { code: NOT_RECOVERED, phase: verify } }
      - { call: request_escalation, args: { rationale: It is back., intended_actions: [scale_service] } }
      - { approve: operator, expect: { phase: mitigate, offered: [scale_service], withheld: [rollback_deploy] } }

  - name: a fix made by hand needs no escalation
    replies: *recovered
    steps:
      - { call: declare_mitigated, args: *sure, expect: { phase: verify } }
      - call: resolve_incident
      - { approve: operator, expect: { phase: postmortem } }
      - { call: skip_postmortem, args: &why { reason: It is minor. }, expect: { code: TOOL_NOT_AVAILABLE } }
      - { call: skip_postmortem, args: *why, by: operator, expect: { phase: closed } }

  - name: only a person overrides the verdict, and an override does not outlast a new escalation
    steps:
      - { call: override_recovery, args: *why, expect: { code: TOOL_NOT_AVAILABLE } }
      - { call: override_recovery, args: *why, by: operator, expect: { phase: verify, result: { verdict: not_recovered } } }
      - { call: resolve_incident, expect: { show: { verdict: not_recovered } } }
      - *escalate
      - { approve: operator, expect: { phase: mitigate } }
      - { wait: 1m, replies: *recovered, call: declare_mitigated, args: *sure }
      - { replies: { health.recovery: *failing }, call: resolve_incident, args: {}, by: operator, expect: { code: NOT_RECOVERED } }

  - name: standing down gives the actions back, and a false alarm closes with none
    steps:
      - *escalate
      - *approve
      - { call: rollback_deploy, args: *bad }
      - { call: stand_down, args: *why, expect: { phase: triage, withheld: [rollback_deploy] } }
      - { call: close_false_alarm, args: *why }
      - { approve: operator, expect: { phase: closed, ran: [] } }

  - name: a question returns one of its options, which the agent cannot pick itself
    steps:
      - call: ask_operator
        args: { question: Which?, options: &two [{ label: Wait }, { label: Act, hint: Now. }], choice: Act }
        expect: { code: INVALID_ARGUMENTS }
      - { call: ask_operator, args: { question: Which?, options: [{ label: Act }, { label: Act }] }, expect: { code: SAME_LABEL } }
      - { call: ask_operator, args: { question: Which?, options: *two } }
      - { edit: { choice: Neither }, expect: { code: NOT_AN_OPTION } }
      - edit: { choice: Wait }
      - { approve: operator, expect: { result: { choice: Wait } } }

  - name: what is published is the person's text, and the agent learns what changed
    steps:
      - { call: publish_status_update, args: { draft: It is broken. } }
      - edit: { draft: Checkout is slow. }
      - approve: operator
        expect:
          ran: [{ operation: status.publish, args: { text: Checkout is slow. } }]
          result: { changes: [{ change: removed, text: It is broken. }, { change: added, text: Checkout is slow. }] }

  - name: an action that would change nothing, or leave nothing, reaches no person
    replies:
      flags.get: { enabled: false }
      replicas.get: { replicas: 3 }
      regions.list: { regions: [{ name: east, drained: true }, { name: west, drained: false }] }
      certificates.get: { expires_at: "2031-01-01T00:00:00Z" }
    steps:
      - call: request_escalation
        args: { rationale: Unsure., intended_actions: [toggle_feature_flag, scale_service, drain_region, renew_certificate] }
      - *approve
      - { call: toggle_feature_flag, args: { key: coupons, enabled: false }, expect: { code: NO_CHANGE } }
      - { call: scale_service, args: { service: checkout, replicas: 3 }, expect: { code: NO_CHANGE } }
      - { call: drain_region, args: { region: east }, expect: { code: NOT_SERVING, alternatives: [west] } }
      - { call: drain_region, args: { region: west }, expect: { code: LAST_REGION } }
      - { call: renew_certificate, args: { service: checkout }, expect: { code: CERTIFICATE_VALID } }
      - { call: page_oncall, args: { team: sales, message: Help. }, expect: { code: UNKNOWN_TEAM, alternatives: [payments] } }

  - name: the agent gets no more log lines than it asked for
    replies:
      logs.search: { lines: [{ message: newest }, { message: older }] }
    steps:
      - { call: search_logs, args: { service: checkout, limit: 1 }, expect: { result: { lines: [{ message: newest }] } } }

  - name: an alert that still fires is named beside the verdict
    replies: { health.recovery: { verdict: recovered, reason: It held., retry_in_seconds: null, checks: [] } }
    steps:
      - report: { alertmanager: { status: firing } }
        call: verify_recovery
        expect: { result: { verdict: recovered, alerts_still_firing: [alertmanager] } }
      - { call: declare_mitigated, args: *sure }
      - { call: resolve_incident, expect: { show: { alerts_still_firing: [alertmanager] } } }

  - name: the overview and the cards name every source whose alert still fires
    steps:
      - report:
          grafana: { status: firing }
          pagerduty: { status: firing, id: PINC001 }
          datadog: { status: resolved }
        call: get_incident_overview
        expect: { result: { alerts: { datadog: { status: resolved } }, alerts_still_firing: [grafana, pagerduty] } }
      - report: { datadog: { status: firing }, grafana: { status: resolved } }
        call: close_false_alarm
        args: *why
        expect: { show: { alerts_still_firing: [datadog, pagerduty] } }

  - name: a tool whose system is not connected is withheld
    unbound: [rollout.status, events.list, alerts.list, oncall.list, pager.acknowledge, pager.note, pager.resolve]
    steps:
      - call: get_incident_overview
        expect:
          withheld: [get_rollout_status, list_events, list_active_alerts, silence_alert, get_oncall, acknowledge_page, add_page_note, resolve_page]
      - { call: request_escalation, args: { rationale: A leak., intended_actions: [restart_service] }, expect: { code: NOT_CONNECTED } }

  - name: a restart must be unlocked, and holds only for the rollout that the person saw
    replies: { rollout.status: { state: complete, pin: 7 } }
    steps:
      - { call: restart_service, args: &checkout { service: checkout }, expect: { code: TOOL_NOT_AVAILABLE } }
      - { call: request_escalation, args: { rationale: A leak., intended_actions: [restart_service] } }
      - *approve
      - { call: restart_service, args: *checkout }
      - { replies: { rollout.status: { state: paused, pin: 8 } }, approve: operator, expect: { code: TARGET_CHANGED, ran: [] } }
      - { call: restart_service, args: *checkout, expect: { status: void } }
      - { call: restart_service, args: *checkout, expect: { code: PAUSED } }
      - { replies: { rollout.status: { state: complete, pin: 9 } }, call: restart_service, args: *checkout }
      - { approve: operator, expect: { ran: [{ operation: rollout.restart, pin: { target: 9 } }] } }

  - name: a paused rollout is not rolled back
    replies: { deploys.current: { sha: bad1234, previous: { sha: good123 }, rollout: { state: paused } } }
    steps:
      - { call: request_escalation, args: { rationale: A bad deploy., intended_actions: [rollback_deploy] } }
      - *approve
      - { call: rollback_deploy, args: *bad, expect: { code: PAUSED } }

  - name: a case from PagerDuty acts on its own incident there, and on no other
    replies: { oncall.list: { oncall: [{ name: payments-primary, level: 1 }] } }
    steps:
      - { call: get_oncall, expect: { result: { oncall: [{ level: 1 }] } } }
      - report: { pagerduty: { status: firing, id: PINC001 } }
        call: resolve_page
        args: { incident: POTHER }
        expect: { code: ANOTHER_PAGE, alternatives: [PINC001] }
      - { call: acknowledge_page, expect: { status: pending, show: { incident: PINC001 }, ran: [] } }
      - *approve
      - { call: add_page_note, args: { text: Rolling back. } }
      - *approve
      - { call: resolve_page, expect: { show: { verdict: not_recovered } } }
      - approve: operator
        expect:
          ran:
            - { operation: pager.acknowledge, args: { incident: PINC001 } }
            - { operation: pager.note, args: { incident: PINC001, text: Rolling back. } }
            - { operation: pager.resolve, args: { incident: PINC001 } }

  - name: any other case must name the incident in PagerDuty
    steps:
      - { call: acknowledge_page, expect: { code: NO_PAGE } }
      - { call: acknowledge_page, args: { incident: PINC002 } }
      - { approve: operator, expect: { ran: [{ args: { incident: PINC002 } }] } }

  - name: a silence names a firing alert, is short, and is not made twice
    replies:
      alerts.list: { alerts: [{ labels: &slow { alertname: Slow, service: checkout } }], omitted: 0 }
      silences.list: { silences: [] }
    steps:
      - { call: silence_alert, args: { labels: { service: checkout }, reason: Known. }, expect: { code: INVALID_ARGUMENTS } }
      - { call: silence_alert, args: { labels: *slow, reason: Known., lasts: 25h }, expect: { code: TOO_LONG } }
      - { call: silence_alert, args: { labels: *slow, reason: Known. }, expect: { show: { covers: [alertname=Slow service=checkout] } } }
      - { approve: operator, expect: { ran: [{ operation: silences.create, args: { lasts: 1h } }] } }
      - replies: { silences.list: { silences: [{ ends_at: "2030-01-01T13:00:00Z" }] } }
        call: silence_alert
        args: { labels: *slow, reason: Again. }
        expect: { code: ALREADY_SILENCED }
      - { wait: 1h, replies: { alerts.list: { alerts: [] } }, call: silence_alert, args: { labels: *slow, reason: Later. }, expect: { code: NOT_FIRING } }
