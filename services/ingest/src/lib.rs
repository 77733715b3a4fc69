//! Accepts imports and cuts them into chunks.
