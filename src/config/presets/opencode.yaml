# No edit_flags: inside a repository it runs that repository's plugins, even with --pure.
channels:
  opencode:
    command: opencode run
    review_flags: [--pure, --format, json, --title, review, --dir, "{{neutral_cwd}}"]
    env:
      OPENCODE_PERMISSION: '{"*":"deny"}'
      OPENCODE_DB: ":memory:"
    auth:
      recovery: opencode auth login
    install: npm install -g opencode-ai
