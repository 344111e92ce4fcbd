"""Figures that show no trouble are not always an all-clear."""

from lab.sweeping import QUESTION, findings_text
from tests.agent.sweep.counters import LATELY, asking, counter, requests

FLEET = ("cart", "mail", "payment", "search", "web")


def cpu(service):
    return counter("process_cpu_seconds_total", {"app": service}, 0.2)


async def test_steady_requests_are_an_all_clear():
    async with asking(*requests("payment"), cpu("payment")) as ask:
        sweep = await ask("is payment ok?")
    assert sweep.verdict == "nothing_unusual"
    assert "payment is as usual" in findings_text(sweep)


async def test_cpu_that_is_still_scraped_does_not_stand_in_for_requests():
    async with asking(*requests("payment", scraped=~LATELY), cpu("payment")) as ask:
        sweep = await ask(QUESTION)
    assert sweep.verdict == "no_data"
    assert "Request metrics end at" in sweep.conclusion.text


async def test_one_service_whose_request_metrics_stop_is_not_as_usual():
    stopped = requests("payment", scraped=~LATELY)
    async with asking(*stopped, cpu("payment"), *requests("web")) as ask:
        about_it, about_another = await ask("is payment ok?"), await ask("is web ok?")
    assert about_it.verdict == "no_data"
    assert "as usual" not in findings_text(about_it)
    assert about_another.verdict == "no_data"
    assert "web is as usual" in findings_text(about_another)
    assert "Stopped getting requests: payment" in findings_text(about_another)


async def test_a_batch_job_at_rest_gets_only_a_line():
    async with asking(*requests("web"), *requests("batch", good=5 * ~LATELY)) as ask:
        sweep = await ask(QUESTION)
    assert sweep.verdict == "nothing_unusual"
    assert "Stopped getting requests: batch" in findings_text(sweep)


async def test_an_outage_in_which_no_request_arrives_is_not_calm():
    async with asking(*(c for name in FLEET for c in requests(name, good=50 * ~LATELY))) as ask:
        sweep = await ask("is web down?")
    assert sweep.verdict == "suspect"
    assert sweep.conclusion.text.startswith(
        "**Likeliest cause: web has lost its traffic (50/s → 0/s)"
    )
    assert "and 2 more" in findings_text(sweep)
    assert "as usual" not in findings_text(sweep)


async def test_a_service_that_has_failed_since_its_first_sample_is_not_as_usual():
    newborn = requests("payment", good=0, bad=50, scraped=LATELY)
    async with asking(*newborn, *requests("web"), *requests("mail", scraped=LATELY)) as ask:
        sweep = await ask(QUESTION)
    assert sweep.verdict == "no_data"
    assert sweep.conclusion.text.startswith("**I have no earlier data on payment,")
    assert "(error rate 100%)" in findings_text(sweep)


async def test_a_worker_that_stops_is_found_though_nothing_calls_it():
    async with asking(*requests("web"), *requests("mailer", good=15 * ~LATELY)) as ask:
        sweep = await ask("anything broken?")
    assert sweep.conclusion.text.startswith("**Likeliest cause: mailer has lost its traffic")
