//! Commands with no server, whose requests go to services in their own process.

use axum::body::Body;
use axum::http::Request;
use reqwest::{RequestBuilder, Response};
use tokio::sync::OnceCell;

use super::failure::Failure;
use crate::server::InProcess;

pub struct Local {
    database_url: String,
    store_url: Option<String>,
    services: OnceCell<InProcess>,
}

impl Local {
    pub fn new(database_url: String, store_url: Option<String>) -> Self {
        Self { database_url, store_url, services: OnceCell::new() }
    }

    pub async fn services(&self) -> Result<&InProcess, Failure> {
        let start = || InProcess::start(&self.database_url, self.store_url.as_deref());
        self.services.get_or_try_init(start).await.map_err(Failure::InProcess)
    }

    pub async fn send(&self, request: RequestBuilder) -> Result<Response, Failure> {
        let request = request.build().and_then(Request::<reqwest::Body>::try_from).map_err(Failure::Setup)?;
        let response = self.services().await?.answer(request.map(Body::new)).await;
        Ok(response.map(|body| reqwest::Body::wrap_stream(body.into_data_stream())).into())
    }
}
