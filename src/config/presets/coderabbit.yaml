# Written from its documentation; never run by us.
channels:
  coderabbit:
    command: coderabbit review
    review_flags: [--agent, --base, main]
    prompt_delivery: repository
    timeout: 1800
    auth:
      recovery: coderabbit auth login
    install: install the CodeRabbit CLI
