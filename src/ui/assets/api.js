// The three calls to the server. This file's own URL holds the token, so theirs do too.

class Refused extends Error {
  /** @param {Problem[]} problems */
  constructor(problems) {
    super(problems[0]?.message);
    this.problems = problems;
  }
}

/**
 * @param {unknown} error
 * @returns {Problem[]}
 */
export function problemsOf(error) {
  return error instanceof Refused ? error.problems : [{ message: String(error) }];
}

/**
 * @param {string} route
 * @param {object} body
 */
async function call(route, body) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(new URL(`api/${route}`, import.meta.url), options).catch(() => {
    const help = "run `agent-box ui` again, and open the URL that it prints";
    throw new Refused([{ message: "agent-box doesn't answer", help }]);
  });
  if (response.ok) return response.json();
  throw new Refused(response.status === 422 ? (await response.json()).problems : [{ message: await response.text() }]);
}

/**
 * @template {keyof Answers} About
 * @param {About} about
 * @param {JsonMap} which
 * @returns {Promise<Answers[About]>}
 */
export function read(about, which = {}) {
  return call("read", { about, ...which });
}

/**
 * @param {Change} change
 * @returns {Promise<Plan>}
 */
export async function plan(change, takeOver = false) {
  return (await call("plan", { change, take_over: takeOver })).plan;
}

/**
 * @param {Change} change
 * @param {boolean} takeOver
 * @returns {Promise<string>}
 */
export async function diff(change, takeOver) {
  return (await call("plan", { change, take_over: takeOver, diff: true })).diff;
}

/**
 * @param {Change} change
 * @param {boolean} takeOver
 * @param {Plan} shown
 * @returns {Promise<Outcome>}
 */
export function apply(change, takeOver, shown) {
  return call("apply", { change, take_over: takeOver, fingerprint: shown.fingerprint });
}
