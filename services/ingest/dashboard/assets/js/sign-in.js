import { request } from "./core/api.js";
import { h, redraw } from "./core/dom.js";
import { Problem } from "./core/problem.js";
import { session } from "./core/session.js";
import { field, form, input, submit } from "./parts/controls.js";
import { refusal } from "./parts/notice.js";

const INVALID = "That token is not valid. Check that it is whole, and has not expired.";

/** @returns {Page} */
export function signInPage() {
  let [typed, error, isBusy] = ["", session.farewell, false];

  async function signIn() {
    const token = typed.trim();
    [error, isBusy] = ["", true];
    redraw();
    try {
      // No header could carry anything else.
      if (!/^[ -~]+$/.test(token)) throw new Problem(401, "unauthorized", INVALID);
      await request("me", { token });
      session.begin(token);
    } catch (caught) {
      const problem = Problem.from(caught);
      [error, isBusy] = [problem.status === 401 ? INVALID : problem.message, false];
      redraw();
    }
  }

  const hint = ["The admin's ", h("code", {}, "LONGSHORE_ADMIN_TOKEN"), ", or a client's. Only this tab keeps it."];
  return () => ({
    title: "Sign in",
    body: h(
      "div.card.sign-in",
      {},
      h("img", { src: "assets/icon.svg", alt: "", width: 48, height: 48 }),
      h("h1", {}, "Sign in"),
      h("p.quiet", {}, "Load files into PostgreSQL, and see where every record went."),
      form(
        () => isBusy || signIn(),
        error && refusal(error),
        field(
          "Token",
          input("token", typed, (text) => (typed = text), { type: "password", required: true }),
          hint,
        ),
        submit("Sign in", isBusy),
      ),
    ),
  });
}
