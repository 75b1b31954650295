# Written from its documentation and issue tracker; never run by us.
channels:
  antigravity:
    command: agy
    # It reads standard input only when there is no --print, which takes the prompt as its value.
    review_flags: [--mode, plan, --sandbox]
    reserved_flags: [-p, --print, --prompt, --dangerously-skip-permissions]
    auth:
      recovery: run `agy` and sign in
    install: install the Antigravity CLI (agy)
    focus: architecture, consistency with the surrounding code, and effects across files
