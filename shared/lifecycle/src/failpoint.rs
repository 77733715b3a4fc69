/// A named point between two durable steps.
///
/// A debug build exits here, with no clean-up, if `LONGSHORE_FAILPOINT` names it. In a release build this is empty.
#[inline]
pub fn failpoint(name: &str) {
    #[cfg(debug_assertions)]
    if std::env::var("LONGSHORE_FAILPOINT").is_ok_and(|chosen| chosen == name) {
        tracing::error!(name, "failpoint reached");
        std::process::exit(86);
    }
    #[cfg(not(debug_assertions))]
    let _ = name;
}
