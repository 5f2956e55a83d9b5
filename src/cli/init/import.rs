//! Turns a client's list of MCP servers into entries of `servers:`. A value whose name says that it is a secret is not
//! copied: the entry reads it from the gate's environment.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result, ensure};
use countersign_kernel::{Object, yaml::MAX_BYTES};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::config::read_source;

const SECRET_WORDS: [&str; 10] =
    ["KEY", "TOKEN", "SECRET", "PASS", "AUTH", "CREDENTIAL", "COOKIE", "_PAT", "DSN", "CONNECTION"];

pub(super) struct Imported {
    /// The lines under `servers:`.
    pub servers: String,
    /// What takes their place in the client's file.
    pub entries: Value,
    pub notes: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    #[serde(rename = "type")]
    kind: String,
    command: Option<String>,
    args: Vec<Value>,
    env: IndexMap<String, Value>,
    cwd: Option<String>,
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    url: Option<String>,
    headers: IndexMap<String, Value>,
    disabled: bool,
}

struct Importer {
    /// The client's file's folder.
    from: PathBuf,
    /// The configuration's folder.
    to: PathBuf,
    /// The variables that stand for secrets, each with its value.
    secrets: IndexMap<String, String>,
    notes: Vec<String>,
}

pub(super) fn read(file: &Path, folder: &Path) -> Result<Imported> {
    let (text, place) = (read_source(file)?.text, file.display());
    ensure!(text.len() <= MAX_BYTES, "`{place}` is larger than 4 MiB");
    let document: Value = serde_json::from_str(&text)
        .with_context(|| format!("`{place}` is not plain JSON, which has no comments and no trailing commas"))?;
    let listed = ["mcpServers", "servers"].into_iter().find_map(|key| Some((key, document.get(key)?.as_object()?)));
    let (key, listed) = listed.with_context(|| format!("`{place}` has no `mcpServers`"))?;
    let from = std::path::absolute(file)?.with_file_name("");
    let mut importer = Importer { from, to: folder.to_owned(), secrets: IndexMap::new(), notes: Vec::new() };
    let (mut servers, mut entries, mut taken) = (String::new(), Object::new(), HashSet::new());
    for (own, entry) in listed {
        let is_fit = |c: char| c.is_ascii_alphanumeric() || c == '-';
        let base: String = own.chars().take(60).map(|c| if is_fit(c) { c } else { '_' }).collect();
        let mut names = [base.clone()].into_iter().chain((2..).map(|number| format!("{base}-{number}")));
        let name = names.find(|name| !name.is_empty() && !taken.contains(name)).unwrap_or_default();
        let entry = Entry::deserialize(entry).map_err(|error| format!("its entry cannot be read ({error})"));
        match entry.and_then(|entry| importer.server(&name, &entry)) {
            Ok(lines) => {
                servers += &lines;
                let env =
                    json!({ "COUNTERSIGN_URL": "http://localhost:4790", "COUNTERSIGN_TOKEN": "PUT-THE-TOKEN-HERE" });
                // A desktop client's PATH is not the shell's.
                let program = std::env::current_exe()?;
                entries
                    .insert(own.clone(), json!({ "command": program, "args": ["mcp", "--server", name], "env": env }));
                taken.insert(name);
            }
            Err(why) => importer.notes.push(format!("`{}` is left out: {why}", own.escape_debug())),
        }
    }
    ensure!(!entries.is_empty(), "`{place}` has no server to import. {}", importer.notes.join("; "));
    if !importer.secrets.is_empty() {
        let names = importer.secrets.keys().cloned().collect::<Vec<_>>().join(", ");
        importer.notes.push(format!(
            "secrets were not copied; set these where the gate runs, with their values from `{place}`: {names}"
        ));
    }
    Ok(Imported { servers, entries: json!({ key: entries }), notes: importer.notes })
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

impl Importer {
    /// JSON's quoting is YAML's too, so no value can break out of its place.
    fn server(&mut self, name: &str, entry: &Entry) -> Result<String, String> {
        let mut lines = vec![format!("{}:", json!(name))];
        match (&entry.command, &entry.url) {
            _ if entry.disabled => return Err("it is disabled".to_owned()),
            _ if entry.kind == "sse" => {
                return Err("it uses the old SSE transport; see if it has a Streamable HTTP address".to_owned());
            }
            (Some(program), _) if Path::new(program).file_stem().is_some_and(|stem| stem == "countersign") => {
                return Err("it goes through Countersign already".to_owned());
            }
            (Some(program), _) => {
                let words = [program.clone()].into_iter().chain(entry.args.iter().map(plain));
                let words: Vec<_> =
                    words.map(|word| json!(self.word(&word, entry.cwd.as_deref())).to_string()).collect();
                lines.push(format!("  command: [{}]", words.join(", ")));
                // Clients pass it on, and package runners keep their caches and git its settings there.
                let mut env =
                    IndexMap::from_iter(std::env::var_os("HOME").map(|_| ("HOME".to_owned(), json!("${HOME}"))));
                env.extend(entry.env.clone());
                lines.extend(self.named(name, "env", &env));
                if entry.cwd.is_some() {
                    self.notes
                        .push(format!("`{name}` has a `cwd`, and will run in the configuration's folder instead"));
                }
            }
            (None, Some(url)) => {
                lines.push(format!("  url: {}", json!(self.variables(url))));
                lines.extend(self.named(name, "headers", &entry.headers));
            }
            (None, None) => return Err("it has neither `command` nor `url`".to_owned()),
        }
        lines.push(
            "  unlisted: ask                  # or `allow` to watch first, and then run `countersign suggest`"
                .to_owned(),
        );
        Ok(lines.iter().map(|line| format!("  {line}\n")).collect())
    }

    /// Other clients' spellings of a variable, in ours.
    fn variables(&self, text: &str) -> String {
        let project =
            if self.from.ends_with(".vscode") || self.from.ends_with(".cursor") { self.from.parent() } else { None };
        let text = text.replace("${workspaceFolder}", &project.unwrap_or(&self.from).to_string_lossy());
        text.replace("${env:", "${").replace("${input:", "${").replace("${userHome}", "${HOME}")
    }

    /// A command runs in the configuration's folder, so a relative path from elsewhere is spelt out.
    fn word(&self, word: &str, cwd: Option<&str>) -> String {
        let base = self.from.join(self.variables(cwd.unwrap_or_default()));
        let is_path = word == "."
            || word.starts_with("./")
            || word.starts_with("../")
            || (word.contains('.') && base.join(word).exists());
        if is_path && base != self.to {
            return base.join(word).components().collect::<PathBuf>().to_string_lossy().into_owned();
        }
        self.variables(word)
    }

    fn named(&mut self, server: &str, key: &str, values: &IndexMap<String, Value>) -> Vec<String> {
        let shout = |text: &str| text.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let each = values.iter().map(|(name, value)| {
            let (mut value, mut variable) = (self.variables(&plain(value)), shout(name));
            let has_password = url::Url::parse(&value).is_ok_and(|url| url.password().is_some());
            let is_secret =
                has_password || SECRET_WORDS.iter().any(|word| variable.contains(word) && !variable.contains("_PATH"));
            if is_secret && !value.is_empty() && !value.contains("${") {
                let scheme = if value.starts_with("Bearer ") { "Bearer " } else { "" };
                if key == "headers" || self.secrets.get(&variable).is_some_and(|other| *other != value) {
                    variable = shout(&format!("{server}_{}", if scheme.is_empty() { name } else { "token" }));
                }
                self.secrets
                    .insert(variable.clone(), std::mem::replace(&mut value, format!("{scheme}${{{variable}}}")));
            }
            format!("    {}: {}", json!(name), json!(value))
        });
        (!values.is_empty()).then(|| format!("  {key}:")).into_iter().chain(each).collect()
    }
}
