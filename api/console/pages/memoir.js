// The memoir: a chat on one side and the book on the other. A phone shows one at a time.

import { get, watch } from "../api.js";
import { button, composer, fill, form, h, loading, submit } from "../dom.js";
import { say } from "../words.js";
import { book } from "./book.js";
import { Interview } from "./interview.js";

export default function memoir(me) {
  const stages = h("ol.stages");
  const showStages = loading(stages, async () => {
    const state = await get("/api/memoir-state");
    const share = (stage) => (state.covered_stages.includes(stage) ? 4 : Object.keys(state.slots[stage] ?? {}).length);
    return state.stage_order.map((stage) =>
      h("li", { "aria-current": stage === state.current_stage && "step" }, say(stage), h("progress", { max: 4, value: share(stage) })),
    );
  });
  watch(/^(memoir|passage)_/, showStages);

  const show = (side) => {
    page.dataset.side = side;
    page.querySelector(".messages").scrollTop = 1e9;
  };
  const sides = ["chat", "book"].map((side) => button(say(`side_${side}`), () => show(side), `.${side}-tab`));
  const page = h(".memoir", { "data-side": "chat" }, stages, h(".sides", sides), chat(me, () => show("book")), book());
  return page;
}

function chat(me, onEnded) {
  const [messages, state] = [h(".messages", { role: "log" }), h(".state", { role: "status" })];
  let drawn = "";

  const draw = () => {
    const all = [...interview.messages, ...interview.unsent.map((message) => ({ ...message, role: "user.unsent" }))];
    if (JSON.stringify(all) !== drawn) {
      drawn = JSON.stringify(all);
      fill(messages, all.map(({ role, text }) => h(`p.bubble.${role}`, text)));
    }
    const isEnded = interview.state === "ended";
    const mood = isEnded && interview.unsent.length ? "unsent" : interview.state;
    const told = interview.problem ?? (mood !== "ready" && say(`interview_${mood}`));
    fill(state, told && h(interview.problem ? "span.warning" : "span.soft", told), isEnded && button(say("talk_again"), begin));
    controls.hidden = isEnded;
    messages.scrollTop = messages.scrollHeight;
  };

  let interview;
  const begin = () => {
    interview = new Interview(me.user_id, draw);
    interview.run().then(onEnded);
    draw();
  };
  const send = ({ text }, element) => {
    if (text.trim()) interview.tell(text.trim());
    element.reset();
  };
  const words = composer("text", say("tell_hint"));
  words.maxLength = 50000;
  const controls = h(
    ".stack.tight",
    form(".line.end", send, words, submit(say("send"))),
    h(
      ".spread",
      button(say("skip"), () => interview.send("skip"), ".quiet"),
      button(say("end_for_today"), () => interview.send("end_conversation"), ".quiet"),
    ),
  );
  begin();
  return h("section.panel.chat", messages, state, controls);
}
