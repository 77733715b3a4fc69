// The server's messages name tables, constraints and options. These are what a customer is told in their place.

import { say } from "./audience.js";

/** @type {Texts} */
const REJECTS = {
  field_count: "The row has more or fewer fields than the header.",
  invalid_json: "This is not valid JSON.",
  wrong_shape: "This does not have the form that is expected.",
  unknown_field: "This field is not one that can be imported.",
  duplicate_field: "This field is given twice.",
  duplicate_child: "This is listed twice.",
  null_key: "A value is needed.",
  not_null: "A value is needed.",
  unique: "This value is already in use.",
  exclusion: "This overlaps another record.",
  foreign_key: "Nothing matches this value.",
  unknown_name: "Nothing matches this value.",
  ambiguous_name: "Several things match this value.",
  too_long: "This is too long.",
  too_large: "This record is too large.",
  missing_attachment: "The file that this names is missing.",
};

/** Each is what is said, and the codes that it is said for. */
const ERRORS = [
  ["The file has no records.", "empty_file empty_mirror"],
  [
    "The file could not be read. Save it again as CSV or Excel, and choose it again.",
    "unsupported_file invalid_json invalid_gzip damaged_archive damaged_parquet damaged_workbook",
  ],
  ["The file has a quotation mark that is never closed. Correct it, and choose the file again.", "unclosed_quote"],
  [
    "The file's text is not in the usual encoding. Choose the one in which its first rows look right.",
    "invalid_encoding",
  ],
  ["Choose the sheet to import.", "ambiguous_sheet unknown_sheet"],
  ["Say which line holds the names of the fields.", "ambiguous_header missing_header"],
  ["Choose whether the day or the month comes first in the file's dates.", "ambiguous_date_order"],
  ["Choose whether the file's decimals follow a point or a comma.", "ambiguous_decimal"],
  [
    "Say what each field is imported as. Each that is required needs one field of the file.",
    "unknown_column no_matching_columns missing_field missing_key no_key",
  ],
  ["Two fields are imported as the same thing. Leave one out, or rename it in the file.", "duplicate_column"],
  ["Too many records have problems. Correct them in the file, and choose it again.", "too_many_rejects"],
  ["Every record has a problem, so none can be imported.", "all_rejected"],
  ["The file would delete too much of what is there now. Check that it is complete.", "too_many_deletes"],
  [
    "The file is too large.",
    "upload_too_large record_too_large too_many_columns decompressed_too_large shared_strings_too_large too_many_files",
  ],
  ["The archive holds files that are not expected.", "unknown_file ambiguous_file"],
  ["The file is no longer here.", "unknown_upload"],
  ["This import has been done already.", "already_imported append_not_repeatable"],
  ["Nothing more can be imported here. Start a new import.", "ticket_spent"],
  ["The file has more records than there are to correct. Leave the others out.", "too_many_fixes"],
  ["Something has changed since the file was checked. Check it again.", "target_changed"],
  ["The connection was lost. Try again in a moment.", "unreachable silent proxy upload_broken upload_stalled"],
];

/** @param {{code: string, message: string}} error */
export function errorText({ code, message }) {
  const known = ERRORS.find(([, codes]) => codes.split(" ").includes(code))?.[0];
  return say(message, known ?? "That did not work. Try again, and if it fails again, ask for help.");
}

/** How the reasons for a value that cannot be read begin, and what is said of it. @type {[RegExp, string][]} */
const VALUES = [
  [/^is not a boolean/, "is neither yes nor no"],
  [/^is not a whole number/, "is not a whole number"],
  [/^is not (a number|an amount)/, "is not a number"],
  [/^has (a currency|a symbol|a percent sign|its minus sign)|^is in brackets/, "must be a plain number"],
  [/^has lost digits/, "has lost digits in a spreadsheet"],
  [/^has a mark that|^does not fit "decimal/, "has an unexpected point or comma"],
  [/^is out of the range|^does not fit numeric/, "is too large"],
  [/^is not a date|^looks like a (Unix|spreadsheet)/, "is not a date. Write it like 2024-03-25"],
  [/^may have the day|^does not fit date_order|^has a year/, "is unclear. Write it like 2024-03-25"],
  [/^names a day/, "is a day or a time that does not exist"],
  [/^has a time of day/, "must be a date with no time"],
  [/^is not a time of day/, "is not a time. Write it like 14:30"],
  [/^is not a duration/, "is not a length of time. Write it like 90 minutes"],
];

/** @param {string} message */
function valueText(message) {
  if (message.includes("one of its labels")) return "This is not one of the choices.";
  const [, value, reason = ""] = message.match(/("(?:[^"\\]|\\.)*"…?) (.*)/s) ?? [];
  const plain = VALUES.find(([start]) => start.test(reason))?.[1];
  return plain && `${value} ${plain}.`;
}

/** A trigger has the application's own words. @param {string} code @param {string} message */
export function rejectText(code, message) {
  const isOwn = code === "trigger" && !message.startsWith("A trigger on ");
  const plain = isOwn ? message : code === "invalid_value" ? valueText(message) : REJECTS[code];
  return say(message, plain ?? "This value is not allowed.");
}
