"""Whether `advise` finds planted waste, and what the mended twin really saves."""

import sys
from pathlib import Path
from typing import Any

from harness.results import Row
from harness.session import Session
from profiled import Profiled

CODES = (
    "no_tensor_cores",
    "unfused_elementwise",
    "launch_bound",
    "unfused_attention",
    "unaligned_matmul",
    "idle_gaps",
    "unfused_optimizer",
    "slow_copies",
)


def observe(session: Session, code: str, variant: str) -> tuple[float, list[dict[str, Any]]]:
    """The joules of the steps, and the findings other than the start-up."""
    path = f"PYTHONPATH={session.build / 'python'}"
    program = [
        "env",
        path,
        sys.executable,
        str(Path(__file__).with_name("waste.py")),
        code,
        variant,
    ]
    result = Profiled(session, f"{code}-{variant}", program).result
    [steps] = result["regions"]
    return steps["joules"], [each for each in result["findings"] if each["code"] != "startup"]


def run(session: Session) -> None:
    rows, details = [], {}
    for code in CODES:
        wasteful, found = observe(session, code, "wasteful")
        mended, left = observe(session, code, "mended")
        promised = sum(each["saving_joules"] for each in found if each["code"] == code)
        is_first = bool(found) and found[0]["code"] == code
        least, most = sorted((promised, wasteful - mended))
        factor = most / least if least > 0 else None
        still_promised = sum(each["saving_joules"] for each in left) / mended
        rows += [
            Row(f"{code}: comes first", "%", float(is_first), at_least=1),
            Row(f"{code}: promised and saved differ by", "x", factor, at_most=1.5),
            Row(f"{code}: promised on the twin", "%", still_promised, at_most=0.05),
        ]
        details[code] = {"wasteful": wasteful, "mended": mended, "found": found, "left": left}
        session.save(rows, pairs=details)
