//! Takes up edits to the configuration and its playbooks while the gate runs. An edit counts whole or not at all: one
//! that `countersign check` would refuse leaves the old configuration in force.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Result, ensure};

use super::{Config, ConfigFile, Deployment};
use crate::{gate::Gate, operations::Operations};

const LOOK_EVERY: Duration = Duration::from_millis(300);

/// The files that a configuration is made of, by their bytes: editors and mounted volumes replace files in ways that
/// times and notifications miss.
async fn contents(path: &Path, playbooks: &[PathBuf]) -> Vec<Option<Vec<u8>>> {
    let paths: Vec<PathBuf> = [path.to_owned()].into_iter().chain(playbooks.iter().cloned()).collect();
    let read = move || paths.iter().map(|path| std::fs::read(path).ok()).collect();
    tokio::task::spawn_blocking(read).await.unwrap_or_default()
}

fn playbook_files(file: &ConfigFile) -> Vec<PathBuf> {
    file.config.playbooks.iter().flatten().map(|entry| file.folder.join(entry)).collect()
}

/// Also gives the playbooks to watch, since the next edit may mend one that this edit named.
fn load(path: &Path, running: &Config) -> (Option<Vec<PathBuf>>, Result<Deployment>) {
    let file = match ConfigFile::load(Some(path)) {
        Ok(file) => file,
        Err(error) => return (None, Err(error)),
    };
    let built = Deployment::build(&file, Operations::default()).and_then(|deployment| {
        let is_same_place =
            (&file.config.database, &file.config.public_url) == (&running.database, &running.public_url);
        ensure!(is_same_place, "a change of `database` or `public_url` takes a restart");
        ensure!(file.config.memory.model == running.memory.model, "a change of `memory.model` takes a restart");
        Ok(deployment)
    });
    (Some(playbook_files(&file)), built)
}

/// Starts watching. Edits count from the moment this returns.
pub async fn watch(gate: Gate, file: &ConfigFile) {
    let Some(path) = file.path.clone() else { return };
    let mut playbooks = playbook_files(file);
    let mut tried = contents(&path, &playbooks).await;
    tokio::spawn(async move {
        let mut last = tried.clone();
        while gate.stopping.run_until_cancelled(tokio::time::sleep(LOOK_EVERY)).await.is_some() {
            let now = contents(&path, &playbooks).await;
            // A file that is half saved can be valid, so it must stay the same for two looks.
            if std::mem::replace(&mut last, now.clone()) != now || now == tried {
                continue;
            }
            let (place, running) = (path.clone(), gate.deployment());
            let Ok((named, built)) = tokio::task::spawn_blocking(move || load(&place, &running.config)).await else {
                continue;
            };
            (tried, playbooks) = (now, named.unwrap_or(playbooks));
            let problem = built.map(|deployment| gate.replace(deployment)).err().map(|error| format!("{error:#}"));
            match &problem {
                None => tracing::info!("the configuration was reloaded"),
                Some(problem) => {
                    tracing::error!("the edited configuration is refused, and the old one stays:\n{problem}")
                }
            }
            // The message and its place, without the quoted lines, which may hold a secret.
            let brief = |problem: String| problem.lines().take(2).map(str::trim).collect::<Vec<_>>().join(" ");
            *gate.refused_edit.lock() = problem.map(brief);
        }
    });
}
