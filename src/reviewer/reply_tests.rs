//! Replies as models really write them.
