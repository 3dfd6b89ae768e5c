import pytest

from neuroevo.budget import Budget, parse_time


@pytest.mark.parametrize(("text", "seconds"), [("90s", 90), ("1.5h", 5400), ("2m", 120), (7, 7)])
def test_times_are_read_in_their_units(text, seconds):
    assert parse_time(text) == seconds


@pytest.mark.parametrize("seconds", [1, 45, 3600])
@pytest.mark.parametrize("finals", [0, 20, 1e6])
def test_jobs_are_given_up_only_after_the_last_has_started(seconds, finals):
    budget = Budget(100, seconds, began=0, finalists=True, finals_share=0.3, closing_seconds=1)
    assert max(0.7 * seconds, seconds - finals - 1) == pytest.approx(budget.search_end(finals))
    assert budget.search_end(finals) <= budget.last_call(finals) <= budget.end < seconds
