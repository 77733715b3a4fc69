//! Bytes from a reader that borrows its archive. The two live on a thread, which stays one block ahead.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use model::Notice;

use super::spooled::Input;
use crate::error::ReadError;

/// An empty one is the end.
type Block = Result<Vec<u8>, Notice>;

pub struct Blocks(SyncSender<Block>);

impl Blocks {
    /// False once nobody is reading.
    pub fn send(&self, block: Vec<u8>) -> bool {
        block.is_empty() || self.0.send(Ok(block)).is_ok()
    }
}

/// What `write` sends. `broken` is the error if it panics.
pub fn piped(
    write: impl FnOnce(&Blocks) -> Result<(), Notice> + Send + 'static,
    broken: Notice,
) -> io::Result<Input> {
    let (sender, blocks) = sync_channel(1);
    let thread = thread::Builder::new().name("unpack".into()).spawn(move || {
        let blocks = Blocks(sender);
        _ = blocks.0.send(write(&blocks).map(|()| Vec::new()));
    })?;
    Ok(Box::new(Piped { blocks: Some(blocks), block: Cursor::default(), thread: Some(thread), broken }))
}

struct Piped {
    blocks: Option<Receiver<Block>>,
    block: Cursor<Vec<u8>>,
    thread: Option<JoinHandle<()>>,
    broken: Notice,
}

impl Read for Piped {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(blocks) = &self.blocks
            && self.block.position() == self.block.get_ref().len() as u64
        {
            let block = blocks.recv().unwrap_or_else(|_| Err(self.broken.clone()));
            self.block = Cursor::new(block.map_err(|notice| io::Error::other(ReadError::File(notice)))?);
            self.blocks.take_if(|_| self.block.get_ref().is_empty());
        }
        self.block.read(buffer)
    }
}

impl Drop for Piped {
    fn drop(&mut self) {
        self.blocks = None;
        _ = self.thread.take().map(JoinHandle::join);
    }
}
