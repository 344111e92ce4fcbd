import gzip
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from agent.detect.observations import Change, Fault
from agent.detect.recording import Hint, Log, Telemetry
from agent.ranking.ranker import rank
from agent.recordings import tables
from agent.recordings.reader import load
from agent.recordings.tables import BadRecording
from agent.recordings.writer import save
from bot.cli.app import app
from tests.agent.ranking.recordings import (
    DB,
    MAIL,
    NOW,
    ONSET,
    TIMES,
    WEB,
    add,
    column,
    lines,
    metrics,
    recording,
    traces,
)

CLEAN = "time,db|cpu,db|rps\n60,0.5,\n120,1.5,7\n"


def folder_with(files):
    folder = Path("incident")
    folder.mkdir(exist_ok=True)
    for name, content in ({"incident.json": "{}", "metrics.csv": CLEAN} | files).items():
        if content is not None:
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def incident():
    return recording(
        add(metrics(), "web cart db", "error_ratio", 0.3),
        traces=traces(failed=True),
        logs=lines("db", 'ERROR "disk", full\n  at block {n}', ONSET),
        baseline=Telemetry(TIMES - 86400, metrics(seed=2), logs=[Log(5.0, DB, "INFO up")]),
        faults=[
            Fault(DB, "oom", "killed twice", ONSET, ONSET + 60),
            Fault(MAIL, "no_endpoints"),
        ],
        changes=[Change(DB, ONSET - 20, "rollout", "image 1 → 2")],
        started_at=ONSET + 60,
        alert=Hint(WEB, "errors"),
    )


def test_a_saved_recording_loses_nothing_that_the_ranker_uses(tmp_path):
    original = incident()
    save(original, tmp_path)
    loaded = load(tmp_path)

    assert rank(loaded) == rank(original)
    parts = {"telemetry": Telemetry(times=None), "baseline": Telemetry(times=None)}
    assert replace(loaded, **parts) == replace(original, **parts)
    assert loaded.baseline.logs == original.baseline.logs
    np.testing.assert_equal(loaded.baseline.metrics, original.baseline.metrics)


@given(st.text(st.characters(codec="utf-8", exclude_characters="\r")).map(str.strip))
def test_any_log_message_survives_the_files(tmp_path_factory, message):
    folder = tmp_path_factory.mktemp("logs")
    save(recording(logs=[Log(NOW, DB, message)]), folder)

    assert load(folder).telemetry.logs == [Log(NOW, DB, message)]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-16"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("\n", ",\n"),
        '\n Time , db|cpu, "db|rps"\n\n120, 1.5 , 7\n,,\n60,0.5,N/A',
        "time,db|cpu,db|rps\n1970-01-01T01:01:00+01:00,0.5,\n1970-01-01 00:02:00Z,1.5,7\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(content):
    telemetry = load(folder_with({"metrics.csv": content})).telemetry

    assert telemetry.times.tolist() == [60, 120]
    np.testing.assert_equal(
        telemetry.metrics, {column("db", "cpu"): [0.5, 1.5], column("db", "rps"): [np.nan, 7]}
    )


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"incident.json": None}, "needs incident.json"),
        ({"incident.json": "{started"}, "incident.json: .*line 1"),
        ({"incident.json": "[]"}, "must be a JSON object"),
        ({"incident.json": '{"started_at": 1750000000000}'}, "not in Unix seconds"),
        ({"incident.json": '{"started_at": "2025-06-01 14:05"}'}, "with its zone"),
        ({"metrics.csv": "time;db|cpu\n60;0,5"}, "line 2: '0,5' is not a number"),
        ({"metrics.csv": "\n\ntime,db|cpu\n60,1,2"}, "line 4: 3 cells"),
        ({"metrics.csv": "time,cpu\n60,1"}, "not named like service"),
        ({"metrics.csv": "time,db|cpu,db|cpu\n"}, "appears twice"),
        ({"metrics.csv": "time,é|cpu\n".encode("cp1252")}, "not UTF-8"),
        ({"metrics.csv.gz": gzip.compress(b"time\n")}, "both metrics.csv and"),
        ({"logs.csv.gz": gzip.compress(b"time,service,message\n")[:-9]}, "cannot be read"),
        ({"spans.csv": "time,service\n"}, "lacks trace_id"),
    ],
)
def test_a_malformed_recording_is_refused_with_the_place_and_the_cause(files, message):
    with pytest.raises(BadRecording, match=message):
        load(folder_with(files))


def test_a_file_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(tables, "MAX_MEGABYTES", 1)

    with pytest.raises(BadRecording, match="more than 1 MB"):
        load(folder_with({"logs.csv.gz": gzip.compress(b"\n" * 2**21)}))


def test_replay_prints_a_line_of_json_for_each_folder():
    save(incident(), Path("bad"))
    save(recording(metrics()), Path("well"))
    printed = CliRunner().invoke(app, ["replay", "--json", "bad", "well"]).stdout
    bad, well = map(json.loads, printed.splitlines())

    assert (bad["verdict"], bad["onset"], bad["suspects"][0]["service"]) == ("suspect", ONSET, "db")
    assert (well["verdict"], well["suspects"]) == ("nothing_unusual", [])


def test_replay_explains_its_suspects():
    save(incident(), Path("bad"))
    printed = CliRunner().invoke(app, ["replay", "bad"]).stdout

    assert printed.startswith("bad: db is the likeliest cause, by a clear lead. Since 2025-06-15")
    for said in ("killed twice", "image 1 → 2", "SELECT fails: 0% → 100%", "affected: cart, web"):
        assert said in printed


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_replay_shows_no_secret_from_a_log(options):
    save(recording(logs=lines("db", "ERROR login password=hunterxyz", ONSET)), Path("bad"))
    printed = CliRunner().invoke(app, ["replay", *options, "bad"]).stdout

    assert "ERROR login" in printed
    assert "hunterxyz" not in printed


@pytest.mark.parametrize(("folder", "said"), [("nowhere", "not a folder"), ("empty", "too little")])
def test_replay_names_a_mistake_and_never_calls_no_data_healthy(folder, said):
    save(recording(), Path("empty"))
    result = CliRunner().invoke(app, ["replay", folder])

    assert (result.exit_code, result.stdout) == (2, "")
    assert said in result.stderr


def test_a_name_in_another_case_is_the_same_service():
    files = {
        "incident.json": '{"alert": {"service": "DB"}}',
        "edges.csv": "caller,callee\nweb,Db\n",
    }
    loaded = load(folder_with(files))

    assert (loaded.alert.entity, loaded.edges[0].callee) == (DB, DB)


def test_columns_that_differ_only_in_case_stay_apart():
    loaded = load(folder_with({"metrics.csv": "time,db|cpu,DB|cpu\n60,1,2\n"}))

    assert {each.entity.name for each in loaded.telemetry.metrics} == {"db", "DB"}
