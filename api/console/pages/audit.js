// Finding events, following a chain of causes, and seeing a stream as it was.

import { get, page } from "../api.js";
import { fill, form, h, loading, note, submit, when } from "../dom.js";
import { say } from "../words.js";

const STREAM_ID = /^(t_[0-9a-f]{8}|[a-z]+_\d+_[0-9a-f]+)$/;
const PRIVATE = /^(account|conversation|memoir|passage|receipt)_/;
const BEGINNINGS = [{ type: "task.requested" }, { type: "card.created" }];
const LATEST = 50;

const pretty = (value) => h("pre", JSON.stringify(value, null, 2));

export default function audit() {
  const [results, timeline, state] = [h(".list"), h("section.panel.stack"), h("section.panel.stack")];
  let [query, chosen] = ["", null];

  const showResults = loading(results, async () => {
    const filters = STREAM_ID.test(query) ? [{ stream: query }] : query ? [{ q: query }] : BEGINNINGS;
    const found = (await Promise.all(filters.map(latest))).flat();
    const events = found.sort((one, other) => other.position - one.position).slice(0, LATEST);
    const row = (event) =>
      h(
        "button.row",
        { onclick: () => choose(event.stream) },
        h("span.clip", gist(event) || event.stream),
        h("span.spread", h("code", event.type), event.at && when(event.at)),
      );
    return events.length ? events.map(row) : note(say("nothing_found"));
  });

  const showTimeline = loading(timeline, async () => {
    if (!chosen) return note(say("audit_empty"));
    const { rows, total } = await page(`/api/audit/trace/${chosen}`);
    const steps = rows.map((event) => stepView(event, rows.find(({ position }) => position === event.causation), showState));
    return [h("h2", say("chain")), h("ol.timeline", steps), total > rows.length && note(say("trace_cut", { total }))];
  });

  async function showState(stream, version) {
    state.hidden = false;
    const { total } = await page("/api/audit/events", { stream, limit: 1 });
    const [label, shown] = [h("output"), h("")];
    const slider = h("input", { type: "range", min: 1, max: total, value: version ?? total, "aria-label": say("version") });
    const load = loading(shown, async () => {
      label.textContent = `${say("version")} ${slider.value} / ${total}`;
      if (PRIVATE.test(stream)) return note(say("private_stream"));
      return pretty(await get(`/api/audit/streams/${stream}/state`, { version: slider.value }));
    });
    slider.addEventListener("input", load);
    fill(state, h(".spread.wrap", h("h2", say("state_then")), h("code", stream)), h(".line", slider, label), shown);
  }

  function choose(stream) {
    chosen = stream;
    return Promise.all([showTimeline(), showState(stream)]);
  }

  const search = ({ words }) => {
    query = words.trim();
    return Promise.all([showResults(), STREAM_ID.test(query) && choose(query)]);
  };
  const words = h("input", { name: "words", type: "search", placeholder: say("audit_hint"), "aria-label": say("audit_hint") });
  state.hidden = true;
  return h(".split.flipped", h("aside.panel.stack", form(".line", search, words, submit(say("search"))), results), h(".stack", timeline, state));
}

async function latest(filter) {
  const { total } = await page("/api/audit/events", { ...filter, limit: 1 });
  const { rows } = await page("/api/audit/events", { ...filter, offset: Math.max(0, total - LATEST) });
  return rows;
}

function gist({ data }) {
  const said = data?.input ?? data?.title ?? data?.instruction ?? data?.body ?? data?.reply ?? data?.text ?? data?.reason;
  const did = data?.tool ?? data?.tool_calls?.map(({ name }) => name).join(", ") ?? data?.intent?.skill_names.join(", ");
  return (said || did || data?.content || data?.status || "").slice(0, 200);
}

function stepView(event, cause, showState) {
  const tokens = event.data?.calls?.reduce((sum, call) => sum + call.prompt_tokens + call.completion_tokens, 0);
  const took = cause?.at && event.at && `+${new Date(event.at) - new Date(cause.at)} ms`;
  const costs = [took, tokens > 0 && say("tokens", { count: tokens })].filter(Boolean).join(" · ");
  return h(
    /^(work|document)\./.test(event.type) ? "li.minor" : "li",
    h(
      "details",
      { ontoggle: ({ target }) => target.open && event.at && showState(event.stream, event.version) },
      h("summary", h(".spread", h("code", event.type), h("span.soft", costs || (event.at && when(event.at)))), h("span.clip", gist(event))),
      h("p.soft", `#${event.position} · ${event.stream} · ${event.actor ?? say("erased")} · ${event.at ?? ""}`),
      event.data && pretty(event.data),
    ),
  );
}
