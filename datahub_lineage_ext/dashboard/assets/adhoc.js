// Who builds what outside dbt, and the statements that wait for a person.

const DEPENDENTS_SHOWN = 4;
const BUILDERS_SHOWN = 6;
const builderOf = (entry) => entry.creator || "unknown";
const nodeNames = (ids) => ids.map((id) => nodes[id].name).join("; ");

const ADHOC_CSV = {
  table: (entry) => nodes[entry.node].name,
  environment: (entry) => nodes[entry.node].environment,
  built_by: builderOf,
  last_written: (entry) => isoTime(entry.last_written),
  last_read: (entry) => isoTime(entry.last_read),
  production_dependents: (entry) => entry.dependent_count,
  dependents: (entry) => nodeNames(entry.dependents),
  urn: (entry) => nodes[entry.node].urn,
};

const REVIEW_CSV = {
  id: (item) => item.fingerprint,
  reason: (item) => item.reason,
  detail: (item) => item.detail,
  targets: (item) => nodeNames(item.targets),
  dependents: (item) => item.dependents,
  user: (item) => item.user,
  count: (item) => item.count,
  last_seen: (item) => isoTime(item.last_seen),
  query_id: (item) => item.query_id,
  sql: (item) => item.sql,
};

function adhocView() {
  if (!data.adhoc.length) return [pageTitle("Ad hoc"), empty("No ad-hoc tables", "The logs show no live table that was built outside dbt and other tools.")];
  const relied = data.totals.relied_on;
  const menus = [
    filterMenu("builder", "Builder", data.adhoc, (entry) => [builderOf(entry)]),
    { name: "use", label: "Use", choices: [
      ["", "Any use"],
      ["production", "Production depends on it", (rows) => rows.filter((entry) => entry.dependent_count)],
      ["unread", "Never read", (rows) => rows.filter((entry) => !entry.last_read)],
    ] },
    { name: "sort", label: "Order", choices: [
      ["", "Most dependents"],
      ["written", "Last written", descending((entry) => entry.last_written)],
      ["name", "By name", alphabetical((entry) => nodes[entry.node].name)],
    ] },
  ];
  return [
    pageTitle("Ad hoc", `${plural(data.totals.adhoc, "table")} built outside dbt. `,
      relied ? h("b", `Production depends on ${number(relied)}: move those into dbt first.`) : "Production depends on none of them."),
    leftOut(data.adhoc.length, data.totals.adhoc, "ad-hoc tables", "They are those with the most dependents."),
    builders(),
    h("section.card.flush", listing({ name: "adhoc-tables", noun: "table", rows: data.adhoc, menus, csv: ADHOC_CSV, show: adhocTable })),
  ];
}

function builders() {
  const groups = data.builders.map((builder) => ({ ...builder, name: builderOf(builder) }));
  return [
    h("div.tiles.builders", groups.slice(0, BUILDERS_SHOWN).map(({ name, tables, relied }) => (
      h("a.tile", { href: href("adhoc", { builder: name }), "data-key": `builder ${name}` },
        h("b", breakable(name)),
        h("strong", plural(tables, "table")),
        relied ? status("warning", `${number(relied)} feeding production`) : h("span", "none feeding production"))
    ))),
    groups.length > BUILDERS_SHOWN && note(`These are ${BUILDERS_SHOWN} of ${number(groups.length)} builders; choose others in the filter below.`),
  ];
}

function adhocTable(entries) {
  const dependents = ({ dependents: ids, dependent_count: count }) => (
    count ? nodeList(ids, DEPENDENTS_SHOWN, count - ids.length) : h("span.muted", "nothing")
  );
  return table([
    ["Table", (entry) => nodeLink(nodes[entry.node]), "lead"],
    ["Built by", builderOf],
    ["Last written", (entry) => time(entry.last_written, "unknown")],
    ["Last read", (entry) => time(entry.last_read)],
    ["Feeds in production", dependents, "wide"],
  ], entries);
}

function reviewView() {
  const title = pageTitle("Manual review", "Statements whose lineage the log does not reveal. Those with the most tables downstream come first.");
  if (!data.reviews.length) return [title, empty("Nothing to review", "No statement waits for a person.")];
  const menus = [
    filterMenu("reason", "Reason", data.reviews, (item) => [item.reason], reviewTitle),
    filterMenu("user", "User", data.reviews, (item) => [item.user]),
  ];
  const show = (items) => h("div.rows", items.map(reviewRow));
  return [
    title,
    leftOut(data.reviews.length, data.totals.reviews, "statements", [h("code", "lineage-audit review"), " has them all."]),
    h("section.card.flush", listing({ name: "manual-review", noun: "statement", rows: data.reviews, menus, csv: REVIEW_CSV, show })),
  ];
}

function reviewRow(item) {
  const head = h("span.finding-head",
    status("info", plural(item.count, "run")),
    h("span.what", h("b", reviewTitle(item.reason)), h("span.ends", item.targets.length ? ["into ", breakable(nodeNames(item.targets))] : "target unknown")),
    h("span.reach", item.dependents > 0 && `${number(item.dependents)} downstream`),
    h("span.aside", h("span", item.user || "unknown user"), time(item.last_seen)));
  return expandable(item.fingerprint, head, () => [
    item.detail && h("p", h("span.muted", "Why: "), item.detail),
    item.sql ? sqlBlock(item.sql) : note("Its SQL is not on this page."),
    facts(
      ["Writes", item.targets.length > 0 && h("ul.inline", item.targets.map((id) => h("li", nodeLink(nodes[id]))))],
      ["Seen", timesSeen(item)],
      ["Query id", item.query_id && h("code", item.query_id)],
      ["Next", ["Supply its edges, or close it, with ", h("code", `lineage-audit review ${item.fingerprint} -c RECIPE`), "."]]),
  ]);
}
