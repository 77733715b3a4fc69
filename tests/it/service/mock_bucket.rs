//! A mock of S3 on loopback, for credentials without `s3:ListBucket`: it denies what is missing.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};

#[derive(Default)]
pub struct State {
    /// By path, as in `/bucket/key`.
    pub objects: HashMap<String, Vec<u8>>,
    /// The requests whose first line holds this text get a 403 with this code.
    pub refusal: Option<(&'static str, &'static str)>,
    /// How many have got it.
    pub refused: usize,
}

pub struct MockBucket {
    endpoint: String,
    state: Arc<Mutex<State>>,
}

/// A status, more headers, and a body.
type Answer = (u16, String, Vec<u8>);

impl MockBucket {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let bucket =
            Self { endpoint: format!("http://{}", listener.local_addr().unwrap()), state: Arc::default() };
        let state = bucket.state.clone();
        std::thread::spawn(move || {
            listener.incoming().flatten().for_each(|client| drop(serve(&client, &state)))
        });
        bucket
    }

    pub fn env<'a>(&'a self, more: &[(&'a str, &'a str)]) -> Vec<(&'a str, &'a str)> {
        let access = [
            ("AWS_ENDPOINT", self.endpoint.as_str()),
            ("AWS_ALLOW_HTTP", "true"),
            ("AWS_ACCESS_KEY_ID", "id"),
            ("AWS_SECRET_ACCESS_KEY", "secret"),
            ("AWS_DISABLE_BULK_DELETE", "true"),
        ];
        [&access, more].concat()
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn refuse(&self, refusal: Option<(&'static str, &'static str)>) {
        let mut state = self.state();
        (state.refusal, state.refused) = (refusal, 0);
    }
}

fn serve(mut client: &TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let mut reader = BufReader::new(client);
    let head: Vec<_> =
        (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let Some(request) = head.first() else { return Ok(()) };
    let header = |name| head.iter().find_map(|line| line.strip_prefix(name));
    let mut body = vec![0; header("content-length: ").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body)?;
    let (status, headers, body) = answer(&mut state.lock().unwrap(), request, header("range: bytes="), body);
    let length = body.len();
    write!(
        client,
        "HTTP/1.1 {status} -\r\nconnection: close\r\netag: \"1\"\r\ncontent-length: {length}\r\n{headers}\r\n"
    )?;
    client.write_all(if request.starts_with("HEAD") { &[] } else { &body })
}

fn answer(state: &mut State, request: &str, range: Option<&str>, body: Vec<u8>) -> Answer {
    let plain = |status, body: &str| (status, String::new(), body.as_bytes().to_vec());
    let error = |status, code: &str| plain(status, &format!("<Error><Code>{code}</Code></Error>"));
    if let Some((_, code)) = state.refusal.filter(|(text, _)| request.contains(text)) {
        state.refused += 1;
        return error(403, code);
    }
    let words: Vec<_> = request.split(' ').collect();
    match (words[0], words[1]) {
        ("POST", _) => plain(
            200,
            "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>",
        ),
        ("PUT", path) => {
            state.objects.insert(path.to_owned(), body);
            plain(200, "")
        }
        ("DELETE", path) => {
            state.objects.remove(path);
            plain(204, "")
        }
        (_, path) => match (state.objects.get(path), range.and_then(|range| range.split_once('-'))) {
            (None, _) => error(403, "AccessDenied"),
            (Some(object), None) => (200, String::new(), object.clone()),
            (Some(object), Some((first, last))) => match object
                .get(first.parse().unwrap()..=last.parse().unwrap())
            {
                Some(bytes) => {
                    (206, format!("content-range: bytes {first}-{last}/{}\r\n", object.len()), bytes.into())
                }
                None => error(416, "InvalidRange"),
            },
        },
    }
}
