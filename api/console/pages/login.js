// Logging in, or registering.

import { logIn, post } from "../api.js";
import { button, field, fill, form, h, submit } from "../dom.js";
import { say } from "../words.js";

function enter(tokens) {
  logIn(tokens);
  location.reload();
}

export default function login() {
  const panel = h("section.panel.login");
  const wasRefused = sessionStorage.wasRefused;
  delete sessionStorage.wasRefused;
  const input = (name, attributes) => field(say(name), h("input", { name, required: true, ...attributes }));
  const show = (mode, other) =>
    fill(
      panel,
      h("h1", say(mode)),
      h("p.soft", say(location.pathname === "/memoir" ? "memoir_welcome" : "welcome")),
      wasRefused && h("p.warning", say("login_refused")),
      form(
        ".stack",
        async (fields) => enter(await post(`/api/auth/${mode}`, fields)),
        input("phone", { type: "tel", autocomplete: "username" }),
        input("password", { type: "password", autocomplete: mode === "login" ? "current-password" : "new-password" }),
        mode === "register" && input("nickname", { required: false }),
        submit(say(mode)),
      ),
      button(say(`or_${other}`), () => show(other, mode), ".quiet"),
      h(
        "details",
        h("summary.soft", say("use_token")),
        form(
          ".stack",
          (fields) => enter({ access_token: fields.token.replace(/[^!-~]/g, "") }),
          h("p.soft", say("token_hint")),
          input("token", { type: "password", autocomplete: "off" }),
          submit(say("use_it")),
        ),
      ),
    );
  return show("login", "register");
}
