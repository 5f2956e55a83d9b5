use countersign_memory::{Postmortem, Verdict};

const WITH_FRONT_MATTER: &str = "---\nservice: checkout\nversion: \"v2.4.1\"\ndate: 2026-07-31\n---\n\
    # Checkout was slow\n\n## Summary\n\nThe **pool** ran\nout.\n\n## Timeline\n\n- 10:02 paged\n\n\
    ## Resolution\n\n### First\n\n- Cut `workers` to 24.\n\n## Lessons\n\nMany.\n";

#[test]
fn the_usual_layouts_and_encodings_give_the_same_postmortem() {
    let clean = Postmortem::read(WITH_FRONT_MATTER, None).unwrap();
    assert_eq!((&*clean.symptom, &*clean.summary), ("Checkout was slow. The pool ran out.", "Cut workers to 24."));
    assert_eq!((clean.version.as_deref(), clean.verdict), (Some("v2.4.1"), Verdict::Recovered));
    assert_eq!(clean.date.unwrap().to_string(), "2026-07-31T00:00:00Z");
    let body = WITH_FRONT_MATTER.split_once("slow\n").unwrap().1;
    for variant in [
        format!("\u{feff}{}", WITH_FRONT_MATTER.replace('\n', "\r\n")),
        format!("# Checkout was slow\n\n**Service:** checkout\n**Version:** v2.4.1\n**Date:** July 31, 2026\n{body}"),
        format!("Checkout was slow\n===\n\n- Service: checkout\n- Version: `v2.4.1`\n- Date: 31 Jul 2026\n{body}"),
        format!(
            "# Checkout was slow\n\n| Service | checkout |\n|-|-|\n| Version | v2.4.1 |\n| Date | 2026/07/31 |\n{body}"
        ),
        format!("# Checkout was slow\n## Service\ncheckout\n## Version\nv2.4.1\n## Date\n2026-07-31 10:02 UTC\n{body}"),
    ] {
        assert_eq!(Postmortem::read(&variant, Some("other")).as_ref(), Ok(&clean), "{variant}");
    }
}

#[test]
fn what_cannot_be_read_is_named() {
    for (from, to, cause) in [
        ("service: checkout\n", "", "names no service"),
        ("2026-07-31", "07/08/2026", "the date `07/08/2026` is unclear"),
        ("date:", "outcome: fine\ndate:", "the outcome `fine`"),
        ("Resolution", "Notes", "no `Resolution`"),
        ("Many.", &"x".repeat(300_000), "larger than 256 KiB"),
    ] {
        let error = Postmortem::read(&WITH_FRONT_MATTER.replace(from, to), None).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
