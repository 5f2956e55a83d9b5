//! Which person a subject is. A subject is found by its issuer and its `sub` alone, and gets only a name that nobody
//! has, so no claim that it controls can lead to another's roles, agents or passkeys.

use std::collections::BTreeSet;

use countersign_kernel::{Actor, Digest};

use super::{OidcError, Provider, claims::Claims};
use crate::{
    clock,
    identity::{Author, DEFAULT_TENANT, Identity, IdentityError, Member, check_name},
    store::StoreError,
};

/// After a person's name, this names the agent that their access tokens act as.
const AGENT: &str = "+mcp";

fn as_provider(identity: &Identity) -> Identity {
    identity.by(Author::system("(identity provider)"))
}

impl Provider {
    fn key(&self, claims: &Claims) -> Result<String, OidcError> {
        let issuer = self.config.issuer.trim_end_matches('/');
        Ok(Digest::of("countersign/oidc-subject/1", &[issuer, claims.subject()?]).to_string())
    }

    async fn person(&self, identity: &Identity, claims: &Claims) -> Result<Option<String>, OidcError> {
        let query = sqlx::query_scalar("SELECT name FROM actors WHERE subject = $1").bind(self.key(claims)?);
        Ok(query.fetch_optional(identity.store.pool()).await.map_err(StoreError::from)?)
    }

    /// Finds or makes the subject's person and replaces their roles, also with none, which refuses the sign-in.
    pub(super) async fn admit(
        &self,
        identity: &Identity,
        claims: &Claims,
        roles: BTreeSet<String>,
    ) -> Result<String, OidcError> {
        let (has_role, subject) = (!roles.is_empty(), claims.subject()?);
        let no_role = || OidcError::NoRole(subject.escape_debug().to_string());
        let name = match self.person(identity, claims).await? {
            Some(name) => name,
            None if has_role => self.reserve(identity, claims).await?,
            None => return Err(no_role()),
        };
        as_provider(identity).set(&Member { name: name.clone(), roles: Some(roles), ..Member::default() }).await?;
        has_role.then_some(name).ok_or_else(no_role)
    }

    /// Takes a free name for the subject in one statement. It gives no role, so the access log misses no authority.
    async fn reserve(&self, identity: &Identity, claims: &Claims) -> Result<String, OidcError> {
        let name = claims.name(&self.config)?;
        check_name("name", &name).map_err(IdentityError::from)?;
        let query = sqlx::query(
            "INSERT INTO actors (name, tenant, roles, created, subject) SELECT $1, $2, '[]', $3, $4 \
             WHERE $1 <> 'gate' AND NOT EXISTS (SELECT 1 FROM actors WHERE LOWER(name) = $1) ON CONFLICT DO NOTHING",
        );
        let query = query.bind(name.as_str()).bind(self.config.tenant.as_deref().unwrap_or(DEFAULT_TENANT));
        let query = query.bind(clock::now().0).bind(self.key(claims)?);
        query.execute(identity.store.pool()).await.map_err(StoreError::from)?;
        self.person(identity, claims).await?.ok_or(OidcError::NameTaken(name))
    }

    /// The agent of a subject who has signed in before. It is stored, so it can be narrowed and frozen like any other.
    pub(super) async fn agent(&self, identity: &Identity, claims: &Claims) -> Result<Actor, OidcError> {
        let person = self.person(identity, claims).await?.ok_or(OidcError::Stranger)?;
        let name = format!("{person}{AGENT}");
        let mut agent = identity.actor(&name).await?;
        if agent.is_none() {
            let member = Member { name: name.clone(), sponsor: Some(person.clone()), ..Member::default() };
            as_provider(identity).set(&member).await?;
            agent = identity.actor(&name).await?;
        }
        agent.filter(|agent| agent.sponsor.as_ref() == Some(&person)).ok_or(OidcError::NameTaken(name))
    }
}
