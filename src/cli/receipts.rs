//! `countersign key` and `countersign receipt`.

use std::io::Write as _;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};

use super::site::Site;
use crate::receipts::{self, heads, keys};

#[derive(Args)]
pub struct Key {
    /// Also print the keys that came before, oldest first, for receipts that they signed
    #[arg(long)]
    all: bool,
    /// First replace the key with a new one, which the old one vouches for
    #[arg(long)]
    rotate: bool,
    #[command(flatten)]
    site: Site,
}

impl Key {
    pub fn run(self) -> Result<()> {
        let data = self.site.data()?;
        if self.rotate {
            keys::rotate(&data)?;
        }
        let keys = keys::all(&data)?;
        keys.iter().skip(if self.all { 0 } else { keys.len() - 1 }).for_each(|key| println!("{key}"));
        Ok(())
    }
}

#[derive(Subcommand)]
pub enum Receipt {
    /// Print a case's receipt, whether or not the gate is running
    Export {
        case: String,
        #[command(flatten)]
        site: Site,
    },
    /// Print the signed heads of all cases, to keep elsewhere for `countersign audit`
    Heads {
        #[command(flatten)]
        site: Site,
    },
}

impl Receipt {
    pub async fn run(self) -> Result<()> {
        let text = match self {
            Self::Export { case, site } => {
                let receipt =
                    receipts::export(&site.store().await?, &keys::signer(&site.data()?)?, &case.into()).await?;
                ensure!(!receipt.records.is_empty(), "there is no case `{}` in this store", receipt.case);
                serde_json::to_string_pretty(&receipt)? + "\n"
            }
            Self::Heads { site } => {
                let all = Vec::from_iter(heads::changed_since(&site.store().await?, 0).await?);
                heads::lines(&all, &keys::signer(&site.data()?)?)?.concat()
            }
        };
        Ok(std::io::stdout().write_all(text.as_bytes())?)
    }
}
