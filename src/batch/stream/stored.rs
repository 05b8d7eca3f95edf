//! Storing a stream's cursor, and refusing any that a stream cannot have made.

use super::StreamCursor;
use super::cursor::Part;
use super::schedule::Settings;
use crate::batch::error::{BatchError, Result};
use crate::batch::version::Version1;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use std::collections::HashSet;

#[derive(Serialize, Deserialize)]
#[serde(rename = "StreamCursor", deny_unknown_fields)]
struct Stored {
    version: Version1,
    stream: Settings,
    epoch: u64,
    buffers: usize,
    handover: u64,
    backlog: Vec<Part>,
    next: usize,
}

impl Serialize for StreamCursor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { settings: stream, epoch, buffers, handover, next, .. } = *self;
        let backlog = self.backlog.iter().collect();
        Stored { version: Version1, stream, epoch, buffers, handover, backlog, next }
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for StreamCursor {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        checked(Stored::deserialize(deserializer)?).map_err(Error::custom)
    }
}

fn checked(stored: Stored) -> Result<StreamCursor> {
    let Stored { stream, epoch, buffers, handover, backlog, next, .. } = stored;
    let settings = stream.checked()?;
    // Whatever the first world size was, it lay between these.
    let fewest = Settings { world_size: 1, ..settings }.buffers();
    let most = if settings.shuffle.is_some() { fewest + settings.chunks } else { fewest };
    let expected = format_args!("from {fewest} to {most}");
    BatchError::require(
        (fewest..=most).contains(&buffers),
        "number of buffers",
        buffers,
        expected,
    )?;
    let end = buffers + settings.world_size;
    BatchError::require(next < end, "next buffer", next, format_args!("below {end}"))?;
    let mut seen = HashSet::new();
    for part in &backlog {
        let is_behind = part.buffer < next.min(buffers) && seen.insert(part.buffer);
        BatchError::require(
            is_behind,
            "buffer in the backlog",
            part.buffer,
            "there once, and before the next",
        )?;
        let is_partial = part.used < part.rows.max(1);
        let expected = format_args!("below the buffer's {}", part.rows);
        BatchError::require(is_partial, "number of used rows", part.used, expected)?;
    }
    Ok(StreamCursor {
        settings,
        epoch,
        buffers,
        handover,
        backlog: backlog.into_iter().collect(),
        next,
    })
}
