//! Requests to the server, and its answers as values or failures.

use std::time::Duration;

use model::names::shown;
use model::{Import, ImportId};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use reqwest::{Method, RequestBuilder, Response};
use url::{Host, Url};

use super::failure::Failure;
use super::local::Local;

const DEFAULT_URL: &str = "http://127.0.0.1:7480";
/// For a request that asks the server for little work.
pub const QUICK: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
#[command(next_help_heading = "Connection")]
pub struct Connection {
    /// Where Longshore listens [default: http://127.0.0.1:7480, unless there is a database URL]
    #[arg(long, env = "LONGSHORE_URL", hide_env_values = true, global = true)]
    pub url: Option<String>,
    /// The token to present. Prefer the variable: other users of the machine can see flags
    #[arg(long, env = "LONGSHORE_TOKEN", hide_env_values = true, global = true)]
    pub token: Option<String>,
    /// With no --url, work on this PostgreSQL database directly, with no server or broker
    #[arg(long, env = "LONGSHORE_DATABASE_URL", hide_env_values = true, global = true, value_name = "URL")]
    pub database_url: Option<String>,
    /// Where originals are then kept: file:///… or s3://… [default: ~/.local/state/longshore]
    #[arg(long, env = "LONGSHORE_STORE_URL", hide_env_values = true, global = true, value_name = "URL")]
    pub store_url: Option<String>,
}

impl Connection {
    pub fn client(&self) -> Result<Client, Failure> {
        let given = |url: &Option<String>| url.clone().filter(|url| !url.is_empty());
        match (given(&self.url), given(&self.database_url)) {
            (None, Some(database_url)) => {
                let local = Local::new(database_url, given(&self.store_url));
                Ok(Client { local: Some(local), ..Client::new(DEFAULT_URL, None)? })
            }
            (url, _) => Client::new(url.as_deref().unwrap_or(DEFAULT_URL), self.token.as_deref()),
        }
    }
}

/// An import, with the server's own text of it, which may hold more than this version knows.
pub struct Answer {
    pub import: Import,
    pub json: String,
}

pub struct Client {
    http: reqwest::Client,
    base: Url,
    /// Takes every request, in place of a server.
    pub local: Option<Local>,
}

impl Client {
    pub fn new(url: &str, token: Option<&str>) -> Result<Self, Failure> {
        let base = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let base = base.ok_or_else(|| {
            Failure::Usage(format!("--url or LONGSHORE_URL must be a URL such as {}.", shown(DEFAULT_URL)))
        })?;
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("longshore/", env!("CARGO_PKG_VERSION")))
            .default_headers(credentials(token)?)
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(QUICK);
        if is_loopback(&base) {
            builder = builder.no_proxy();
        }
        if base.scheme() == "http" {
            // Loading the system's roots takes time, and fails where there are none.
            builder = builder.tls_certs_only([]);
        }
        Ok(Self { http: builder.build().map_err(Failure::Setup)?, base, local: None })
    }

    /// A request for a path below `/v1`.
    pub fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let mut url = self.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().push("v1").extend(path);
        }
        self.http.request(method, url)
    }

    async fn send_to_server(&self, request: RequestBuilder) -> Result<Response, Failure> {
        request.send().await.map_err(|error| {
            let source = error.without_url();
            if source.is_connect() {
                Failure::Unreachable { server: self.base.origin().ascii_serialization(), source }
            } else {
                Failure::NoAnswer(source)
            }
        })
    }

    pub async fn send(&self, request: RequestBuilder) -> Result<Response, Failure> {
        let response = match &self.local {
            Some(local) => local.send(request).await?,
            None => self.send_to_server(request).await?,
        };
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        Err(response.json().await.map_or(Failure::Foreign(status), Failure::Refused))
    }

    pub async fn text(&self, request: RequestBuilder) -> Result<String, Failure> {
        self.send(request).await?.text().await.map_err(|error| Failure::NoAnswer(error.without_url()))
    }

    pub async fn answer(&self, request: RequestBuilder) -> Result<Answer, Failure> {
        let json = self.text(request).await?;
        Ok(Answer { import: serde_json::from_str(&json)?, json })
    }

    /// The import, once it has ended or `wait` seconds have passed.
    pub async fn import(&self, id: ImportId, wait: Option<u8>) -> Result<Answer, Failure> {
        let request = self.request(Method::GET, &["imports", &id.to_string()]).query(&[("wait", wait)]);
        self.answer(request.timeout(QUICK)).await
    }

    pub async fn cancel(&self, id: ImportId) -> Result<Answer, Failure> {
        self.answer(self.request(Method::POST, &["imports", &id.to_string(), "cancel"])).await
    }
}

fn credentials(token: Option<&str>) -> Result<HeaderMap, Failure> {
    let mut headers = HeaderMap::new();
    if let Some(token) = token {
        let mut value = HeaderValue::from_str(&format!("Bearer {}", token.trim()))
            .map_err(|_| Failure::Usage("--token or LONGSHORE_TOKEN holds a control character.".into()))?;
        value.set_sensitive(true);
        headers.insert(AUTHORIZATION, value);
    }
    Ok(headers)
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        Some(Host::Domain(name)) => name == "localhost",
        None => false,
    }
}
