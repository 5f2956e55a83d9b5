//! What is too large, too deep or ambiguous is refused with its cause. Tests run on a stack as small as a server's.

use countersign_kernel::{Period, Playbook, Time, json as exact, yaml::Source};
use serde_json::json;

use crate::{
    rules::evaluate,
    stage::{Stage, text, verdict},
};

fn refusal(text: &str) -> String {
    Playbook::load(&Source::new("shop.yaml", text)).map(|_| ()).unwrap_err().0.lines().next().unwrap().to_owned()
}

fn rule(rule: &str) -> String {
    refusal(&text(&format!("\n  t: {{ when: {} }}", json!(rule))))
}

#[test]
fn a_rule_that_is_too_long_or_too_deep_does_not_load() {
    assert_eq!(rule(&"1".repeat(4097)), "error: the rule is longer than 4096 bytes");
    let shapes = [
        ("(", ")"),
        ("[", "]"),
        ("{1:", "}"),
        ("size(", ")"),
        ("", "+1"),
        ("", ".a"),
        ("", "[0]"),
        ("", ".size()"),
        ("1?1:", ""),
        ("", "<1"),
        ("-(", ")"),
        ("(", ""),
        ("", " in now"),
        ("[1+", "]"),
    ];
    for (before, after) in shapes {
        let times = 4000 / (before.len() + after.len());
        let message = rule(&format!("{}now{}", before.repeat(times), after.repeat(times)));
        assert!(message.contains("deep"), "{before}{after}: {message}");
    }
    assert_eq!(
        rule("open.all(a, open.all(b, open.all(c, open.all(d, true))))"),
        "error: the rule nests more than 3 loops"
    );
}

#[test]
fn a_rule_of_any_depth_either_runs_or_does_not_load() {
    for (before, after) in
        [("(", ")"), ("[", "]"), ("dyn(", ")"), ("", "+1"), ("false?1:", ""), ("(1+1+1+1+", "+1+1+1)")]
    {
        let nested = |times: usize| format!("{}1{}", before.repeat(times), after.repeat(times));
        let loads = |times: &usize| {
            Playbook::load(&Source::new("", &text(&format!("\n  t: {{ when: '{}' }}", nested(*times))))).is_ok()
        };
        let deepest = (1..200).take_while(loads).last().unwrap();
        let rule = nested(deepest);
        let on_less_than_a_servers_stack =
            std::thread::Builder::new().stack_size(1536 << 10).spawn(move || evaluate(&rule, json!(0)));
        assert!(on_less_than_a_servers_stack.unwrap().join().unwrap().is_ok(), "{before}{after} at {deepest}");
    }
    assert_eq!(evaluate(&["true"; 400].join(" && "), json!(0)), Ok(json!(true)));
    assert_eq!(evaluate(&["'a'"; 24].join(" + "), json!(0)), Ok(json!("a".repeat(24))));
}

#[test]
fn loops_stop_at_their_budget_wherever_the_list_comes_from() {
    let pairs = "args.x.all(a, args.x.exists(b, true))";
    assert_eq!(evaluate(pairs, json!(vec![0; 100])), Ok(json!(true)));
    assert!(evaluate(pairs, json!(vec![0; 1001])).unwrap_err().contains("1000000 steps"));
    let split = "args.x.split('').exists(a, true) || true";
    assert!(evaluate(split, json!("a".repeat(1_000_001))).unwrap_err().contains("steps"));
    assert_eq!(evaluate("args.x.split('').exists(a, true)", json!("a".repeat(1_000_000))), Ok(json!(true)));
    let beside = json!({ "long": vec![0; 5000], "short": [1] });
    assert_eq!(evaluate("args.x.short.all(a, args.x.short.all(b, true))", beside), Ok(json!(true)));
}

#[test]
fn a_value_that_no_record_could_hold_is_refused() {
    let mut stage = Stage::new("\n  t: { show: { it: 'has(last.t) ? [last.t.it] : []' } }");
    let calls = (0..200).take_while(|_| verdict(&stage.use_tool("t")) == "done").count();
    assert!((64..100).contains(&calls), "{calls}");
}

#[test]
fn yaml_that_is_too_large_too_deep_or_explosive_does_not_load() {
    assert!(refusal(&"#".repeat((4 << 20) + 1)).contains("larger than 4 MiB"));
    for nested in ["[".repeat(100_000), "{a: ".repeat(100_000), format!("{}1{}", "[".repeat(60), "]".repeat(60))] {
        let message = refusal(&text(&format!("\n  t: {{ args: {{ a: {{ const: {nested} }} }} }}")));
        assert!(message.contains("deep"), "{message}");
    }
    let laughs: String = (1..30).map(|n| format!(", &a{n} [*a{0}, *a{0}, *a{0}]", n - 1)).collect();
    let message = refusal(&text(&format!("\n  t: {{ args: {{ a: {{ const: [&a0 x{laughs}] }} }} }}")));
    assert!(message.contains("too many"), "{message}");
    let tools: String = (0..2001).map(|n| format!("\n  t{n}: {{}}")).collect();
    assert_eq!(refusal(&text(&tools)), "error: a playbook can have at most 2000 tools");
}

#[test]
fn the_deepest_schema_and_arguments_and_a_schema_that_names_itself_do_not_overflow() {
    let deep = format!("{}{{}}{}", "{ items: ".repeat(40), " }".repeat(40));
    let mut stage = Stage::new(&format!(
        "\n  deep: {{ args: {{ a: {deep} }}, result: {{ a: args.a }} }}\n  circle: {{ schema: {{ $ref: '#' }} }}"
    ));
    let args = exact::parse(&format!("{{\"a\":{}{}}}", "[".repeat(63), "]".repeat(63))).unwrap();
    assert_eq!(stage.call("bot", "deep", args.clone()).result, Some(args));
    assert_eq!(verdict(&stage.use_tool("circle")), "done");
}

#[test]
fn json_that_two_parsers_could_read_differently_is_refused() {
    let error = |text: &str| exact::parse(text).unwrap_err().to_string();
    assert!(error(r#"{"a": {"b": 1, "\u0062": 2}}"#).contains("the key `b` appears twice"));
    for big in ["18446744073709551616", "[1e30, -9223372036854775809]", r#"["\\", 100000000000000000000]"#] {
        assert!(error(big).contains("more than 64 bits"), "{big}");
    }
    assert!(error(&"[".repeat(65)).contains("64 levels") && error(&"{\"a\":".repeat(100_000)).contains("64 levels"));
    assert!(error("1 2").contains("trailing"));
    let fine = "\u{feff}[1e30, \"\\\" 100000000000000000000\", 18446744073709551615, -9223372036854775808, 0.100000000000000000001]\r\n";
    assert_eq!(exact::parse(fine).unwrap(), json!([1e30, "\" 100000000000000000000", u64::MAX, i64::MIN, 0.1]));
    assert_eq!(exact::parse(r#"{"a": [true, false, null]}"#).unwrap(), json!({ "a": [true, false, null] }));
}

#[test]
fn values_are_hashed_in_one_spelling_and_abridged_past_a_limit() {
    assert_eq!(exact::canonical(&json!({ "b": [{ "d": 1, "c": 2 }], "a": "é" })), r#"{"a":"é","b":[{"c":2,"d":1}]}"#);
    assert_eq!(exact::abridge(&json!("ab"), 4), json!("ab"));
    let abridged = exact::abridge(&json!("é".repeat(2000)), 4);
    assert_eq!((&abridged["bytes"], abridged["excerpt"].as_str().unwrap().chars().count()), (&json!(4002), 1001));
}

#[test]
fn lengths_of_time_read_as_people_write_them_and_survive_the_log() {
    for (text, millis) in
        [("500ms", 500), ("30s", 30_000), ("10m", 600_000), ("1h 30m", 5_400_000), ("7d", 604_800_000)]
    {
        let period: Period = text.parse().unwrap();
        assert_eq!((period.millis(), period.duration().as_millis() as i64), (millis, millis));
        assert_eq!(period.to_string().parse(), Ok(period));
    }
    assert!("3660d".parse::<Period>().is_ok());
    for text in ["30", "0s", "-5s", "3661d", "soon", ""] {
        assert!(text.parse::<Period>().is_err(), "{text}");
    }
    assert_eq!("1970-01-01T01:00:01+01:00".parse::<Time>().unwrap().to_string(), "1970-01-01T00:00:01.000Z");
    assert_eq!([4999, 5000].map(|ms| Time(ms).next_beat(Period::seconds(5)).0), [5000, 10_000]);
}

#[test]
fn a_rule_of_the_greatest_length_loads() {
    let longest = format!("'{}' != ''", "a".repeat(4096 - 8));
    assert_eq!((longest.len(), evaluate(&longest, json!(0))), (4096, Ok(json!(true))));
}

#[test]
fn a_playbook_has_at_most_two_thousand_tools() {
    let with = |tools: usize| text(&(0..tools).map(|index| format!("\n  t{index}: {{}}")).collect::<Vec<_>>().concat());
    assert!(Playbook::load(&Source::new("", &with(2000))).unwrap().tools.contains_key("t1999"));
    assert_eq!(refusal(&with(2001)), "error: a playbook can have at most 2000 tools");
}
