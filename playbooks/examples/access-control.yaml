# People's levels of access. Bind `access.get` (read) and `access.set` (write) to `settings: ./access.yaml`, a file
# such as `members: { ci: write, docs-bot: read }`.
playbook: access-control
about: Change one member's level of access, with two approvals.
phases: [open, closed]
tools:
  get_access:
    about: Each member's level.
    observe: access.get
  set_level:
    about: Ask an operator and someone from security to change a member's level. It runs when both have approved.
    args:
      member: { type: string, maxLength: 128 }
      level: { enum: [none, read, write, admin] }
    observe: access.get
    pin: seen.version
    require:
      UNKNOWN_MEMBER:
        that: "'members.' + args.member in seen.settings"
        else: There is no such member.
        offer: keys(seen.settings).filter(key, key.startsWith('members.')).map(key, key.substring(8))
      OWN_ACCESS:
        that: args.member != caller
        else: Nobody changes their own access, or has their agent do it.
      NO_NEW_ADMINS:
        that: args.level != 'admin'
        else: Administrators are not made through this gate.
        offer: "['write']"
    show: { member: args.member, before: "seen.settings['members.' + args.member]", after: args.level }
    approve: { by: [operator, security] }
    do: { op: access.set, args: { key: "'members.' + args.member", value: args.level } }
  close:
    about: End the case.
    human: true
    then: closed
