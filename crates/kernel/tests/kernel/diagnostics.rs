//! Every message that a playbook's author can get, with the text that it underlines.

use countersign_kernel::{OperationKind, Playbook, yaml::Source};

use crate::stage::{REFUND, text};

fn diagnose(text: &str) -> String {
    let source = Source::new("shop.yaml", text);
    let known =
        [("orders.get", Some(OperationKind::Read)), ("orders.refund", Some(OperationKind::Write)), ("later", None)];
    match Playbook::load(&source) {
        Ok(playbook) => source.report(&playbook.check_operations(&known)).0,
        Err(error) => error.0,
    }
}

fn each(texts: impl IntoIterator<Item = String>) -> String {
    let reports = texts.into_iter().map(|text| {
        let report = diagnose(&text);
        assert!(report.contains("shop.yaml:"), "no place is named for {text}: {report}");
        report
    });
    reports.collect::<Vec<_>>().join("\n\n")
}

fn each_tool(tools: &[&str]) -> String {
    each(tools.iter().map(|tool| text(&format!("\n  {tool}\n"))))
}

#[test]
fn a_sound_playbook_has_no_diagnostics() {
    assert_eq!(diagnose(&text(&format!("{REFUND}  unbound: {{ observe: later }}"))), "");
}

#[test]
fn mistakes_in_the_outline() {
    let texts = [
        "",
        "- a list",
        "playbook: shop\ntools: {}",
        "playbook: my shop\nphases: [a]\ntools: {}",
        "playbook: shop\nphases: []\ntools: {}",
        "playbook: shop\nphases: [closed]\ntools: {}",
        "playbook: shop\nphases: [a, b, a]\ntools: {}",
        "playbook: shop\nphases: [a]\ntool: {}",
        "playbook: shop\nphases: [a\ntools: {}",
        "playbook: shop\nphases: [a]\ntools:\n\tt: {}",
        "playbook: shop\nphases: [a]\ntools:\n  t: {}\n  t: {}",
        "playbook: shop\nphases: [a]\ntools: {}\n---\nplaybook: other",
        "playbook: shop\nphases: [a]\ntools: {}\ninput: { order: string }",
        "playbook: shop\nphases: [a]\ntools: {}\ntitle: Order",
        "playbook: shop\nphases: [a]\ntools: {}\npanels: { p: { title: P, op: orders.get, args: { a: args.a } } }",
    ];
    insta::assert_snapshot!(each(texts.map(str::to_owned)));
}

#[test]
fn mistakes_in_a_tool() {
    insta::assert_snapshot!(each_tool(&[
        "my tool: {}",
        "t: { aprove: { by: operator } }",
        "t: { approve: { by: operator, colour: red } }",
        "t: { approve: operator }",
        "t:\n    approve:\n    then: settled",
        "t: { in: [review, setled] }",
        "t: { in: reveiw }",
        "t: { then: finished }",
        "t: { human: yes }",
        "t: { as: exec }",
        "t: { as: execute, do: orders.refund }",
        "t: { schema: {}, args: { a: {} } }",
        "t: { signed: true }",
        "t: { otherwise: Later. }",
        "t: { pin: 1 }",
        "t: { every: 1s, human: true }",
        "t: { every: 1s, args: { a: {} } }",
        "t: { every: 99ms }",
        "t: { every: 5 }",
        "t: { approve: { by: [] } }",
        "t: { approve: { by: operator, hold: 1s, standing: true } }",
        "t: { approve: { by: operator, within: soon } }",
        "t: { args: { a: {} }, approve: { by: operator, fills: { a: {} } } }",
        "t: { require: { CODE: { that: true } } }",
        "t: { approve: { by: operator, hold: 1s } }\n  execute: {}",
    ]));
}

#[test]
fn mistakes_in_a_schema() {
    insta::assert_snapshot!(each_tool(&[
        "t: { args: { a: integer } }",
        "t: { args: { a: { type: int } } }",
        "t: { args: { a: { type: integer, maximun: 5 } } }",
        "t: { args: { a: { items: { properties: { b: { maxLenght: 5 } } } } } }",
        "t: { args: { a: { anyOf: [{ type: string }, { minimun: 5 }] } } }",
        "t: { args: { a: { type: integer, default: many } } }",
        "t: { args: { a: { pattern: '(' } } }",
        "t: { schema: { required: a } }",
        "t: { approve: { by: operator, fills: { a: { enums: [1] } } } }",
    ]));
}

#[test]
fn mistakes_in_a_rule() {
    insta::assert_snapshot!(each_tool(&[
        "t: { when: 1 + }",
        "t: { show: { a: [phase] } }",
        "t:\n    when:",
        "t: { show: { a: Hello there } }",
        "t: { when: args.a }",
        "t: { show: { a: seen.a } }",
        "t: { args: { cents: {} }, show: { a: args.cents + args.cent } }",
        "t: { args: { cents: {} }, show: { a: args.cents + arg.cents } }",
        "t: { args: { cents: {} }, show: { a: 'args.?cent.orValue(1)' } }",
        "t: { when: input.ordr == '' }",
        "t: { when: has(last.tt) }",
        "t: { when: caller.startswith('a') }",
        "t: { when: 'Order{a: 1}' }",
        "t: { when: \"open.all(x, true) && x\" }",
        "t:\n    require:\n      CODE:\n        that: >\n          caller != '' &&\n          phse == 'a'\n        else: No.",
        "t: { require: { CODE: { that: true, else: No., offer: '[nothing]' } } }",
        "a: { then: x }\n  b: { when: y }",
    ]));
}

#[test]
fn mistakes_in_operations() {
    insta::assert_snapshot!(each_tool(&[
        "t: { observe: orders.gte }",
        "t: { observe: { op: billing.get } }",
        "t: { observe: orders.refund }",
        "t: { observe: [{ op: orders.get, as: a }, { op: orders.refund, as: b }] }",
        "t: { observe: [{ op: orders.get, as: a }, orders.get] }",
        "t: { observe: [{ op: orders.get, as: a }, { op: orders.get, as: a }] }",
        "t: { observe: [{ op: orders.get, args: { a: nothing } }] }",
        "t: { observe: { op: orders.get, arg: {} } }",
        "t: { do: orders.refund }",
        "t: { do: { op: orders.get, as: a } }",
        "t: {}\npanels: { p: { title: P, op: orders.refund } }",
    ]));
}

#[test]
fn the_right_text_is_underlined_after_non_ascii_text_and_in_json() {
    let json =
        r#"{"playbook": "shop", "about": "Größe 日本語 🎉", "phases": ["a"], "tools": {"t": {"when": "phse == 'é'"}}}"#;
    let yaml = text("\n  # Größe 日本語 🎉\n  t: { about: Größe 🎉, when: \"'é' == phse\" }\n");
    insta::assert_snapshot!(each([json.to_owned(), json.replace("when", "wen"), yaml]));
}

#[test]
fn a_byte_order_mark_and_crlf_change_neither_a_diagnostic_nor_the_hash() {
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let wrong = text(&REFUND.replace("seen.version", "sen.version"));
    assert!(diagnose(&wrong).contains("shop.yaml:12:10"), "{}", diagnose(&wrong));
    assert_eq!(diagnose(&saved(&wrong)), diagnose(&wrong));
    let hash = |text: &str| Playbook::load(&Source::new("", text)).unwrap().hash;
    assert_eq!(hash(&saved(&text(REFUND))), hash(&text(REFUND)));
}

#[test]
fn a_values_place_is_given_in_bytes() {
    let source = Source::new("", "é: { a: 1, b: 'x' } # c");
    let written = |path: [&str; 2]| source.place_of(&path.map(str::to_owned)).and_then(|place| source.text.get(place));
    assert_eq!([written(["é", "b"]), written(["é", "c"])], [Some("'x'"), None]);
}

#[test]
fn the_shortest_interval_is_allowed() {
    assert_eq!(diagnose(&text("\n  t: { every: 100ms }\n")), "");
}

#[test]
fn what_a_bad_paste_leaves_behind_is_named() {
    for (pasted, cause) in [
        ("```yaml\nplaybook: shop\n```", "line 1 is a Markdown fence"),
        ("playbook: shop\nphases: [a]\ntools:\n\u{a0}\u{a0}t: {}", "line 4 has a no-break space"),
        ("playbook: shop\nphases:\u{a0}[a]\ntools: {}", "line 2 has a no-break space"),
        ("playbook: shop\nphases:\n-\u{a0}a\ntools: {}", "line 3 has a no-break space"),
    ] {
        assert!(diagnose(pasted).contains(cause), "{}", diagnose(pasted));
    }
    assert!(!diagnose("playbook: shop\nabout: 5\u{a0}km\nphases: [a]\ntool: {}").contains("no-break"));
}

#[test]
fn an_unknown_name_inside_a_loop_is_an_error_too() {
    let rule = |rule: &str| diagnose(&text(&format!("\n  t: {{ when: '{rule}' }}\n")));
    assert_eq!(rule("open.all(each, each != phase)"), "");
    assert!(rule("open.all(each, each != phse)").contains("`phse`"));
}
