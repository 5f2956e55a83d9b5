//! `countersign check`.

use anyhow::Result;
use clap::Args;

use super::site::ConfigFlag;
use crate::{config::Deployment, guard::settings::Stance, operations::Operations};

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    config: ConfigFlag,
}

impl Check {
    pub fn run(self) -> Result<()> {
        let file = self.config.load()?;
        let deployment = Deployment::build(&file, Operations::default())?;
        match &file.path {
            Some(_) => println!("{} is valid.", file.source.name),
            None => println!("There is no countersign.yaml here, so the defaults apply."),
        }
        for playbook in deployment.playbooks.values() {
            let bindings = deployment.operations.bindings(playbook);
            let unbound: Vec<&str> =
                playbook.operations().into_iter().filter(|name| !bindings.contains_key(*name)).collect();
            let withheld = playbook.tools.values().filter(|tool| tool.unbound(&bindings).is_some()).count();
            print!("  {}: {} tools", playbook.name, playbook.tools.len());
            match withheld {
                0 => println!(),
                _ => println!(", {withheld} withheld for want of an operation (not bound: {})", unbound.join(", ")),
            }
        }
        for server in &deployment.servers {
            let named = server.config.tools.iter();
            let each = named.map(|(name, rules)| format!("{name}: {}, ", Stance::of(&rules.0.0).as_str()));
            println!(
                "  server {}: {}other tools: {}",
                server.name,
                each.collect::<String>(),
                server.config.unlisted.as_str()
            );
        }
        Ok(())
    }
}
