from handoff_review.agents.shared.json_lines import Tail, read_rows


def test_each_whole_line_is_given_once_and_a_half_written_one_waits(tmp_path):
    path = tmp_path / "log.jsonl"
    tail = Tail(path)
    assert list(tail.read()) == []
    path.write_bytes(b'{"n": 1}\r\nnot json\n[2]\n\xff\n{"n"')
    assert list(tail.read()) == [{"n": 1}]
    with path.open("a") as file:
        file.write(": 3}\n")
    assert list(tail.read()) == [{"n": 3}]
    assert list(tail.read()) == []


def test_rows_can_be_picked_by_their_text(tmp_path):
    path = tmp_path / "log.jsonl"
    path.write_text('{"a": 1}\n{"b": 2}\n{"c": 3}\n')
    assert list(read_rows(path, '"a"', '"c"')) == [{"a": 1}, {"c": 3}]


async def test_following_from_the_end_gives_only_new_rows(tmp_path):
    path = tmp_path / "log.jsonl"
    path.write_text('{"n": 1}\n')
    rows = Tail.from_end(path).follow()
    with path.open("a") as file:
        file.write('{"n": 2}\n')
    assert await anext(rows) == {"n": 2}
    await rows.aclose()
