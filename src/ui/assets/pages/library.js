// The library: a tab for each kind, a row for each item, a checkbox for each agent.

import { read } from "../api.js";
import { address, h } from "../dom.js";
import { itemLink, showDeclaration } from "../items/details.js";
import { createItem, editItem } from "../items/editors.js";
import { itemCell, KINDS, searchText, wordingOf } from "../items/kinds.js";
import { review } from "../review.js";
import { badge, button, emptyState, ownerBadges, pageHeading, searchable, table, tabs } from "../widgets.js";

/** @type {Page} */
export async function libraryPage(setup, [asked]) {
  const everything = await read("library");
  const { kind, one, many, purpose } = wordingOf(asked);
  const ofKind = (/** @type {Kind} */ kind) => everything.filter((item) => item.kind === kind);
  const items = ofKind(kind);
  const links = KINDS.map((other) => ({
    title: other.tab,
    href: address("library", other.kind),
    isCurrent: other.kind === kind,
    count: ofKind(other.kind).length,
  }));
  const entries = items.map((item) => {
    const namesakes = items.filter((other) => other.id === item.id && other !== item);
    return { row: itemRow(setup, item, namesakes), text: searchText(item) };
  });
  const agents = setup.agents.map(({ title }) => /** @type {[string, string]} */ ([title, "agent"]));
  const rows = entries.map(({ row }) => row);
  const list = table(["Name", ...agents, ["Actions", "row-actions"]], rows);
  const create = button(`New ${one}`, () => createItem(setup, kind), { style: "primary" });
  return [
    pageHeading("Library", "Tick the agents that may use an item, then apply it to their profiles.", create),
    tabs("Kinds", links),
    items.length > 0 ? searchable(many, list, entries) : emptyState(`No ${many} yet`, purpose),
  ];
}

/**
 * @param {Setup} setup
 * @param {Item} item
 * @param {Item[]} namesakes Providers or instructions of the same id that differ, for other agents.
 */
function itemRow(setup, item, namesakes) {
  const { kind, id, agents, owners, declared } = item;
  const { one } = wordingOf(kind);
  const isOwned = owners.length > 0;
  const edit = () => (isOwned ? showDeclaration(`Edit ${one} ${id}`, owners, kind, id) : editItem(setup, item));
  const remove = () => {
    if (isOwned) showDeclaration(`Delete ${one} ${id}`, owners, kind, id);
    else review(`Delete ${one} ${id}`, { do: "delete", kind, id, agents });
  };
  const isPending = declared && [...declared].sort().join() !== [...agents].sort().join();
  const pending = isPending && h("a", { href: address("plan", owners[0] ?? "") }, badge("not applied yet", "caution"));
  const tags = item.tags.map((tag) => badge(tag));
  const actions = [
    button("Edit", edit, { style: "plain", about: id }),
    button("Delete", remove, { style: "plain", about: id }),
  ];
  return h(
    "tr",
    {},
    itemCell(item, itemLink(item), [ownerBadges(owners), pending, tags]),
    setup.agents.map((agent) => h("td", { class: "agent" }, agentBox(item, agent, namesakes))),
    h("td", { class: "row-actions" }, actions),
  );
}

/**
 * It shows what is stored, so it moves only once its plan is applied.
 * @param {Item} item
 * @param {Agent} agent
 * @param {Item[]} namesakes
 */
function agentBox({ kind, id, agents, owners, declared }, agent, namesakes) {
  const checked = (declared ?? agents).includes(agent.name);
  const disabled = !checked && namesakes.some((other) => other.agents.includes(agent.name));
  const [owner] = owners;
  const followUp = () =>
    owner && review(`Apply the manifest ${owner}`, { do: "manifest", owner }, { dismissal: "Later" });
  /** @param {Event} event */
  const click = (event) => {
    event.preventDefault();
    const change = { do: "set-agent", kind, id, agents, agent: agent.name, enabled: !checked };
    review(`${checked ? "Disable" : "Enable"} ${id} for ${agent.title}`, change, { after: followUp });
  };
  const name = `${id} for ${agent.title}`;
  const box = h("input", {
    type: "checkbox",
    checked,
    disabled,
    "aria-label": name,
    "data-key": !disabled && name,
    click,
  });
  return h("label", { title: disabled ? `${agent.title} has its own "${id}"` : name }, box);
}
