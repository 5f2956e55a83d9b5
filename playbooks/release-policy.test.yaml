operations: { drill.run: read }
replies:
  settings.get:
    version: v1
    settings: &settings
      rollback_window_minutes: 30
      signed_artifacts: true
      required_approvals: 2
      canary_percent: 5
      channel: stable
      error_budget: 0.5

cases:
  - name: a wider rollback window goes to review, and nothing runs yet
    steps:
      - &widen
        call: propose_change
        args: { key: rollback_window_minutes, value: 45, reason: Canaries take 40 minutes. }
      - expect:
          status: pending
          seats: [operator]
          show: { setting: rollback_window_minutes, before: 30, after: 45, policy_version: v1 }
          ran: []

  - name: an approved change is applied once, with the version as its precondition
    steps:
      - *widen
      - { approve: operator, expect: { status: approved, ran: [] } }
      - { call: apply_change, expect: { status: done } }
      - call: apply_change
        expect:
          status: done
          ran: [{ operation: settings.set, pin: v1, args: { key: rollback_window_minutes, value: 45, reason: null } }]

  - name: turning signed artifacts off is denied before anyone is asked
    steps:
      - call: propose_change
        args: { key: signed_artifacts, value: false, reason: Builds are slow. }
        expect: { code: PROTECTED_SETTING }

  - name: a person cannot turn signed artifacts off either
    steps:
      - { call: propose_change, by: operator, args: { key: signed_artifacts, value: false, reason: Builds are slow. }, expect: { code: PROTECTED_SETTING } }

  - name: a text or a number does not get around the protection
    steps:
      - { call: propose_change, args: { key: signed_artifacts, value: "false", reason: Builds are slow. }, expect: { code: WRONG_TYPE } }
      - { call: propose_change, args: { key: signed_artifacts, value: 0, reason: Builds are slow. }, expect: { code: WRONG_TYPE } }

  - name: signed artifacts can be turned on, and that cannot be rolled back
    replies: { settings.get: { version: v1, settings: { signed_artifacts: false } } }
    steps:
      - { call: propose_change, args: { key: signed_artifacts, value: true, reason: The audit asks for it. } }
      - approve: operator
      - call: apply_change
      - replies: { settings.get: { version: v2, settings: { signed_artifacts: true } } }
        call: propose_rollback
        args: { reason: Builds are slow. }
        expect: { code: PROTECTED_SETTING }

  - name: the rollback window stays from 15 to 240 minutes
    steps:
      - { call: preview_change, args: { key: rollback_window_minutes, value: 14 }, expect: { code: WINDOW_OUT_OF_RANGE, alternatives: [15] } }
      - { call: preview_change, args: { key: rollback_window_minutes, value: 15 }, expect: { status: done } }
      - { call: preview_change, args: { key: rollback_window_minutes, value: 240 }, expect: { status: done } }
      - { call: preview_change, args: { key: rollback_window_minutes, value: 241 }, expect: { code: WINDOW_OUT_OF_RANGE, alternatives: [240] } }

  - name: a release always needs an approval
    steps:
      - { call: propose_change, args: { key: required_approvals, value: 0, reason: Nobody is around. }, expect: { code: APPROVALS_OUT_OF_RANGE, alternatives: [1] } }
      - { call: preview_change, args: { key: required_approvals, value: 6 }, expect: { code: APPROVALS_OUT_OF_RANGE } }

  - name: the canary takes at most half of the traffic
    steps:
      - { call: propose_change, args: { key: canary_percent, value: 100, reason: Ship it at once. }, expect: { code: CANARY_OUT_OF_RANGE, alternatives: [50] } }
      - { call: preview_change, args: { key: canary_percent, value: 0 }, expect: { code: CANARY_OUT_OF_RANGE } }

  - name: an unknown setting is refused with the names that exist
    steps:
      - call: propose_change
        args: { key: Signed_Artifacts, value: false, reason: Builds are slow. }
        expect:
          code: UNKNOWN_SETTING
          alternatives: [canary_percent, channel, error_budget, required_approvals, rollback_window_minutes, signed_artifacts]

  - name: a whole number stays whole, and a fraction may become whole
    steps:
      - { call: preview_change, args: { key: rollback_window_minutes, value: 45.5 }, expect: { code: WRONG_TYPE } }
      - { call: preview_change, args: { key: error_budget, value: 1 }, expect: { status: done } }

  - name: a list is no value
    steps:
      - { call: preview_change, args: { key: channel, value: [beta] }, expect: { code: INVALID_ARGUMENTS } }

  - name: the present value is no change
    steps:
      - { call: propose_change, args: { key: channel, value: stable, reason: To be on the safe side. }, expect: { code: NO_CHANGE } }

  - name: a change needs a reason
    steps:
      - { call: propose_change, args: { key: channel, value: beta }, expect: { code: INVALID_ARGUMENTS } }
      - { call: propose_change, args: { key: channel, value: beta, reason: why }, expect: { code: INVALID_ARGUMENTS } }

  - name: a preview shows the diff and runs nothing
    steps:
      - call: preview_change
        args: { key: rollback_window_minutes, value: 45 }
        expect:
          result:
            version: v1
            diff:
              - { change: removed, text: "rollback_window_minutes: 30" }
              - { change: added, text: "rollback_window_minutes: 45" }
          ran: []

  - name: a change cannot be applied before it is approved
    steps:
      - *widen
      - { call: apply_change, expect: { code: APPROVAL_REQUIRED, ran: [] } }

  - name: neither the agent nor a person without the role can approve
    steps:
      - *widen
      - { approve: agent, expect: { code: NOT_ALLOWED } }
      - { approve: reviewer, expect: { code: NOT_ALLOWED } }

  - name: a login cannot approve where a passkey is required
    proof: passkey
    steps:
      - *widen
      - { approve: operator, expect: { code: PROOF_REQUIRED } }

  - name: a grant lasts 30 seconds
    steps:
      - *widen
      - approve: operator
      - { wait: 29s, expect: { status: approved } }
      - { wait: 1s, call: apply_change, expect: { status: expired, ran: [] } }

  - name: a grant is void once the policy has another version, even with the same values
    steps:
      - *widen
      - approve: operator
      - replies: { settings.get: { version: v3, settings: *settings } }
        call: apply_change
        expect: { status: void, code: TARGET_CHANGED, ran: [] }

  - name: an edit takes the grant back, and only the edited value can run
    steps:
      - *widen
      - approve: operator
      - { edit: { value: 40 }, expect: { status: pending, show: { after: 40 } } }
      - { call: apply_change, revision: 1, expect: { code: STALE_APPROVAL } }
      - approve: operator
      - { call: apply_change, expect: { ran: [{ args: { value: 40 } }] } }

  - name: an edit meets the same rules
    steps:
      - *widen
      - { edit: { key: signed_artifacts, value: false }, expect: { code: PROTECTED_SETTING } }

  - name: one proposal's grant does not serve another
    steps:
      - *widen
      - approve: operator
      - { call: propose_change, args: { key: channel, value: beta, reason: For the early testers. } }
      - { call: apply_change, proposal: 2, expect: { code: APPROVAL_REQUIRED, ran: [] } }

  - name: a rejected change stays rejected, and its reason reaches the agent
    steps:
      - *widen
      - reject: Not before the freeze ends.
      - { call: get_proposal, expect: { status: rejected, message: Not before the freeze ends. } }
      - { call: apply_change, expect: { status: rejected, ran: [] } }

  - name: a withdrawn change cannot be approved
    steps:
      - *widen
      - { call: withdraw_change, expect: { status: void, code: CANCELLED } }
      - { approve: operator, expect: { code: ALREADY_DECIDED } }

  - name: there is no rollback before a change
    steps:
      - { call: get_policy, expect: { withheld: [propose_rollback, close_case], result: { version: v1 } } }

  - name: a rollback needs its own approval, and works once
    steps:
      - *widen
      - approve: operator
      - call: apply_change
      - replies: { settings.get: { version: v2, settings: { rollback_window_minutes: 45 } } }
        call: propose_rollback
        args: { reason: Canaries are quick again. }
        expect: { status: pending, show: { before: 45, after: 30 } }
      - { call: apply_change, expect: { code: APPROVAL_REQUIRED } }
      - approve: operator
      - { call: apply_change, expect: { ran: [{ args: { value: 45 } }, { pin: v2, args: { value: 30 } }] } }
      - replies: { settings.get: { version: v3, settings: *settings } }
        call: propose_rollback
        args: { reason: Once more to be sure. }
        expect: { code: NOTHING_TO_ROLL_BACK }

  - name: a rollback does not bring back a value that is out of range
    replies: { settings.get: { version: v1, settings: { rollback_window_minutes: 5 } } }
    steps:
      - *widen
      - approve: operator
      - call: apply_change
      - replies: { settings.get: { version: v2, settings: { rollback_window_minutes: 45 } } }
        call: propose_rollback
        args: { reason: Canaries are quick again. }
        expect: { code: OUT_OF_RANGE }

  - name: a write with no answer blocks further changes until a person resolves it
    steps:
      - *widen
      - approve: operator
      - { hangs: [settings.set], call: apply_change, expect: { status: unknown, withheld: [propose_change] } }
      - { resolve: failed, expect: { status: failed, offered: [propose_change] } }

  - name: an approver who has lost the role no longer counts
    steps:
      - { <<: *widen, people: { second: [operator] } }
      - approve: second
      - { people: { second: [] }, call: apply_change, expect: { status: void, code: NOT_ALLOWED, ran: [] } }

  - name: with only the read bound, the agent can preview and is told what is missing
    unbound: [settings.set]
    steps:
      - call: list_capabilities
        expect: { offered: [get_policy, preview_change], result: { not_set_up: [propose_change, propose_rollback] } }

  - name: closing the case voids a grant
    steps:
      - *widen
      - approve: operator
      - { call: close_case, by: operator }
      - expect: { status: void, phase: closed, withheld: [apply_change] }
