// Building the page. Strings only ever become text nodes, so nothing that a user or a model wrote can be markup.

import { language, say } from "./words.js";

/** h("button.primary", { onclick }, "Send"). Falsy children are left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), reporting(value));
    else if (name === "value" && tag === "textarea") element.value = value;
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...rest);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** A failed action is told to the user, and leaves what they typed where it is. */
export function reporting(action) {
  return async (...given) => {
    try {
      await action(...given);
    } catch (error) {
      toast(error.message);
    }
  };
}

let toastTimer;
export function toast(text) {
  const box = document.getElementById("toast");
  (document.querySelector("dialog[open]") ?? document.body).append(fill(box, text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(box), 6000);
}

/** A part of the page that loads itself. Gives a function that loads it again; an answer that comes late is dropped. */
export function loading(element, render) {
  let [latest, drawn] = [0, 0];
  fill(element, note(say("loading")));
  const load = async () => {
    const turn = ++latest;
    try {
      const content = await render();
      if (turn < drawn || content === undefined) return;
      drawn = turn;
      fill(element, content);
    } catch (error) {
      if (turn === latest) fill(element, h(".note.bad", h("p", error.message), button(say("retry"), load)));
    }
  };
  load();
  return load;
}

/** `submit` gets the fields by name, and cannot be called again until it has finished. */
export function form(selector, submit, ...children) {
  const onsubmit = async (event) => {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    try {
      await submit(Object.fromEntries(new FormData(element)), element);
    } finally {
      element.ariaBusy = null;
    }
  };
  const element = h(`form${selector}`, { onsubmit }, children);
  return element;
}

/** Enter sends, unless it is choosing a character in an input method. Safari says so only by the key code. */
export function composer(name, placeholder) {
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    event.target.form.requestSubmit();
  };
  return h("textarea", { name, placeholder, "aria-label": placeholder, rows: 2, required: true, onkeydown });
}

export function dialog(title, ...children) {
  const close = button("×", () => box.close(), ".quiet");
  close.ariaLabel = say("close");
  const onclose = () => {
    document.body.append(document.getElementById("toast"));
    box.remove();
  };
  const box = h("dialog", { onclose, "aria-label": title }, h(".spread", h("h2", title), close), children);
  document.body.append(box);
  box.showModal();
  return box;
}

export const button = (label, onclick, kind = "") => h(`button${kind}`, { type: "button", onclick }, label);
export const submit = (label) => h("button.primary", label);
export const field = (label, control) => h("label", h("span", label), control);
export const note = (text) => h("p.note", text);
export const badge = (status) => h(`span.badge.${status}`, say(status));
export const link = (url, label) => h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, label);

export function select(attributes, options, chosen) {
  const items = options.map(([value, label]) => h("option", { value, selected: value === chosen }, label));
  return h("select", attributes, items);
}

/** Text in which this server's own file links can be clicked. Any other address stays text. */
export function linked(text) {
  const parts = text.split(/(https?:\/\/[\w.:[\]-]+\/files\/rtagent_\w+\/[\w%./-]*[\w/])/);
  const isOurs = (url) => url.startsWith(`${location.origin}/`);
  const nameIn = (url) => new URLSearchParams(`name=${url.split("/").pop()}`).get("name");
  return h("p.text", parts.map((part, index) => (index % 2 && isOurs(part) ? link(part, nameIn(part)) : part)));
}

const times = new Intl.DateTimeFormat(language, { month: "short", day: "numeric", hour: "numeric", minute: "numeric" });
export const when = (moment) => h("time.soft", { datetime: moment, title: moment }, times.format(new Date(moment)));
