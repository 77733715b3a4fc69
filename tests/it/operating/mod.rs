//! What operators use: the system route, metrics, traces, `doctor`, deployment files and the manual.

mod backlog;
mod causes;
mod collector;
mod deployment;
mod doctor;
mod installation;
mod logs;
pub mod metrics;
mod monitoring;
mod pages;
mod remedies;
mod system;
mod timings;
mod traces;
