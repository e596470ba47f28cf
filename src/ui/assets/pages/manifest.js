// A manifest's pending plan.

import { read } from "../api.js";
import { address, h, refresh } from "../dom.js";
import { approval } from "../review.js";
import { button, emptyState, pageHeading, tabs } from "../widgets.js";

/** @type {Page} */
export async function manifestPage(_setup, [asked]) {
  const manifests = await read("manifests");
  const current = manifests.find(({ owner }) => owner === asked) ?? manifests[0];
  if (!current) {
    const advice = "Write one with `agent-box init` or `agent-box import`, or name one with `agent-box ui -f PATH`.";
    return [pageHeading("Plan", "What applying a manifest would do."), emptyState("No manifest here", advice)];
  }
  const links = manifests.map((manifest) => ({
    title: manifest.owner ?? "This folder",
    href: address("plan", manifest.owner ?? ""),
    isCurrent: manifest === current,
  }));
  const { body, summary, apply } = approval({ do: "manifest", owner: current.owner }, refresh);
  const subtitle = ["What applying ", h("code", {}, current.path), " would do."];
  return [
    pageHeading("Plan", subtitle, button("Plan again", refresh), apply),
    manifests.length > 1 && tabs("Manifests", links),
    summary,
    body,
  ];
}
