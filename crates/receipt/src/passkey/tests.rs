use serde::Deserialize;

use super::*;

const ORIGIN: &str = "https://example.org";

#[derive(Deserialize)]
struct Vectors {
    vectors: Vec<Vector>,
}

#[derive(Deserialize)]
struct Vector {
    name: String,
    key: String,
    challenge: String,
    assertion: Assertion,
}

fn vectors() -> Vec<Vector> {
    serde_json::from_str::<Vectors>(include_str!("vectors.json")).unwrap().vectors
}

impl Vector {
    fn check(&self, assertion: &Assertion, origin: &str) -> Result<(), PasskeyError> {
        self.key.parse::<Passkey>()?.verify(assertion, &hex::decode(&self.challenge).unwrap(), origin)
    }
}

#[test]
fn every_signature_of_the_specification_holds_and_only_verified_unframed_ones_pass() {
    assert_eq!(vectors().len(), 12);
    for vector in vectors() {
        let expected = match vector.name.as_str() {
            "packed-es256" | "tpm-es256" | "none-es256-long-credential-id" => Ok(()),
            "none-es256-crossOrigin" | "none-es256-topOrigin" => Err(PasskeyError::Origin),
            _ => Err(PasskeyError::Unverified),
        };
        assert_eq!(vector.check(&vector.assertion, ORIGIN), expected, "{}", vector.name);
    }
}

#[test]
fn a_changed_bit_in_any_part_breaks_the_signature() {
    let flip = |text: &str| {
        let mut bytes = BASE64.decode(text).unwrap();
        bytes[32] ^= USER_VERIFIED;
        BASE64.encode(bytes)
    };
    for vector in vectors() {
        let whole = || vector.assertion.clone();
        for changed in [
            Assertion { authenticator_data: flip(&whole().authenticator_data), ..whole() },
            Assertion { client_data: flip(&whole().client_data), ..whole() },
            Assertion { signature: flip(&whole().signature), ..whole() },
        ] {
            assert_eq!(vector.check(&changed, ORIGIN), Err(PasskeyError::Signature), "{}", vector.name);
        }
    }
}

#[test]
fn an_assertion_holds_for_no_other_challenge_or_origin() {
    for vector in vectors() {
        let key: Passkey = vector.key.parse().unwrap();
        assert_eq!(key.verify(&vector.assertion, &[0; 32], ORIGIN), Err(PasskeyError::Challenge));
        for origin in ["https://example.org:8443", "http://example.org", "https://example.com"] {
            assert_eq!(vector.check(&vector.assertion, origin), Err(PasskeyError::Origin));
        }
    }
}

#[test]
fn a_key_is_read_only_under_its_own_algorithm() {
    for vector in vectors() {
        let (own, der) = vector.key.split_once(':').unwrap();
        for algorithm in ["es256", "eddsa", "rs256", "none"] {
            assert_eq!(format!("{algorithm}:{der}").parse::<Passkey>().is_ok(), algorithm == own);
        }
    }
    let small_order = [&ED25519_PREFIX[..], &[1], &[0; 31]].concat();
    assert!(format!("eddsa:{}", BASE64.encode(small_order)).parse::<Passkey>().is_err());
}
