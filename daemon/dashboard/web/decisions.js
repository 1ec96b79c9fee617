import { h } from "./dom.js";
import { journal, segments } from "./parts.js";

export const decisionsAtOnce = 100;

/** @param {Page} page */
export const decisionsView = (page) => [
  h(
    "div.heading",
    {},
    h("h1", {}, "Decisions"),
    segments("tone", "Show", page.tone, {
      hold: "All",
      change: "Changes",
      notice: "Notices",
      alert: "Alerts",
    }),
  ),
  h(
    "section.card",
    {},
    journal(page.decisions, new Set(page.fleet.targets.map(({ name }) => name))),
  ),
  h(
    "p.hint",
    {},
    `The latest ${decisionsAtOnce}, in UTC. For more, use `,
    h("code", {}, "breakeven log --since 1d"),
    ".",
  ),
];
