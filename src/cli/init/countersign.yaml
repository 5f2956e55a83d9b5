# Countersign's configuration. Every key is optional, and an edit takes effect without a restart.
# `countersign check` finds mistakes, and `countersign schema config` prints a schema for your editor.

# What a person must show to approve: `passkey`, or `login`, which an agent that drives your browser could show too.
proof: passkey

# How long a call waits for a person before it answers `pending`. The same call sent again goes on waiting.
wait: 50s

# The MCP servers to guard. Each is served at /mcp/servers/NAME, and by `countersign mcp --server NAME`.
# A server gets PATH and its own `env`, and nothing else. ${NAME} reads the gate's environment.
servers:
#  files:
#    command: [npx, -y, "@modelcontextprotocol/server-filesystem", ./notes]
#    unlisted: ask                  # for every tool that is not named below: allow, ask or deny
#    tools:
#      "read_*": allow              # passed on, and recorded
#      "list_*": allow
#      move_file: deny              # hidden, and refused
#      write_file:                  # waits for a person, who sees a diff
#        observe: { op: read_text_file, args: { path: args.path }, as: file, optional: true }
#        pin: "has(seen.file) ? seen.file.text : null"
#        show: { changes: "diff(has(seen.file) ? seen.file.text : '', args.content)" }
#        approve: { by: operator }
#  tracker:
#    url: https://mcp.example.com/mcp
#    headers: { Authorization: "Bearer ${TRACKER_TOKEN}" }
#    unlisted: allow                # watch only; `countersign suggest` then drafts rules from what was used
