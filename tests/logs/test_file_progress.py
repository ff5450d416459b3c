"""Which files a run finds, which it skips, and what time they cover."""

import json
from collections import namedtuple

import pytest

from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.logs.files.config import FileLogConfig
from datahub_lineage_ext.logs.files.locate import LogFile
from datahub_lineage_ext.logs.files.progress import FileProgress, FileRead
from tests.support.log_reading import at, read_files, reader_of


def lines(*days):
    rows = ({"query": "select 1", "query_id": f"d{day}", "timestamp": f"2026-03-{day:02}T12:00:00Z"} for day in days)
    return "".join(json.dumps(row) + "\n" for row in rows)


def noon(day):
    return at(f"2026-03-{day:02} 12:00")


def test_a_folder_is_read_in_depth_and_in_natural_order(tmp_path):
    folder = tmp_path / "exports [old]"
    (folder / "z").mkdir(parents=True)
    for name, day in {"part10": 2, "part9": 1, "z/part1": 3, ".hidden": 4, "_SUCCESS": 5}.items():
        (folder / name).write_text(lines(day))
    assert read_files(folder).ids == ["d1", "d2", "d3"]
    assert read_files(tmp_path / "**" / "part1*").ids == ["d2", "d3"]


def test_a_path_that_matches_nothing_is_an_error(tmp_path):
    for path in (tmp_path, tmp_path / "*.csv", tmp_path / "log.csv"):
        with pytest.raises(LineageError, match="No file matches"):
            read_files(path)


def test_only_new_and_changed_files_are_read(tmp_path):
    (tmp_path / "a").write_text(lines(1))
    (tmp_path / "b").write_text(lines(2))
    first = read_files(tmp_path)
    assert read_files(tmp_path, first).ids == []
    (tmp_path / "b").write_text(lines(2, 3))
    (tmp_path / "c").write_text(lines(4))
    assert read_files(tmp_path, first).ids == ["d2", "d3", "d4"]
    assert read_files(tmp_path, first, timezone="Asia/Tokyo").ids == ["d1", "d2", "d3", "d4"]


def test_a_file_is_read_again_only_if_the_window_opens_on_rows_that_it_left_out(tmp_path):
    (tmp_path / "a").write_text(lines(1, 3, 5))
    (tmp_path / "b").write_text(lines(3))
    first = read_files(tmp_path, start_time="2026-03-02", end_time="2026-03-04")
    assert (first.ids, set(first.covered)) == (["d3", "d3"], {(noon(3), noon(3))})
    assert read_files(tmp_path, first, start_time="2026-03-03", end_time="2026-03-04").ids == []
    assert read_files(tmp_path, first, start_time="2026-03-02").ids == ["d3", "d5"]
    assert read_files(tmp_path, first, end_time="2026-03-04").ids == ["d1", "d3"]


def test_a_gap_of_days_between_exports_is_not_covered(tmp_path):
    (tmp_path / "a").write_text(lines(4, 1))
    (tmp_path / "c").write_text(lines(9, 12))
    assert read_files(tmp_path).covered == [(noon(1), noon(4)), (noon(9), noon(12))]


def test_one_unreadable_file_does_not_stop_the_others_and_is_tried_again(tmp_path):
    (tmp_path / "a").write_text(lines(1))
    (tmp_path / "b").write_text("QUERY_ID,START_TIME\nq,2026-03-01\n")
    first = read_files(tmp_path)
    assert first.ids == ["d1"]
    for reading in (first, read_files(tmp_path, first)):
        assert [row.location for row in reading.bad] == [str(tmp_path / "b")]
        assert "QUERY_TEXT is missing" in reading.warnings[0]


@pytest.mark.parametrize(("rereads", "expected"), [("none", "d"), ("previous", "bd"), ("all", "abde")])
def test_a_layout_gets_the_old_files_that_it_needs_beside_a_new_one(rereads, expected):
    layout = namedtuple("Layout", "title rereads")("spanning", rereads)
    files = [LogFile(name, "same", None) for name in "abcde"]
    progress = FileProgress(FileLogConfig(path="."), {})
    progress.reads = {name: FileRead("same", ["other" if name == "c" else "spanning"]) for name in "abce"}
    assert progress.plan([file for file in files if file.name != "d"], [layout]) == []
    assert "".join(file.name for file in progress.plan(files, [layout])) == expected


def test_check_says_what_is_wrong(tmp_path):
    def problem():
        with reader_of({"type": "file", "path": str(tmp_path)}) as reader:
            return reader.check()[0].problem

    assert "No file matches" in problem()
    (tmp_path / "b").write_text("QUERY_ID,START_TIME\n")
    assert "QUERY_TEXT is missing" in problem()
    (tmp_path / "a").write_text(lines(1))
    assert problem() is None
