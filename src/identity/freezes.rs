//! The stop switch as it is stored. Each look-up of an agent reads it, so it counts at once and on every replica.

use countersign_kernel::Time;
use schemars::JsonSchema;
use serde::Serialize;

use super::Identity;
use crate::{clock, store::StoreError};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Freeze {
    /// Absent where it covers all the tenant's agents.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    pub by: String,
    pub reason: String,
    pub since: Time,
}

impl Identity {
    pub async fn freezes(&self, tenant: &str) -> Result<Vec<Freeze>, StoreError> {
        let query = sqlx::query_as("SELECT agent, actor, reason, since FROM freezes WHERE tenant = $1 ORDER BY agent");
        let rows: Vec<(String, String, String, i64)> = query.bind(tenant).fetch_all(self.store.pool()).await?;
        let each = rows.into_iter().map(|(agent, by, reason, since)| Freeze {
            agent: Some(agent).filter(|agent| !agent.is_empty()),
            by,
            reason,
            since: Time(since),
        });
        Ok(each.collect())
    }

    pub async fn tenants_with_a_freeze(&self) -> Result<Vec<String>, StoreError> {
        Ok(sqlx::query_scalar("SELECT DISTINCT tenant FROM freezes").fetch_all(self.store.pool()).await?)
    }

    pub async fn freeze(&self, tenant: &str, agent: Option<&str>, by: &str, reason: &str) -> Result<(), StoreError> {
        sqlx::query("INSERT INTO freezes (tenant, agent, actor, reason, since) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING")
            .bind(tenant).bind(agent.unwrap_or_default()).bind(by).bind(reason).bind(clock::now().0)
            .execute(self.store.pool()).await?;
        Ok(())
    }

    pub async fn thaw(&self, tenant: &str, agent: Option<&str>) -> Result<(), StoreError> {
        sqlx::query("DELETE FROM freezes WHERE tenant = $1 AND agent = $2")
            .bind(tenant)
            .bind(agent.unwrap_or_default())
            .execute(self.store.pool())
            .await?;
        Ok(())
    }
}
