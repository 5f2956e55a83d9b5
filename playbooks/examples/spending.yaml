# Teams' monthly limits. Bind `budget.get` (read) and `budget.set` (write) to `settings: ./budget.toml`, a file with
# `ceiling = 20000` and, under `[limits]`, one whole number for each team.
playbook: spending
about: Change a team's monthly spending limit.
input: { team: { type: string, maxLength: 128 } }
phases: [open, closed]
tools:
  get_budget:
    about: The ceiling and each team's limit.
    observe: budget.get
  set_limit:
    about: Ask finance for a new monthly limit for this case's team. It runs when they approve.
    args:
      limit: { type: integer, minimum: 0 }
    observe: budget.get
    pin: seen.version
    require:
      UNKNOWN_TEAM:
        that: "'limits.' + input.team in seen.settings"
        else: This team has no limit to change.
      OVER_CEILING:
        that: args.limit <= seen.settings.ceiling
        else: That is more than any team may spend.
        offer: "[seen.settings.ceiling]"
      MORE_THAN_DOUBLE:
        that: args.limit <= 2 * seen.settings['limits.' + input.team]
        else: A limit can at most double in one step.
        offer: "[2 * seen.settings['limits.' + input.team]]"
    show: { before: "seen.settings['limits.' + input.team]", after: args.limit }
    approve: { by: finance, within: 24h }
    do: { op: budget.set, args: { key: "'limits.' + input.team", value: args.limit } }
    then: closed
