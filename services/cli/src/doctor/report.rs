//! Printing the findings, for a person or a program.

use std::io::{self, Write};

use serde_json::json;

use super::finding::{Finding, Verdict};
use crate::client::{escaped, written};

pub fn print(findings: &[Finding], as_json: bool) -> anyhow::Result<()> {
    let count = |test: fn(&Verdict) -> bool| findings.iter().filter(|finding| test(&finding.verdict)).count();
    let broken = count(|verdict| matches!(verdict, Verdict::Broken { .. }));
    let warnings = count(|verdict| matches!(verdict, Verdict::Warning { .. }));
    let skipped = count(|verdict| matches!(verdict, Verdict::Skipped));
    let text = if as_json {
        json!({"broken": broken, "warnings": warnings, "skipped": skipped, "findings": findings}).to_string()
    } else {
        let lines: Vec<_> = findings.iter().flat_map(lines).map(|line| escaped(&line)).collect();
        let plural = if warnings == 1 { "" } else { "s" };
        format!("{}\n\n{broken} broken, {warnings} warning{plural}, {skipped} skipped.", lines.join("\n"))
    };
    Ok(written(writeln!(io::stdout(), "{text}"))?)
}

fn lines(finding: &Finding) -> Vec<String> {
    let (status, fix) = match &finding.verdict {
        Verdict::Ok => ("ok", None),
        Verdict::Skipped => ("skipped", None),
        Verdict::Warning { fix, .. } => ("WARNING", Some(fix)),
        Verdict::Broken { fix, .. } => ("BROKEN", Some(fix)),
    };
    let subject = finding.subject.as_ref().map(|subject| format!("{subject}: ")).unwrap_or_default();
    let mut lines = vec![format!("{status:9}{:13}{subject}{}", finding.check, finding.message)];
    if let Some(fix) = fix {
        lines.push(format!("{:22}{}:", "", fix.how));
        lines.extend(fix.commands.iter().map(|command| format!("{:26}{command}", "")));
    }
    lines
}
