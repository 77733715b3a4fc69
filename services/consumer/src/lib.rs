//! Stages and commits chunks.
