//! A real fixer, against the stand-in for its model.
