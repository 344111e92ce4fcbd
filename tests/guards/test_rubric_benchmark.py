from benchmarks.rubric.trial import run


async def test_generated_answers_are_told_apart():
    """A short form of `python -m benchmarks.rubric`, with room for so small a sample."""
    tally = await run(seed=0, threads=15)
    assert tally.trace_ids["let through"] == 0
    assert tally.trace_ids["linked"] == tally.trace_ids["true"]
    assert tally.caught.total() >= 0.92 * tally.falsified.total()
    assert tally.false_alarms.total() <= 0.02 * tally.true.total()
