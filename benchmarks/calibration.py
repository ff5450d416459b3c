"""Are the scores probabilities? Binds statements with known answers, with half of the schemas withheld at random.

python -m benchmarks.calibration          # the reliability table, on the reporting sample
python -m benchmarks.calibration --fit    # the weights that suit the fitting sample
"""

import argparse
import math
import sys
from collections import defaultdict
from random import Random
from statistics import fmean
from typing import NamedTuple

from benchmarks.known_statements import FITTING_MIXES, OTHER_MIXES, Mix, statement
from datahub_lineage_ext.confidence import HINT_WEIGHTS, Signals, score
from datahub_lineage_ext.sql.binding import bind
from datahub_lineage_ext.sql.bound import ALL, Relation
from datahub_lineage_ext.sql.plan import Create, Write
from datahub_lineage_ext.sql.planner import plan_statement

WITHHELD = 0.5


class Trial(NamedTuple):
    step: Create | Write
    relations: dict[str, Relation]
    edges: set[tuple[str, str, str]]


class Verdict(NamedTuple):
    signals: Signals
    true: bool

    @property
    def score(self) -> float:
        return score(self.signals).value


class Summary(NamedTuple):
    error: float
    precision_when_sure: float
    sure_share_of_true: float
    scored_share_of_true: float

    @property
    def meets_targets(self) -> bool:
        return self.error <= 0.03 and self.precision_when_sure >= 0.99 and self.sure_share_of_true >= 0.6


def trials(seed: str, count: int, mix: Mix) -> list[Trial]:
    random, made = Random(seed), []
    for _ in range(count):
        sql, schemas, edges = statement(random, mix)
        (step,) = plan_statement(sql, "snowflake").steps
        known = {name: Relation(tuple(columns), True) for name, columns in schemas.items()}
        made.append(Trial(step, {name: each for name, each in known.items() if random.random() >= WITHHELD}, edges))
    return made


def verdicts(sample: list[Trial]) -> list[Verdict]:
    found = []
    for step, known, edges in sample:
        relations = {table: known.get(table.parts[-1].lower(), Relation()) for table in step.body.tables}
        bound = bind(step.body, relations, known.get("target", Relation()), creating=isinstance(step, Create))
        for table, upstream, downstream, signals, *_ in bound.flows:
            edge = (table.parts[-1].lower(), upstream.lower(), downstream.lower())
            if upstream != ALL and edge[0] != "target":
                found.append(Verdict(signals, edge in edges))
    return found


def bins(judged: list[Verdict]) -> dict[int, list[Verdict]]:
    by_tenth = defaultdict(list)
    for verdict in judged:
        by_tenth[min(int(verdict.score * 10), 9)].append(verdict)
    return dict(sorted(by_tenth.items()))


def summary(sample: list[Trial], judged: list[Verdict]) -> Summary:
    error = sum(abs(sum(each.score - each.true for each in group)) for group in bins(judged).values()) / len(judged)
    sure = [each.true for each in judged if each.score >= 0.9]
    true_edges = sum(len(trial.edges) for trial in sample)
    return Summary(error, fmean(sure), sum(sure) / true_edges, sum(each.true for each in judged) / true_edges)


def fit(sample: list[Trial]) -> None:
    """Hints by coordinate descent on the log loss; a reason's weight is how often it alone leaves an edge true."""
    doubtful = [t for t in sample if any("ambiguous_column" in score(v.signals).reasons for v in verdicts([t]))]

    def loss() -> float:
        return -sum(math.log(max(v.score if v.true else 1 - v.score, 0.001)) for v in verdicts(doubtful))

    best = loss()
    for step in (1, 0.5, 0.25):
        for hint in HINT_WEIGHTS:
            for change in (step, -step):
                while True:
                    HINT_WEIGHTS[hint] += change
                    if (tried := loss()) > best - 0.5:
                        HINT_WEIGHTS[hint] -= change
                        break
                    best = tried
    print(HINT_WEIGHTS)
    alone = defaultdict(list)
    for verdict in verdicts(sample):
        if len(verdict.signals) == 1:
            alone[verdict.signals[0].reason, verdict.score > 0.5].append(verdict)
    for (reason, _), group in sorted(alone.items()):
        scored, true = fmean(each.score for each in group), fmean(each.true for each in group)
        print(f"{reason:26}{len(group):6} edges, scored {scored:.2f}, true {true:.2f}")


def reliability_table(judged: list[Verdict]) -> None:
    print("| Score | Edges | Mean score | Share true |\n|---|--:|--:|--:|")
    for tenth, group in bins(judged).items():
        scored, true = fmean(each.score for each in group), fmean(each.true for each in group)
        print(f"| {tenth / 10:.1f} to {(tenth + 1) / 10:.1f} | {len(group):,} | {scored:.3f} | {true:.3f} |")


def report(statements: int) -> bool:
    """Prints the tables, and gives whether the mixes together meet the targets."""
    mixes = FITTING_MIXES | OTHER_MIXES
    samples = {name: trials(f"reporting {name}", statements, mix) for name, mix in mixes.items()}
    judged = {name: verdicts(sample) for name, sample in samples.items()}
    samples["all together"] = [trial for sample in samples.values() for trial in sample]
    judged["all together"] = [verdict for group in judged.values() for verdict in group]
    reliability_table(judged["all together"])
    print(
        "\n| Mix | Calibration error | True, of those scored 0.9 or more | Their share of the true | True and scored |"
    )
    print("|---|--:|--:|--:|--:|")
    results = {name: summary(samples[name], judged[name]) for name in samples}
    for name, (error, precision, sure, scored) in results.items():
        print(f"| {name} | {error:.3f} | {precision:.2%} | {sure:.1%} | {scored:.1%} |")
    return results["all together"].meets_targets


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--statements", type=int, default=2000, help="for each mix")
    parser.add_argument("--fit", action="store_true")
    arguments = parser.parse_args()
    if not arguments.fit:
        return 0 if report(arguments.statements) else 1
    samples = [trials(f"fitting {name}", arguments.statements, mix) for name, mix in FITTING_MIXES.items()]
    fit([trial for sample in samples for trial in sample])
    return 0


if __name__ == "__main__":
    sys.exit(main())
