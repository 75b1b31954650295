//! `fix`, through the binary.
