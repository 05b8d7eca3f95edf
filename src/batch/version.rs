//! The `version` field of the stored types that have only one format.

use serde::{Deserialize, Serialize};

/// Format 1. A later format gets a type of its own, and this one stays readable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub(super) struct Version1;

impl From<Version1> for u32 {
    fn from(Version1: Version1) -> u32 {
        1
    }
}

impl TryFrom<u32> for Version1 {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        match version {
            1 => Ok(Self),
            _ => Err(format!("unknown format version {version}: this release reads version 1")),
        }
    }
}
