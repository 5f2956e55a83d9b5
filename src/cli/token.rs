//! `countersign token` and `countersign sign-in`. Being able to write the data folder is their proof.

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};

use super::{serve::PUBLIC_URL, site::Site};
use crate::identity::{Credential, Identity, Member};

#[derive(Subcommand)]
pub enum Token {
    /// Create or update a person or an agent, and print a new token. Older tokens stay valid
    #[command(after_help = "Examples:\n  countersign token create oncall --role operator\n  \
                            countersign token create bot --sponsor oncall\n  countersign token create alerts --role reporter")]
    Create(Create),
}

#[derive(Args)]
pub struct Create {
    name: String,
    /// A role, in place of the old ones; may be repeated [default for a new person: operator]
    #[arg(long = "role", value_name = "ROLE")]
    roles: Vec<String>,
    #[arg(long)]
    tenant: Option<String>,
    /// Make an agent that acts for this person, with at most their roles
    #[arg(long, value_name = "PERSON")]
    sponsor: Option<String>,
    #[command(flatten)]
    site: Site,
}

impl Token {
    pub async fn run(self) -> Result<()> {
        let Self::Create(Create { name, roles, tenant, sponsor, site }) = self;
        let identity = Identity::new(site.store().await?);
        let roles = (!roles.is_empty()).then(|| roles.into_iter().collect());
        identity.put(&Member { name: name.clone(), roles, tenant, sponsor }).await?;
        println!("{}", identity.issue(Credential::Token, &name).await?);
        Ok(())
    }
}

#[derive(Args)]
pub struct SignIn {
    /// A person who was made with `countersign token create`
    name: String,
    #[command(flatten)]
    site: Site,
}

impl SignIn {
    pub async fn run(self) -> Result<()> {
        let (store, name) = (self.site.store().await?, self.name);
        let identity = Identity::new(store.clone());
        let is_person = identity.actor(&name).await?.is_some_and(|actor| actor.is_person());
        ensure!(is_person, "`{name}` is not a person here; make them with `countersign token create {name}`");
        let url = store.meta(PUBLIC_URL).await?;
        let url = url.ok_or_else(|| {
            anyhow::anyhow!("no gate has run on this data folder; start one with `countersign serve`")
        })?;
        println!("{}", identity.sign_in_link(&name, &url).await?);
        Ok(())
    }
}
