// The changes that should save most.

const SHOWN_FINDINGS = 3;

function findingItem(finding) {
  const [saving, least, most] = ["saving", "min_saving", "max_saving"].map((name) =>
    quantity(finding[`${name}_joules`], "J"),
  );
  const share = `${percent(finding.saving_share, 0)} of the run`;
  const title = `${finding.code}: saves about ${saving} (${share})`;
  const results = finding.changes_results ? "Rounding may differ." : "Results stay the same.";
  const place = joined(finding.module, finding.range, finding.line, finding.kernel);
  return html(
    "li",
    {},
    html("p", {}, html("b", {}, title), `, expected between ${least} and ${most}`),
    html("p", {}, `${finding.change} ${results}`),
    note(joined(finding.message, place)),
  );
}

function findingsSection({ findings = [], omitted }) {
  if (!findings.length) return null;
  const more = findings.length + omitted.findings - SHOWN_FINDINGS;
  return section(
    "findings",
    "To spend less",
    null,
    html("ol", {}, findings.slice(0, SHOWN_FINDINGS).map(findingItem)),
    note("Savings are modelled. ", more > 0 && `gpuerg advise lists ${more} more.`),
  );
}
