//! The queues that consumers take work from.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    Stage,
    Commit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backlog {
    pub ready: u32,
    pub consumers: u32,
}
