// Who reads the page: an operator on the dashboard, or another application's customer on the embedded page.

export const audience = {
  isCustomer: false,
  /** A ticket may be for dry runs alone. */
  mayStart: true,
  /** Those of the customer's target. @type {TargetField[]} */
  fields: [],
};

/** @template T, U @param {T} toOperator @param {U} toCustomer */
export const say = (toOperator, toCustomer) => (audience.isCustomer ? toCustomer : toOperator);

/** @param {string} column A place in a nested record may have its positions. */
export const fieldOf = (column) => audience.fields.find((own) => own.column === column.replaceAll(/\[\d+]/g, "[]"));

/** @param {string} column */
export const labelOf = (column) => fieldOf(column)?.label ?? fieldOf(column)?.name ?? column;
