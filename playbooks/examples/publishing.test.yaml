people: { editor: [editor] }
replies:
  site.get: { version: v1, settings: { visibility: private, legal_review_done: true } }
cases:
  - name: an editor's approval publishes the site
    steps:
      - { call: set_visibility, args: { visibility: public }, expect: { show: { before: private, after: public } } }
      - { approve: operator, expect: { code: NOT_ALLOWED } }
      - { approve: editor, expect: { status: done, ran: [{ args: { key: visibility, value: public } }] } }
  - name: nothing is public before its legal review
    replies: { site.get: { version: v1, settings: { visibility: private, legal_review_done: false } } }
    steps:
      - { call: set_visibility, args: { visibility: public }, expect: { code: NO_LEGAL_REVIEW, alternatives: [staff] } }
      - { call: set_visibility, args: { visibility: staff }, expect: { status: pending } }
