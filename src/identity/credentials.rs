//! Tokens, browser sessions and sign-in links. Each is 256 random bits, shown once and stored as a hash.

use countersign_kernel::{Actor, Digest, Period};

use super::Identity;
use crate::{clock, random, store::StoreError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Credential {
    /// Sent as `Authorization: Bearer`.
    Token,
    /// Kept in a browser's cookie.
    Session,
    /// Works once, and gives a session.
    Link,
}

impl Credential {
    fn as_str(self) -> &'static str {
        match self {
            Self::Token => "token",
            Self::Session => "session",
            Self::Link => "link",
        }
    }

    pub fn life(self) -> Option<Period> {
        match self {
            Self::Token => None,
            Self::Session => Some(Period::seconds(30 * 86_400)),
            Self::Link => Some(Period::seconds(3600)),
        }
    }

    /// The kind is hashed too, so one kind of secret can never be used as another.
    fn hash(self, secret: &str) -> String {
        Digest::of("countersign/credential/1", &[self.as_str(), secret]).to_string()
    }
}

impl Identity {
    /// Makes a credential and returns its secret.
    pub async fn issue(&self, kind: Credential, name: &str) -> Result<String, StoreError> {
        let (secret, now) = (format!("cs_{}", hex::encode(random::bytes::<32>())), clock::now());
        sqlx::query("DELETE FROM credentials WHERE expires < $1").bind(now.0).execute(self.store.pool()).await?;
        sqlx::query("INSERT INTO credentials (hash, kind, actor, created, expires) VALUES ($1, $2, $3, $4, $5)")
            .bind(kind.hash(&secret))
            .bind(kind.as_str())
            .bind(name)
            .bind(now.0)
            .bind(kind.life().map(|life| (now + life).0))
            .execute(self.store.pool())
            .await?;
        Ok(secret)
    }

    /// `base` is the gate's public address.
    pub async fn sign_in_link(&self, name: &str, base: &str) -> Result<String, StoreError> {
        Ok(format!("{base}/sign-in?code={}", self.issue(Credential::Link, name).await?))
    }

    pub async fn authenticate(&self, kind: Credential, secret: &str) -> Result<Option<Actor>, StoreError> {
        let query =
            sqlx::query_scalar("SELECT actor FROM credentials WHERE hash = $1 AND (expires IS NULL OR expires > $2)");
        let name: Option<String> =
            query.bind(kind.hash(secret)).bind(clock::now().0).fetch_optional(self.store.pool()).await?;
        match name {
            Some(name) => self.actor(&name).await,
            None => Ok(None),
        }
    }

    /// Ends a credential and says whose it was. Of two who race to spend a link, one gets the name.
    pub async fn spend(&self, kind: Credential, secret: &str) -> Result<Option<String>, StoreError> {
        let query = sqlx::query_scalar(
            "DELETE FROM credentials WHERE hash = $1 AND (expires IS NULL OR expires > $2) RETURNING actor",
        );
        Ok(query.bind(kind.hash(secret)).bind(clock::now().0).fetch_all(self.store.pool()).await?.pop())
    }
}
