//! The targets of a set: whether each can be in one, and its plan there.

use ledger::targets;
use model::catalog::Name;
use model::names::{shown, suggestion};
use model::options::{self, Options};
use model::plan::Member;
use model::target::Target;
use model::{Notice, Params};
use sqlx::PgConnection;
use tables::resolve::{Grants, Mistake, Resolved};

use super::resolving::{self, lane, refuse};
use crate::refusal::{Answer, Refusal};

const KEYS_OF_A_SET: [&str; 7] = ["name", "files", "params", "options", "allow", "once", "finalize"];

/// Those of a stored set, as they are now.
pub async fn find(connection: &mut PgConnection, set: &Target) -> Answer<Result<Vec<Member>, Vec<Mistake>>> {
    let (mut members, mut mistakes) = (Vec::<Member>::new(), misplaced_keys(set));
    for (pattern, name) in &set.files {
        if let Some(known) = members.iter_mut().find(|member| member.target.name == *name) {
            known.patterns.push(pattern.clone());
            continue;
        }
        let fault = match targets::exists(connection, name).await? {
            true => {
                let target = resolving::stored_target(connection, name).await?.target;
                let fault = obstacle(set, &target, members.first().map(|first| &first.target));
                members.push(Member { patterns: vec![pattern.clone()], target });
                fault.map(|fault| format!("Target {} {fault}.", shown(name)))
            }
            false => {
                let stored = targets::list(connection).await?;
                let near = suggestion(name, stored.iter().map(|own| own.name.as_str()));
                Some(format!("There is no target {}.{near} Apply it before the set.", shown(name)))
            }
        };
        mistakes.extend(fault.map(|fault| Mistake::new(&["files".into(), pattern.clone()], fault)));
    }
    Ok(if mistakes.is_empty() { Ok(members) } else { Err(mistakes) })
}

fn misplaced_keys(set: &Target) -> Vec<Mistake> {
    let serde_json::Value::Object(given) = serde_json::json!(set) else { return Vec::new() };
    let misplaced = given.keys().filter(|key| !KEYS_OF_A_SET.contains(&key.as_str()));
    let advice = "A set has [files] in place of a table, so this belongs in one of its targets.";
    let mut mistakes: Vec<_> = misplaced.map(|key| Mistake::new(std::slice::from_ref(key), advice)).collect();
    if set.options.contains_key("returning") {
        mistakes.push(Mistake::new(&["options".into(), "returning".into()], NO_RETURNING));
    }
    mistakes
}

pub const NO_RETURNING: &str = "A set cannot take returning. Leave it out, or import that file by itself.";

/// Why the target cannot be in the set, if it cannot.
fn obstacle(set: &Target, target: &Target, first: Option<&Target>) -> Option<String> {
    let unsupported = [
        ("returning", target.options.contains_key("returning")),
        ("occurrence", target.columns.values().any(|rule| rule.occurrence)),
        ("attachments", target.attachments.is_some()),
    ];
    if target.is_set() || target.name == set.name {
        return Some("is a set itself. List its targets here instead".to_owned());
    } else if let Some((feature, _)) = unsupported.iter().find(|(_, is_used)| *is_used) {
        return Some(format!("has {feature}, which a set cannot take. Import its files by themselves"));
    } else if let Some(param) = target.params.iter().find(|param| !set.params.contains(param)) {
        return Some(format!("needs param {}. List it in the set's params", shown(param)));
    }
    let other = first.filter(|first| (&first.role, &first.settings) != (&target.role, &target.settings))?;
    Some(format!(
        "has another role or other settings than {}. Give all the targets of a set the same",
        shown(&other.name)
    ))
}

/// The set as its own `finalize` is resolved: with the role and the settings of its targets.
pub fn with_actor(set: &Target, members: &[Member]) -> Target {
    let Target { role, settings, .. } = members.first().map(|first| first.target.clone()).unwrap_or_default();
    Target { role, settings, ..set.clone() }
}

/// The one that a table of a schema stands for.
pub fn of_table(table: &Name) -> Target {
    Target { name: Target::name_for(&table.name), table: postgres::qualified(table), ..Target::default() }
}

/// A target with its set's options and params.
pub struct InSet {
    pub resolved: Resolved,
    pub options: Options,
}

impl InSet {
    /// A `map.COLUMN` of the set's is for those of its targets that have the column.
    pub async fn resolve(
        connection: &mut PgConnection,
        target: &Target,
        (given, params): (&[(String, String)], Option<&Params>),
        grants: Grants,
    ) -> Answer<Self> {
        let about = |refusal: Refusal| {
            Refusal::from(Notice::from(refusal.0).about(format_args!("For target {}", shown(&target.name))))
        };
        let mut options = Options::default();
        options::pairs(&target.options)
            .iter()
            .chain(given)
            .try_for_each(|(name, text)| options.set(name, text))?;
        let own =
            |all: &Params| all.clone().into_iter().filter(|(name, _)| target.params.contains(name)).collect();
        let params: Option<Params> = params.map(own);
        loop {
            let mistakes =
                match resolving::resolve(connection, target, &options, params.as_ref(), grants).await? {
                    Ok(resolved) => return Ok(Self { resolved, options }),
                    Err(mistakes) => mistakes,
                };
            let is_foreign = |column: &String, _: &mut String| {
                given.iter().any(|(name, _)| name.strip_prefix("map.") == Some(column))
                    && mistakes.iter().any(|mistake| mistake.path == ["options", "map", column])
            };
            if options.map.extract_if(.., is_foreign).count() == 0 {
                return Err(about(refuse(&mistakes, true)));
            }
        }
    }

    pub fn lane(&self) -> Option<String> {
        self.options.is_ordered().then(|| lane(&self.resolved.plan.root().table.name, &self.resolved.params))
    }
}
