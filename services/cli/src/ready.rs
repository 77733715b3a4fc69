//! `longshore ready`: a health check for an image that has no shell and no curl.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, ensure};
use model::names::shown;

const PATIENCE: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
pub struct ReadyArgs {
    /// Where the process listens
    #[arg(long, env = "LONGSHORE_LISTEN", default_value = "127.0.0.1:7480", value_name = "ADDRESS")]
    listen: SocketAddr,
}

pub async fn check(args: &ReadyArgs) -> anyhow::Result<()> {
    let ip = match args.listen.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        ip => ip,
    };
    let address = SocketAddr::new(ip, args.listen.port());
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE);
    let client = client.redirect(reqwest::redirect::Policy::none()).build()?;
    let answer = client.get(format!("http://{address}/readyz")).send().await.with_context(|| {
        format!("no answer from {address}: read the log of `longshore serve`, or check LONGSHORE_LISTEN")
    })?;
    let (status, reason) = (answer.status(), answer.text().await.unwrap_or_default());
    ensure!(status.is_success(), "{address} is not ready ({status}): {}", shown(reason.trim()));
    Ok(())
}
