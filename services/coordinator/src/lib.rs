//! Moves imports through their states and publishes their events.
