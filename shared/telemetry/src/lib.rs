//! A process's logs, metrics and traces.
