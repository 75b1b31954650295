//! `audit`, through the binary.
