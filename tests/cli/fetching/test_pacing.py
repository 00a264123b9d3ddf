from leafset.files.limits import GB
from leafset_cli.fetching.pacing import Allowance

HOUR = 3600


def test_a_greedy_fetch_stays_under_inaturalists_limits_for_an_hour_and_a_day():
    allowance, now, moments = Allowance(), 0.0, []
    while now < 72 * HOUR:
        while seconds := allowance.seconds_to_wait(now):
            now += seconds
        allowance.spend(GB // 10, now)
        moments.append(now)
        now += 1

    def most_in(span):
        return max(sum(start <= each < start + span for each in moments) for start in moments) / 10

    assert (most_in(HOUR), most_in(24 * HOUR)) == (4, 20)


def test_earlier_runs_count_until_they_are_an_hour_old():
    allowance = Allowance([(600, 3 * GB), (0, GB)])
    assert allowance.seconds_to_wait(1000) == HOUR - 1000
    assert allowance.seconds_to_wait(HOUR) == 0
