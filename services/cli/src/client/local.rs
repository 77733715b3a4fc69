//! Commands with no server, whose requests go to services in their own process.

use axum::body::Body;
use axum::http::Request;
use reqwest::{RequestBuilder, Response};
use tokio::sync::OnceCell;

use super::failure::Failure;
use crate::server::{InProcess, Places};

pub struct Local {
    places: Places,
    services: OnceCell<InProcess>,
}

impl Local {
    pub fn new(places: Places) -> Self {
        Self { places, services: OnceCell::new() }
    }

    pub async fn services(&self) -> Result<&InProcess, Failure> {
        self.services.get_or_try_init(|| InProcess::start(&self.places)).await.map_err(Failure::InProcess)
    }

    pub async fn send(&self, request: RequestBuilder) -> Result<Response, Failure> {
        let request = request.build().and_then(Request::<reqwest::Body>::try_from).map_err(Failure::Setup)?;
        let response = self.services().await?.answer(request.map(Body::new)).await;
        Ok(response.map(|body| reqwest::Body::wrap_stream(body.into_data_stream())).into())
    }
}
