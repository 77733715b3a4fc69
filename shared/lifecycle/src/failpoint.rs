/// A named point between two durable steps.
///
/// A debug build exits here, with no clean-up, if `LONGSHORE_FAILPOINT` names it. In a release build this is empty.
#[inline]
pub fn failpoint(name: &str) {
    if cfg!(debug_assertions) && std::env::var("LONGSHORE_FAILPOINT").is_ok_and(|chosen| chosen == name) {
        tracing::error!(name, "failpoint reached");
        std::process::exit(86);
    }
}
