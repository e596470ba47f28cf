// One profile: what it holds, and what the library has for it.

import { read } from "../api.js";
import { address, h } from "../dom.js";
import { itemLink, showDeclaration } from "../items/details.js";
import { itemCell, searchText, wordingOf } from "../items/kinds.js";
import { review } from "../review.js";
import {
  badge,
  button,
  emptyState,
  ownerBadges,
  pageHeading,
  problemBox,
  searchable,
  table,
  tabs,
} from "../widgets.js";
import { hooksTab } from "./hooks.js";
import { agentOf, stateBadge } from "./profiles.js";

const TABS = [
  { kind: "provider", title: "Provider" },
  { kind: "mcp-server", title: "MCP servers" },
  { kind: "skill", title: "Skills" },
  { kind: "hook", title: "Hooks" },
  { kind: "instructions", title: "Instructions" },
];

/** @type {Page} */
export async function profilePage(setup, [name = "", asked]) {
  const [profile, library] = await Promise.all([read("profile", { name }), read("library")]);
  const agent = agentOf(setup, profile);
  const supported = TABS.filter(({ kind }) => kind !== "hook" || agent.hooks);
  const current = supported.find(({ kind }) => kind === asked)?.kind ?? "mcp-server";
  const links = supported.map(({ kind, title }) => {
    const placed = profile.items.filter((item) => item.kind === kind);
    const hasDrift = placed.some((item) => item.drifted);
    return {
      title,
      href: address("profiles", name, kind),
      isCurrent: kind === current,
      count: placed.length,
      hasDrift,
    };
  });
  const remove = button("Delete profile", () => deleteProfile(profile));
  const facts = [
    ["Start it", `agent-box launch ${name}`],
    ["Or in a shell", `eval "$(agent-box env ${name})"`],
    ["Folder", profile.directory],
  ].map(([label, text]) => h("div", {}, h("dt", {}, label), h("dd", {}, text)));
  const subtitle = [agent.title, profile.description && ` · ${profile.description}`, " "];
  return [
    pageHeading(name, [subtitle, stateBadge(profile), " ", ownerBadges(profile.owners)], remove),
    h("dl", { class: "facts" }, facts),
    problemBox(profile.problem ? [{ message: profile.problem }] : []),
    driftNotice(profile),
    tabs("Kinds", links),
    current === "hook" ? hooksTab(profile) : itemsTab(profile, agent, current, library),
  ];
}

/** @param {Profile} profile */
function deleteProfile({ name, owners }) {
  const title = `Delete profile ${name}`;
  if (owners.length > 0) showDeclaration(title, owners, "profile", name);
  else review(title, { do: "delete-profile", name }, { after: () => location.assign(address("profiles")) });
}

/** @param {Profile} profile */
function driftNotice({ items }) {
  const mostNamed = 6;
  const drifted = items.filter((item) => item.drifted);
  const names = drifted.slice(0, mostNamed).map(({ kind, id }) => `${kind} "${id}"`);
  if (drifted.length > mostNamed) names.push(`and ${drifted.length - mostNamed} more`);
  const [owner] = drifted.flatMap((item) => item.owners);
  const mend = owner && [" ", h("a", { href: address("plan", owner) }, "See the plan")];
  const words = [h("strong", {}, "Changed outside agent-box: "), `${names.join(", ")}.`, mend];
  return drifted.length > 0 && h("p", { class: "notice caution" }, words);
}

/**
 * @param {Profile} profile
 * @param {Agent} agent
 * @param {string} asked
 * @param {Item[]} library
 */
function itemsTab(profile, agent, asked, library) {
  const { kind, many, isPerAgent } = wordingOf(asked);
  const ofKind = library.filter((item) => item.kind === kind);
  const offered = ofKind.filter((item) => item.agents.includes(agent.name));
  // A manifest joins several instructions into one file, and their ids with a plus.
  const placed = profile.items
    .filter((item) => item.kind === kind)
    .flatMap((item) => item.id.split("+").map((id) => ({ ...item, id })));
  const held = placed.map((here) => {
    const enabled = offered.find(({ id }) => id === here.id);
    const item = enabled ?? (isPerAgent ? undefined : ofKind.find(({ id }) => id === here.id));
    return { row: placedRow(profile, here, item, Boolean(enabled)), text: item ? searchText(item) : here.id };
  });
  const others = offered
    .filter((item) => !placed.some(({ id }) => id === item.id))
    .map((item) => ({ row: offeredRow(profile, item), text: searchText(item) }));
  const entries = [...held, ...others];
  if (entries.length === 0) {
    const link = h("a", { href: address("library", kind) }, "Open the library");
    return emptyState(`No ${many} for ${agent.title}`, `Tick ${agent.title} in the library, and come back.`, link);
  }
  const rows = entries.map(({ row }) => row);
  return searchable(
    many,
    table(["Name", ["In this profile", "state"], ["Actions", "row-actions wide"]], rows),
    entries,
  );
}

/**
 * @param {string} label
 * @param {"apply" | "remove"} verb
 * @param {Profile} profile
 * @param {{kind: string, id: string}} item
 */
function actionButton(label, verb, { name }, { kind, id }, style = "plain") {
  const title = verb === "apply" ? `Apply ${id} to ${name}` : `Remove ${id} from ${name}`;
  const act = () => review(title, { do: verb, kind, id, profile: name });
  return button(label, act, { style, about: id, key: `${verb} ${id}` });
}

/**
 * @param {Profile} profile
 * @param {Item} item
 */
function offeredRow(profile, item) {
  const state = h("td", { class: "state quiet" }, "not applied");
  const actions = h("td", { class: "row-actions" }, actionButton("Apply", "apply", profile, item, "small"));
  return h("tr", {}, itemCell(item, itemLink(item), null), state, actions);
}

/**
 * @param {Profile} profile
 * @param {Placed} placed
 * @param {Item | undefined} item Its row in the library, if it has one.
 * @param {boolean} isEnabled
 */
function placedRow(profile, placed, item, isEnabled) {
  const { id, owners, drifted } = placed;
  const explain = () => showDeclaration(`Remove ${id} from ${profile.name}`, owners, "profile", profile.name);
  const actions =
    owners.length > 0
      ? button("Remove", explain, { style: "plain", about: id })
      : [
          isEnabled && actionButton("Apply again", "apply", profile, placed),
          actionButton("Remove", "remove", profile, placed),
        ];
  const badges = [ownerBadges(owners), item && !isEnabled && badge("no longer enabled", "caution")];
  const bare = h("th", { scope: "row" }, h("div", { class: "title" }, h("strong", {}, id), badges));
  return h(
    "tr",
    {},
    item ? itemCell(item, itemLink(item), badges) : bare,
    h("td", { class: "state" }, drifted ? badge("drifted", "caution") : badge("applied", "good")),
    h("td", { class: "row-actions" }, actions),
  );
}
