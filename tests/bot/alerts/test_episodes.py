"""What takes hours in a real thread: long silences, reminders and the end of flapping."""

from agent.incidents.alerts import Alert
from bot.alerts.alert_thread import (
    LONGEST_PAUSE,
    STABLE_SECONDS,
    AlertCause,
    AlertThread,
    reported_state,
)
from bot.alerts.notification import Notification
from stores.types.telemetry import HOUR, Entity

NOON = 1_800_000_000


def sent(after, *, started=0, firing=True, fingerprint="a"):
    at = NOON + after
    ended_at = None if firing else at
    alert = Alert(fingerprint=fingerprint, name="A", started_at=NOON + started, ended_at=ended_at)
    return Notification(group="g", received_at=at, alerts=[alert])


def told(*notifications):
    episode = AlertThread.opened_by("id", "C1", notifications[0])
    for each in notifications:
        episode.take(each)
        episode.mark_reported(each.received_at)
    return episode


def test_a_group_that_has_long_been_resolved_starts_afresh():
    episode = told(sent(0), sent(60, firing=False))

    assert episode.continuing(sent(HOUR, started=HOUR))
    assert not episode.continuing(sent(2 * HOUR, started=2 * HOUR))


def test_hours_later_a_repeat_or_resolution_belongs_but_a_new_start_does_not():
    episode = told(sent(0))

    assert episode.continuing(sent(12 * HOUR))
    assert episode.continuing(sent(12 * HOUR, firing=False))
    assert not episode.continuing(sent(12 * HOUR, started=12 * HOUR))


def test_a_repeat_is_mentioned_only_after_an_hour_of_silence():
    episode = told(sent(0))
    episode.take(sent(600))
    assert episode.next_update_at(NOON + 600) is None

    episode.take(sent(4 * HOUR))
    assert episode.next_update_at(NOON + 4 * HOUR) == NOON + 4 * HOUR


def test_flapping_settles_and_a_batch_taken_again_adds_no_flaps():
    flaps = [sent(n, firing=n % 2 == 0) for n in range(6)]
    episode = told(*flaps)
    before = episode.model_copy(deep=True)
    for each in flaps:
        episode.take(each)
    settled = episode.next_update_at(NOON + 10)

    assert episode == before
    assert settled == NOON + 5 + STABLE_SECONDS
    assert [reported_state(each, settled) for each in episode.news(settled)] == ["resolved"]


def test_updates_slow_down_in_a_storm_but_never_past_the_longest_pause():
    episode = told(*(sent(n, fingerprint=str(n)) for n in range(2000)))
    episode.take(sent(2000, fingerprint="last"))

    assert episode.next_update_at(NOON + 2000) == NOON + 1999 + LONGEST_PAUSE


def test_a_stored_cause_still_opens():
    stored = {"service": {"name": "orders", "namespace": "shop"}, "onset": NOON}
    cause = AlertCause.model_validate(stored)

    assert cause.entity == Entity("orders", "shop")
    assert AlertCause.model_validate(cause.model_dump(mode="json")).is_same(cause)
