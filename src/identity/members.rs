//! Makes, changes, lists and removes people and agents.

use std::collections::BTreeSet;

use countersign_kernel::{Actor, Refusal, playbook::OPERATOR, refusal::INVALID_ARGUMENTS};

use super::{Change, DEFAULT_TENANT, Identity, IdentityError, check_name, check_roles, read_roles};
use crate::store::StoreError;

/// What to set on a person or an agent. Whatever is `None` stays as it was.
#[derive(Debug, Default)]
pub struct Member {
    pub name: String,
    pub roles: Option<BTreeSet<String>>,
    pub tenant: Option<String>,
    pub sponsor: Option<String>,
}

/// A person or an agent as they were set, before an agent's roles are cut down to its sponsor's.
#[derive(Debug, PartialEq)]
pub struct Stored {
    pub name: String,
    pub tenant: String,
    pub sponsor: Option<String>,
    /// `None` for an agent that has whatever roles its sponsor has.
    pub roles: Option<BTreeSet<String>>,
}

type Row = (String, String, Option<String>, Option<String>);

fn stored((name, tenant, sponsor, roles): Row) -> Result<Stored, StoreError> {
    Ok(Stored { name, tenant, sponsor, roles: read_roles(roles)? })
}

fn invalid(message: String, hint: impl Into<String>) -> IdentityError {
    Refusal::new(INVALID_ARGUMENTS, message, hint).into()
}

impl Identity {
    pub async fn members(&self, tenant: &str) -> Result<Vec<Stored>, StoreError> {
        let query = sqlx::query_as("SELECT name, tenant, sponsor, roles FROM actors WHERE tenant = $1 ORDER BY name");
        query.bind(tenant).fetch_all(self.store.pool()).await?.into_iter().map(stored).collect()
    }

    pub async fn stored(&self, name: &str) -> Result<Option<Stored>, StoreError> {
        let query = sqlx::query_as("SELECT name, tenant, sponsor, roles FROM actors WHERE name = $1");
        query.bind(name.replace('\0', " ")).fetch_optional(self.store.pool()).await?.map(stored).transpose()
    }

    /// The person who was made first, if there is anybody.
    pub async fn first_person(&self) -> Result<Option<String>, StoreError> {
        let query = sqlx::query_scalar("SELECT name FROM actors WHERE sponsor IS NULL ORDER BY created, name LIMIT 1");
        Ok(query.fetch_optional(self.store.pool()).await?)
    }

    /// A person or an agent whom this author can reach.
    pub async fn member(&self, name: &str) -> Result<Actor, IdentityError> {
        let actor = if check_name("name", name).is_ok() { self.actor(name).await? } else { None };
        let actor = actor.filter(|actor| self.reaches(&actor.tenant));
        Ok(actor.ok_or_else(|| Refusal::not_found("person or agent", name))?)
    }

    pub async fn person(&self, name: &str) -> Result<Actor, IdentityError> {
        Some(self.member(name).await?).filter(Actor::is_person).ok_or_else(|| {
            invalid(format!("`{name}` is an agent, and only a person can have this."), "Name its sponsor.")
        })
    }

    fn reaches(&self, tenant: &str) -> bool {
        self.author.tenant.as_deref().is_none_or(|own| own == tenant)
    }

    /// Creates or updates a person or an agent. A name never changes sides, or its old tokens would change with it.
    pub async fn put(&self, member: &Member) -> anyhow::Result<()> {
        Ok(self.set(member).await?)
    }

    /// As [`Identity::put`], telling a refusal from a failure.
    pub async fn set(&self, member: &Member) -> Result<(), IdentityError> {
        let name = &member.name;
        check_name("name", name)?;
        check_roles(member.roles.as_ref())?;
        member.tenant.iter().try_for_each(|tenant| check_name("tenant", tenant))?;
        let known = self.stored(name).await?;
        let taken = || invalid(format!("The name `{name}` is taken."), "Choose another.");
        if name == "gate" || known.as_ref().is_some_and(|known| !self.reaches(&known.tenant)) {
            return Err(taken());
        }
        if known.as_ref().is_some_and(|known| known.sponsor.is_none()) && member.sponsor.is_some() {
            return Err(invalid(format!("`{name}` is a person and cannot become an agent."), "Choose another name."));
        }
        let sponsor = member.sponsor.clone().or_else(|| known.as_ref()?.sponsor.clone());
        let roles = member.roles.clone().or_else(|| known.as_ref()?.roles.clone());
        let (tenant, roles) = match &sponsor {
            Some(sponsor) => (self.sponsors_tenant(sponsor, member).await?, roles),
            None => {
                let tenant = member.tenant.as_deref().or(known.as_ref().map(|known| known.tenant.as_str()));
                (tenant.unwrap_or(DEFAULT_TENANT).to_owned(), roles.or_else(|| Some([OPERATOR.to_owned()].into())))
            }
        };
        let new = Stored { name: name.clone(), tenant, sponsor, roles };
        if known.as_ref() == Some(&new) {
            return Ok(());
        }
        let moved_from = known.map(|known| known.tenant).filter(|old| *old != new.tenant);
        let change = Change::Put { name: new.name, sponsor: new.sponsor, roles: new.roles, moved_from };
        self.apply(&new.tenant, change).await?.then_some(()).ok_or_else(taken)
    }

    async fn sponsors_tenant(&self, sponsor: &str, agent: &Member) -> Result<String, IdentityError> {
        let person = self.stored(sponsor).await?;
        let Some(person) = person.filter(|person| person.sponsor.is_none() && self.reaches(&person.tenant)) else {
            let sponsor = countersign_kernel::json::cut(sponsor, 128);
            let hint = format!("Make them first, with `countersign token create {sponsor}`.");
            return Err(invalid(format!("The sponsor `{sponsor}` is not a person here."), hint));
        };
        if agent.tenant.as_ref().is_some_and(|tenant| *tenant != person.tenant) {
            return Err(invalid(
                format!("An agent is in its sponsor's tenant, `{}`.", person.tenant),
                "Leave out --tenant.",
            ));
        }
        Ok(person.tenant)
    }

    pub async fn remove(&self, name: &str) -> Result<(), IdentityError> {
        self.apply(&self.member(name).await?.tenant, Change::Removed { name: name.to_owned() }).await?;
        Ok(())
    }
}
