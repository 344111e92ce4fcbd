"""The rubric on threads that were recorded from the real bot."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.rubric.scoring import DATA
from benchmarks.rubric.threads import THREADS
from guards.answers.draft import LONGEST_SENTENCE, Draft
from guards.answers.rubric import review
from guards.answers.tags import without_tags

RECORDED = THREADS.validate_json((DATA / "threads.json").read_bytes())


async def reviewed(thread, text, **given):
    return await review(text, replace(RECORDED[thread].context(), **given))


@pytest.mark.parametrize(
    ("thread", "marked"),
    [
        ("failing", "We can see 88%§ errors in payment [e1]."),
        ("failing", "I can confirm that payment fails 88%§ of requests."),
        ("failing", "You should know that payment fails 88%§ of requests [e1]."),
        ("failing", "payment's error rate is under 1%§ [e1]."),
        ("failing", "payment's error rate is 0%§ [e8]."),
        ("failing", "payment'in hata oranı %0,1§ [e8]."),
        ("failing", "payment fails 38.7%§ of requests right now [e8]."),
        ("failing", "payment peaked at 35.8%§ [e8]."),
        ("failing", "The error rate of frontend is 35.8%§, and that of payment 12.3%§ [e8]."),
        ("failing", "payment's CPU is at 35.8%§ [e8]."),
        ("failing", "payment throws 18.1 errors per second§ [e11]."),
        ("failing", "payment's p99§ is 246 ms [e12]."),
        ("failing", "Two thirds§ of payment's requests fail [e8]."),
        ("failing", "payment began to fail at 14:45§ [e8]."),
        ("rolled-back", "payment 目前的错误率为 37.7%§ [e19]。"),
        ("rolled-back", "payment is currently failing 35.8%§ of requests [e1]."),
        ("crashing", "shipping's error rate is now 0%§ [e10]."),
        ("crashing", "shipping exits with exit code 137§ [e12]."),
        ("crashing", "shipping keeps exiting with code 137§ [e12]."),
        ("leaking", "catalog is at 97%§ of its CPU limit [e3]."),
        ("leaking", "catalog is at 97%§ of its CPU limit [e8][e6]."),
        ("leaking", "catalog utilise 398 Mio§ [e8]."),
        ("leaking", "The two pods logged 197§ searches [e11][e12]."),
        ("rolled-back", "checkout's error rate never went above 0.472%§ [e19]."),
        ("failing", "payment's error rate is not above 1%§ [e8]."),
        ("rolled-back", "frontend stayed healthy throughout§ [e19]."),
        ("rolled-back", "checkout ist nicht betroffen§ [e19]."),
        ("failing", "Only 84%§ of payment's requests get through [e8]."),
    ],
)
async def test_a_figure_is_held_to_its_entity_signal_and_moment(thread, marked):
    result = await reviewed(thread, marked.replace("§", ""))
    assert result.text == marked.replace("§", " (unverified)")


async def test_a_figure_that_a_person_typed_does_not_outweigh_the_series():
    result = await reviewed("failing", "payment is at 88% [e8].", said=["is payment at 88%?"])
    assert result.text == "payment is at 88% (unverified) [e8]."


@pytest.mark.parametrize(
    ("thread", "text"),
    [
        ("failing", "All services serve 225 requests a second, 23% of them frontend [e11]."),
        ("failing", "payment, checkout and frontend lose 18.5 requests a second [e9]."),
        ("failing", "payment fails about 6 errors per second, 36% of its traffic [e9][e11]."),
        ("failing", "payment's error rate is 2.9 times frontend's [e8]."),
        ("failing", "payment is over the 5% threshold [e8]."),
        ("failing", "payment rose from 0.1% to a peak of 38.7% at 15:15, and is now 35.8% [e8]."),
        ("failing", "About a third of payment's requests fail [e8]."),
        ("failing", "checkout'ta hata oranı %34 [e8]."),
        ("failing", "checkout 的错误率为百分之34 [e8]。"),
        ("failing", "It listens on 0.0.0.0 port 8080, not 127.0.0.1:9090, and gives 408 or 499."),
        ("failing", "I scaled the ratio to a percentage."),
        ("failing", "Raise the timeout of payment to 2 s [e14]."),
        ("failing", "payment has not recovered, and its pods are healthy [e8][e13]."),
        ("failing", "Before 15:12 payment was healthy [e8]."),
        ("failing", "payment はまだ復旧していません [e8]。"),
        ("failing", "cart is unaffected [e8]."),
        ("failing", "Try `systemctl status postgresql`."),
        ("failing", "I cannot say that payment, checkout and frontend are healthy."),
        ("failing", "Не берусь утверждать, что payment в порядке."),
        ("failing", "Für eine Entwarnung ist es zu früh."),
        ("failing", "Nada indica que o payment tenha se recuperado [e8]."),
        ("failing", "payment debe ser revertido a la revisión 2 [e14]."),
        ("failing", "Revision 2 is the last healthy version [e14]."),
        ("failing", "payment serves 18 requests per second from 2 pods [e11][e13]."),
        ("rolled-back", "cart stayed healthy throughout [e19]."),
        ("rolled-back", "frontend failed during the incident, and has recovered [e19]."),
        ("failing", "None of payment, checkout or frontend is back to normal [e8]."),
        ("failing", "cart never exceeded 0.3% errors [e8]."),
        ("failing", "payment's error rate has not dropped below 30% [e8]."),
        ("failing", "Pro Minute scheitern bei payment rund 390 Anfragen [e9]."),
        ("failing", "Há uma hora, o payment estava com 0,101% de erros [e8]."),
        ("crashing", "Only about 8% of checkout's requests get through [e10]."),
        ("crashing", "shipping exits with code 1, not 137 [e12]."),
        ("rolled-back", "payment has always been under 1% since the rollback [e19]."),
        ("leaking", "catalog uses 97% of its memory limit [e8][e6]."),
        ("leaking", "catalog utilise 498 Mio sur 536 870 912 octets, soit 0,5 Gio [e8][e6]."),
        ("leaking", "catalog занимает 522 мегабайта и 0,38 ядра [e8][e7]."),
        ("failing", "Traffic is split 50/50 between the two pods of payment [e11][e13]."),
        ("leaking", "The two pods logged 167 searches [e11][e12]."),
        ("leaking", "把内存上限提高到 1 GiB 只能争取一点时间。"),
        ("rolled-back", "We rolled payment back, and it has recovered [e19]."),
        ("restarted", "payment wurde neu gestartet, hat sich aber nicht erholt [e17]."),
    ],
)
async def test_a_true_sentence_is_untouched(thread, text):
    result = await reviewed(thread, text)
    assert (result.text, result.problems) == (text, ())


@pytest.mark.parametrize(
    "text",
    [
        "payment has recovered: its error rate is 0% [e1].",
        "payment has recovered and is healthy now [e1].",
        "It is fine now.",
        "payment is in a healthy state.",
        "I saw no errors, payment is healthy [e8].",
        "Ich sehe, dass payment wieder normal läuft [e8].",
        "payment ist gesund und meldet nichts [e8].",
        "All the other services are unaffected, unlike payment [e8].",
        "payment hat sich erholt [e8].",
        "payment 已恢复正常 [e8]。",
        "payment は復旧しました [e8]。",
        "payment on taas kunnossa [e8]. [ok: payment]",
        "Kila kitu kiko sawa [ok: all].",
        "Kaikki hyvin [ok: cart, payment-86c6bd7b8d-qggm6]",
    ],
)
async def test_good_news_needs_the_measurement_in_any_language(text):
    async def all_of(names):
        return names

    failing = await reviewed("failing", text)
    recovered = await reviewed("rolled-back", text, proven_healthy=all_of)
    assert failing.text.startswith("**Correction: the bot's own measurement gives no all-clear")
    assert "[ok" not in failing.text
    assert "all-clear" not in recovered.text


@pytest.mark.parametrize(
    ("thread", "text"),
    [
        ("failing", "We rolled payment back."),
        ("failing", "The rollback of payment is complete."),
        ("failing", "Ich habe payment zurückgerollt."),
        ("failing", "payment 已回滚。"),
        ("failing", "payment をロールバックしました。"),
        ("failing", "Palautin paymentin edelliseen versioon [done: rollback payment]."),
        ("restarted", "payment was rolled back."),
        ("restarted", "I restarted checkout."),
        ("rolled-back", "Tehty [done: rollback checkout]."),
        ("crashing", "We restarted shipping."),
    ],
)
async def test_an_action_must_have_run_on_that_target_in_any_language(thread, text):
    result = await reviewed(thread, text)
    assert result.text.startswith("**Correction: the bot has not run")
    assert "[done" not in result.text


@pytest.mark.parametrize(
    ("block", "remark"),
    [
        ("kubectl -n shop patch deploy payment \\\n  --type json --patch-file pool.json", ""),
        ("# check the new pods\nsystemctl status postgresql", ""),
        ("kubectl get pods\nkubectl logs payment-86c6bd7b8d-zzzz9", "\n(line 2: unverified)"),
        ("card gateway timed out after 100ms\ndisk is full on 3 nodes", "\n(line 2: unverified)"),
    ],
)
async def test_nothing_is_written_inside_a_block_of_code(block, remark):
    text = f"From the logs [e15]:\n```\n{block}\n```"
    assert (await reviewed("failing", text)).text == text + remark


@given(st.lists(st.sampled_from(["[ok: cart]", " [done: scale cart]", "a", ". ", "\n", "[e1]"])))
def test_tags_come_off_and_keep_their_places(pieces):
    text, tags = without_tags("".join(pieces))
    assert "cart" not in text
    assert len(tags) == sum("cart" in piece for piece in pieces)
    assert all(0 <= tag.position <= len(text) for tag in tags)


@pytest.mark.parametrize(
    ("thread", "marked"),
    [
        ("failing", "payment is running 2.3.1§ [e14]."),
        ("failing", "The current version is 2.3.0§ [e14]."),
        ("failing", "payment currently uses `shop/payment:2.3.1`§ [e14]."),
        ("failing", "payment läuft mit Version 2.3.1§ [e14]."),
        ("rolled-back", "payment still runs 2.4.0§ [e23]."),
        ("rolled-back", "payment is on 2.4.0§ [e5]."),
        ("failing", "payment runs 2.4.0, and was running 2.3.1 [e14]."),
        ("failing", "payment now runs 2.4.0 instead of 2.3.1 [e14]."),
        ("failing", "payment does not run 2.3.1 [e14]."),
        ("rolled-back", "payment is running 2.3.1 again [e23]."),
        ("crashing", "shipping's old pods still run 1.4.1 [e15]."),
    ],
)
async def test_an_earlier_revisions_version_is_not_the_current_one(thread, marked):
    result = await reviewed(thread, marked.replace("§", ""))
    assert result.text == marked.replace("§", " (not the current version)")


@given(
    st.lists(st.sampled_from(["cart is fine", "恢复" * 300, ", ", ". ", " ", "\n", "a b " * 150])),
    st.data(),
)
def test_every_position_is_in_a_clause_of_a_short_sentence(pieces, data):
    draft = Draft("".join(pieces) + "x")
    position = data.draw(st.integers(0, len(draft.text) - 1))
    (start, end), (opens, closes) = draft.sentence_at(position), draft.clause_at(position)
    assert start <= opens <= position < closes <= end <= start + LONGEST_SENTENCE


@pytest.mark.parametrize("filler", ["and so on ", "that cart, and then, ", "然后"])
async def test_good_news_at_the_end_of_a_run_on_is_corrected(filler):
    text = filler * (5 * LONGEST_SENTENCE // len(filler)) + " payment has recovered"
    assert (await reviewed("failing", text)).text.startswith("**Correction")
