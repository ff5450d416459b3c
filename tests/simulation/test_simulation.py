"""The product against forty histories. `python -m benchmarks.simulation` runs thousands."""

import pytest

from tests.simulation.account import account
from tests.simulation.score import FORBIDDEN, LEAST_SHARE_FOUND, Score
from tests.simulation.verdict import FOUND, MISSED, simulate

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


# Each of these found a fault that the first forty do not.
RARE = (3456, 3510, 3560, 3635, 4096, 4130, 4421, 10210, 10734, 10880, 11623, 12289, 12419, 14541, 15647)


def test_no_true_edge_is_pruned_and_the_stale_ones_are_found():
    score, failures = Score(), []
    for seed in (*range(40), *RARE):
        verdict = simulate(seed)
        score.add(verdict)
        failures += [(failure.kind, account(verdict.history, failure)) for failure in verdict.failures]

    def told(*kinds):
        return "\n\n".join(text for kind, text in failures if kind in kinds)

    assert score.true_edges > 400 and score.stale[FOUND] > 50, "The histories ask too little of the product."
    if text := told(*FORBIDDEN):
        pytest.fail(text, pytrace=False)
    assert score.share_found >= LEAST_SHARE_FOUND, told(MISSED)
