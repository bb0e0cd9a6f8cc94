"""The benchmark's arithmetic: verdicts, medians, the order of runs, and resuming. Nothing is timed here."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

from bench import chart, series
from bench.series import Entrant, Results, Run
from bench.targets import Target, table

EIGHTH = Target("Memory", "ours", 1 / 8, of="theirs")
LATENCY = Target("Latency", "ours", 3, of="theirs", or_at_most=250)


@pytest.mark.parametrize(
    ("target", "figures", "verdict"),
    [
        (EIGHTH, {"ours": 10, "theirs": 80}, "met"),
        (EIGHTH, {"ours": 10.1, "theirs": 80}, "MISSED"),
        (EIGHTH, {"ours": 10, "theirs": 0}, "MISSED"),
        (EIGHTH, {"ours": 10}, "not measured"),
        (EIGHTH, {"theirs": 80}, "not measured"),
        (LATENCY, {"ours": 250, "theirs": 20}, "met"),
        (LATENCY, {"ours": 300, "theirs": 100}, "met"),
        (LATENCY, {"ours": 251, "theirs": 20}, "MISSED"),
        (Target("Calls", "ours", 1), {"ours": 1.004}, "met"),
        (Target("Calls", "ours", 1), {"ours": 1.01}, "MISSED"),
        (Target("Calls", "ours", 0.1, under=True), {"ours": 0.1}, "MISSED"),
        (Target("Added", "ours", 2, under=True), {"ours": -0.2}, "met"),
        (Target("Failures", "ours", 0), {"ours": 0}, "met"),
        (Target("Failures", "ours", 0), {"ours": 1}, "MISSED"),
    ],
)
def test_verdict(target, figures, verdict):
    assert target.verdict(figures) == verdict


def test_a_row_has_both_values_and_their_ratio():
    row = table([EIGHTH.within("a")], {"a.ours": 16.04, "a.theirs": 1600}).splitlines()[-1]
    cells = [cell.strip() for cell in row.strip("|").split("|")]
    assert cells == ["Memory", "16", "1,600", "0.01", "at most 0.125 times", "met"]


def test_each_entrant_has_each_place_once():
    assert "".join(name for _, name in series.schedule("abc", 3)) == "abcbcacab"


def test_a_series_repeats_only_failed_and_outdated_runs(tmp_path, monkeypatch):
    entrants = [Entrant(name, tmp_path / name, []) for name in "ab"]
    for entrant in entrants:
        entrant.program.write_text("first build")
    monkeypatch.setattr(series.signal, "signal", lambda *_: None)

    def resume(*outcomes):
        left = [outcome and {"s": outcome} for outcome in outcomes]
        monkeypatch.setattr(series, "_measure", lambda _: left.pop(0))
        succeeded = series.complete(Results(tmp_path / "saved.json"), entrants, 3)
        assert not left
        return succeeded, Results(tmp_path / "saved.json").medians()

    assert resume(1, 10, None, 90, 2, 30) == (False, {"a.s": 2, "b.s": 20})
    assert resume(11) == (True, {"a.s": 2, "b.s": 11})
    entrants[0].program.write_text("second build")
    assert resume(5, 7, 6) == (True, {"a.s": 6, "b.s": 11})


def test_bars_are_in_proportion_and_names_stay_text():
    results = Results(Path("no such file"))
    for name, seconds in (("keyferry", 10), ("peer", 200), ("tuned", 50)):
        results.runs.append(Run(name, 1, "", 0, {"objects": 2000, "cold_s": seconds}))
    drawing = ElementTree.fromstring(chart.draw(results, "<A&B>"))
    _, *widths = [float(each.get("width")) for each in drawing.findall("{*}rect")]
    assert [width / chart.BAR_WIDTH for width in widths if width] == [0.05, 1, 0.25]
    assert "<A&B>, tuned" in [each.text for each in drawing.findall("{*}text")]
