# Written from its documentation; never run by us.
channels:
  antigravity:
    command: agy
    review_flags: [--print, --sandbox]
    reserved_flags: [-p, --dangerously-skip-permissions]
    auth:
      recovery: run `agy` and sign in
    install: install the Antigravity CLI (agy)
    focus: architecture, consistency with the surrounding code, and effects across files
