people: { security: [security] }
replies:
  access.get: { version: v1, settings: { members.ci: read, members.operator: read } }
cases:
  - name: a change of level needs both approvals
    steps:
      - { call: set_level, args: { member: ci, level: write } }
      - { approve: operator, expect: { status: pending, ran: [] } }
      - { approve: security, expect: { status: done, ran: [{ args: { key: members.ci, value: write } }] } }
  - name: an agent cannot raise its own sponsor
    steps:
      - { call: set_level, args: { member: operator, level: write }, expect: { code: OWN_ACCESS } }
  - name: nobody is made an administrator, not even by an edit
    steps:
      - { call: set_level, args: { member: ci, level: write } }
      - { edit: { level: admin }, expect: { code: NO_NEW_ADMINS } }
  - name: a stranger is not added
    steps:
      - { call: set_level, args: { member: nobody, level: read }, expect: { code: UNKNOWN_MEMBER, alternatives: [ci, operator] } }
