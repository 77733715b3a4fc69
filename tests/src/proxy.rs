//! A proxy on loopback between Longshore and PostgreSQL, which fails as networks and poolers do.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use reqwest::Url;

type Delay = Arc<dyn Fn(&[u8]) -> Duration + Send + Sync>;

/// Dropping it closes every connection.
pub struct Proxy {
    url: Url,
    address: SocketAddr,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    released: Condvar,
}

#[derive(Default)]
struct State {
    links: Vec<Arc<Link>>,
    refusal: Option<String>,
    needle: Option<String>,
    /// How many clients wait for `release`.
    held: usize,
    delay: Option<Delay>,
    stopped: bool,
}

/// One session's two sockets.
struct Link {
    client: TcpStream,
    server: TcpStream,
    /// Neither side hears any more from the other, not even that it has closed.
    muted: AtomicBool,
}

impl Proxy {
    pub fn start(database_url: &str) -> Self {
        let mut url = Url::parse(database_url).expect("the database's URL is valid");
        let server = url.socket_addrs(|| Some(5432)).expect("the database's URL has a host");
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a port is free");
        let address = listener.local_addr().expect("the listener has an address");
        url.set_host(Some("127.0.0.1")).expect("the URL takes a host");
        url.set_port(Some(address.port())).expect("the URL takes a port");
        url.set_query(Some("sslmode=disable"));

        let shared = Arc::new(Shared::default());
        let accepting = shared.clone();
        thread::spawn(move || {
            for client in listener.incoming().take_while(|_| !accepting.state().stopped).flatten() {
                let (shared, server) = (accepting.clone(), server.clone());
                // If the server is down, the client sees its connection closed.
                thread::spawn(move || shared.serve(client, &server).ok());
            }
        });
        Self { url, address, shared }
    }

    /// The same database, through the proxy.
    pub fn url(&self) -> String {
        self.url.to_string()
    }

    /// The server loses its present sessions, and their clients are never told. New connections work.
    pub fn go_silent(&self) {
        for link in &self.shared.state().links {
            link.muted.store(true, Ordering::SeqCst);
            link.server.shutdown(Shutdown::Both).ok();
        }
    }

    /// Present sessions stay open on both sides but carry nothing more, so the server keeps their locks.
    pub fn freeze(&self) {
        self.shared.state().links.iter().for_each(|link| link.muted.store(true, Ordering::SeqCst));
    }

    /// Closes every present connection on both sides, silent and frozen ones too.
    pub fn drop_all(&self) {
        self.shared.state().links.drain(..).for_each(|link| link.close());
    }

    /// New connections get a FATAL error with this SQLSTATE, until it is `None` again.
    pub fn refuse(&self, sqlstate: Option<&str>) {
        self.shared.state().refusal = sqlstate.map(str::to_owned);
    }

    /// What a client sends with this text in it waits until [`Self::release`].
    pub fn hold(&self, needle: &str) {
        self.shared.state().needle = Some(needle.to_owned());
    }

    pub fn is_holding(&self) -> bool {
        self.shared.state().held > 0
    }

    /// Sends on what was held, and holds nothing more.
    pub fn release(&self) {
        self.shared.state().needle = None;
        self.shared.released.notify_all();
    }

    /// Whatever a client sends waits for as long as `delay` says of its bytes.
    pub fn delay(&self, delay: impl Fn(&[u8]) -> Duration + Send + Sync + 'static) {
        self.shared.state().delay = Some(Arc::new(delay));
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.shared.state().stopped = true;
        self.drop_all();
        self.release();
        // Wakes the thread that accepts, which then ends.
        TcpStream::connect(self.address).ok();
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn serve(&self, client: TcpStream, server: &[SocketAddr]) -> io::Result<()> {
        let refusal = self.state().refusal.clone();
        if let Some(sqlstate) = refusal {
            return refuse(client, &sqlstate);
        }
        let link = Arc::new(Link { client, server: TcpStream::connect(server)?, muted: false.into() });
        link.client.set_nodelay(true)?;
        link.server.set_nodelay(true)?;
        self.state().links.push(link.clone());
        thread::scope(|scope| {
            scope.spawn(|| link.forward(&link.server, &link.client, |_| {}));
            link.forward(&link.client, &link.server, |bytes| self.wait_to_send(bytes));
        });
        self.state().links.retain(|other| !Arc::ptr_eq(other, &link));
        Ok(())
    }

    fn wait_to_send(&self, bytes: &[u8]) {
        let is_held = |state: &mut State| {
            state.needle.as_deref().is_some_and(|needle| String::from_utf8_lossy(bytes).contains(needle))
        };
        let mut state = self.state();
        // Others see the count only while the wait has let go of the lock.
        state.held += 1;
        state = self.released.wait_while(state, is_held).unwrap_or_else(PoisonError::into_inner);
        state.held -= 1;
        let delay = state.delay.clone();
        drop(state);
        if let Some(delay) = delay {
            thread::sleep(delay(bytes));
        }
    }
}

impl Link {
    /// Until `from` closes.
    fn forward(&self, mut from: &TcpStream, mut to: &TcpStream, wait: impl Fn(&[u8])) {
        let is_muted = || self.muted.load(Ordering::SeqCst);
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            wait(&buffer[..length]);
            if !is_muted() && to.write_all(&buffer[..length]).is_err() {
                break;
            }
        }
        if !is_muted() {
            self.close();
        }
    }

    fn close(&self) {
        self.client.shutdown(Shutdown::Both).ok();
        self.server.shutdown(Shutdown::Both).ok();
    }
}

fn refuse(mut client: TcpStream, sqlstate: &str) -> io::Result<()> {
    // Closing with the startup message unread would reset the connection, and lose the answer.
    let mut length = [0; 4];
    client.read_exact(&mut length)?;
    let rest = u64::from(u32::from_be_bytes(length)).saturating_sub(4);
    io::copy(&mut (&client).take(rest), &mut io::sink())?;

    let fields = format!("SFATAL\0VFATAL\0C{sqlstate}\0Mthe database is restarting\0\0");
    let length = (fields.len() as u32 + 4).to_be_bytes();
    client.write_all(&[b"E", &length[..], fields.as_bytes()].concat())
}
