"""Which part of which runbook is found, however the files were saved."""

import pytest

from agent.incidents.runbooks import LARGEST_FILE, LONGEST_PART, MOST_FILES, Clues, Runbooks
from tests.running import ask

PAYMENT = """\
# Payment

## Gateway timeouts

### Symptoms
Logs say "card gateway timed out".

### Remedy
Raise the timeout. Log in with password=hunter2hunter2.
```sh
# HighErrorRate is not a heading here
```

## Disk full
Delete old ledgers.
"""
ALERTS = (
    "# Alerts\n\n## High error rate\nCheck the last rollout.\n\n## KubeNodeNotReady\nDrain it.\n"
)
FILES = {
    "services/payment.md": PAYMENT,
    "alerts.md": ALERTS,
    "cart-high-error-rate.md": "Flush the basket cache.",
    "queue.md": "---\nalerts: [EmailsDelayed]\n---\nAdd consumers.",
    "数据库.md": "# 数据库连接池耗尽\n重启连接池。",
    "очередь.md": "# Очередь переполнена\nДобавьте обработчиков.",
    "..data/alerts.md": "# KubeNodeNotReady HiddenAlert",
}


def write(folder, encoding="utf-8", newline="\n"):
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding, newline=newline)
    return Runbooks(folder)


@pytest.mark.parametrize("saved", [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
@pytest.mark.parametrize(
    ("clues", "name", "holds", "lacks"),
    [
        (Clues("", ["KubeNodeNotReady"]), "`alerts.md` › `KubeNodeNotReady`", "Drain", "rollout"),
        (Clues("", ["HighErrorRate"], ["shipping"], ["cart"]), "High error rate", "Check", "Flush"),
        (Clues("", ["HighErrorRate"], ["cart"]), "cart-high-error-rate.md", "Flush", "Check"),
        (Clues("card gateway timed out", [], ["payment"]), "payment.md", "Raise", "ledgers"),
        (Clues("", ["EmailsDelayed"]), "queue.md", "Add consumers.", "---"),
        (Clues("连接池耗尽了吗"), "数据库.md", "重启", "\r"),
        (Clues("ОЧЕРЕДЬ переполнена!"), "очередь.md", "Добавьте", "\ufeff"),
    ],
)
def test_the_part_that_fits_is_found(tmp_path, saved, clues, name, holds, lacks):
    part = write(tmp_path, *saved).find(clues)

    assert name in part.name
    assert holds in part.text
    assert lacks not in part.text


def test_nothing_is_offered_for_want_of_better(tmp_path):
    clues = Clues("what is wrong with the logs?", ["HiddenAlert"], ["shipping"])

    assert write(tmp_path).find(clues) is None


SHARED = """\
# Kubernetes alerts

##### Alert Name: "KubeContainerWaiting"
A job or pod failed to complete, and its container is waiting.

##### Alert Name: "KubeJobFailed"
Read the logs.

## Fix
First fix.

## Fix
Second fix.

## Disks {#storage}
Grow the claim.

<a name="dns"></a>
## [Names](https://example.com/names)
Restart CoreDNS.
"""


@pytest.mark.parametrize(
    ("alert", "anchor", "holds"),
    [
        ("KubeJobFailed", "alert-name-kubejobfailed", "Read the logs"),
        ("RenamedByTheTeam", "alert-name-kubejobfailed", "Read the logs"),
        ("KubeJobFailed", "", "Read the logs"),
        ("KubeJobFailed", "gone", "Read the logs"),
        ("Other", "fix", "First fix"),
        ("Other", "fix-1", "Second fix"),
        ("Other", "storage", "Grow the claim"),
        ("Other", "dns", "Restart CoreDNS"),
        ("Other", "names", "Restart CoreDNS"),
        ("KubeJobNotCompleted", "alert-name-kubejobnotcompleted", None),
    ],
)
def test_a_link_s_anchor_picks_its_section_or_none(tmp_path, alert, anchor, holds):
    (tmp_path / "runbook.md").write_text(SHARED)
    (tmp_path / "another.md").write_text("## Fix\nNot this one.")
    clues = Clues("Job failed to complete", [alert], page="runbook", anchor=anchor)
    part = Runbooks(tmp_path).find(clues)

    assert (holds in part.text and "waiting" not in part.text) if holds else part is None


def test_edits_count_at_once_and_files_and_parts_are_bounded(tmp_path):
    runbooks, clues = Runbooks(tmp_path), Clues("", ["DiskFull"])
    (tmp_path / "huge.md").write_text("# DiskFull\n" + "x " * LARGEST_FILE)
    (tmp_path / "latin.md").write_bytes("# DiskFull\ncafé".encode("cp1252"))
    assert runbooks.find(clues) is None

    (tmp_path / "long.md").write_text("# DiskFull\n" + "Delete a file.\n" * 1000)
    assert LONGEST_PART / 2 < len(runbooks.find(clues).text) <= LONGEST_PART + 2


async def test_the_right_runbook_is_found_past_the_most_files_and_the_limit_is_told(
    tmp_path, doctor
):
    (books := tmp_path / "books").mkdir()
    for number in range(MOST_FILES + 1):
        (books / f"{number:04}.md").write_text(f"# Alert{number}\nThe disk may be full.")
    (books / "zz.md").write_text("# Disk full\nDelete a file.")
    (books / "latin.md").write_bytes("café".encode("cp1252"))
    (tmp_path / "oncall.toml").write_text('[runbooks]\nfolder = "books"')

    part = Runbooks(books).find(Clues("DiskFull", ["DiskFull"]))
    many, unread = (await doctor()).lines("warning", "Runbooks")

    assert "Delete a file" in part.text
    assert "1,000 of 1,003 files" in part.name
    assert "only 1,000" in many
    assert "latin.md (it is not UTF-8)" in unread


async def test_the_part_goes_to_the_model_redacted_and_code_names_it(
    new_core, shop, model, tmp_path
):
    write(tmp_path / "books")
    (tmp_path / "oncall.toml").write_text('[runbooks]\nfolder = "books"')
    model.script = ["I looked."]
    turn = await ask(await new_core(**shop.env, **model.env), "why is checkout failing?")
    alone = await new_core(**shop.env)

    assert "Raise the timeout" in model.requests[0].text
    assert "hunter2" not in model.requests[0].text
    assert "Runbook: `services/payment.md`" in turn.answer.text
    assert "Runbook: `services/" in (await ask(alone, "why?", "terminal:alone")).findings.text
    assert "Raise the timeout" in (await ask(alone, "runbook", "terminal:alone")).answer.text
    assert "Drain it" in (await ask(alone, "runbook for KubeNodeNotReady")).answer.text


def test_a_heading_may_have_no_break_spaces(tmp_path):
    (tmp_path / "all.md").write_text("## Slow\nWait.\n\n##\xa0Disk\xa0full\nrm\xa0old", "utf-8")

    assert Runbooks(tmp_path).find(Clues("", ["DiskFull"])).text == "## Disk full\nrm old"
