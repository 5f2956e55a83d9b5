//! `countersign serve`, and the running of a server, which the demo shares.

use std::{fs::File, io::ErrorKind, net::SocketAddr};

use anyhow::{Result, anyhow};
use axum::Router;
use clap::Args;
use countersign_kernel::Proof;
use tokio::net::TcpListener;
use url::Url;

use super::site::Site;
use crate::{
    config::{ConfigFile, Deployment},
    data_folder::DataFolder,
    doors,
    gate::Gate,
    identity::Member,
    operations::Operations,
    store::Store,
};

/// Where the store remembers the address that the gate last served at, for commands that print links.
pub(super) const PUBLIC_URL: &str = "public_url";
/// The person whom a gate with nobody in it makes.
const FIRST_PERSON: &str = "operator";

#[derive(Args)]
pub struct Listen {
    /// The IP address and port to listen on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:4790", env = "COUNTERSIGN_LISTEN")]
    listen: SocketAddr,
}

#[derive(Args)]
pub struct Serve {
    #[command(flatten)]
    site: Site,
    #[command(flatten)]
    listen: Listen,
}

impl Serve {
    pub async fn run(self) -> Result<()> {
        let file = self.site.config.load()?;
        let deployment = Deployment::build(&file, Operations::default())?;
        let server = Server::start(&file, deployment, self.site.data()?, &self.listen).await?;
        let gate = &server.gate;
        crate::config::reload::watch(gate.clone(), &file).await;
        tokio::spawn(crate::rescue::airlock::watch(gate.clone()));
        tokio::spawn(crate::rescue::track::sweep(gate.clone()));
        println!("Countersign is serving at {}", gate.url);
        for name in file.config.servers.keys() {
            println!("It guards `{name}` at {}/mcp/servers/{name}", gate.url);
        }
        // A gate that is set up prints no link: its output may go to a log that others read.
        let person = match gate.identity.first_person().await? {
            None => {
                let roles = Some(["operator", "reviewer", "admin"].map(str::to_owned).into());
                gate.identity.put(&Member { name: FIRST_PERSON.to_owned(), roles, ..Member::default() }).await?;
                Some(FIRST_PERSON.to_owned())
            }
            person => person.filter(|_| file.path.is_none()),
        };
        match person {
            Some(name) => welcome(gate, &name).await?,
            None => println!(
                "For a sign-in link, run `countersign sign-in NAME`; for a passkey, `countersign people invite NAME`."
            ),
        }
        warn_of_an_address_without_passkeys(gate);
        let router = server.router();
        server.serve(router).await
    }
}

/// Prints the ways in for the person who has just started a gate.
async fn welcome(gate: &Gate, name: &str) -> Result<()> {
    println!("Sign in as {name}, once, within an hour: {}", gate.identity.sign_in_link(name, &gate.url).await?);
    if gate.proof() == Proof::Passkey && gate.identity.usable_passkeys(name).await?.is_empty() {
        let link = gate.identity.invite(name, &gate.url).await?;
        println!("Approving takes a passkey. Make yours here, in a browser that no agent drives: {link}");
    }
    Ok(())
}

fn warn_of_an_address_without_passkeys(gate: &Gate) {
    let host = gate.url.parse::<Url>().ok().and_then(|url| url.domain().map(str::to_owned));
    let works =
        host.is_some_and(|host| gate.url.starts_with("https:") || host == "localhost" || host.ends_with(".localhost"));
    if !works && gate.proof() == Proof::Passkey {
        tracing::warn!(
            "browsers offer no passkeys at {}, so nobody can approve; set `public_url` to an https address with a host name",
            gate.url
        );
    }
}

/// A gate with its port bound. Connections wait until [`Server::serve`].
pub(super) struct Server {
    pub gate: Gate,
    listener: TcpListener,
    _lock: Option<File>,
}

impl Server {
    pub(super) async fn start(
        file: &ConfigFile,
        deployment: Deployment,
        data: DataFolder,
        listen: &Listen,
    ) -> Result<Self> {
        let (address, database) = (listen.listen, file.database()?);
        let listener = TcpListener::bind(address).await.map_err(|error| match error.kind() {
            ErrorKind::AddrInUse => anyhow!(
                "{address} is in use, perhaps by another gate or the demo; stop that, or choose another port with --listen"
            ),
            _ => anyhow!("cannot listen on {address}: {error}; choose another address with --listen"),
        })?;
        let lock = database.is_none().then(|| data.lock()).transpose()?;
        data.signing_key()?;
        let store = Store::open(&data, database.as_deref()).await?;
        // `localhost` and not the address, because a passkey cannot belong to an IP address.
        let url = match &deployment.public_url {
            Some(url) => url.origin().ascii_serialization(),
            None => format!("http://localhost:{}", listener.local_addr()?.port()),
        };
        store.set_meta(PUBLIC_URL, &url).await?;
        let gate = Gate::start(store, data, deployment, url).await?;
        #[cfg(feature = "embeddings")]
        crate::memory::load_model(&gate, file);
        Ok(Self { gate, listener, _lock: lock })
    }

    pub(super) fn router(&self) -> Router {
        doors::router(self.gate.clone(), doors::api::routes())
    }

    /// Serves until SIGTERM or Ctrl+C, then lets running effects finish for a few seconds.
    pub(super) async fn serve(self, router: Router) -> Result<()> {
        tracing::info!(url = self.gate.url, version = env!("CARGO_PKG_VERSION"), "serving");
        let serving = tokio::spawn(doors::listener::serve(self.listener, router, self.gate.stopping.clone()));
        told_to_stop().await?;
        tracing::info!("stopping");
        self.gate.stop().await;
        let _ = tokio::time::timeout(std::time::Duration::from_secs(1), serving).await;
        Ok(())
    }
}

async fn told_to_stop() -> std::io::Result<()> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let mut terminate = signal(SignalKind::terminate())?;
        tokio::select! {
            interrupted = tokio::signal::ctrl_c() => interrupted,
            _ = terminate.recv() => Ok(()),
        }
    }
    #[cfg(not(unix))]
    tokio::signal::ctrl_c().await
}
