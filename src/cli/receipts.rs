//! `countersign key` and `countersign verify`.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::Args;
use countersign_receipt::{PublicKey, Receipt};

use super::site::Site;
use crate::config::read_source;

#[derive(Args)]
pub struct Key {
    #[command(flatten)]
    site: Site,
}

impl Key {
    pub fn run(self) -> Result<()> {
        println!("{}", PublicKey(self.site.data()?.signing_key()?.verifying_key()));
        Ok(())
    }
}

#[derive(Args)]
pub struct Verify {
    receipt: PathBuf,
    /// The key to trust, as `countersign key` prints it
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
}

impl Verify {
    pub fn run(self) -> Result<()> {
        let key: PublicKey = read_source(&self.key)?.text.parse()?;
        let receipt: Receipt =
            serde_json::from_str(&read_source(&self.receipt)?.text).context("this is not a receipt")?;
        receipt.verify(&key)?;
        println!("The receipt of case {} is intact: {} records.", receipt.case, receipt.records.len());
        Ok(())
    }
}
