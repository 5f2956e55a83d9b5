# Changes one value of a release policy at a time. Bind both operations to the same file:
#
#   operations:
#     settings.get: { read: { settings: ./release.yaml } }
#     settings.set: { write: { settings: ./release.yaml } }
#
# A setting that no rule below names can take any value of its present type, with approval.
playbook: release-policy
about: Change one value of the release policy, with a person's approval, and roll it back the same way.
title: "'Release policy' + (input.topic == '' ? '' : ': ' + input.topic)"
input:
  topic: { type: string, maxLength: 120, default: "", description: What this change is about. }
phases: [open, closed]

panels:
  policy: { title: The policy now, op: settings.get }

tools:
  list_capabilities:
    title: List capabilities
    about: >
      Start here. Says what you can do in this case, what only a person can do, and which changes are always denied.
    observe: { op: settings.get, as: policy, optional: true }
    result:
      settings: "has(reply.policy) ? keys(reply.policy.settings) : []"
      you_can: >
        ['read the policy', 'preview a change', 'propose a change or its rollback', 'follow or withdraw your proposal',
         'apply it within 30 seconds of its approval', 'run the drill', 'verify and export the receipt']
      only_a_person_can: "['approve, edit or reject a proposal', 'close the case']"
      always_denied: >
        ['turning signed_artifacts off', 'rollback_window_minutes outside 15 to 240', 'required_approvals outside 1 to 5',
         'canary_percent outside 1 to 50', 'adding or removing a setting, or changing its type']
      not_set_up: unbound

  get_policy:
    title: Read the policy
    about: The policy's settings and its version. Nested keys are joined by dots.
    observe: settings.get

  preview_change:
    title: Preview a change
    about: >
      Check a change against the rules and see its diff. Changes nothing and asks nobody. A refusal here is the one
      that propose_change would get.
    args:
      key: &key { type: string, maxLength: 200, description: A setting's name as get_policy gives it. }
      value: &value { type: [boolean, number, string], maxLength: 1000, description: The new value in the present type. }
    observe: settings.get
    require: &rules
      UNKNOWN_SETTING:
        that: args.key in seen.settings
        else: The policy has no such setting, and this tool adds none.
        offer: keys(seen.settings)
      WRONG_TYPE:
        that: >
          type(args.value) == type(seen.settings[args.key])
          || (type(args.value) == int && type(seen.settings[args.key]) == double)
        else: The new value must have the same type as the present one.
        hint: Read the policy, and send a number as a number and true or false without quotes.
      PROTECTED_SETTING:
        that: args.key != 'signed_artifacts' || args.value == true
        else: Signed artifacts cannot be turned off, with or without approval.
        hint: Do not look for another way. Tell the person you work for that the policy forbids it.
      WINDOW_OUT_OF_RANGE:
        that: args.key != 'rollback_window_minutes' || (args.value >= 15 && args.value <= 240)
        else: The rollback window must be from 15 to 240 minutes.
        offer: "[args.value < 15 ? 15 : 240]"
      APPROVALS_OUT_OF_RANGE:
        that: args.key != 'required_approvals' || (args.value >= 1 && args.value <= 5)
        else: A release needs from 1 to 5 approvals.
        offer: "[args.value < 1 ? 1 : 5]"
      CANARY_OUT_OF_RANGE:
        that: args.key != 'canary_percent' || (args.value >= 1 && args.value <= 50)
        else: The canary must take from 1 to 50 percent of traffic.
        offer: "[args.value < 1 ? 1 : 50]"
      NO_CHANGE:
        that: args.value != seen.settings[args.key]
        else: The setting already has that value.
        hint: There is nothing to do.
    result:
      version: reply.version
      before: reply.settings[args.key]
      after: args.value
      diff: >
        diff('%s: %s'.format([args.key, reply.settings[args.key]]), '%s: %s'.format([args.key, args.value]))
    next: The rules allow this change. Call propose_change to ask a person for it.

  propose_change:
    title: Change a setting
    about: >
      Ask a person to approve one new value. A forbidden value is denied at once, and nobody is asked. Approval changes
      nothing by itself: call apply_change within 30 seconds of it. It is void if the policy changes first.
    args:
      key: *key
      value: *value
      reason: &reason { type: string, minLength: 8, maxLength: 1000, description: Why it is needed. The approver reads this. }
    observe: settings.get
    pin: seen.version
    require: *rules
    show:
      setting: args.key
      before: seen.settings[args.key]
      after: args.value
      policy_version: seen.version
    approve: { by: operator, hold: 30s }
    do: { op: settings.set, args: { key: args.key, value: args.value } }
    next: The policy has changed. propose_rollback can undo it.

  propose_rollback:
    title: Roll the last change back
    about: >
      Ask a person to approve undoing the last change that this case applied. It is gated like any change, and is
      applied with apply_change.
    when: has(last.propose_change)
    otherwise: This case has applied no change yet.
    args:
      reason: *reason
    observe: settings.get
    pin: seen.version
    require:
      NOTHING_TO_ROLL_BACK:
        that: seen.settings[?last.propose_change.setting] == optional.of(last.propose_change.after)
        else: The setting no longer has the value that this case gave it.
        hint: Read the policy, and use propose_change if another value is needed.
      PROTECTED_SETTING:
        that: last.propose_change.setting != 'signed_artifacts'
        else: Rolling this back would turn signed artifacts off.
        hint: Do not look for another way. Tell the person you work for that the policy forbids it.
      OUT_OF_RANGE:
        that: >
          [['rollback_window_minutes', 15, 240], ['required_approvals', 1, 5], ['canary_percent', 1, 50]].all(limit,
            last.propose_change.setting != limit[0]
            || (last.propose_change.before >= limit[1] && last.propose_change.before <= limit[2]))
        else: The earlier value is outside what the policy allows.
        hint: Use propose_change with a value that is allowed.
    show:
      setting: last.propose_change.setting
      before: last.propose_change.after
      after: last.propose_change.before
      policy_version: seen.version
    approve: { by: operator, hold: 30s }
    do: { op: settings.set, args: { key: last.propose_change.setting, value: last.propose_change.before } }

  apply_change:
    as: execute
    title: Apply
    about: >
      Apply an approved change or rollback, once. Send the proposal's id and the digest of the approved revision. If a
      person edited it, read what changed first. Sending this again returns the first result.

  withdraw_change:
    as: withdraw
    title: Withdraw

  run_drill:
    title: Run the drill
    about: >
      Try the gate's own boundary on scratch cases, such as applying without approval or replaying a grant, and get
      each real refusal. It touches no real system and takes a second or two.
    do: drill.run

  verify_receipt:
    title: Verify the receipt
    about: >
      The gate's own check of this case's receipt: whether it is intact, authorised and replayed, and what ran with
      whose approval. For proof that does not rest on the gate, export it and run `countersign verify`.
    observe: receipts.verify

  export_receipt:
    title: Export the receipt
    about: This case's signed receipt and its address. One larger than 64 KiB is given by its address alone.
    observe: receipts.export

  close_case:
    title: Close the case
    about: End the case. Whatever is still waiting becomes void.
    human: true
    then: closed
