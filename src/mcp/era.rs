//! MCP's two eras. Up to 2025-11-25 a client opens with `initialize`; from 2026-07-28 each request says who sends it.

use base64::{Engine as _, engine::general_purpose::STANDARD};
use serde_json::{Value, json};

use super::Members;

pub const MODERN: &str = "2026-07-28";
pub const LATEST_LEGACY: &str = "2025-11-25";
pub const LEGACY: [&str; 4] = [LATEST_LEGACY, "2025-06-18", "2025-03-26", "2024-11-05"];

pub const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
pub const SERVER_KEY: &str = "io.modelcontextprotocol/serverInfo";
pub const SUBSCRIPTION_KEY: &str = "io.modelcontextprotocol/subscriptionId";

pub const VERSION_HEADER: &str = "mcp-protocol-version";
pub const METHOD_HEADER: &str = "mcp-method";
pub const NAME_HEADER: &str = "mcp-name";
pub const SESSION_HEADER: &str = "mcp-session-id";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Era {
    Legacy,
    Modern,
}

impl Era {
    /// Adds what this era requires of a method's result, where the result lacks it.
    pub fn complete(self, method: &str, result: String) -> String {
        if self == Self::Legacy {
            return result;
        }
        let Ok(members) = Members::parse(&result) else { return result };
        let is_cacheable = method.ends_with("/list") || matches!(method, "server/discover" | "resources/read");
        // What a caller may see depends on who they are and can change at any moment.
        let caching = [("ttlMs", "0"), ("cacheScope", r#""private""#)].into_iter().filter(|_| is_cacheable);
        let kind = [("resultType", r#""complete""#)].into_iter().filter(|(key, _)| members.raw(key).is_none());
        let kept = members.iter().filter(|(key, _)| !(is_cacheable && matches!(*key, "ttlMs" | "cacheScope")));
        super::object(kept.chain(kind).chain(caching))
    }
}

/// How the gate names itself, as a server and as a client.
pub fn implementation() -> Value {
    json!({ "name": "countersign", "title": "Countersign", "version": env!("CARGO_PKG_VERSION") })
}

/// The parameter that a modern request repeats in its `Mcp-Name` header.
pub fn named_by(method: &str) -> Option<&'static str> {
    match method {
        "tools/call" | "prompts/get" => Some("name"),
        "resources/read" => Some("uri"),
        _ => None,
    }
}

/// A header's value, unwrapped if it was sent as `=?base64?…?=`.
pub fn from_header(value: &str) -> Option<String> {
    match value.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) {
        Some(encoded) => String::from_utf8(STANDARD.decode(encoded).ok()?).ok(),
        None => Some(value.to_owned()),
    }
}
