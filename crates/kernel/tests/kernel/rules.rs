//! What expressions compute.

use serde_json::{Value, json};

use crate::stage::Stage;

pub fn evaluate(rule: &str, x: Value) -> Result<Value, String> {
    let mut stage = Stage::new(&format!("\n  t: {{ args: {{ x: {{}} }}, show: {{ it: {} }} }}", json!(rule)));
    let answer = stage.call("bot", "t", json!({ "x": x }));
    stage.case.done.get("t").map(|done| done.show["it"].clone()).ok_or(answer.message)
}

/// One true statement for each function.
const FACTS: &str = "
    math.abs(-1) == 1; bool('true'); size(bytes('é')) == 2; math.ceil(1.5) == 2.0; 'ab'.charAt(1) == 'b'
    'abc'.contains('b'); [1, 1].distinct() == [1]; double(1) == 1.0; duration('60s') == duration('1m'); dyn(1) == 1
    'ab'.endsWith('b'); [[1], [2]].flatten() == [1, 2]; math.floor(1.5) == 1.0; '%d%%'.format([5]) == '5%'
    now.getDate() == 1; now.getDayOfMonth() == 0; now.getDayOfWeek() == 2; now.getDayOfYear() == 0
    now.getFullYear() == 2030; now.getHours() == 12; now.getMilliseconds() == 0; now.getMinutes() == 0
    now.getMonth() == 0; now.getSeconds() == 0; now.getHours('Europe/Paris') == 13; args.?x.hasValue()
    'ab'.indexOf('b') == 1; int('5') == 5; math.isFinite(1.0); !math.isInf(1.0); !math.isNaN(1.0)
    ['a', 'b'].join('-') == 'a-b'; 'aa'.lastIndexOf('a') == 1; 'A'.lowerAscii() == 'a'; 'a1'.matches('^a[0-9]$')
    !optional.none().hasValue(); optional.of(1).value() == 1; !optional.ofNonZeroValue(0).hasValue()
    optional.none().or(optional.of(1)).value() == 1; args.x.?y.orValue(3) == 3; strings.quote('a') == '\"a\"'
    'aa'.replace('a', 'b') == 'bb'; [1, 2].reverse() == [2, 1]; math.round(1.5) == 2.0; math.sign(-3) == -1
    [1, 2].slice(0, 1) == [1]; [2, 1].sort() == [1, 2]; 'a,b'.split(',') == ['a', 'b']; math.sqrt(4) == 2.0
    'ab'.startsWith('a'); string(1) == '1'; 'abc'.substring(1) == 'bc'; timestamp('2030-01-01T12:00:00Z') == now
    ' a '.trim() == 'a'; math.trunc(1.5) == 1.0; type(1) == int; uint(1) == 1u; 'a'.upperAscii() == 'A'
    inside('a/b', 'a'); size(diff('a', 'b')) == 2; keys({'b': 1, 'a': 2}) == ['a', 'b']
    math.greatest(1, 2) == 2; math.least([1, 2]) == 1; [1, 2].sortBy(n, -n) == [2, 1]; has(args.x)
    [1].all(n, n > 0); [1].exists(n, n > 0); [1].exists_one(n, n > 0); [1, 2].filter(n, n > 1).map(n, n * 2) == [4]
    type(null) == null_type && type([]) == list && type({}) == map && type(1.0) == double && type('') == string";

#[test]
fn every_function_that_passes_the_name_check_exists() {
    for fact in FACTS.split([';', '\n']).map(str::trim).filter(|fact| !fact.is_empty()) {
        assert_eq!(evaluate(fact, json!({})), Ok(json!(true)), "{fact}");
    }
    let source = include_str!("../../src/rule/names.rs");
    let listed = source.split_once("const FUNCTIONS: &str = \"").unwrap().1.split_once('"').unwrap().0;
    for name in listed.split_whitespace().filter(|name| *name != "\\") {
        assert!(FACTS.contains(&format!("{name}(")), "nothing shows that `{name}` exists");
    }
}

#[test]
fn a_yaml_scalar_is_the_expression_that_it_spells() {
    let mut stage = Stage::new("\n  t: { when: true, result: { n: 5, x: 1.50, no: false, less: -1, text: \"'a'\" } }");
    assert_eq!(stage.use_tool("t").result, Some(json!({ "n": 5, "x": 1.5, "no": false, "less": -1, "text": "a" })));
}

#[test]
fn integers_are_signed_and_exact() {
    assert_eq!(evaluate("args.x - 7", json!(5)), Ok(json!(-2)));
    assert_eq!(evaluate("args.x == 9007199254740992", json!(9_007_199_254_740_993_i64)), Ok(json!(false)));
    let all = json!({ "a": [u64::MAX, i64::MIN, 0.1, null, true, "é"] });
    assert_eq!(evaluate("args.x", all.clone()), Ok(all));
    assert!(evaluate("args.x + 1", json!(i64::MAX)).is_err());
}

#[test]
fn times_and_lengths_become_text_and_other_values_are_refused() {
    assert_eq!(
        evaluate("[now, duration('90s'), {1: 2}]", json!(0)),
        Ok(json!(["2030-01-01T12:00:00.000Z", "90s", { "1": 2 }]))
    );
    assert!(evaluate("b'a'", json!(0)).unwrap_err().contains("JSON cannot hold"));
}

#[test]
fn a_map_is_always_walked_in_the_order_of_its_keys() {
    let letters: Vec<String> = ('a'..='z').map(String::from).collect();
    let map: Value = letters.iter().rev().map(|letter| (letter.clone(), 0)).collect();
    assert_eq!(evaluate("args.x.map(key, key)", map), Ok(json!(letters)));
}

#[test]
fn inside_is_not_fooled_by_dots_prefixes_or_backslashes() {
    let inside = |path: &str, folder: &str| evaluate("inside(args.x[0], args.x[1])", json!([path, folder])).unwrap();
    for path in ["drafts", "drafts/a", "./drafts//a", "drafts/x/../a", "other/../drafts/a"] {
        assert_eq!(inside(path, "drafts/"), true, "{path}");
    }
    for path in
        ["drafts/../a", "drafts-old/a", "../drafts/a", "/drafts/a", "drafts\\a", "drafts/..\\a", "drafts/\0", ""]
    {
        assert_eq!(inside(path, "drafts"), false, "{path}");
    }
    assert_eq!([inside("~/a", "."), inside("~/a", "~"), inside("C:\\a\\b", "C:\\a")], [false, true, true]);
}

#[test]
fn diff_marks_each_line() {
    let diff =
        |a: &str, b: &str| evaluate("diff(args.x[0], args.x[1]).map(l, l.change.charAt(0) + l.text)", json!([a, b]));
    assert_eq!(diff("1\n2\n3\n4\n5", "1\nx\n3\n5\n"), Ok(json!(["k1", "r2", "ax", "k3", "r4", "k5"])));
}
