"""Many histories' verdicts as one table."""

from collections import Counter, defaultdict

from tests.simulation.verdict import CRASH, FOUND, HANG, HARMED, MISSED, NOT_FOUND, REFUSED, UNSEEN, WRONG

# One of these is enough to miss the target.
FORBIDDEN = (WRONG, HARMED, REFUSED, CRASH, HANG)
LEAST_SHARE_FOUND = 0.99


class Score:
    def __init__(self):
        self.histories = self.true_edges = 0
        self.stale, self.damaged, self.unsigned = Counter(), Counter(), Counter()
        # By kind of failure and cause.
        self.seeds = defaultdict(lambda: defaultdict(set))

    def add(self, verdict):
        self.histories += 1
        self.true_edges += verdict.true_edges
        self.stale += verdict.stale
        self.damaged.update({damage.kind for damage in verdict.damages} or ["no damage"])
        self.unsigned.update(verdict.unsigned)
        for failure in verdict.failures:
            self.seeds[failure.kind][failure.cause].add(verdict.history.plan.seed)

    @property
    def share_found(self):
        return self.stale[FOUND] / max(1, self.stale[FOUND] + self.stale[NOT_FOUND])

    @property
    def meets_targets(self):
        return not any(self.seeds[kind] for kind in FORBIDDEN) and self.share_found >= LEAST_SHARE_FOUND

    def __str__(self):
        lines = [f"{self.histories:,} histories; audits met other producers' true edges {self.true_edges:,} times", ""]
        lines.append(f"{'Damage':<64}{'histories':>10}{'without a sign':>16}")
        lines += [f"  {kind:<62}{count:>10}{self.unsigned[kind]:>16}" for kind, count in sorted(self.damaged.items())]
        for kind in (*FORBIDDEN, UNSEEN, MISSED):
            causes = sorted(self.seeds[kind].items(), key=lambda item: (-len(item[1]), item[0]))
            lines += ["", f"{kind.capitalize()}: {len(set().union(*self.seeds[kind].values()))} histories"]
            lines += [f"  {cause:<72}{len(seeds):>5}   seeds {_some(seeds)}" for cause, seeds in causes]
        provable = self.stale[FOUND] + self.stale[NOT_FOUND]
        lines += ["", f"With no damage, {self.stale[FOUND]:,} of {provable:,} provably stale edges were found"]
        lines[-1] += f": {self.share_found:.2%}. No reading of the log could prove {self.stale.total() - provable:,}:"
        reasons = (item for item in self.stale.most_common() if item[0] not in (FOUND, NOT_FOUND))
        return "\n".join([*lines, *(f"  {reason:<72}{count:>5}" for reason, count in reasons)])


def _some(seeds):
    return ", ".join(map(str, sorted(seeds)[:4]))
