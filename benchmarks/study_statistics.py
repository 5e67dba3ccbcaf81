"""How often the report finds an effect that is not there, and whether the exported R script agrees with it.

Each null study draws its people from a pool that was rehearsed in full, by the order of targets that the planner deals
them. The second part needs Rscript.
"""

import os
import random
import shutil
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from gazearm.control.scene import Scene
from gazearm.study.analysis.effects import ALPHA, Choices, findings
from gazearm.study.analysis.export import export
from gazearm.study.analysis.report import trial_table
from gazearm.study.analysis.results import trial_rows
from gazearm.study.design.protocol import Protocol
from gazearm.study.design.schedule import Planner
from gazearm.study.log.reader import open_log
from gazearm.study.run.rehearsal import rehearse

STUDIES, POOL, GROUP_SIZE = 400, 72, 4
FURTHER = [{"at": (225, 70)}, {"at": (200, -140)}, {"at": (120, 240)}]
NULLS = {
    "Listed targets": [{"name": "a", "targets": FURTHER}],
    "Listed targets, with time-outs": [{"name": "a", "targets": FURTHER, "time_limit_s": 3.5}],
    "Three like conditions, with time-outs": [{"name": name, "trials": 1, "time_limit_s": 4} for name in "abc"],
}


def rehearsed(protocol: Protocol, path: Path):
    rehearse(protocol, path)
    with open_log(path) as log:
        return trial_table(trial_rows(log))


def false_alarms(conditions: list[dict], path: Path) -> tuple[float, dict[str, float]]:
    """The share of trials that timed out, and of studies in which each test was significant."""
    protocol = Protocol(decoys=1, groups=[{"name": "pool", "size": POOL, "person": "impaired"}], conditions=conditions)
    trials, planner, pool = rehearsed(protocol, path), Planner(protocol, Scene()), defaultdict(list)
    listed = "targets" in conditions[0]
    for name, theirs in trials.groupby("participant"):
        pool[tuple(theirs.target_y_mm if listed else theirs.condition)].append(name)
    rng, significant = random.Random(0), Counter()
    for study in range(STUDIES):
        waiting, groups = {order: rng.sample(names, len(names)) for order, names in pool.items()}, {}
        for group in "ab":
            peers = []
            while len(peers) < GROUP_SIZE:
                peers.append(planner.plans(f"{study}{group}{len(peers)}", len(groups) % 6 * (not listed), peers))
                groups[waiting[tuple(plan.target[1] if listed else plan.condition for plan in peers[-1])].pop()] = group
        (finding,) = findings(protocol, trials[trials.participant.isin(groups)], groups, Choices())
        significant.update({effect.name: effect.p < ALPHA for effect in finding.anova.effects} if finding.anova else {})
        significant["any contrast"] += any(pair.p < ALPHA for pair in finding.contrasts)
    return (trials.outcome == "timed_out").mean(), {name: count / STUDIES for name, count in significant.items()}


def difference_from_r(folder: Path) -> tuple[int, float]:
    """How many p-values the script printed over each choice of options, and the largest relative difference."""
    protocol = Protocol(
        decoys=1,
        groups=[{"name": name, "size": size} for name, size in (("a", 2), ("contrôle", 3), ("NA", 2))],
        factors={"speed_mm_s": [40, 70, 100], "assistance": [0.5, 1]},
        conditions=[{"name": "c", "trials": 2, "time_limit_s": 7}],
    )
    trials, pairs = rehearsed(protocol, folder / "log.sqlite"), []
    with open_log(folder) as log:
        export(log, folder / "export")
    groups = dict(zip(trials.participant, trials.group, strict=True))
    for flags in ([], ["--log-times"], ["--drop-timeouts"]):
        found = findings(protocol, trials, groups, Choices("--log-times" in flags, "--drop-timeouts" in flags))
        ours = [test.p for each in found if each.anova for test in (*each.anova.effects, *each.contrasts)]
        printed = subprocess.check_output(["Rscript", "report.R", *flags], cwd=folder / "export", text=True)
        theirs = [
            float(line.split()[-2 if table.startswith("ANOVA") else -1])
            for table in printed.split("\n\n")
            if table.startswith(("ANOVA", "Pairwise"))
            for line in table.splitlines()[2:]
        ]
        pairs += zip(sorted(ours), sorted(theirs), strict=True)
    return len(pairs), max(abs(np.divide(*pair) - 1) for pair in pairs)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["GAZEARM_HOME"] = scratch
        print(f"| Design | Time-outs | Significant in {STUDIES} null studies (target: 7.5% at most) |\n|---|---|---|")
        for index, (name, conditions) in enumerate(NULLS.items()):
            late, rates = false_alarms(conditions, Path(scratch, f"{index}.sqlite"))
            print(
                f"| {name} | {late:.0%} | {', '.join(f'{test} {rate:.1%}' for test, rate in rates.items())} |",
                flush=True,
            )
        if shutil.which("Rscript"):
            print(
                "\nreport.R gave {} p-values, within {:.0e} of the report's.".format(
                    *difference_from_r(Path(scratch, "r"))
                )
            )


if __name__ == "__main__":
    main()
