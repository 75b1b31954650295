//! `formats`, through the binary.
