// The book as it grows: new passages marked, each with its source and open to correction.

import { call, get, post, request, watch } from "../api.js";
import { button, dialog, field, form, h, link, loading, note, select, submit, toast } from "../dom.js";
import { say } from "../words.js";

const STAGES = ["childhood", "education", "career", "family", "belief"];
const FORMATS = { html: "HTML", epub: "EPUB", docx: "Word", md: "Markdown" };

export function book() {
  const pages = h(".pages");
  const load = loading(pages, async () => {
    const chapters = await get("/api/chapters");
    if (!chapters.length) return note(say("book_empty"));
    const isAnyNew = chapters.some(({ is_new }) => is_new);
    return [isAnyNew && button(say("mark_read"), () => post("/api/memoir-state/mark-read"), ".quiet"), chapters.map(chapterView)];
  });
  watch(/^(memoir|passage)_/, load);
  const tools = h(".wrap", button(say("download"), offerDownloads), button(say("share"), offerLink));
  return h("section.panel.book", h(".spread", h("h2", say("side_book")), tools), pages);
}

function chapterView(chapter) {
  const passageView = (passage) =>
    h(
      passage.is_new ? "p.passage.new" : "p.passage",
      passage.is_new && h("span.badge.ready", say("new")),
      passage.text,
      button(say("correct"), () => correct(passage), ".quiet"),
    );
  return h("article", h("h3", chapter.title, button(say("retitle"), () => retitle(chapter), ".quiet")), chapter.passages.map(passageView));
}

async function correct(passage) {
  const { messages } = await get(`/api/conversations/${passage.conversation_id}`);
  const sources = messages.filter(({ id }) => passage.source_message_ids.includes(id));
  const change = (method, fields) => call(method, `/api/passages/${passage.id}`, fields).then(() => box.close());
  const remove = () => confirm(say("really_delete")) && change("DELETE");
  const box = dialog(
    say("correct"),
    form(
      ".stack",
      (fields) => change("PATCH", fields),
      h("span.soft", say("you_said")),
      sources.map(({ text }) => h("blockquote.text", text)),
      field(say("in_the_book"), h("textarea", { name: "text", rows: 5, required: true, value: passage.text })),
      field(say("chapter"), select({ name: "category" }, STAGES.map((stage) => [stage, say(stage)]), passage.category)),
      h(".spread", button(say("delete"), remove, ".danger"), submit(say("save"))),
    ),
  );
}

function retitle(chapter) {
  const save = (fields) => call("PATCH", `/api/chapters/${chapter.id}`, fields).then(() => box.close());
  const title = h("input", { name: "title", value: chapter.title, required: true });
  const box = dialog(say("retitle"), form(".stack", save, field(say("chapter_title"), title), submit(say("save"))));
}

function offerDownloads() {
  const download = async (format) => {
    const href = URL.createObjectURL(await (await request("GET", `/api/book?format=${format}`)).blob());
    h("a", { href, download: `${say("side_book")}.${format}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  };
  const choices = Object.entries(FORMATS).map(([format, name]) => button(name, () => download(format)));
  dialog(say("download"), h(".stack", h("p.soft", say("download_hint")), h(".wrap", choices)));
}

function offerLink() {
  const made = h("p.text");
  const make = async () => {
    const { url } = await post("/api/book/share");
    made.replaceChildren(link(url, url));
  };
  const revoke = async () => {
    await call("DELETE", "/api/book/share");
    made.replaceChildren();
    toast(say("revoked"));
  };
  const actions = h(".spread", button(say("revoke"), revoke, ".danger"), button(say("make_link"), make, ".primary"));
  dialog(say("share"), h(".stack", h("p.soft", say("share_hint")), made, actions));
}
