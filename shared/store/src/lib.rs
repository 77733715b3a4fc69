//! Keeps the originals.
