//! People, the agents they sponsor, and what they prove themselves with.
//!
//! An [`Actor`] is read from the store for each request and never cached, so a change of roles counts at once, also
//! when another process made it.

mod credentials;
mod freezes;
pub mod oidc;

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use countersign_kernel::{Actor, ActorKind, Proof, playbook::OPERATOR};
pub use credentials::Credential;
pub use freezes::Freeze;

use crate::{
    clock,
    store::{Store, StoreError},
};

/// The tenant of the demo, of signed sources and of people made without one.
pub const DEFAULT_TENANT: &str = "default";
/// The role that manages a tenant's people.
pub const ADMIN: &str = "admin";
/// After a person's name, this names the agent that uses the tools of their console page.
const PAGE_AGENT: &str = "/page";

#[derive(Clone)]
pub struct Identity {
    store: Store,
}

/// What to set on a person or an agent. Whatever is `None` stays as it was.
#[derive(Debug, Default)]
pub struct Member {
    pub name: String,
    pub roles: Option<BTreeSet<String>>,
    pub tenant: Option<String>,
    pub sponsor: Option<String>,
}

/// An actor's tenant, sponsor and roles, its sponsor's tenant and roles, and how many freezes would cover it.
type Row = (String, Option<String>, Option<String>, Option<String>, Option<String>, i64);

impl Identity {
    pub fn new(store: Store) -> Self {
        Self { store }
    }

    /// The named person or agent as they stand now.
    pub async fn actor(&self, name: &str) -> Result<Option<Actor>, StoreError> {
        if let Some(member) = crate::drill::actor(name) {
            return Ok(Some(member));
        }
        let person = name.strip_suffix(PAGE_AGENT);
        let query = sqlx::query_as(
            "SELECT a.tenant, a.sponsor, a.roles, s.tenant, s.roles, (SELECT COUNT(*) FROM freezes f \
             WHERE f.tenant = COALESCE(s.tenant, a.tenant) AND f.agent IN ('', $2)) \
             FROM actors a LEFT JOIN actors s ON s.name = a.sponsor WHERE a.name = $1",
        );
        let row: Option<Row> = query.bind(person.unwrap_or(name)).bind(name).fetch_optional(self.store.pool()).await?;
        let is_covered = row.as_ref().is_some_and(|row| row.5 > 0);
        let actor = row.map(|row| actor_of(person.unwrap_or(name), row)).transpose()?;
        let actor = match person {
            Some(_) => actor.filter(Actor::is_person).map(|person| Actor {
                name: name.to_owned(),
                kind: ActorKind::Agent,
                sponsor: Some(person.name.clone()),
                ..person
            }),
            None => actor,
        };
        Ok(actor.map(|actor| Actor { frozen: is_covered && !actor.is_person(), ..actor }))
    }

    /// The agent behind the WebMCP tools of a person's page. It never is that person.
    pub async fn page_agent(&self, person: &Actor) -> Result<Option<Actor>, StoreError> {
        self.actor(&format!("{}{PAGE_AGENT}", person.name)).await
    }

    /// The person who was made first, if there is anybody.
    pub async fn first_person(&self) -> Result<Option<String>, StoreError> {
        let query = sqlx::query_scalar("SELECT name FROM actors WHERE sponsor IS NULL ORDER BY created, name LIMIT 1");
        Ok(query.fetch_optional(self.store.pool()).await?)
    }

    /// Creates or updates a person or an agent. A name never changes sides, or its old tokens would change with it.
    pub async fn put(&self, member: &Member) -> Result<()> {
        let name = &member.name;
        check_name("name", name)?;
        ensure!(name != "gate", "the name `gate` is taken by the gate itself; choose another");
        member.roles.iter().flatten().try_for_each(|role| check_name("role", role))?;
        member.tenant.iter().try_for_each(|tenant| check_name("tenant", tenant))?;
        let known = self.actor(name).await?;
        if known.as_ref().is_some_and(Actor::is_person) && member.sponsor.is_some() {
            bail!("`{name}` is a person and cannot become an agent; choose another name");
        }
        let sponsor = member.sponsor.clone().or_else(|| known.as_ref()?.sponsor.clone());
        let (tenant, roles) = match &sponsor {
            Some(sponsor) => (self.sponsors_tenant(sponsor, member).await?, member.roles.clone()),
            None => {
                let tenant = member.tenant.as_deref().or(known.as_ref().map(|known| known.tenant.as_str()));
                let roles = member.roles.clone().or_else(|| known.is_none().then(|| [OPERATOR.to_owned()].into()));
                (tenant.unwrap_or(DEFAULT_TENANT).to_owned(), roles)
            }
        };
        sqlx::query(
            "INSERT INTO actors (name, tenant, sponsor, roles, created) VALUES ($1, $2, $3, $4, $5) ON CONFLICT (name) \
             DO UPDATE SET tenant = excluded.tenant, sponsor = excluded.sponsor, roles = COALESCE(excluded.roles, actors.roles)",
        )
        .bind(name)
        .bind(tenant)
        .bind(sponsor)
        .bind(roles.map(|roles| serde_json::to_string(&roles)).transpose()?)
        .bind(clock::now().0)
        .execute(self.store.pool())
        .await?;
        Ok(())
    }

    async fn sponsors_tenant(&self, sponsor: &str, agent: &Member) -> Result<String> {
        let Some(person) = self.actor(sponsor).await?.filter(Actor::is_person) else {
            bail!("the sponsor `{sponsor}` is not a person here; make them with `countersign token create {sponsor}`");
        };
        ensure!(
            agent.tenant.as_ref().is_none_or(|tenant| *tenant == person.tenant),
            "an agent is in its sponsor's tenant, `{}`; leave out --tenant",
            person.tenant
        );
        Ok(person.tenant)
    }
}

fn actor_of(
    name: &str,
    (tenant, sponsor, roles, sponsors_tenant, sponsors_roles, _): Row,
) -> Result<Actor, StoreError> {
    let read = |roles: Option<String>| roles.map(|text| serde_json::from_str::<BTreeSet<String>>(&text)).transpose();
    let (kind, roles) = match (&sponsor, read(roles)?, read(sponsors_roles)?.unwrap_or_default()) {
        (None, own, _) => (ActorKind::Person, own.unwrap_or_default()),
        (Some(_), Some(own), sponsors) => (ActorKind::Agent, &own & &sponsors),
        (Some(_), None, sponsors) => (ActorKind::Agent, sponsors),
    };
    let tenant = sponsors_tenant.unwrap_or(tenant);
    Ok(Actor { name: name.to_owned(), kind, tenant, sponsor, roles, proof: Proof::Login, frozen: false })
}

fn check_name(kind: &str, name: &str) -> Result<()> {
    let fits = (1..=128).contains(&name.len()) && name.chars().all(|c| c.is_alphanumeric() || "._-@+".contains(c));
    ensure!(
        fits,
        "`{}` cannot be a {kind}; use 1 to 128 letters, digits, `.`, `_`, `-`, `@` or `+`",
        name.escape_debug()
    );
    Ok(())
}
