//! The codes of errors, warnings and refused requests. Those of rejects are in `reject.rs`.

use strum::{EnumString, IntoStaticStr, VariantArray};

/// Where clients meet a code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Usage {
    /// In a refusal, with this HTTP status.
    Refusal(u16),
    /// In an error or a warning.
    Notice,
    Both(u16),
    /// In no answer, so neither the API's description nor the docs list it.
    Unlisted(u16),
}

/// Declares each code once, with its usage.
macro_rules! codes {
    ($($usage:expr => [$($name:ident),+ $(,)?],)+) => {
        /// Spelt in snake case. A released spelling never changes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantArray)]
        #[strum(serialize_all = "snake_case")]
        pub enum Code {
            $($($name,)+)+
        }

        impl Code {
            fn usage(self) -> Usage {
                match self {
                    $($(Self::$name)|+ => $usage,)+
                }
            }
        }
    };
}

codes! {
    // A request, over HTTP or AMQP.
    Usage::Refusal(400) => [
        NoTarget, UnknownOption, UnknownParam, MissingParam, InvalidParam, UploadBroken, InvalidMultipart,
        InvalidIdempotencyKey, InvalidMeta, InvalidRequest, MissingMessageId, InvalidReplyTo, InvalidSource,
    ],
    Usage::Both(400) => [InvalidOption],
    Usage::Refusal(401) => [Unauthorized],
    Usage::Refusal(403) => [
        AdminOnly, TargetNotAllowed, ParamPinned, OptionNotAllowed, TokenMismatch, NotAllowed, NotForTickets,
    ],
    Usage::Refusal(404) => [
        UnknownToken, UnknownUpload, UnknownImport, UnknownTable, UnknownSchema, UnknownTarget, NoOriginal, NotFound,
        SourceNotFound, UnknownWebhook, UnknownDelivery,
    ],
    Usage::Refusal(405) => [MethodNotAllowed],
    Usage::Refusal(408) => [UploadStalled],
    Usage::Refusal(409) => [
        AlreadyEnded, AlreadyCommitted, StillRunning, StillUploading, AppendNotRepeatable,
        NotRemovable, NoReturning, RejectsNotFlat, UnreadableTarget, TargetChanged, NotUndoable,
        AlreadyUndone, TooLateToPause, NotRepairable, TicketSpent,
    ],
    Usage::Both(409) => [AlreadyImported],
    Usage::Refusal(413) => [UploadTooLarge, TooManyAttachments, AttachmentTooLarge, BodyTooLarge],
    Usage::Refusal(422) => [
        IdempotencyKeyReused, InvalidTokenRequest, InvalidWebhook, UnreadableFile, NoInbox, SourceUnreadable,
    ],
    Usage::Refusal(429) => [TooManyImports, TooManyDownloads, TooManyParked],
    Usage::Refusal(503) => [DatabaseUnavailable, TableLocked, StoreUnavailable],
    // A request over AMQP waits these out.
    Usage::Unlisted(503) => [LargeSource, InboxUnavailable],

    // The start of a file, which drafting a target reads too.
    Usage::Both(422) => [
        EmptyFile, UnsupportedFile, InvalidEncoding, UnclosedQuote, InvalidJson, InvalidGzip, AmbiguousHeader,
        DamagedWorkbook, AmbiguousSheet, RecordTooLarge, TooManyColumns, NestingTooDeep, DecompressedTooLarge,
        SharedStringsTooLarge, DamagedArchive, DamagedParquet, TooManyFiles, UnknownFile, AmbiguousFile,
    ],
    // A file, read with its options and its target.
    Usage::Notice => [
        MissingHeader, UnknownSheet, GroupByNeedsCsv, AmbiguousDecimal, AmbiguousDateOrder, UnknownColumn,
        DuplicateColumn, NoMatchingColumns, MissingField, MissingKey, NoKey, TooManyOrphans,
    ],
    // A set.
    Usage::Both(422) => [NotForSets, InvalidTarget],
    Usage::Notice => [MixedKeys, Cycle],
    // Rejects, and files of them.
    Usage::Notice => [TooManyRejects, AllRejected, TooManyFixes, RejectsLackIndex, RejectsLackOrigin, MixedRejects],
    // A mirror or a removal.
    Usage::Notice => [TooManyDeletes, EmptyMirror, UnreadableKey, DeleteRefused],
    // The database.
    Usage::Both(422) => [PermissionDenied, TableChanged, DatabaseError],
    Usage::Notice => [Timeout, SessionLost, FinalizeFailed],
    // Longshore.
    Usage::Both(409) => [UnreadableImport, NoJournal],
    Usage::Both(410) => [OriginalMissing],
    Usage::Both(500) => [Internal],
    Usage::Notice => [AttachmentStore, TemporaryFile, DamagedChunk, UnreadableMessage, ConsumersDied, ProcessDied],
    // Only ever warnings.
    Usage::Notice => [
        MissingIndex, Truncated, RejectsNotMirrored, AttachmentsIgnored, MissingGrant, PoliciesBypassed,
        UnscopedParam, Cascade, NotDeleted,
    ],
    // Work that a cancel has overtaken, and a warning that only `doctor` gives.
    Usage::Unlisted(500) => [Stopped, InvalidIndex],
}

impl Code {
    /// The HTTP status of a request that is refused with it.
    pub fn status(self) -> u16 {
        match self.usage() {
            Usage::Refusal(status) | Usage::Both(status) | Usage::Unlisted(status) => status,
            Usage::Notice => 422,
        }
    }

    pub fn of_refusals() -> impl Iterator<Item = Self> {
        Self::VARIANTS
            .iter()
            .copied()
            .filter(|code| matches!(code.usage(), Usage::Refusal(_) | Usage::Both(_)))
    }

    pub fn of_notices() -> impl Iterator<Item = Self> {
        Self::VARIANTS.iter().copied().filter(|code| matches!(code.usage(), Usage::Notice | Usage::Both(_)))
    }
}
