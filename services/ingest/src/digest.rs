//! Hashes as text.

use sha2::{Digest, Sha256};

/// Short enough to index, whatever it stands for.
pub fn digest(value: &impl serde::Serialize) -> String {
    hex(&Sha256::digest(serde_json::to_vec(value).unwrap_or_default()))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
