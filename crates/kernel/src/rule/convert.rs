//! JSON to CEL and back. By hand, because serde makes every positive integer a `uint`, and then `5 - 7` overflows.

use std::{collections::HashMap, sync::Arc};

use cel::{Value as Cel, objects::Key};
use serde_json::Value;

use crate::{Object, Time};

/// Leaves a rule room to wrap the deepest arguments, and a record room to wrap the rule's value.
const MAX_DEPTH: usize = crate::json::MAX_DEPTH + 32;

pub(crate) fn from_json(value: &Value) -> Cel {
    match value {
        Value::Null => Cel::Null,
        Value::Bool(value) => Cel::Bool(*value),
        Value::Number(number) => (number.as_i64().map(Cel::Int))
            .or_else(|| number.as_u64().map(Cel::UInt))
            .unwrap_or_else(|| number.as_f64().map_or(Cel::Null, Cel::Float)),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => Cel::List(Arc::new(items.iter().map(from_json).collect())),
        Value::Object(object) => from_object(object),
    }
}

pub(crate) fn from_object(object: &Object) -> Cel {
    map_of(object.iter().map(|(key, value)| (key.as_str(), from_json(value))))
}

pub(crate) fn map_of<'a>(entries: impl IntoIterator<Item = (&'a str, Cel)>) -> Cel {
    entries.into_iter().collect::<HashMap<&str, Cel>>().into()
}

pub(crate) fn timestamp(time: Time) -> Cel {
    chrono::DateTime::from_timestamp_millis(time.0).map_or(Cel::Null, |time| Cel::Timestamp(time.fixed_offset()))
}

fn key_text(key: &Key) -> String {
    match key {
        Key::String(text) => text.as_str().to_owned(),
        other => other.to_string(),
    }
}

pub(super) fn to_json(value: &Cel, depth: usize) -> Result<Value, String> {
    if depth > MAX_DEPTH {
        return Err(format!("it gave a value that nests more than {MAX_DEPTH} levels deep"));
    }
    let to_json = |inner| to_json(inner, depth + 1);
    Ok(match value {
        Cel::Null => Value::Null,
        Cel::Bool(value) => (*value).into(),
        Cel::Int(value) => (*value).into(),
        Cel::UInt(value) => (*value).into(),
        Cel::Float(value) => (*value).into(),
        Cel::String(text) => text.as_str().into(),
        Cel::Timestamp(time) => Time(time.timestamp_millis()).to_string().into(),
        Cel::Duration(length) => format!("{}s", length.as_seconds_f64()).into(),
        Cel::List(items) => Value::Array(items.iter().map(to_json).collect::<Result<_, _>>()?),
        Cel::Map(map) => {
            let entries = map.map.iter().map(|(key, value)| Ok((key_text(key), to_json(value)?)));
            let mut object = entries.collect::<Result<Object, String>>()?;
            object.sort_keys();
            Value::Object(object)
        }
        other => return Err(format!("it gave a {}, which JSON cannot hold", other.type_of())),
    })
}
