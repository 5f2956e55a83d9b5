//! Tokens, browser sessions, sign-in links and invitations. Each is 256 random bits, shown once and stored as a hash.

use std::collections::BTreeSet;

use countersign_kernel::{Actor, Digest, Period, Refusal, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Change, Identity, IdentityError, check_label, check_roles,
    leases::{self, Lease},
    read_roles,
};
use crate::{clock, random, store::StoreError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Credential {
    /// Sent as `Authorization: Bearer`.
    Token,
    /// Kept in a browser's cookie.
    Session,
    /// Works once, and gives a session.
    Link,
    /// Works once, and enrols a passkey.
    Invitation,
}

impl Credential {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Token => "token",
            Self::Session => "session",
            Self::Link => "link",
            Self::Invitation => "invitation",
        }
    }

    pub fn life(self) -> Option<Period> {
        match self {
            Self::Token => None,
            Self::Session => Some(Period::seconds(30 * 86_400)),
            Self::Link | Self::Invitation => Some(Period::seconds(3600)),
        }
    }

    /// The kind is hashed too, so one kind of secret can never be used as another.
    fn hash(self, secret: &str) -> String {
        Digest::of("countersign/credential/1", &[self.as_str(), secret]).to_string()
    }

    /// What people call a credential by. It tells nothing of the secret.
    pub fn id(self, secret: &str) -> String {
        Digest::of("countersign/credential-id/1", &[self.as_str(), secret]).short("t")
    }
}

/// How a token falls short of its holder.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TokenTerms {
    /// What it is for.
    pub label: String,
    /// It carries only those of these roles that its holder has at the time. The default is all of theirs.
    pub roles: Option<BTreeSet<String>>,
    /// The default is never.
    pub expires_in: Option<Period>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Issued {
    pub id: String,
    pub holder: String,
    /// `token`, `session`, `link` or `invitation`.
    pub kind: String,
    pub label: String,
    pub roles: Option<BTreeSet<String>>,
    pub created_at: Time,
    pub expires_at: Option<Time>,
}

impl Identity {
    /// Makes a credential and returns its secret.
    pub async fn issue(&self, kind: Credential, name: &str) -> Result<String, StoreError> {
        let holder = self.actor(name).await?.ok_or_else(|| gone(name))?;
        self.issue_to(&holder, kind, TokenTerms { expires_in: kind.life(), ..TokenTerms::default() }).await
    }

    pub async fn mint(&self, name: &str, terms: TokenTerms) -> Result<String, IdentityError> {
        check_roles(terms.roles.as_ref())?;
        let terms = TokenTerms { label: check_label(&terms.label)?, ..terms };
        Ok(self.issue_to(&self.member(name).await?, Credential::Token, terms).await?)
    }

    pub(super) async fn issue_to(
        &self,
        holder: &Actor,
        kind: Credential,
        terms: TokenTerms,
    ) -> Result<String, StoreError> {
        let secret = format!("cs_{}", hex::encode(random::bytes::<32>()));
        let change = Change::Issued {
            name: holder.name.clone(),
            credential: kind,
            id: kind.id(&secret),
            label: terms.label,
            roles: terms.roles,
            expires: terms.expires_in.map(|life| clock::now() + life),
            hash: kind.hash(&secret),
        };
        self.apply(&holder.tenant, change).await?.then_some(secret).ok_or_else(|| gone(&holder.name))
    }

    /// `base` is the gate's public address.
    pub async fn sign_in_link(&self, name: &str, base: &str) -> Result<String, StoreError> {
        Ok(format!("{base}/sign-in?code={}", self.issue(Credential::Link, name).await?))
    }

    pub async fn authenticate(&self, kind: Credential, secret: &str) -> Result<Option<Actor>, StoreError> {
        let (hash, since) = (kind.hash(secret), tokio::time::Instant::now());
        if let Some(actor) = self.leases.get(&hash) {
            return Ok(Some(actor));
        }
        let query = sqlx::query_as(
            "SELECT actor, roles, expires FROM credentials WHERE hash = $1 AND (expires IS NULL OR expires > $2)",
        );
        let row: Option<(String, Option<String>, Option<i64>)> =
            query.bind(hash.as_str()).bind(clock::now().0).fetch_optional(self.store.pool()).await?;
        let Some((name, only, expires)) = row else { return Ok(None) };
        let Some(mut actor) = self.actor(&name).await? else { return Ok(None) };
        if let Some(only) = read_roles(only)? {
            actor.roles.retain(|role| only.contains(role));
        }
        self.leases.keep(hash, Lease { actor: actor.clone(), since, expires: expires.map(Time) });
        Ok(Some(actor))
    }

    /// Ends a credential and says whose it was. Of two who race to spend a link, one gets the name.
    pub async fn spend(&self, kind: Credential, secret: &str) -> Result<Option<String>, StoreError> {
        let query = sqlx::query_scalar(
            "DELETE FROM credentials WHERE hash = $1 AND (expires IS NULL OR expires > $2) RETURNING actor",
        );
        let name = query.bind(kind.hash(secret)).bind(clock::now().0).fetch_all(self.store.pool()).await?.pop();
        leases::outlast().await;
        Ok(name)
    }

    pub async fn revoke(&self, name: &str, id: &str) -> Result<(), IdentityError> {
        let change = Change::Revoked { name: name.to_owned(), id: id.replace('\0', " ") };
        let revoked = self.apply(&self.member(name).await?.tenant, change).await?;
        Ok(revoked.then_some(()).ok_or_else(|| Refusal::not_found("token", id))?)
    }

    /// The tenant's credentials that still work, oldest first.
    pub async fn credentials(&self, tenant: &str) -> Result<Vec<Issued>, StoreError> {
        type Row = (String, String, String, String, Option<String>, i64, Option<i64>);
        let query = sqlx::query_as(
            "SELECT c.id, c.actor, c.kind, c.label, c.roles, c.created, c.expires FROM credentials c JOIN actors a \
             ON a.name = c.actor WHERE a.tenant = $1 AND (c.expires IS NULL OR c.expires > $2) ORDER BY c.created",
        );
        let rows: Vec<Row> = query.bind(tenant).bind(clock::now().0).fetch_all(self.store.pool()).await?;
        let each = rows.into_iter().map(|(id, holder, kind, label, roles, created, expires)| {
            let roles = read_roles(roles)?;
            Ok(Issued { id, holder, kind, label, roles, created_at: Time(created), expires_at: expires.map(Time) })
        });
        each.collect()
    }
}

fn gone(name: &str) -> StoreError {
    StoreError::Failed(format!("`{name}` is no longer a person or an agent here"))
}
