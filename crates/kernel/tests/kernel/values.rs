//! The plain values that stored logs and published schemas depend on.

use std::time::Duration;

use countersign_kernel::{CaseId, Period, ProposalStatus, Time};
use serde_json::json;

#[test]
fn a_status_is_spelt_the_same_in_the_index_and_in_json() {
    use ProposalStatus::{Approved, Done, Expired, Failed, Pending, Rejected, Running, Unknown, Void};
    for status in [Pending, Approved, Running, Done, Failed, Unknown, Rejected, Expired, Void] {
        assert_eq!(json!(status), status.as_str());
    }
}

#[test]
fn the_next_beat_is_the_first_multiple_after_now() {
    let beats = [0, 1, 2999, 3000, 7000].map(|now| Time(now).next_beat(Period::seconds(3)).0);
    assert_eq!(beats, [3000, 3000, 3000, 6000, 9000]);
}

#[test]
fn a_period_is_at_most_ten_years() {
    assert_eq!("3660d".parse::<Period>().unwrap().duration(), Duration::from_secs(3660 * 86_400));
    assert!("3661d".parse::<Period>().is_err());
}

#[test]
fn a_derived_id_is_short_and_depends_on_where_its_parts_divide() {
    let [id, same, other] = [["a", "bc"], ["a", "bc"], ["ab", "c"]].map(|parts| CaseId::derive(&parts));
    assert!(id == same && id != other && id.as_str().starts_with("c_") && id.as_str().len() == 22);
}
