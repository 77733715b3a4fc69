//! Streaming a file to the server.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;
use std::time::Duration;

use futures::{StreamExt, stream};
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderValue};
use reqwest::{Body, Method, RequestBuilder};
use tokio::sync::mpsc;
use tokio_util::io::ReaderStream;

use super::api::{Answer, Client};
use super::failure::Failure;
use super::input::InputFile;
use super::meter::UploadMeter;

const BUFFER: usize = 1 << 20;
const REFUSAL_WAIT: Duration = Duration::from_secs(2);

pub async fn upload(
    client: &Client,
    query: &[(String, String)],
    key: Option<&HeaderValue>,
    input: InputFile,
) -> Result<Answer, Failure> {
    let InputFile { name, length, content_type, reader, .. } = input;
    let request = || {
        let request = client.request(Method::POST, &["imports"]).query(query);
        let request = request.header(CONTENT_TYPE, &content_type);
        let request = key.into_iter().fold(request, |request, key| request.header("idempotency-key", key));
        match length {
            Some(length) => request.header(CONTENT_LENGTH, length),
            None => request,
        }
    };

    let mut meter = UploadMeter::new(length);
    let bar = meter.bar.clone();
    // Whether the last byte has been handed over, after which the server may have accepted the file.
    let is_all_sent = Arc::new(AtomicBool::new(length == Some(0)));
    let (read_failed, mut read_error) = mpsc::unbounded_channel();
    let mut pieces = ReaderStream::with_capacity(reader, BUFFER);
    let body = stream::poll_fn({
        let is_all_sent = is_all_sent.clone();
        move |context| {
            let piece = std::task::ready!(pieces.poll_next_unpin(context));
            match &piece {
                Some(Ok(bytes)) => {
                    let sent = meter.advance(bytes.len() as u64);
                    is_all_sent.store(length.is_some_and(|length| sent >= length), Ordering::Relaxed);
                }
                Some(Err(error)) => drop(read_failed.send(io::Error::new(error.kind(), error.to_string()))),
                None => is_all_sent.store(true, Ordering::Relaxed),
            }
            Poll::Ready(piece)
        }
    });
    let outcome = client.answer(request().body(Body::wrap_stream(body))).await;
    bar.finish_and_clear();

    if let Ok(source) = read_error.try_recv() {
        return Err(Failure::Input { name, source });
    }
    let Err(lost @ Failure::NoAnswer(_)) = outcome else { return outcome };
    let refusal = if length == Some(0) { None } else { refusal(client, request()).await };
    let is_all_sent = is_all_sent.load(Ordering::Relaxed);
    Err(match refusal {
        Some(refusal) if !is_all_sent || is_of_the_request(&refusal) => refusal,
        _ if is_all_sent => lost,
        _ => Failure::BrokenUpload(Box::new(lost)),
    })
}

/// A server that refuses early and hangs up can fail our write before its answer has been read. Asking again
/// with a body that never comes gets that answer, and cannot start an import.
async fn refusal(client: &Client, request: RequestBuilder) -> Option<Failure> {
    let request = request.body(Body::wrap_stream(stream::pending::<io::Result<Vec<u8>>>()));
    let failure = client.send(request.timeout(REFUSAL_WAIT)).await.err();
    failure.filter(|failure| matches!(failure, Failure::Refused(_) | Failure::Foreign(_)))
}

/// A conflict or a passing fault could have arisen since the file was accepted, so it proves nothing.
fn is_of_the_request(refusal: &Failure) -> bool {
    !refusal.is_passing() && matches!(refusal, Failure::Refused(problem) if problem.status != 409)
}
