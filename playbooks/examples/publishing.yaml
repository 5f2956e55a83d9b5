# Who can see a site. Bind `site.get` (read) and `site.set` (write) to `settings: ./site.json`, a file such as
# { "visibility": "private", "legal_review_done": true }.
playbook: publishing
about: Widen or narrow who can see a site.
phases: [open, closed]
tools:
  get_site:
    about: Who can see the site now.
    observe: site.get
  set_visibility:
    about: Ask an editor to change who can see the site. It runs when they approve.
    args:
      visibility: { enum: [private, staff, public] }
    observe: site.get
    pin: seen.version
    require:
      NO_LEGAL_REVIEW:
        that: args.visibility != 'public' || seen.settings.legal_review_done
        else: The site cannot be public before its legal review is done.
        offer: "['staff']"
    show: { before: seen.settings.visibility, after: args.visibility }
    approve: { by: editor }
    do: { op: site.set, args: { key: "'visibility'", value: args.visibility } }
  close:
    about: End the case.
    human: true
    then: closed
