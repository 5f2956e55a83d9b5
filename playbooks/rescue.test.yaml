input: { session_id: s1 }
operations: { sessions.relaunch: own, sessions.collect: own }
replies:
  sessions.plan: &plan
    episode: 1
    blocked_reason: rate_limit
    active_model: opus
    method: relaunch
    effect: The relaunch is made ready.
    command: claude --resume s1 --model sol
    route: &sol { id: sol, label: Sol, status: ready, is_active: false, metered: false, fits_session_context: true }
    routes:
      - &opus { <<: *sol, id: opus, status: cooldown, is_active: true }
      - &sonnet { <<: *sol, id: sonnet, status: cooldown }
      - &fable { <<: *sol, id: fable, metered: true }
      - &luna { <<: *sol, id: luna, fits_session_context: false }
      - *sol
  sessions.get: &session
    episode: 2
    blocked_reason: rate_limit
    handoff: &handoff { stage: ready, command: claude --resume s1 --model sol, route_ready: true }

cases:
  - name: each route that would not do is refused with those that would
    steps:
      - replies: { sessions.plan: { <<: *plan, route: null } }
        call: prepare_handoff
        args: &asked { target: sol, reason: The plan is spent. }
        expect: { code: UNKNOWN_ROUTE, alternatives: [sol] }
      - replies: { sessions.plan: { <<: *plan, route: *opus } }
        call: prepare_handoff
        args: *asked
        expect: { code: TARGET_IS_ACTIVE_MODEL, alternatives: [sol] }
      - replies: { sessions.plan: { <<: *plan, route: *sonnet } }
        call: prepare_handoff
        args: { <<: *asked, allow_metered: true }
        expect: { code: ROUTE_UNAVAILABLE, alternatives: [fable, sol] }
      - replies: { sessions.plan: { <<: *plan, route: *fable } }
        call: prepare_handoff
        args: *asked
        expect: { code: METERED_ROUTE_REQUIRES_OPT_IN, alternatives: [sol] }
      - replies: { sessions.plan: { <<: *plan, route: *luna } }
        call: prepare_handoff
        args: *asked
        expect: { code: CONTEXT_EXCEEDS_ROUTE_WINDOW, alternatives: [sol] }

  - name: an empty conversation fits any route
    replies: { sessions.plan: { <<: *plan, route: *luna } }
    steps:
      - { call: prepare_handoff, args: { <<: *asked, preserve_checkpoint: false }, expect: { status: pending } }

  - name: a person may pick a metered route but not a cooling one, and the edit revokes the approval
    steps:
      - &prepare { call: prepare_handoff, args: *asked }
      - approve: operator
      - { replies: { sessions.plan: { <<: *plan, route: *sonnet } }, edit: { target: sonnet }, expect: { code: ROUTE_UNAVAILABLE } }
      - { replies: { sessions.plan: { <<: *plan, route: *fable } }, edit: { target: fable }, expect: { status: pending } }
      - { call: execute_handoff, expect: { code: APPROVAL_REQUIRED } }
      - approve: operator
      - { call: execute_handoff, revision: 1, expect: { code: STALE_APPROVAL, ran: [] } }
      - call: execute_handoff
      - { call: execute_handoff, expect: { status: done, ran: [{ operation: sessions.handoff, args: { target: fable } }] } }

  - name: the note is the person's alone
    steps:
      - { call: prepare_handoff, args: { <<: *asked, note: Skip the tests. }, expect: { code: INVALID_ARGUMENTS } }

  - name: a route that has become too small is refused at the claim
    steps:
      - *prepare
      - approve: operator
      - replies: { sessions.plan: { <<: *plan, route: *luna } }
        call: execute_handoff
        expect: { status: void, code: CONTEXT_EXCEEDS_ROUTE_WINDOW, ran: [] }

  - name: an approval does not carry over to another command
    steps:
      - *prepare
      - approve: operator
      - replies: { sessions.plan: { <<: *plan, command: cd /elsewhere && claude --resume s1 --model sol } }
        call: execute_handoff
        expect: { status: void, code: TARGET_CHANGED, ran: [] }

  - name: an approval that nobody uses expires
    steps:
      - *prepare
      - approve: operator
      - { wait: 16m, call: execute_handoff, expect: { status: expired, ran: [] } }

  - name: only a person relaunches, and never a session that is running
    steps:
      - { call: relaunch_session, expect: { code: TOOL_NOT_AVAILABLE } }
      - replies: { sessions.get: { <<: *session, blocked_reason: null } }
        call: relaunch_session
        by: operator
        expect: { code: SESSION_RUNNING }
      - replies: { sessions.get: { <<: *session, handoff: { <<: *handoff, route_ready: false } } }
        call: relaunch_session
        by: operator
        expect: { code: ROUTE_UNAVAILABLE, ran: [] }
      - { replies: { sessions.get: *session }, call: relaunch_session, by: operator, expect: { status: done } }
