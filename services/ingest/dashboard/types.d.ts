// What the API answers, as far as the page reads it, and what the page's modules share.

type Status = "queued" | "staging" | "committing" | "finishing" | "completed" | "failed" | "cancelled";
type Outcome = "inserted" | "updated" | "unchanged" | "skipped" | "superseded" | "rejected" | "unapplied";
type Texts = Record<string, string>;

interface Offer {
  name: string;
  values?: string[];
}

interface Notice {
  code: string;
  message: string;
  options?: Offer[];
}

interface RowCounts {
  inserted: number;
  updated: number;
  deleted: number;
}

interface SetFile {
  name: string;
  target: string;
  progress: Import["progress"];
  counts: Import["counts"];
}

interface Import {
  id: string;
  kind: "import" | "dry_run" | "removal" | "undo";
  target: string;
  target_version: number | null;
  client: string;
  filename: string | null;
  status: Status;
  progress: { total: number | null; staged: number; committed: number };
  waiting: { reason: string; message: string } | null;
  cancel_requested: boolean;
  single_transaction: boolean;
  set: boolean;
  counts: Record<Outcome | "records", number>;
  tables: Record<string, RowCounts>;
  lookups: Record<string, { matched: number; created: number; missing: number }>;
  options: Record<string, unknown>;
  params: Texts;
  meta: Texts;
  dropped_fields: string[];
  /** Empty unless it is a set, which a listing gives without them. */
  files?: SetFile[];
  warnings: Notice[];
  error: Notice | null;
  timings_ms: Record<string, number | undefined>;
  retry_of: string | null;
  removal_of: string | null;
  undo_of: string | null;
  repair_of: string | null;
  undoable: boolean;
  created_at: string;
  finished_at: string | null;
}

/** A damaged row is listed without the fields that cannot be read. */
type Listed = (Import & { unreadable?: undefined }) | (Partial<Import> & { id: string; unreadable: string[] });

interface Listing {
  items: Listed[];
  next_cursor: string | null;
  has_more: boolean;
}

interface Cause {
  code: string;
  column: string | null;
  count: number;
  target?: string | null;
  examples: { file?: string | null; index: number; line: number | null; message: string }[];
  options?: Offer[];
}

interface Causes {
  items: Cause[];
  counted: number;
  more: boolean;
  csv: boolean;
  once?: boolean;
  fields: Texts;
  header: string[];
}

interface Reject {
  index: number;
  line: number | null;
  code: string;
  column: string | null;
  message: string;
  _reject_origin: { rows: boolean };
}

interface Relatives {
  ahead: Import[];
  later: Import[];
  retry_refusal: Notice | null;
  repair_refusal: Notice | null;
}

interface Upload {
  id: string;
  filename: string | null;
  bytes: number;
}

interface PreviewField {
  name: string;
  samples: string[];
  use: "mapped" | "fixed" | "dropped" | "unknown";
  columns: string[];
  reason: string | null;
}

interface PreviewColumn {
  name: string;
  type: string;
  required: boolean;
  filled: boolean;
}

interface Preview {
  options: Record<string, unknown>;
  sheets: string[];
  keys: string[][];
  fields: PreviewField[];
  columns: PreviewColumn[];
  rows: { line: number | null; values: (string | null)[]; read: Texts; reject: string | null }[];
  suggested: Texts;
  remembered: boolean;
  warnings: Notice[];
  error: Notice | null;
}

interface Mistake {
  line: number | null;
  message: string;
}

interface Summary {
  tables: Record<string, RowCounts & { columns: Record<string, { changed: number; cleared: number }> }>;
}

/** Each column's value, as JSON text. */
type Cells = Map<string, string>;

interface Change {
  table: string;
  action: "insert" | "update" | "delete";
  file: string | null;
  line: number | null;
  key: Cells;
  old: Cells;
  new: Cells;
}

interface Me {
  client: string;
  admin: boolean;
  params: Texts;
  restricted_options: string[];
}

interface Target {
  name: string;
  table: string;
  params: string[];
  version: number;
  updated_at: string;
  /** A ticket is told this in place of the table. */
  set?: boolean;
}

interface TargetField {
  name: string;
  column: string;
  label: string | null;
  description: string | null;
}

interface Ticket {
  target: string;
    max_bytes: number | null;
  dry_run: boolean;
  import: string | null;
}

interface Webhook {
  name: string;
  pending: number;
  failing: number;
  given_up: number;
  lag_seconds: number;
  last_error: string | null;
}

interface Definition {
  allow?: string[];
  columns?: Record<string, { import_id?: boolean }>;
}

/** Whether the token may give an option, if that is known yet. */
type MayGive = (option: string) => boolean | undefined;

interface Process {
  id: string;
  host: string;
  version: string;
  roles: string[];
  consumer_slots: number;
  broker_up: boolean;
  started_at: string;
}

interface System {
  now: string;
  processes: Process[];
  backlog: {
    imports: Record<string, number>;
    held: Record<string, number>;
    chunks: number;
    slots_wanted: number;
    records: number;
    oldest_waiting_seconds: number;
    parked_requests: number;
  };
  webhooks: Webhook[];
  outbox: { letters: number; lag_seconds: number };
  throughput: { step_seconds: number; points: { at: string; staged: number; committed: number }[] };
}

/** An element as it should be. A prop is an attribute, a listener (`onclick`), a CSS variable, `value` or `key`. */
interface View {
  tag: string;
  props: Props;
  children: Child[];
}
type Props = Record<string, unknown>;
type Child = View | string | false | null | undefined | Child[];

/** A page lives until its visit's signal aborts. */
interface Visit {
  me: Me;
  query: URLSearchParams;
  signal: AbortSignal;
}
type Page = () => { title: string; body: Child };

interface Question {
  title: string;
  text: Child;
  action: string;
  /** Agreeing destroys nothing. */
  isSafe?: boolean;
}
