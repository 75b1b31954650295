# One of mmr's built-in channels. It reads the repository, not the prompt.
channels:
  doc-conformance:
    command: scaffold observe audit
    review_flags: [--profile=full, --scope=all, --output-mode=mmr-findings]
    cwd: .
    install: npm install -g @zigrivers/scaffold
    focus: whether the code agrees with the project's documentation
