from tests.fuzzing import fuzz


def test_a_short_seeded_run_raises_only_our_own_errors():
    accepted = sum(map(fuzz, range(600)))
    assert 30 < accepted < 570
