import { focusHeirOf, freshId, h } from "./dom.js";

/**
 * Opens a modal dialog, which leaves the page when it closes. The browser keeps the focus inside it, closes it on
 * Escape, and gives the focus back.
 * @param {string} title
 * @param {Child} content A `.body` and a `footer`, or something that holds them.
 */
export function openDialog(title, content, style = "") {
  const id = freshId();
  const dialog = h("dialog", { class: style, "aria-labelledby": id }, h("h2", { id }, title), content);
  const opener = document.activeElement;
  dialog.addEventListener("close", () => {
    dialog.remove();
    if (opener && !opener.isConnected && !document.querySelector("dialog[open]")) focusHeirOf(opener);
  });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** @param {string} label */
export function closeButton(label, hasFocus = false) {
  /** @param {Event} event */
  const click = ({ target }) => target instanceof Element && target.closest("dialog")?.close();
  return h("button", { type: "button", autofocus: hasFocus, click }, label);
}

/**
 * A dialog that is only to be read.
 * @param {string} title
 * @param {Child} body
 */
export function inform(title, body, style = "") {
  const content = [h("div", { class: "body stack" }, body), h("footer", {}, closeButton("Close", true))];
  return openDialog(title, content, style);
}
