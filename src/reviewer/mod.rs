//! The reviewer module.
