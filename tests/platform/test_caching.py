from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from leafset_platform.caching import FairCache


def is_kept(cache, owner, key):
    """Asking puts it in."""
    fresh = object()
    return cache.get(key, lambda: (owner, fresh)) is not fresh


def test_an_owner_with_many_entries_evicts_its_own():
    cache = FairCache(4)
    assert not any(is_kept(cache, "quiet", key) for key in "ab")
    assert not any(is_kept(cache, "busy", key) for key in range(20))
    assert all(is_kept(cache, "quiet", key) for key in "ab")
    assert is_kept(cache, "busy", 19)
    assert not is_kept(cache, "busy", 0)


def test_a_newcomer_gets_room_from_whoever_has_most():
    cache = FairCache(3)
    for owner, key in [("quiet", "a"), ("busy", 1), ("busy", 2), ("new", "n")]:
        is_kept(cache, owner, key)
    assert [is_kept(cache, None, key) for key in ("a", 2, "n", 1)] == [True, True, True, False]


def test_callers_that_come_together_make_it_once():
    cache, made, together = FairCache(1), [], Barrier(8)

    def make():
        made.append(sum(range(200_000)))
        return "owner", len(made)

    def ask(_):
        together.wait()
        return cache.get("key", make)

    with ThreadPoolExecutor(8) as threads:
        assert set(threads.map(ask, range(8))) == {1}
