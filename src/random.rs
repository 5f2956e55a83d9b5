//! Unguessable values, from the operating system.

pub fn bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    #[expect(clippy::expect_used, reason = "with no randomness the gate can make no safe token, salt or key")]
    getrandom::fill(&mut bytes).expect("the operating system gives random bytes");
    bytes
}

/// 128 bits in hex.
pub fn nonce() -> String {
    hex::encode(bytes::<16>())
}
