//! Every change to people, agents, credentials, keys and freezes. [`Identity::apply`] alone makes one, and commits it
//! together with its entry in the access log.

use std::collections::BTreeSet;

use countersign_kernel::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sqlx::{Any, AnyConnection, any::AnyArguments, query, query::Query};

use super::{Credential, Identity, log};
use crate::{clock, store::StoreError};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[schemars(rename = "AccessChange")]
pub enum Change {
    /// A person or an agent was made or changed.
    Put {
        name: String,
        sponsor: Option<String>,
        roles: Option<BTreeSet<String>>,
        /// The tenant that they were in before, if it was another.
        moved_from: Option<String>,
    },
    /// With a person go their agents, and all the credentials and keys of both.
    Removed {
        name: String,
    },
    Issued {
        name: String,
        credential: Credential,
        id: String,
        label: String,
        roles: Option<BTreeSet<String>>,
        expires: Option<Time>,
        #[serde(skip)]
        hash: String,
    },
    Revoked {
        name: String,
        id: String,
    },
    Enrolled {
        name: String,
        id: String,
        label: String,
        key: String,
        /// The invitation that this spent.
        invitation: Option<String>,
        #[serde(skip)]
        credential: String,
    },
    KeyRevoked {
        name: String,
        id: String,
    },
    /// All a person's keys, sessions, links and invitations were revoked.
    Recovered {
        name: String,
    },
    Froze {
        agent: Option<String>,
        reason: String,
    },
    Thawed {
        agent: Option<String>,
    },
}

type Statement = Query<'static, Any, AnyArguments>;

impl Identity {
    /// `false` means that the change did not fit what is stored, and so nothing was changed or logged.
    pub(super) async fn apply(&self, tenant: &str, change: Change) -> Result<bool, StoreError> {
        let mut transaction = self.store.pool().begin().await?;
        // On either database this takes a lock, under which changes happen one at a time and in the log's order.
        query("UPDATE meta SET value = value WHERE name = 'format'").execute(&mut *transaction).await?;
        let now = clock::now();
        if !change.make(&mut transaction, tenant, &self.author.name, now).await? {
            transaction.rollback().await?;
            return Ok(false);
        }
        if let Change::Put { name, moved_from: Some(old), .. } = &change {
            log::append(&mut transaction, old, &self.author, Change::Removed { name: name.clone() }, now).await?;
        }
        let only_adds = matches!(change, Change::Issued { .. });
        log::append(&mut transaction, tenant, &self.author, change, now).await?;
        transaction.commit().await?;
        if !only_adds {
            super::leases::outlast().await;
        }
        Ok(true)
    }
}

impl Change {
    async fn make(&self, store: &mut AnyConnection, tenant: &str, by: &str, now: Time) -> Result<bool, StoreError> {
        let (needed, following) = self.statements(tenant, by, now)?;
        for statement in needed {
            if statement.execute(&mut *store).await?.rows_affected() == 0 {
                return Ok(false);
            }
        }
        for statement in following {
            statement.execute(&mut *store).await?;
        }
        Ok(true)
    }

    /// The statements that must each touch a row, and those that follow from them.
    fn statements(&self, tenant: &str, by: &str, now: Time) -> Result<(Vec<Statement>, Vec<Statement>), StoreError> {
        let list = |roles: &Option<BTreeSet<String>>| roles.as_ref().map(serde_json::to_string).transpose();
        let is_here = |name: &str| {
            query("UPDATE actors SET tenant = tenant WHERE name = $1 AND tenant = $2").bind(name).bind(tenant)
        };
        let revoke_keys = |name: &str| {
            query("UPDATE passkeys SET revoked = $1 WHERE person = $2 AND revoked IS NULL").bind(now.0).bind(name)
        };
        Ok(match self {
            Self::Put { name, sponsor, roles, moved_from } => {
                // Of two who race to take one name, for other tenants or other sides, the second changes nothing.
                let put = query(
                    "INSERT INTO actors (name, tenant, sponsor, roles, created) VALUES ($1, $2, $3, $4, $5) \
                     ON CONFLICT (name) DO UPDATE SET tenant = excluded.tenant, sponsor = excluded.sponsor, roles = excluded.roles \
                     WHERE actors.tenant = $6 AND (actors.sponsor IS NULL) = (excluded.sponsor IS NULL)",
                );
                let put = put.bind(name).bind(tenant).bind(sponsor.as_deref()).bind(list(roles)?).bind(now.0);
                let move_along = [
                    "UPDATE actors SET tenant = $1 WHERE sponsor = $2",
                    "UPDATE passkeys SET tenant = $1 WHERE person = $2 AND revoked IS NULL",
                ];
                (
                    vec![put.bind(moved_from.as_deref().unwrap_or(tenant))],
                    move_along.map(|sql| query(sql).bind(tenant).bind(name)).into(),
                )
            }
            Self::Removed { name } => {
                let credentials =
                    "DELETE FROM credentials WHERE actor IN (SELECT name FROM actors WHERE name = $1 OR sponsor = $1)";
                let actors = "DELETE FROM actors WHERE name = $1 OR sponsor = $1";
                (vec![is_here(name)], vec![query(credentials).bind(name), query(actors).bind(name), revoke_keys(name)])
            }
            Self::Issued { name, credential, id, label, roles, expires, hash } => {
                let insert = query(
                    "INSERT INTO credentials (hash, id, kind, actor, label, roles, created, expires) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
                );
                let insert = insert.bind(hash).bind(id).bind(credential.as_str()).bind(name).bind(label);
                let insert = insert.bind(list(roles)?).bind(now.0).bind(expires.map(|time| time.0));
                (vec![is_here(name), insert], vec![query("DELETE FROM credentials WHERE expires < $1").bind(now.0)])
            }
            Self::Revoked { name, id } => {
                (vec![query("DELETE FROM credentials WHERE actor = $1 AND id = $2").bind(name).bind(id)], Vec::new())
            }
            Self::Enrolled { name, id, label, key, invitation, credential } => {
                let insert = query(
                    "INSERT INTO passkeys (id, credential, tenant, person, public_key, label, created) \
                     VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING",
                );
                let insert = insert.bind(id).bind(credential).bind(tenant).bind(name).bind(key).bind(label).bind(now.0);
                let spend = "DELETE FROM credentials WHERE actor = $1 AND id = $2 AND expires > $3";
                let spend = invitation.iter().map(|id| query(spend).bind(name).bind(id).bind(now.0));
                (spend.chain([is_here(name), insert]).collect(), Vec::new())
            }
            Self::KeyRevoked { name, id } => {
                let revoke =
                    query("UPDATE passkeys SET revoked = $1 WHERE person = $2 AND id = $3 AND revoked IS NULL");
                // The key may have signed for an invitation, which would bring its holder back.
                let invitations = query("DELETE FROM credentials WHERE actor = $1 AND kind = 'invitation'").bind(name);
                (vec![revoke.bind(now.0).bind(name).bind(id)], vec![invitations])
            }
            Self::Recovered { name } => {
                let sign_out = query("DELETE FROM credentials WHERE actor = $1 AND kind <> 'token'").bind(name);
                (vec![is_here(name)], vec![revoke_keys(name), sign_out])
            }
            Self::Froze { agent, reason } => {
                let insert = query(
                    "INSERT INTO freezes (tenant, agent, actor, reason, since) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
                );
                let agent = agent.as_deref().unwrap_or_default();
                (vec![insert.bind(tenant).bind(agent).bind(by).bind(reason).bind(now.0)], Vec::new())
            }
            Self::Thawed { agent } => {
                let delete = query("DELETE FROM freezes WHERE tenant = $1 AND agent = $2");
                (vec![delete.bind(tenant).bind(agent.as_deref().unwrap_or_default())], Vec::new())
            }
        })
    }
}
