//! Tests of managers.
