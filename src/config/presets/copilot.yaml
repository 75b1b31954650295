# No edit_flags: it can write into .git, and runs a trusted repository's hooks.
channels:
  copilot:
    command: copilot
    review_flags: [
      --output-format, json, -s, --no-auto-update, --no-ask-user, --no-custom-instructions,
      --disable-builtin-mcps, --disable-client-telemetry, --available-tools=none,
    ]
    reserved_flags: [--silent, --allow-all, --allow-all-tools, --yolo]
    auth:
      recovery: copilot login
    install: npm install -g @github/copilot
