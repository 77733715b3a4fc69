//! What clients and operators ask about imports and the processes that run them.

pub mod backlog;
pub mod causes;
pub mod checkup;
pub mod fleet;
pub mod history;
pub mod replicas;
