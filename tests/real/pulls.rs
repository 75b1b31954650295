//! Real `gh`, against the stand-in for GitHub.
