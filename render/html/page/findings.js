// The changes that should save most.

const SHOWN_FINDINGS = 3;

function findingItem(finding, leftOut) {
  const [saving, least, most] = ["saving", "min_saving", "max_saving"].map((name) =>
    quantity(finding[`${name}_joules`], "J"),
  );
  const ofWork = finding.work_saving_share;
  const share =
    `${percent(finding.saving_share, finding.saving_share < 0.01 ? 1 : 0)} of the run` +
    (ofWork == null ? "" : `, ${percent(ofWork, 0)} without its ${leftOut}`);
  const title = `${finding.code}: saves about ${saving} (${share})`;
  const results = finding.changes_results ? "Rounding may differ." : "Results stay the same.";
  const { module, range, line, signature, kernel } = finding;
  const counted =
    finding.tensor_use != null &&
    `DRAM at ${quantity(finding.dram_bytes_per_second, "B/s")}, ` +
      `tensor cores at ${percent(finding.tensor_use, 0)}`;
  return html(
    "li",
    {},
    html("p", {}, html("b", {}, title), `, expected between ${least} and ${most}`),
    html("p", {}, `${finding.change} ${results}`),
    note(joined(finding.message, counted, module, range, line, signature, kernel)),
  );
}

function findingsSection({ findings = [], omitted, traced_share: traced }) {
  if (!findings.length) return null;
  const more = findings.length + omitted.findings - SHOWN_FINDINGS;
  const leftOut = (traced ?? 1) < 1 ? "start-up and untraced time" : "start-up";
  const items = findings.slice(0, SHOWN_FINDINGS).map((each) => findingItem(each, leftOut));
  return section(
    "findings",
    "To spend less",
    null,
    html("ol", {}, items),
    note("Savings are modelled. ", more > 0 && `gpuerg advise lists ${more} more.`),
  );
}
