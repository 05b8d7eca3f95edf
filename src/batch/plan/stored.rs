//! A cursor's stored formats. Version 1 is written where it is enough, so older releases read it.

use super::Cursor;
use super::cursor::Handover;
use super::settings::{Sampling, Settings};
use serde::de::{Error, MapAccess, SeqAccess, Visitor, value::MapAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;

const FIELDS: &[&str] = &["version", "plan", "epoch", "batches", "order"];

#[derive(Serialize, Deserialize)]
#[serde(rename = "Cursor", deny_unknown_fields)]
struct Stored {
    version: u32,
    plan: Settings,
    epoch: u64,
    batches: usize,
    /// Version 2 adds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    order: Option<Order>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Order {
    sampling: Sampling,
    handover: Option<Handover>,
}

impl Serialize for Cursor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { plan, sampling, epoch, batches, handover } = *self;
        let order = Some(Order { sampling, handover }).filter(|order| *order != Order::default());
        let version = if order.is_some() { 2 } else { 1 };
        Stored { version, plan, epoch, batches, order }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Cursor {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { version, plan, epoch, batches, order } =
            deserializer.deserialize_struct("Cursor", FIELDS, Fields)?;
        let Order { sampling, handover } = match (known(version)?, order) {
            (1, None) => Order::default(),
            (2, Some(order)) => order,
            _ => {
                return Err(Error::custom("format version 2, and no other, has the field `order`"));
            }
        };
        Self { plan, sampling, epoch, batches, handover }.checked().map_err(Error::custom)
    }
}

fn known<E: Error>(version: u32) -> Result<u32, E> {
    let unknown = format_args!("unknown format version {version}: this release reads 1 and 2");
    if matches!(version, 1 | 2) { Ok(version) } else { Err(E::custom(unknown)) }
}

/// In a format without names, only the version says how many fields follow.
struct Fields;

impl<'de> Visitor<'de> for Fields {
    type Value = Stored;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a cursor")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Stored, A::Error> {
        Stored::deserialize(MapAccessDeserializer::new(map))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Stored, A::Error> {
        let missing = |place: usize| Error::missing_field(FIELDS[place]);
        let version = known(fields.next_element()?.ok_or_else(|| missing(0))?)?;
        Ok(Stored {
            version,
            plan: fields.next_element()?.ok_or_else(|| missing(1))?,
            epoch: fields.next_element()?.ok_or_else(|| missing(2))?,
            batches: fields.next_element()?.ok_or_else(|| missing(3))?,
            order: if version == 2 { fields.next_element()?.flatten() } else { None },
        })
    }
}
