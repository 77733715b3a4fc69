//! Reading a request's parts, with a problem for an answer where they are wrong.

use std::collections::HashSet;
use std::str::FromStr;

use axum::extract::{FromRequestParts, Path};
use axum::http::request::Parts;
use ledger::{Entry, Request};
use model::names::{shown, suggestion};
use model::{Code, ImportId};
use utoipa::IntoParams;

use crate::ask::Ask;
use crate::caller::{Caller, no_token};
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;
use crate::watchers;

impl FromRequestParts<Self> for Ingest {
    type Rejection = Refusal;

    async fn from_request_parts(_: &mut Parts, ingest: &Self) -> Answer<Self> {
        Ok(ingest.clone())
    }
}

/// The query string's pairs. Each is taken out as it is read, so that none is ignored in silence.
pub struct Query(pub Vec<(String, String)>, Vec<&'static str>);

impl<S: Sync> FromRequestParts<S> for Query {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
        let query = parts.uri.query().unwrap_or_default();
        let pairs: Vec<_> = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        let mut seen = HashSet::new();
        for (name, value) in &pairs {
            let fault = match () {
                () if name.contains('\0') || value.contains('\0') => "holds a NUL. Remove it",
                () if !seen.insert(name) => "is given twice. Give it once",
                () => continue,
            };
            return Err(Refusal::new(Code::InvalidOption, format!("{} {fault}.", shown(name))));
        }
        Ok(Self(pairs, Vec::new()))
    }
}

impl Query {
    pub fn take(&mut self, name: &'static str) -> Option<String> {
        self.1.push(name);
        let at = self.0.iter().position(|(given, _)| given == name)?;
        Some(self.0.remove(at).1)
    }

    /// `kind` says what the value should be, as in "a number".
    pub fn parse<T: FromStr>(&mut self, name: &'static str, kind: &str) -> Answer<Option<T>> {
        let invalid = |text| {
            Refusal::new(Code::InvalidOption, format!("{name} cannot be {}: give {kind}.", shown(text)))
        };
        self.take(name).as_deref().map(|text| text.parse().map_err(|_| invalid(text))).transpose()
    }

    /// Takes all that is left, as where records go and with which options and params.
    pub fn into_ask(mut self) -> Ask {
        let (target, filename) = (self.take("target"), self.take("filename"));
        let request =
            Request { table: self.take("table"), schema: self.take("schema"), ..Request::default() };
        let mut ask = Ask { target, filename, request, ..Ask::default() };
        self.0.into_iter().for_each(|(name, value)| ask.set(name, value));
        ask
    }

    /// Refuses whatever has not been taken.
    pub fn finish(self) -> Answer<()> {
        self.0.first().map_or(Ok(()), |(name, _)| {
            let near = suggestion(name, self.1.iter().copied());
            Err(Refusal::new(Code::UnknownOption, format!("This route takes no {}.{near}", shown(name))))
        })
    }
}

/// For a route that takes nothing in its query string.
pub struct NoQuery;

impl<S: Sync> FromRequestParts<S> for NoQuery {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Answer<Self> {
        Query::from_request_parts(parts, state).await?.finish().map(|()| Self)
    }
}

/// The last part of a path, as text.
pub struct Segment(pub String);

impl<S: Send + Sync> FromRequestParts<S> for Segment {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Answer<Self> {
        let path = Path::from_request_parts(parts, state).await;
        path.map(|Path(text)| Self(text))
            .map_err(|_| Refusal::new(Code::NotFound, "The path is not UTF-8. Check it."))
    }
}

impl<S: Sync> FromRequestParts<S> for Caller {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
        parts.extensions.get::<Self>().cloned().ok_or_else(no_token)
    }
}

/// The caller, who must be the admin.
pub struct Admin(pub Caller);

impl<S: Sync> FromRequestParts<S> for Admin {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Answer<Self> {
        let caller = Caller::from_request_parts(parts, state).await?;
        let refusal = || Refusal::new(Code::AdminOnly, "Only the admin may do this. Use the admin's token.");
        caller.is_admin().then_some(Self(caller)).ok_or_else(refusal)
    }
}

#[derive(IntoParams)]
#[into_params(names("Idempotency-Key"), parameter_in = Header)]
pub struct IdempotencyKey(
    /// The same request again gives the first import
    #[param(nullable = false)]
    pub Option<String>,
);

impl<S: Sync> FromRequestParts<S> for IdempotencyKey {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
        let mut values = parts.headers.get_all("idempotency-key").iter();
        let Some(value) = values.next() else { return Ok(Self(None)) };
        let key = value.to_str().ok().and_then(unquoted);
        let key = key.filter(|key| (1..=255).contains(&key.len()) && values.next().is_none());
        let message = "Give one Idempotency-Key of 1 to 255 ASCII characters, bare or in double quotes.";
        key.map(|key| Self(Some(key))).ok_or_else(|| Refusal::new(Code::InvalidIdempotencyKey, message))
    }
}

/// The strings of RFC 9651 are a subset of JSON's.
fn unquoted(text: &str) -> Option<String> {
    if text.starts_with('"') { serde_json::from_str(text).ok() } else { Some(text.to_owned()) }
}

/// The import that the path names, even if its row cannot be read. Another client's is taken not to exist.
pub struct Salvaged(pub Entry);

/// As [`Salvaged`], if its row can be read.
pub struct Named(pub Entry);

impl FromRequestParts<Ingest> for Salvaged {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, ingest: &Ingest) -> Answer<Self> {
        let caller = Caller::from_request_parts(parts, ingest).await?;
        let Segment(id) = Segment::from_request_parts(parts, ingest).await?;
        let unknown = || unknown_import(&id);
        let id = id.parse().map_err(|_| unknown())?;
        visible(ingest, id, |entry| caller.sees(entry)).await?.map(Self).ok_or_else(unknown)
    }
}

impl FromRequestParts<Ingest> for Named {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, ingest: &Ingest) -> Answer<Self> {
        readable(Salvaged::from_request_parts(parts, ingest).await?.0).map(Self)
    }
}

/// The number of the file that `file=` names, among those of a set.
pub fn file_number<'a>(names: impl Iterator<Item = &'a str> + Clone, given: &str) -> Answer<u32> {
    (0..).zip(names.clone()).find(|(_, name)| *name == given).map(|(number, _)| number).ok_or_else(|| {
        let message = format!(
            "file cannot be {}: give a name from the import's files.{}",
            shown(given),
            suggestion(given, names)
        );
        Refusal::new(Code::InvalidOption, message)
    })
}

pub fn unknown_import(id: &str) -> Refusal {
    Refusal::new(Code::UnknownImport, format!("There is no import {}. Check the id.", shown(id)))
}

/// The import, if `may_see` accepts it.
pub async fn visible(
    ingest: &Ingest,
    id: ImportId,
    may_see: impl Fn(&Entry) -> bool,
) -> Answer<Option<Entry>> {
    let entry = ingest.ledger.transact(async |db| watchers::read(db, id).await).await?;
    let entry = entry.filter(may_see);
    // A client that is told of no such import would send its file again.
    if entry.is_none() && ingest.ledger.transact(async |db| postgres::is_replica(db).await).await? {
        let message = "The database is a replica, which may not have this import yet. Try again shortly.";
        return Err(Refusal::new(Code::DatabaseUnavailable, message));
    }
    Ok(entry)
}

/// One that a query names, if the caller may see it.
pub async fn named(ingest: &Ingest, caller: &Caller, id: ImportId) -> Answer<Entry> {
    readable(
        visible(ingest, id, |entry| caller.sees(entry))
            .await?
            .ok_or_else(|| unknown_import(&id.to_string()))?,
    )
}

pub fn readable(entry: Entry) -> Answer<Entry> {
    if entry.damage().is_some() {
        return Err(Refusal::new(
            Code::UnreadableImport,
            "The import's row is damaged, or from a newer version. GET /v1/imports lists what can be read of it.",
        ));
    }
    Ok(entry)
}
