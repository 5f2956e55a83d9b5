//! `countersign people`. Being able to write the data folder is its proof, which makes it the way back from a lost key.

use std::{collections::BTreeSet, io::Write as _, path::Path};

use anyhow::{Context as _, Result};
use clap::{Args, Subcommand};
use countersign_kernel::Proof;
use countersign_receipt::{Approvers, passkey::Passkey};
use url::Url;

use super::{proposals::visible, serve::PUBLIC_URL, site::Site};
use crate::{
    config::read_source,
    gate::Gate,
    identity::{DEFAULT_TENANT, Identity, Member},
    store::Store,
};

#[derive(Subcommand)]
pub enum People {
    /// List people and agents, with their passkeys, tokens and sessions
    List(Tenant),
    /// Create or update a person, and print a link that enrols one passkey for them
    Invite {
        #[command(flatten)]
        who: Named,
        /// A role, in place of the old ones; may be repeated [default for a new person: operator]
        #[arg(long = "role", value_name = "ROLE")]
        roles: Vec<String>,
        #[arg(long)]
        tenant: Option<String>,
    },
    /// After a lost key: revoke all a person's passkeys and sessions, and print a new invitation
    Recover(Named),
    /// Revoke one passkey, token or session
    Revoke {
        #[command(flatten)]
        who: Named,
        /// As `countersign people list` shows it
        id: String,
    },
    /// Remove a person or an agent. With a person go their agents, tokens and passkeys
    Remove(Named),
    /// Print each passkey ever enrolled as `NAME KEY`, for `countersign verify --approvers`
    Keys(Tenant),
    /// Check and print the log of changes to access
    Log(Tenant),
}

#[derive(Args)]
pub struct Named {
    name: String,
    #[command(flatten)]
    site: Site,
}

#[derive(Args)]
pub struct Tenant {
    #[arg(long, default_value = DEFAULT_TENANT)]
    tenant: String,
    #[command(flatten)]
    site: Site,
}

impl People {
    pub async fn run(self) -> Result<()> {
        let (Self::List(Tenant { site, .. })
        | Self::Keys(Tenant { site, .. })
        | Self::Log(Tenant { site, .. })
        | Self::Recover(Named { site, .. })
        | Self::Remove(Named { site, .. })
        | Self::Invite { who: Named { site, .. }, .. }
        | Self::Revoke { who: Named { site, .. }, .. }) = &self;
        let store = site.store().await?;
        let identity = Identity::at_terminal(store.clone());
        match self {
            Self::List(Tenant { tenant, .. }) => list(&identity, &tenant).await?,
            Self::Invite { who: Named { name, .. }, roles, tenant } => {
                let (url, roles) =
                    (public_url(&store).await?, (!roles.is_empty()).then(|| roles.into_iter().collect()));
                identity.put(&Member { name: name.clone(), roles, tenant, sponsor: None }).await?;
                println!("{}", identity.invite(&name, &url).await?);
            }
            Self::Recover(Named { name, .. }) => {
                let url = public_url(&store).await?;
                identity.recover(&name).await?;
                println!("{}", identity.invite(&name, &url).await?);
            }
            Self::Revoke { who, id } if id.starts_with("k_") => identity.revoke_passkey(&who.name, &id).await?,
            Self::Revoke { who, id } => identity.revoke(&who.name, &id).await?,
            Self::Remove(Named { name, .. }) => identity.remove(&name).await?,
            Self::Keys(Tenant { tenant, .. }) => {
                identity.passkeys(&tenant).await?.iter().for_each(|key| println!("{} {}", key.person, key.key));
            }
            Self::Log(Tenant { tenant, .. }) => {
                let checked = identity.check_log(&tenant, |entry, hash| {
                    let signed = if entry.by.passkey.is_some() { ", by passkey" } else { "" };
                    let told = visible(&format!("{}{signed}: {}", entry.by.name, entry.change));
                    println!("{:>4}  {}  {:.32}  {told}", entry.seq, entry.at, hash.as_str());
                });
                checked.await?;
            }
        }
        Ok(())
    }
}

pub(super) async fn public_url(store: &Store) -> Result<String> {
    store.meta(PUBLIC_URL).await?.context("no gate has run on this data folder; start one with `countersign serve`")
}

/// Prints the ways in for the person who has just started a gate.
pub(super) async fn welcome(gate: &Gate, name: &str) -> Result<()> {
    let mut lines = vec![format!(
        "Sign in as {name}, once, within an hour: {}",
        gate.identity.sign_in_link(name, &gate.url).await?
    )];
    if gate.proof() == Proof::Passkey && gate.identity.usable_passkeys(name).await?.is_empty() {
        let link = gate.identity.invite(name, &gate.url).await?;
        lines.push(format!("Approving takes a passkey. Make yours here, in a browser that no agent drives: {link}"));
    }
    // Whoever started the gate may have stopped reading its output, which is no reason to stop serving.
    let _ = writeln!(std::io::stdout(), "{}", lines.join("\n"));
    Ok(())
}

pub(super) fn warn_of_an_address_without_passkeys(gate: &Gate) {
    let host = gate.url.parse::<Url>().ok().and_then(|url| url.domain().map(str::to_owned));
    let works =
        host.is_some_and(|host| gate.url.starts_with("https:") || host == "localhost" || host.ends_with(".localhost"));
    if !works && gate.proof() == Proof::Passkey {
        tracing::warn!(
            "browsers offer no passkeys at {}, so nobody can approve; set `public_url` to an https address with a host name",
            gate.url
        );
    }
}

/// Reads what `countersign people keys` printed.
pub(super) fn read_keys(path: &Path) -> Result<Approvers> {
    let text = read_source(path)?.text;
    let each = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()).map(|(number, line)| {
        match line.split_whitespace().collect::<Vec<_>>().as_slice() {
            [name, key] if key.parse::<Passkey>().is_ok() => Ok(((*name).to_owned(), (*key).to_owned())),
            _ => anyhow::bail!(
                "{}:{number}: this is not `NAME KEY` as `countersign people keys` prints it",
                path.display()
            ),
        }
    });
    each.collect()
}

async fn list(identity: &Identity, tenant: &str) -> Result<()> {
    let (passkeys, credentials) = (identity.passkeys(tenant).await?, identity.credentials(tenant).await?);
    let joined = |roles: &BTreeSet<String>| Vec::from_iter(roles.iter().map(String::as_str)).join(", ");
    let members = identity.members(tenant).await?;
    anyhow::ensure!(
        !members.is_empty(),
        "the tenant `{tenant}` has nobody; add a person with `countersign people invite`"
    );
    for member in members {
        let actor = identity.member(&member.name).await?;
        let side = member.sponsor.map_or_else(|| "person".to_owned(), |sponsor| format!("agent of {sponsor}"));
        println!("{}  {side}  [{}]{}", actor.name, joined(&actor.roles), if actor.frozen { "  frozen" } else { "" });
        for key in passkeys.iter().filter(|key| key.person == actor.name && key.revoked_at.is_none()) {
            println!("  {}  passkey     {}", key.id, visible(&key.label));
        }
        for held in credentials.iter().filter(|held| held.holder == actor.name) {
            let label = Some(visible(&held.label)).filter(|label| !label.is_empty());
            let only = held.roles.as_ref().map(|roles| format!("only [{}]", joined(roles)));
            let terms = [label, only, held.expires_at.map(|time| format!("until {time}"))];
            println!("  {}  {:<10}  {}", held.id, held.kind, Vec::from_iter(terms.into_iter().flatten()).join("  "));
        }
    }
    Ok(())
}
