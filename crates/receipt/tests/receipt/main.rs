//! The verifier against honest receipts, forged ones and noise.
#![cfg(test)]

mod authorised;
mod forgery;
mod fuzz;
mod honest;
mod standing;
mod tampering;
