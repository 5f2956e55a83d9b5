//! The formats in which a case is kept and handed over, and their verifier. Nothing here does I/O.

mod receipt;
mod record;

pub use receipt::{PublicKey, Receipt, VerifyError};
pub use record::{Body, Chain, FORMAT, Header, Record};
