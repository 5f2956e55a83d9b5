input: { team: search }
people: { finance: [finance] }
replies:
  budget.get: { version: v1, settings: { ceiling: 20000, limits.search: 4000, limits.video: 15000 } }
cases:
  - name: finance can approve the next morning, and that ends the case
    steps:
      - { call: set_limit, args: { limit: 8000 } }
      - { wait: 16h, approve: finance, expect: { phase: closed, ran: [{ args: { key: limits.search, value: 8000 } }] } }
  - name: a limit at most doubles
    steps:
      - { call: set_limit, args: { limit: 8001 }, expect: { code: MORE_THAN_DOUBLE, alternatives: [8000] } }
  - name: no team passes the ceiling
    input: { team: video }
    steps:
      - { call: set_limit, args: { limit: 20001 }, expect: { code: OVER_CEILING } }
  - name: a team with no limit gets none
    input: { team: other }
    steps:
      - { call: set_limit, args: { limit: 1 }, expect: { code: UNKNOWN_TEAM } }
