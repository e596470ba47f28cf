// Every profile, with its drift.

import { read } from "../api.js";
import { address, counted, h } from "../dom.js";
import { choiceField, openForm, textField } from "../form.js";
import { badge, button, emptyState, ownerBadges, pageHeading, searchable, table } from "../widgets.js";

/** @type {Page} */
export async function profilesPage(setup) {
  const profiles = await read("profiles");
  const entries = profiles.map((profile) => ({
    row: profileRow(setup, profile),
    text: [profile.name, profile.description, agentOf(setup, profile).title, ...profile.owners].join(" "),
  }));
  const rows = entries.map(({ row }) => row);
  const counts = ["Servers", "Skills", "Hooks"].map((title) => /** @type {[string, string]} */ ([title, "number"]));
  const list = table(["Name", ["Agent", "short"], ...counts, ["Files", "state"]], rows);
  const create = button("New profile", () => createProfile(setup), { style: "primary" });
  const advice = "Create one here, or declare some in a manifest: `agent-box init` writes a first one.";
  return [
    pageHeading("Profiles", "Each is a config folder of its own for one agent.", create),
    profiles.length > 0 ? searchable("profiles", list, entries) : emptyState("No profiles yet", advice),
  ];
}

/**
 * @param {Setup} setup
 * @param {Profile} profile
 * @returns {Agent}
 */
export function agentOf(setup, { agent_type }) {
  return setup.agents.find(({ name }) => name === agent_type) ?? { name: agent_type, title: agent_type, hooks: false };
}

/** @param {Profile} profile */
export function stateBadge({ in_sync, problem, items }) {
  if (problem) return badge("can't be read", "bad");
  const drifted = items.filter((item) => item.drifted).length;
  return in_sync ? badge("in sync", "good") : badge(`drift in ${counted(drifted, "item")}`, "caution");
}

/**
 * @param {Setup} setup
 * @param {Profile} profile
 */
function profileRow(setup, profile) {
  const { name, description, owners, items, problem } = profile;
  const link = h("a", { class: "link", href: address("profiles", name) }, name);
  const title = h("div", { class: "title" }, link, ownerBadges(owners));
  const count = (/** @type {string} */ kind) => {
    const count = items.filter((item) => item.kind === kind).length;
    return h("td", { class: count > 0 ? "number" : "number quiet" }, String(count));
  };
  const why = problem ?? items.flatMap((item) => (item.drifted ? item.id : [])).join(", ");
  return h(
    "tr",
    {},
    h("th", { scope: "row" }, title, description && h("div", { class: "gist" }, description)),
    h("td", {}, agentOf(setup, profile).title),
    ["mcp-server", "skill", "hook"].map(count),
    h("td", { class: "state" }, stateBadge(profile), why && h("div", { class: "gist", title: why }, why)),
  );
}

/** @param {Setup} setup */
function createProfile(setup) {
  const hint = "The agent starts logged out in a new profile.";
  const name = textField("name", "Name", "", { isCode: true, example: "work", hint });
  const agent = choiceField("agent", "Agent", "radio", setup.agents, [setup.agents[0]?.name ?? ""]);
  openForm("New profile", {
    fields: [name, agent],
    body: [name.element, agent.element],
    change: () => ({ do: "create-profile", name: name.control.value.trim(), agent: agent.chosen()[0] }),
    after: () => location.assign(address("profiles", name.control.value.trim())),
  });
}
