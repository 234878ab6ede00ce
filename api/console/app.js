// The frame around every page: who is logged in, and which pages their role may use.

import { forgetLogin, get, logIn, post, token } from "./api.js";
import { button, fill, h, loading, note } from "./dom.js";
import { language, say } from "./words.js";

const PAGES = {
  "/": { name: "ask", roles: ["user", "member", "service", "admin"] },
  "/board": { name: "board", roles: ["member", "service", "agent", "admin"] },
  "/memoir": { name: "memoir", roles: ["user", "member", "admin"] },
  "/audit": { name: "audit", roles: ["auditor", "admin"] },
  "/status": { name: "status", roles: ["user", "member", "service", "auditor", "admin"] },
};

const header = document.querySelector("header");
const brand = h("a.brand", { href: "/" }, h("img", { src: "/console/icon.svg", alt: "" }), "ibbot");
const here = location.pathname.replace(/(.)\/$/, "$1");

function takeTokenFromAddress() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!given) return false;
  logIn({ access_token: given });
  history.replaceState(null, "", location.pathname + location.search);
  return true;
}

async function logOut(me) {
  try {
    if (me.phone) await post("/api/auth/logout");
  } finally {
    forgetLogin();
  }
}

async function open() {
  if (!token()) return (await import("./pages/login.js")).default();
  const me = await get("/api/auth/me");
  // Another tab logged out, or renewed the login, or is now someone else's.
  addEventListener("storage", async ({ key }) => {
    if (key === "login" && (!token() || (await get("/api/auth/me")).user_id !== me.user_id)) location.reload();
  });
  const allowed = Object.keys(PAGES).filter((path) => PAGES[path].roles.includes(me.role));
  const tab = (path) => h("a", { href: path, "aria-current": path === here && "page" }, say(PAGES[path].name));
  const who = h("span.soft.who", me.nickname || me.phone || me.user_id);
  fill(header, brand, h("nav", allowed.map(tab)), who, button(say("log_out"), () => logOut(me), ".quiet"));
  if (allowed.includes(here)) return (await import(`./pages/${PAGES[here].name}.js`)).default(me);
  if (here === "/") location.replace(allowed[0]);
  return note(say("not_for_role", { role: me.role }));
}

document.documentElement.lang = language === "zh" ? "zh-CN" : "en";
document.title = `${say(PAGES[here].name)} · ibbot`;
takeTokenFromAddress();
addEventListener("hashchange", () => takeTokenFromAddress() && location.reload());
fill(header, brand);
loading(document.querySelector("main"), open);
