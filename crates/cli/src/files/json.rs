//! Walks a JSON object in place, in constant memory however many members it has.

use anyhow::{Context as _, Result, ensure};
use serde::{
    Deserialize, Deserializer as _,
    de::{Error as _, MapAccess, Visitor},
};
use serde_json::value::RawValue;
use std::fmt;

/// The longest name or record that is parsed into memory.
const MAX_ITEM_BYTES: usize = 1 << 16;

pub const INVALID: &str = "the header is not valid";

pub fn for_each_member<'a>(
    object: &'a [u8],
    mut visit: impl FnMut(String, &'a RawValue) -> Result<()>,
) -> Result<()> {
    let mut outcome = Ok(());
    let mut parser = serde_json::Deserializer::from_slice(object);
    let parsed = parser.deserialize_map(Members(|key, value| {
        outcome = parse(key).and_then(|key| visit(key, value));
        outcome.is_ok()
    }));
    outcome?;
    parsed.and_then(|()| parser.end()).with_context(|| format!("{INVALID} JSON"))
}

pub fn parse<'a, T: Deserialize<'a>>(item: &'a RawValue) -> Result<T> {
    let bytes = item.get().len();
    ensure!(
        bytes <= MAX_ITEM_BYTES,
        "a name or record of {bytes} bytes is over the limit of {MAX_ITEM_BYTES}"
    );
    serde_json::from_str(item.get()).context(INVALID)
}

/// Hands each member to a function, until it returns false.
struct Members<F>(F);

impl<'a, F: FnMut(&'a RawValue, &'a RawValue) -> bool> Visitor<'a> for Members<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<(), M::Error> {
        while let Some((key, value)) = map.next_entry()? {
            if !self.0(key, value) {
                return Err(M::Error::custom("stopped"));
            }
        }
        Ok(())
    }
}
