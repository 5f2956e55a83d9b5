//! Reads what a memory needs out of a postmortem in Markdown. It guesses nothing: what it cannot find, it names.

use std::collections::HashMap;

use jiff::{Timestamp, civil::Date, tz::Offset};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::Verdict;

/// In bytes.
pub const MAX_POSTMORTEM: usize = 256 << 10;
const MAX_TEXT: usize = 500;
const MAX_NAME: usize = 80;
/// The headings that say what was wrong, and what was done about it, each in order of preference.
const SYMPTOM: [&str; 6] = ["symptom", "summary", "what happened", "overview", "description", "impact"];
const REMEDY: [&str; 6] = ["resolution", "mitigation", "remediation", "fix", "recovery", "solution"];
const DATES: [&str; 8] =
    ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y", "%B %d %Y"];

#[derive(Clone, Debug, PartialEq)]
pub struct Postmortem {
    pub service: String,
    pub version: Option<String>,
    pub date: Option<Timestamp>,
    pub symptom: String,
    pub action: String,
    pub summary: String,
    pub verdict: Verdict,
}

/// Each heading with the plain text under it. The first section has no heading, and holds any front matter.
#[derive(Default)]
struct Section {
    level: usize,
    heading: String,
    text: String,
}

fn sections(markdown: &str) -> Vec<Section> {
    let (mut done, mut section, mut in_heading) = (Vec::new(), Section::default(), false);
    for event in Parser::new_ext(markdown, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS | Options::ENABLE_TABLES) {
        let text = match &event {
            Event::Start(Tag::Heading { level, .. }) => {
                done.push(std::mem::replace(&mut section, Section { level: *level as usize, ..Section::default() }));
                in_heading = true;
                ""
            }
            Event::End(TagEnd::Heading(_)) => {
                in_heading = false;
                ""
            }
            Event::Text(text) | Event::Code(text) => text,
            // So that the row `| Service | checkout |` reads as a field.
            Event::End(TagEnd::TableCell) => ": ",
            Event::SoftBreak
            | Event::HardBreak
            | Event::Start(Tag::Item)
            | Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::TableHead | TagEnd::TableRow) => "\n",
            _ => "",
        };
        if in_heading { &mut section.heading } else { &mut section.text }.push_str(text);
    }
    done.push(section);
    done
}

/// The first value of each `Name: value` line, and of each heading that has a single line under it.
fn fields(sections: &[Section]) -> HashMap<String, &str> {
    let lines = sections.iter().take(2).flat_map(|section| section.text.lines());
    let headed = sections.iter().map(|section| (section.heading.as_str(), section.text.trim()));
    let headed = headed.filter(|(heading, text)| !text.contains('\n') && !heading.eq_ignore_ascii_case("outcome"));
    let mut fields = HashMap::new();
    for (name, value) in lines.filter_map(|line| line.split_once(':')).chain(headed) {
        let value = value.trim_matches(|c: char| c.is_whitespace() || ":\"'".contains(c));
        if !value.is_empty() {
            fields.entry(name.trim().to_lowercase()).or_insert(value);
        }
    }
    fields
}

/// The text under the first of these headings that there is, with that of its subheadings.
fn under(sections: &[Section], headings: &[&str]) -> Option<String> {
    headings.iter().find_map(|wanted| {
        let named = |section: &Section| format!(" {}", section.heading.to_lowercase()).contains(&format!(" {wanted}"));
        let mut rest = sections.iter().enumerate().skip_while(|(index, section)| {
            let is_title = *index == 1 && section.level == 1;
            is_title || !named(section)
        });
        let (_, head) = rest.next()?;
        let parts = rest.map(|(_, section)| section).take_while(|section| section.level > head.level);
        let texts: Vec<&str> = std::iter::once(head).chain(parts).map(|section| section.text.as_str()).collect();
        Some(line(&texts.join(" "), MAX_TEXT)).filter(|text| !text.is_empty())
    })
}

fn line(text: &str, chars: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.chars().count() <= chars { line } else { line.chars().take(chars - 1).chain(['…']).collect() }
}

fn date(text: &str) -> Result<Timestamp, String> {
    let day = text.get(..10).and_then(|start| start.parse::<Date>().ok());
    let day = day.or_else(|| DATES.iter().find_map(|format| Date::strptime(format, text).ok()));
    let start = day.filter(|day| day.year() >= 1970).and_then(|day| Offset::UTC.to_timestamp(day.into()).ok());
    start.ok_or_else(|| format!("the date `{}` is unclear; write it as in `2026-07-31`", line(text, MAX_NAME)))
}

fn verdict(text: &str) -> Result<Verdict, String> {
    match text.to_lowercase().replace([' ', '-'], "_").as_str() {
        "recovered" | "resolved" | "mitigated" => Ok(Verdict::Recovered),
        "not_recovered" | "failed" => Ok(Verdict::NotRecovered),
        "inconclusive" => Ok(Verdict::Inconclusive),
        _ => {
            Err(format!("the outcome `{}` is not `recovered`, `not_recovered` or `inconclusive`", line(text, MAX_NAME)))
        }
    }
}

impl Postmortem {
    /// `service` is for a postmortem that names none.
    pub fn read(markdown: &str, service: Option<&str>) -> Result<Self, String> {
        if markdown.len() > MAX_POSTMORTEM {
            return Err(format!("it is larger than {} KiB", MAX_POSTMORTEM >> 10));
        }
        let sections = sections(markdown.trim_start_matches('\u{feff}').trim_start());
        let fields = fields(&sections);
        let field = |name: &str| fields.get(name).copied();
        let title = sections.get(1).filter(|first| first.level == 1).map(|first| first.heading.as_str());
        let symptom = field("symptom").map(str::to_owned).or_else(|| under(&sections, &SYMPTOM));
        let symptom: Vec<&str> = field("title").or(title).into_iter().chain(symptom.as_deref()).collect();
        if symptom.is_empty() {
            return Err("it has no title, and no `Summary` or `Symptom` section".to_owned());
        }
        let summary = under(&sections, &REMEDY).or_else(|| REMEDY.into_iter().find_map(field).map(str::to_owned));
        let summary = summary.ok_or("it has no `Resolution` or `Mitigation` section that says what was done")?;
        let service = field("service").or(service).map(|service| line(service, MAX_NAME));
        Ok(Self {
            service: service
                .filter(|service| !service.is_empty())
                .ok_or("it names no service; add a line `Service: NAME`, or name one when importing")?,
            version: field("version").map(|version| line(version, MAX_NAME)),
            date: field("date").map(date).transpose()?,
            symptom: line(&symptom.join(". "), MAX_TEXT),
            action: line(field("action").unwrap_or(&summary), MAX_NAME),
            summary: line(&summary, MAX_TEXT),
            verdict: field("outcome").map_or(Ok(Verdict::Recovered), verdict)?,
        })
    }
}
