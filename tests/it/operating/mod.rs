//! What operators use: the system route, metrics, traces, `doctor`, deployment files and the manual.
