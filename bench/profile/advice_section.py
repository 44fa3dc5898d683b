"""Whether `advise` finds planted waste, and what the mended twin really saves."""

import subprocess
from typing import Any

from harness.results import Row
from harness.session import Session
from mending import Findings
from profiled import Profiled
from slices import profile_slices, waste_in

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
# A board without a context idles at 74 W, and `startup` is listed from a tenth of the energy.
PREPARING_SECONDS, WORKING_SECONDS = 3, 1.5


def judge(code: str, wasteful: float, mended: float, found: Findings, left: Findings) -> list[Row]:
    promised = sum(each["saving_joules"] for each in found if each["code"] == code)
    is_first = bool(found) and found[0]["code"] == code
    least, most = sorted((promised, wasteful - mended))
    factor = most / least if least > 0 else None
    still_promised = sum(each["saving_joules"] for each in left) / mended
    return [
        Row(f"{code}: comes first", "%", float(is_first), at_least=1),
        Row(f"{code}: promised and saved differ by", "x", factor, at_most=1.5),
        Row(f"{code}: promised on the twin", "%", still_promised, at_most=0.05),
    ]


def startup_pair(session: Session) -> dict[str, Any]:
    """Whole runs: one prepares its data while it holds the GPU, and its twin has done so before."""
    work = [session.program("fixed_work"), "1"]
    seconds = float(subprocess.check_output([*work, "100"]))
    work.append(str(round(100 * WORKING_SECONDS / seconds)))
    preparing = ["sh", "-c", f'sleep {PREPARING_SECONDS}; exec "$@"', "sh"]
    wasteful = Profiled(session, "startup-wasteful", [*preparing, *work], ["--counters=off"]).result
    mended = Profiled(session, "startup-mended", work, ["--counters=off"]).result
    return {
        "wasteful": wasteful["joules"],
        "mended": mended["joules"],
        "found": wasteful["findings"],
        "left": mended["findings"],
    }


def run(session: Session) -> None:
    results, pairs = profile_slices(session, "waste", "waste.py", *CODES), {}
    failed = [code for code in CODES if f"{code}-mended" not in results]
    for code in (code for code in CODES if code not in failed):
        wasteful, mended = results[f"{code}-wasteful"], results[f"{code}-mended"]
        pairs[code] = {
            "wasteful": wasteful["regions"][0]["joules"],
            "mended": mended["regions"][0]["joules"],
            "found": waste_in(wasteful),
            "left": waste_in(mended),
        }
    rows = [row for code, pair in pairs.items() for row in judge(code, **pair)]
    rows += [Row(f"{code}: did not run", "%", at_least=1) for code in failed]
    session.save(rows, pairs=pairs)
    pairs["startup"] = startup_pair(session)
    session.save([*rows, *judge("startup", **pairs["startup"])], pairs=pairs)
