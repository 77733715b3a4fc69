//! The stream under a connection. It hands lapin whole frames, each of them one that lapin can decode.

use std::io::{self, IoSlice, Read, Write};
use std::net::SocketAddr;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use async_rs::traits::Reactor;
use async_rs::util::RuntimeParts;
use async_rs::{Runtime, Tokio};
use futures::io::BufReader;
use futures::stream::{self, BoxStream, IntoAsyncRead};
use futures::{AsyncRead, AsyncReadExt, AsyncWrite, Stream, StreamExt, TryFutureExt, TryStreamExt};
use lapin::protocol::constants::{FRAME_BODY, FRAME_HEADER, FRAME_HEARTBEAT, FRAME_METHOD};

use super::frames::{self, HEAD_BYTES};

pub struct Transport {
    incoming: IntoAsyncRead<BoxStream<'static, io::Result<Vec<u8>>>>,
    outgoing: Pin<Box<dyn AsyncWrite + Send>>,
}

impl Transport {
    /// `stream` is inside any TLS.
    pub fn over(stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static) -> Self {
        let (incoming, outgoing) = stream.split();
        let incoming = stream::try_unfold(BufReader::new(incoming), |mut incoming| async move {
            Ok(next_frame(&mut incoming).await?.map(|frame| (frames::decodable(frame), incoming)))
        });
        Self { incoming: incoming.fuse().boxed().into_async_read(), outgoing: Box::pin(outgoing) }
    }
}

async fn next_frame(stream: &mut (impl AsyncRead + Unpin)) -> io::Result<Option<Vec<u8>>> {
    let mut head = [0; HEAD_BYTES];
    match stream.read_exact(&mut head).await {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(None),
        read => read?,
    }
    let [FRAME_METHOD | FRAME_HEADER | FRAME_BODY | FRAME_HEARTBEAT, _, _, size @ ..] = head else {
        return Err(io::Error::other("the server does not speak AMQP 0-9-1, or wants amqps://"));
    };
    let mut frame = vec![0; HEAD_BYTES + u32::from_be_bytes(size) as usize + 1];
    frame[..HEAD_BYTES].copy_from_slice(&head);
    stream.read_exact(&mut frame[HEAD_BYTES..]).await?;
    Ok(Some(frame))
}

impl AsyncRead for Transport {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, into: &mut [u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.incoming).poll_read(cx, into)
    }
}

impl AsyncWrite for Transport {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.outgoing.as_mut().poll_write(cx, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.outgoing.as_mut().poll_write_vectored(cx, slices)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.outgoing.as_mut().poll_flush(cx)
    }

    fn poll_close(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.outgoing.as_mut().poll_close(cx)
    }
}

/// lapin takes the type of its stream from its runtime. This one is Tokio, with [`Transport`] for that type.
pub fn runtime() -> Runtime<RuntimeParts<Tokio, TransportReactor>> {
    Runtime::new(RuntimeParts::new(Tokio::current(), TransportReactor(Tokio::current())))
}

#[derive(Clone, Debug)]
pub struct TransportReactor(Tokio);

impl Reactor for TransportReactor {
    type TcpStream = Transport;
    type Sleep = <Tokio as Reactor>::Sleep;

    /// lapin never calls it, and the bound that Tokio's needs is private.
    fn register<H: Read + Write + Send + 'static>(
        &self,
        _socket: H,
    ) -> io::Result<impl AsyncRead + AsyncWrite + Send + Unpin + 'static> {
        Err::<Transport, _>(io::ErrorKind::Unsupported.into())
    }

    fn sleep(&self, time: Duration) -> Self::Sleep {
        self.0.sleep(time)
    }

    fn interval(&self, time: Duration) -> impl Stream<Item = Instant> + Send + 'static {
        self.0.interval(time)
    }

    fn tcp_connect_addr(
        &self,
        address: SocketAddr,
    ) -> impl Future<Output = io::Result<Transport>> + Send + 'static {
        self.0.tcp_connect_addr(address).map_ok(Transport::over)
    }
}
