// Draws the page that the address names, and draws it again after each change.

import { problemsOf, read } from "./api.js";
import { fill, find, focusHeirOf, h, refresh } from "./dom.js";
import { historyPage } from "./pages/history.js";
import { libraryPage } from "./pages/library.js";
import { manifestPage } from "./pages/manifest.js";
import { profilePage } from "./pages/profile.js";
import { profilesPage } from "./pages/profiles.js";
import { button, problemBox } from "./widgets.js";

/** @type {Map<string, Page>} */
const PAGES = new Map([
  ["library", libraryPage],
  ["profiles", (setup, route) => (route[0] ? profilePage : profilesPage)(setup, route)],
  ["plan", manifestPage],
  ["history", historyPage],
]);

const main = find("main");
/** @type {Setup | undefined} */
let setup;
let latestDrawing = 0;

/** @param {boolean} hasMoved */
async function draw(hasMoved) {
  const drawing = ++latestDrawing;
  const [asked = "", ...route] = location.hash.split("/").slice(1);
  const name = PAGES.has(asked) ? asked : "library";
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `#/${name}` ? "page" : null;
  }
  main.ariaBusy = "true";
  /** @type {Child} */
  let content;
  try {
    setup ??= await read("setup");
    fill(find("#home"), setup.home).title = `The home, as agent-box ${setup.version} sees it`;
    content = await PAGES.get(name)?.(setup, route.map(decodeURIComponent));
  } catch (error) {
    content = [h("h1", {}, "This page can't be shown"), problemBox(problemsOf(error)), button("Try again", refresh)];
  }
  if (drawing !== latestDrawing) return;
  const focused = main.contains(document.activeElement) && document.activeElement;
  fill(main, content);
  if (focused) focusHeirOf(focused);
  main.ariaBusy = null;
  document.title = `${main.querySelector("h1")?.textContent} · agent-box`;
  if (hasMoved) scrollTo(0, 0);
}

addEventListener("hashchange", () => {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  draw(true);
});
// The command line may have been used meanwhile. A plan stays as it was read, since Apply is about what is on screen.
document.addEventListener("visibilitychange", () => document.hidden || location.hash.startsWith("#/plan") || refresh());
addEventListener("refresh", () => draw(false));
addEventListener("keydown", (event) => {
  const search = main.querySelector("input[type=search]");
  const isElsewhere = document.querySelector("dialog[open], textarea:focus, input[type=search]:focus");
  if (event.key === "/" && search instanceof HTMLElement && !isElsewhere) {
    event.preventDefault();
    search.focus();
  }
});
draw(false);
