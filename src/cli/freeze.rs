//! `countersign freeze` and `countersign thaw`.

use anyhow::Result;
use clap::Args;
use serde::de::IgnoredAny;
use serde_json::json;

use super::remote::Remote;

#[derive(Args)]
pub struct Freeze {
    /// The agent to stop [default: all of your tenant's]
    agent: Option<String>,
    /// Why, for whoever thinks of thawing
    #[arg(long, short, default_value = "")]
    reason: String,
}

impl Freeze {
    pub async fn run(self) -> Result<()> {
        let remote = Remote::from_env()?;
        remote.post::<IgnoredAny>("/freeze", &json!({ "agent": self.agent, "reason": self.reason })).await?;
        let who = self.agent.as_deref().unwrap_or("every agent");
        println!("Froze {who}, and voided what was waiting. Thaw at {}/people", remote.url);
        Ok(())
    }
}

#[derive(Args)]
pub struct Thaw {
    /// The agent that was frozen by name [default: lift the freeze of all agents]
    agent: Option<String>,
}

impl Thaw {
    pub async fn run(self) -> Result<()> {
        Remote::from_env()?.post::<IgnoredAny>("/thaw", &json!({ "agent": self.agent })).await?;
        match self.agent {
            Some(agent) => println!("Lifted the freeze of {agent}."),
            None => println!("Lifted the freeze of all agents. Any that were frozen by name stay frozen."),
        }
        Ok(())
    }
}
