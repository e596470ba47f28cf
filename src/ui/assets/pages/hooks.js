// A profile's hooks. They have no place in the library, so they are edited here, as the agent's own map.

import { read } from "../api.js";
import { asList, asMap, asText, h } from "../dom.js";
import { openForm, textField } from "../form.js";
import { showDeclaration } from "../items/details.js";
import { button, emptyState, eventually, table } from "../widgets.js";

/** @param {Profile} profile */
export function hooksTab(profile) {
  return eventually(read("hooks", { profile: profile.name }).then((events) => hooksView(profile, events)));
}

/**
 * @param {Profile} profile
 * @param {JsonMap} events
 */
function hooksView(profile, events) {
  const edit = button("Edit hooks", () => editHooks(profile, events));
  const rows = Object.entries(events).flatMap(([event, list]) => asList(list).flatMap((entry) => rowsOf(event, entry)));
  const declared = profile.items
    .filter(({ kind, owners }) => kind === "hook" && owners.length > 0)
    .map(({ id, owners }) =>
      button(id, () => showDeclaration(`Edit hook ${id}`, owners, "hook", id), { style: "small" }),
    );
  const owned = declared.length > 0 && [h("span", { class: "quiet" }, "From a manifest:"), declared];
  if (rows.length === 0) return emptyState("No hooks", "A hook runs a command on one of the agent's events.", edit);
  return [h("div", { class: "toolbar" }, edit, owned), table([["Event", "state"], ["Matcher", "state"], "Runs"], rows)];
}

/**
 * @param {string} event
 * @param {Json} entry A handler, or a matcher with its handlers.
 */
function rowsOf(event, entry) {
  const { matcher, hooks } = asMap(entry);
  return (Array.isArray(hooks) ? hooks : [entry]).map((handler) => {
    const { command, url, prompt } = asMap(handler);
    return h(
      "tr",
      {},
      h("th", { scope: "row" }, h("strong", {}, event)),
      h("td", { class: matcher ? "code" : "quiet" }, asText(matcher) || "any"),
      h("td", { class: "code" }, asText(command ?? url ?? prompt ?? handler)),
    );
  });
}

/**
 * @param {Profile} profile
 * @param {JsonMap} events
 */
function editHooks({ name }, events) {
  const hint = "A map from each event to its list, as the agent spells it. Hooks from a manifest stay as they are.";
  const json = textField("json", "JSON", JSON.stringify(events, null, 2), { rows: 18, isCode: true, hint });
  openForm(`Edit the hooks of ${name}`, {
    fields: [json],
    body: json.element,
    change: () => ({ do: "set-hooks", profile: name, json: json.control.value }),
  });
}
