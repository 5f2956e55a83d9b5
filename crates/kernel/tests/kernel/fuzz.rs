//! The playbook loader on damaged playbooks. Each either loads or is refused with its place, and none panics.

use countersign_kernel::{Playbook, yaml::Source};
use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed},
};

use crate::stage::{REFUND, text};

const PIECES: &[&str] = &[
    "",
    ":",
    "- ",
    "\n",
    "\r",
    "\t",
    "  ",
    "{",
    "}",
    "[",
    "]",
    "'",
    "\"",
    "#",
    "&a ",
    "*a",
    "<<: ",
    "!!binary ",
    "|",
    ">",
    "---\n",
    "? ",
    "~",
    "é",
    "\u{feff}",
    "\0",
    "1e999",
    "(",
    ")",
    ".",
    ".all(x, ",
    " ? ",
    "$ref: '#'",
    "every: 1s\n    ",
    "as: execute\n    ",
];

proptest! {
    // PROPTEST_CASES makes it longer.
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_damaged_playbook_loads_or_is_refused_with_its_place(cuts in prop::collection::vec((any::<Index>(), 0..6_usize, select(PIECES)), 1..4)) {
        let mut chars: Vec<char> = text(REFUND).chars().collect();
        for (place, length, piece) in cuts {
            let start = place.index(chars.len());
            chars.splice(start..(start + length).min(chars.len()), piece.chars());
        }
        if let Err(error) = Playbook::load(&Source::new("shop.yaml", &String::from_iter(chars))) {
            prop_assert!(error.to_string().contains("shop.yaml:"), "{error}");
        }
    }
}
