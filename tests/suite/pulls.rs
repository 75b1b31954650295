//! `pulls`, through the binary.
