// How each kind of library item is named and summed up.

import { asList, asMap, asText, h } from "../dom.js";

/**
 * @typedef {object} Wording
 * @property {Kind} kind
 * @property {string} tab
 * @property {string} one
 * @property {string} many
 * @property {string} purpose
 * @property {(config: JsonMap) => string} gist
 * @property {boolean} [isPerAgent] The library keeps a copy for each agent, and a profile takes one item.
 */

/** @type {[Wording, Wording, Wording, Wording]} */
export const KINDS = [
  {
    kind: "mcp-server",
    tab: "MCP servers",
    one: "server",
    many: "servers",
    purpose: "A server gives an agent tools. Add one here, or run `agent-box import` to gather those that you have.",
    gist: (config) => asText(config.url) || [config.command, ...asList(config.args)].map(asText).join(" "),
  },
  {
    kind: "skill",
    tab: "Skills",
    one: "skill",
    many: "skills",
    purpose: "A skill is a folder with a `SKILL.md`, which is copied into each profile that it is applied to.",
    gist: (config) => asText(config.directory),
  },
  {
    kind: "provider",
    tab: "Providers",
    one: "provider",
    many: "providers",
    purpose: "A provider points an agent at a model: a gateway's URL, its key and the model's name.",
    gist: (config) =>
      [config.base_url, config.model, ...Object.keys(asMap(config.env))].filter(Boolean).map(asText).join(" · "),
    isPerAgent: true,
  },
  {
    kind: "instructions",
    tab: "Instructions",
    one: "instructions",
    many: "instructions",
    purpose: "Instructions are the Markdown that an agent reads at the start of every session.",
    gist: (config) => asText(config.content).slice(0, 300).replace(/\s+/g, " ").trim(),
    isPerAgent: true,
  },
];

/** @param {string | undefined} kind */
export function wordingOf(kind) {
  return KINDS.find((wording) => wording.kind === kind) ?? KINDS[0];
}

/** @param {Item} item */
function gistOf(item) {
  return wordingOf(item.kind).gist(asMap(item.config));
}

/** @param {Item} item */
export function searchText(item) {
  return [item.id, item.name, item.description, gistOf(item), ...item.tags, ...item.owners].join(" ");
}

/**
 * The first cell of an item's row.
 * @param {Item} item
 * @param {Child} title
 * @param {Child} badges
 */
export function itemCell(item, title, badges) {
  const name = item.name !== item.id && h("bdi", { class: "quiet name" }, item.name);
  const style = item.description ? "gist" : "gist code";
  const gist = item.description ?? gistOf(item);
  const lines = [h("div", { class: "title" }, title, name, badges), h("div", { class: style, title: gist }, gist)];
  return h("th", { scope: "row" }, lines);
}
