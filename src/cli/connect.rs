//! `countersign connect` and `countersign disconnect`. Every change is worked out and shown before any file is
//! written, and each file is replaced whole or not at all.

use std::{
    collections::BTreeSet,
    env, fs,
    io::{self, Write as _},
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result, bail, ensure};
use clap::{Args, ValueEnum};
use countersign_kernel::{ActorKind, REPORTER};
use serde::{Deserialize, Serialize};
use similar::TextDiff;

use super::remote::{Remote, variable};
use crate::rescue::clients::settings::{self, CLAUDE_EVENTS, CODEX_EVENTS, Entry, edit_json};

const REPORTER_TOKEN: &str = "COUNTERSIGN_REPORTER_TOKEN";
const MAKE_AGENT: &str = "make one with `countersign token create NAME --sponsor PERSON`";
const MAKE_REPORTER: &str = "make one with `countersign token create NAME --role reporter`";

#[derive(Clone, Copy, ValueEnum)]
enum Client {
    ClaudeCode,
    Codex,
}

#[derive(Args)]
pub struct Connect {
    client: Client,
    /// Do not ask before writing
    #[arg(long, short)]
    yes: bool,
    /// Show the changes and write nothing
    #[arg(long)]
    dry_run: bool,
}

/// What the hooks need, and what `disconnect` needs to leave things as they were.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Connection {
    pub url: String,
    pub token: String,
    /// The files that were not there.
    created: BTreeSet<PathBuf>,
    /// The file of hooks, to the byte.
    hooks_before: Option<String>,
}

impl Connection {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let text = read(path)?.with_context(|| format!("`{}` is not there", path.display()))?;
        serde_json::from_value(settings::parse(&text)?.into())
            .with_context(|| format!("cannot use `{}`", path.display()))
    }
}

struct Tokens {
    url: String,
    agent: String,
    reporter: String,
}

/// `None` stands for a file that is not there.
struct Change {
    path: PathBuf,
    before: Option<String>,
    after: Option<String>,
    holds_token: bool,
}

fn read(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        text => text.map(Some).with_context(|| format!("cannot read `{}` as UTF-8 text", path.display())),
    }
}

impl Client {
    fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
        }
    }

    /// The connection, the file of hooks and the file of MCP servers.
    fn files(self) -> Result<[PathBuf; 3]> {
        let home = env::home_dir().context("there is no home folder")?;
        let folder = |name, in_home| variable(name).map_or_else(|| home.join(in_home), PathBuf::from);
        let connection = folder("XDG_CONFIG_HOME", ".config").join(format!("countersign/{}.json", self.name()));
        Ok(match self {
            Self::ClaudeCode => [
                connection,
                folder("CLAUDE_CONFIG_DIR", ".claude").join("settings.json"),
                folder("CLAUDE_CONFIG_DIR", "").join(".claude.json"),
            ],
            Self::Codex => {
                let codex = folder("CODEX_HOME", ".codex");
                [connection, codex.join("hooks.json"), codex.join("config.toml")]
            }
        })
    }

    fn edit_hooks(self, text: &str, entry: Option<&Entry<'_>>) -> Result<String> {
        edit_json(text, |root| match self {
            Self::ClaudeCode => {
                settings::set_hooks(root, CLAUDE_EVENTS, entry).and(settings::set_status_line(root, entry))
            }
            Self::Codex => settings::set_hooks(root, CODEX_EVENTS, entry),
        })
    }

    fn edit_servers(self, text: &str, entry: Option<&Entry<'_>>) -> Result<String> {
        match self {
            Self::ClaudeCode => edit_json(text, |root| settings::set_server(root, entry)),
            Self::Codex => settings::set_server_in_toml(text, entry),
        }
    }

    /// With tokens it connects, and with none it disconnects.
    fn changes(self, tokens: Option<&Tokens>) -> Result<Vec<Change>> {
        let [own, hooks, servers] = self.files()?;
        let (program, connection) = (env::current_exe()?.display().to_string(), own.display().to_string());
        let entry = tokens.map(|Tokens { url, agent, .. }| Entry {
            program: &program,
            client: self.name(),
            connection: &connection,
            url,
            agent_token: agent,
        });
        let edit = |path: PathBuf, holds_token, edit: fn(Self, &str, Option<&Entry<'_>>) -> Result<String>| {
            let before = read(&path)?;
            let after = edit(self, before.as_deref().unwrap_or_default(), entry.as_ref());
            let after =
                after.with_context(|| format!("nothing was changed, since `{}` cannot be edited", path.display()))?;
            anyhow::Ok(Change {
                after: Some(after).filter(|it| before.is_some() || !it.is_empty()),
                path,
                before,
                holds_token,
            })
        };
        let (mut hooks, mut servers) =
            (edit(hooks, false, Self::edit_hooks)?, edit(servers, tokens.is_some(), Self::edit_servers)?);
        let known = Connection::read(&own).ok();
        let mut own = Change { before: read(&own)?, path: own, after: None, holds_token: true };
        let mut changes = if let Some(tokens) = tokens {
            let first = || Connection {
                created: [&hooks, &servers]
                    .into_iter()
                    .filter(|it| it.before.is_none())
                    .map(|it| it.path.clone())
                    .collect(),
                hooks_before: hooks.before.clone(),
                ..Connection::default()
            };
            let connection =
                Connection { url: tokens.url.clone(), token: tokens.reporter.clone(), ..known.unwrap_or_else(first) };
            own.after = Some(serde_json::to_string_pretty(&connection)? + "\n");
            vec![own, hooks, servers]
        } else {
            let known = known.unwrap_or_default();
            // Where nothing else has changed, the old bytes come back, with their layout and any empty section.
            let meaning = |text: &str| {
                settings::parse(text).ok().map(|mut root| {
                    root.retain(|_, value| value.as_object().is_none_or(|section| !section.is_empty()));
                    root
                })
            };
            if known.hooks_before.is_some()
                && known.hooks_before.as_deref().map(meaning) == hooks.after.as_deref().map(meaning)
            {
                hooks.after = known
                    .hooks_before
                    .filter(|old| self.edit_hooks(old, None).is_ok_and(|it| it == *old))
                    .or(hooks.after);
            }
            for change in [&mut hooks, &mut servers].into_iter().filter(|it| known.created.contains(&it.path)) {
                change.after.take_if(|text| matches!(text.trim(), "" | "{}"));
            }
            vec![hooks, servers, own]
        };
        changes.retain(|change| change.before != change.after);
        Ok(changes)
    }
}

impl Change {
    fn show(&self, connection: &Path) {
        let name = self.path.display().to_string();
        if self.path == connection {
            let verb = if self.after.is_some() { "Write" } else { "Remove" };
            return println!("{verb} {name}, which holds the gate's address and the hooks' token.\n");
        }
        let [before, after] = [&self.before, &self.after].map(|text| text.as_deref().unwrap_or_default());
        let diff =
            TextDiff::from_lines(before, after).unified_diff().context_radius(2).header(&name, &name).to_string();
        for line in diff.lines() {
            println!(
                "{}",
                line.split_once("COUNTERSIGN_TOKEN")
                    .map_or(line.to_owned(), |(start, _)| format!("{start}COUNTERSIGN_TOKEN [hidden]"))
            );
        }
        println!();
    }

    fn write(&self) -> io::Result<()> {
        let Some(text) = &self.after else { return fs::remove_file(&self.path) };
        // Settings are often a link into a repository of dotfiles, and must stay one.
        let path = fs::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone());
        let folder = path.parent().unwrap_or(&path);
        fs::create_dir_all(folder)?;
        // A new temporary file can be read by its owner alone, which is what one with a token needs.
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        if let (Ok(old), false) = (fs::metadata(&path), self.holds_token) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        Ok(file.persist(&path).map(drop)?)
    }
}

#[derive(Deserialize)]
struct Holder {
    name: String,
    kind: ActorKind,
    roles: BTreeSet<String>,
}

impl Tokens {
    /// The agent can read both tokens, so neither may be one that could decide a proposal.
    async fn checked() -> Result<Self> {
        let agent = variable("COUNTERSIGN_TOKEN")
            .with_context(|| format!("set COUNTERSIGN_TOKEN to an agent's token; {MAKE_AGENT}"))?;
        let (remote, reporter) = (Remote::from_env()?, variable(REPORTER_TOKEN).unwrap_or_else(|| agent.clone()));
        let Holder { name, kind, .. } = remote.get("/me").await?;
        ensure!(
            kind == ActorKind::Agent,
            "COUNTERSIGN_TOKEN is {name}'s own, and the agent could act as them with it; it needs an agent's: {MAKE_AGENT}"
        );
        let Holder { name, kind, roles } =
            Remote::new(&remote.url, &reporter)?.get("/me").await.context(REPORTER_TOKEN)?;
        ensure!(
            roles.contains(REPORTER) && (kind == ActorKind::Agent || roles.len() == 1),
            "the hooks cannot use the token of {name}; set {REPORTER_TOKEN} to one with the role `reporter` alone: {MAKE_REPORTER}"
        );
        Ok(Self { url: remote.url, agent, reporter })
    }
}

impl Connect {
    pub async fn connect(self) -> Result<()> {
        if self.apply(Some(&Tokens::checked().await?))? {
            println!("Connected. Sessions that start from now on report to the gate.");
            if matches!(self.client, Client::Codex) {
                println!("Codex skips new hooks until you trust them in `/hooks`.");
            }
        }
        Ok(())
    }

    pub fn disconnect(self) -> Result<()> {
        if self.apply(None)? {
            println!("Disconnected. The tokens stay valid until you revoke them.");
        }
        Ok(())
    }

    fn apply(&self, tokens: Option<&Tokens>) -> Result<bool> {
        let (changes, [connection, ..]) = (self.client.changes(tokens)?, self.client.files()?);
        changes.iter().for_each(|change| change.show(&connection));
        if changes.is_empty() {
            println!("There is nothing to change.");
        }
        if changes.is_empty() || self.dry_run {
            return Ok(false);
        }
        if !self.yes {
            eprint!("Make these changes? [y/N] ");
            let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
            if !matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") {
                bail!("nothing was changed; answer `y`, or pass --yes");
            }
        }
        // A running client rewrites its files all the time, so they are read afresh after the wait for an answer.
        for change in self.client.changes(tokens)? {
            change.write().with_context(|| format!("cannot write `{}`", change.path.display()))?;
        }
        Ok(true)
    }
}
