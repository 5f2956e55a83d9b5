//! Where a gate lives: the flags that every command with access to the data folder shares.

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use clap::Args;

use crate::{config::ConfigFile, data_folder::DataFolder, store::Store};

#[derive(Args)]
pub struct ConfigFlag {
    /// The configuration [default: countersign.yaml, if it is there]
    #[arg(long, value_name = "FILE", env = "COUNTERSIGN_CONFIG")]
    config: Option<PathBuf>,
}

impl ConfigFlag {
    pub fn load(&self) -> Result<ConfigFile> {
        ConfigFile::load(self.config.as_deref())
    }
}

#[derive(Args)]
pub struct Site {
    #[command(flatten)]
    pub config: ConfigFlag,
    /// The folder for the signing key and the SQLite store [default: .countersign in your home folder]
    #[arg(long, value_name = "DIR", env = "COUNTERSIGN_DATA")]
    data: Option<PathBuf>,
}

impl Site {
    fn folder(&self) -> Result<PathBuf> {
        let path = self.data.clone().or_else(|| Some(std::env::home_dir()?.join(".countersign")));
        path.context("there is no home folder; name a data folder with --data")
    }

    pub fn data(&self) -> Result<DataFolder> {
        DataFolder::open(&self.folder()?)
    }

    /// For commands that would otherwise take a mistyped folder for a gate with nothing in it.
    pub async fn existing_store(&self) -> Result<Store> {
        let folder = self.folder()?;
        // A folder that cannot be looked into gets its own error on opening.
        let is_there = folder.join(DataFolder::STORE).try_exists().unwrap_or(true);
        ensure!(
            is_there || self.config.load()?.database()?.is_some(),
            "there is no gate in `{}`; name its folder with --data, or start one with `countersign serve`",
            folder.display()
        );
        self.store().await
    }

    /// The store, whether or not a gate is running on it.
    pub async fn store(&self) -> Result<Store> {
        let database = self.config.load()?.database()?;
        Store::open(&self.data()?, database.as_deref()).await
    }
}
