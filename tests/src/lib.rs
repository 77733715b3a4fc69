//! Black-box tests on real servers.
