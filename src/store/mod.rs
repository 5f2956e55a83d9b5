//! The database: SQLite or PostgreSQL, through one set of queries.
//!
//! A record is appended by inserting `(case, seq)` under a primary key. Of two writers that decided on the same state,
//! one fails with [`StoreError::Conflict`] and decides again, on either database and across replicas.

mod cases;
mod migrations;
mod writer;

use std::time::Duration;

use anyhow::Context as _;
pub use cases::{CaseFilter, Series};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use sqlx::{AnyPool, any::AnyPoolOptions};
pub use writer::{Append, Durability};

use crate::data_folder::DataFolder;

const SET_META: &str =
    "INSERT INTO meta (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value";

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("another writer added to the case first")]
    Conflict,
    /// A failed commit may have landed all the same.
    #[error("the store failed: {0}")]
    Failed(String),
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        let is_conflict = error.as_database_error().is_some_and(|error| error.is_unique_violation());
        if is_conflict { Self::Conflict } else { Self::Failed(error.to_string()) }
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::Failed(format!("a stored value cannot be read: {error}"))
    }
}

#[derive(Clone)]
pub struct Store {
    pool: AnyPool,
    writer: writer::Writer,
    shared: bool,
}

impl Store {
    /// Opens `postgres`, or else SQLite in the data folder, and migrates it.
    pub async fn open(data: &DataFolder, postgres: Option<&str>) -> anyhow::Result<Self> {
        sqlx::any::install_default_drivers();
        let options = AnyPoolOptions::new().acquire_timeout(Duration::from_secs(10));
        let pool = match postgres {
            Some(url) => options
                .max_connections(16)
                .connect(url)
                .await
                .context("cannot reach the PostgreSQL server in `database`")?,
            None => {
                let path = data.join("countersign.db");
                let url = format!(
                    "sqlite://{}?mode=rwc",
                    utf8_percent_encode(&path.to_string_lossy(), NON_ALPHANUMERIC).to_string().replace("%2F", "/")
                );
                let options = options.max_connections(4).test_before_acquire(false).after_connect(|connection, _| {
                    // FULL, because a claim that a power cut can take back would let its effect run twice.
                    let pragmas = "PRAGMA busy_timeout = 10000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; \
                                   PRAGMA fullfsync = ON; PRAGMA secure_delete = ON";
                    Box::pin(async move { sqlx::raw_sql(pragmas).execute(connection).await.map(drop) })
                });
                options.connect(&url).await.with_context(|| format!("cannot open `{}`", path.display()))?
            }
        };
        migrations::run(&pool, postgres.is_some()).await.context("cannot prepare the store")?;
        Ok(Self { writer: writer::Writer::start(pool.clone()), pool, shared: postgres.is_some() })
    }

    /// For the tables that are not the log. Records go through [`Store::append`] alone.
    pub fn pool(&self) -> &AnyPool {
        &self.pool
    }

    /// Whether other gates may be writing too, so that nothing held in memory can be taken as current.
    pub fn is_shared(&self) -> bool {
        self.shared
    }

    pub async fn meta(&self, name: &str) -> Result<Option<String>, StoreError> {
        Ok(sqlx::query_scalar("SELECT value FROM meta WHERE name = $1").bind(name).fetch_optional(&self.pool).await?)
    }

    pub async fn set_meta(&self, name: &str, value: &str) -> Result<(), StoreError> {
        sqlx::query(SET_META).bind(name).bind(value).execute(&self.pool).await?;
        Ok(())
    }
}
