from collections import Counter

import pytest

from autogan.engines.staffing import Staffing
from autogan.simd.jit import entry
from autogan.simd.team import meet, run_together


class Machine:
    """Its clock moves only as it works, at a given speed for each count of threads."""

    def __init__(self, speeds):
        self.speeds, self.now, self.done = speeds, 0.0, Counter()

    def work(self, iterations, threads):
        self.now += iterations / self.speeds[threads]
        self.done[threads] += iterations


@pytest.mark.parametrize(
    ("speeds", "best"),
    [
        ({1: 200}, 1),
        ({1: 200, 2: 360}, 2),
        ({1: 200, 2: 210}, 1),
        ({1: 200, 2: 20}, 1),
        ({1: 200, 2: 380, 4: 700, 8: 720}, 4),
        ({1: 200, 2: 380, 3: 540}, 3),
    ],
)
def test_nearly_all_the_work_goes_to_the_fewest_threads_that_are_fast(speeds, best):
    machine = Machine(speeds)
    staffing = Staffing(max(speeds), lambda: machine.now)
    for _ in range(100):
        staffing.run(machine.work, 300)
    assert machine.done.total() == 30_000
    assert machine.done[best] > 28_000
    assert machine.now < 1.12 * 30_000 / speeds[best]


def test_a_core_is_given_up_while_it_is_busy_and_taken_again_afterwards():
    machine = Machine({1: 200})
    staffing = Staffing(2, lambda: machine.now)
    for speed, best in ((360, 2), (150, 1), (360, 2)):
        machine.speeds[2], machine.done = speed, Counter()
        staffing.run(machine.work, 10_000)
        assert machine.done[best] > 9000


@entry
def meet_often(team):
    for _ in range(100):
        meet(team)


def test_an_interruption_leaves_no_member_waiting():
    finished = []

    def work(team):
        if team.member == 0:
            raise KeyboardInterrupt
        meet_often(team)
        finished.append(team.member)

    with pytest.raises(KeyboardInterrupt):
        run_together(work, 3)
    assert sorted(finished) == [1, 2]
