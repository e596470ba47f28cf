// The form that creates or edits a library item.

import { problemsOf, read } from "../api.js";
import { inform } from "../dialog.js";
import { asMap, h } from "../dom.js";
import { choiceField, openForm, pairsField, sideBySide, textField, Unreadable } from "../form.js";
import { problemBox } from "../widgets.js";
import { wordingOf } from "./kinds.js";
import { REFERENCE_HINT, savedAll, serverEditor } from "./server.js";

const EDITORS = {
  "mcp-server": serverEditor,
  skill: skillEditor,
  provider: providerEditor,
  instructions: instructionsEditor,
};

/**
 * @param {JsonMap} stored
 * @returns {Editor}
 */
function skillEditor(stored) {
  // An empty text clears a skill's field, and one that is left out stays.
  const parse = (/** @type {string} */ text) => text.trim();
  const example = "From SKILL.md";
  const all = {
    directory: textField("directory", "Folder", stored.directory, {
      isCode: true,
      example: "~/skills/review",
      hint: "The folder that holds `SKILL.md`. Saving reads its files again.",
    }),
    name: textField("name", "Name", stored.name, { example, parse }),
    description: textField("description", "Description", stored.description, { example, rows: 3, parse }),
    repo_owner: textField("repo_owner", "Repository owner", stored.repo_owner, { parse }),
    repo_name: textField("repo_name", "Repository name", stored.repo_name, { parse }),
    repo_branch: textField("repo_branch", "Branch", stored.repo_branch, { example: "main", parse }),
    readme_url: textField("readme_url", "README URL", stored.readme_url, { parse }),
  };
  const origin = [sideBySide(all.repo_owner, all.repo_name), sideBySide(all.repo_branch, all.readme_url)];
  const summary = h("summary", {}, "Where it came from");
  const more = h("details", { class: "more" }, summary, h("div", { class: "stack" }, origin));
  return {
    fields: Object.values(all),
    body: [all.directory.element, all.name.element, all.description.element, more],
    document: () => savedAll(all),
  };
}

/**
 * @param {JsonMap} stored
 * @returns {Editor}
 */
function providerEditor(stored) {
  const all = {
    name: textField("name", "Name", stored.name),
    model: textField("model", "Model", stored.model, { isCode: true }),
    base_url: textField("base_url", "Base URL", stored.base_url, { isCode: true, example: "https://llm.example.com" }),
    api_key: textField("api_key", "API key", stored.api_key, { isCode: true, hint: REFERENCE_HINT }),
    env: pairsField("env", "Environment", stored.env ? asMap(stored.env) : undefined, "=", {
      hint: "One `NAME=value` a line, for agents that keep variables in their settings.",
    }),
  };
  return {
    fields: Object.values(all),
    body: [sideBySide(all.name, all.model), all.base_url.element, all.api_key.element, all.env.element],
    document: () => ({ ...stored, ...savedAll(all) }),
  };
}

/**
 * @param {JsonMap} stored
 * @returns {Editor}
 */
function instructionsEditor(stored) {
  // A browser gives every line break as LF.
  const lineBreak = String(stored.content).includes("\r\n") ? "\r\n" : "\n";
  const parse = (/** @type {string} */ text) => text.replaceAll("\n", lineBreak);
  const content = textField("content", "Markdown", stored.content, { rows: 16, isCode: true, parse });
  return { fields: [content], body: content.element, document: () => savedAll({ content }) };
}

/**
 * The whole item as JSON, for pasting from a README and for the keys that have no field.
 * @param {Editor} editor
 * @param {HTMLElement} fieldsPart
 */
function jsonMode(editor, fieldsPart) {
  const hint = "As `upsert` reads it on the command line. A server may be pasted as its README gives it.";
  const field = textField("json", "JSON", "", { rows: 16, isCode: true, hint });
  let written = "";
  const flip = () => {
    // What was typed here stays, and is replaced by the fields only while it is untouched.
    if (toggle.checked && field.control.value === written) {
      try {
        written = JSON.stringify(editor.document(), null, 2);
        field.control.value = written;
      } catch (error) {
        if (!(error instanceof Unreadable)) throw error;
        toggle.checked = false;
        toggle.form?.requestSubmit();
      }
    }
    field.element.hidden = !toggle.checked;
    fieldsPart.hidden = toggle.checked;
  };
  const toggle = h("input", { type: "checkbox", change: flip });
  field.element.hidden = true;
  return { field, toggle, label: h("label", { class: "choice" }, toggle, "Edit as JSON") };
}

/**
 * @param {Setup} setup
 * @param {Kind} kind
 * @param {JsonMap} stored
 * @param {Item} [item] Left out for a new one.
 */
function openEditor(setup, kind, stored, item) {
  const { one, isPerAgent } = wordingOf(kind);
  const editor = EDITORS[kind](stored);
  const id = textField("id", "Id", "", { isCode: true, hint: "Letters, digits, dots, underscores and hyphens." });
  const agents = choiceField("agent", "Agents", "checkbox", setup.agents, [setup.agents[0]?.name ?? ""]);
  const identity = item ? [] : [id, ...(isPerAgent ? [agents] : [])];
  const fieldsPart = h("div", { class: "stack" }, editor.body);
  const json = kind === "mcp-server" || kind === "provider" ? jsonMode(editor, fieldsPart) : undefined;
  const isMasked = JSON.stringify(stored).includes("********");
  openForm(item ? `Edit ${one} ${item.id}` : `New ${one}`, {
    fields: [...identity, ...editor.fields, ...(json ? [json.field] : [])],
    body: [
      isMasked && h("p", { class: "notice" }, "Credentials are masked. A mask that you leave keeps the stored value."),
      identity.map((field) => field.element),
      fieldsPart,
      json?.field.element,
    ],
    aside: json?.label,
    change: () => ({
      do: item ? "update" : "create",
      kind,
      id: item?.id ?? id.control.value.trim(),
      agents: item?.agents ?? agents.chosen(),
      json: json?.toggle.checked ? json.field.control.value : JSON.stringify(editor.document()),
    }),
  });
}

/**
 * @param {Setup} setup
 * @param {Kind} kind
 */
export function createItem(setup, kind) {
  openEditor(setup, kind, {});
}

/**
 * @param {Setup} setup
 * @param {Item} item
 */
export async function editItem(setup, item) {
  try {
    const stored = await read("item", { kind: item.kind, id: item.id, agent: item.agents[0] });
    if (!document.querySelector("dialog[open]")) openEditor(setup, item.kind, stored, item);
  } catch (error) {
    inform(`Edit ${item.id}`, problemBox(problemsOf(error)));
  }
}
