//! How a file is laid out: settled once, from its start, so that no two chunks read differently.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Layout {}
