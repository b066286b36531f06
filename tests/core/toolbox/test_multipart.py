import pytest

from wirebench_core.toolbox import multipart

CONTENTS = [b"", b"\r\n", b"ends in CR\r", b"x--b\r\n--bb\r\n", bytes(range(256))]


def test_parts_keep_their_bytes_and_their_headers():
    body = multipart.join((({"X-Name": "é", "X-Empty": ""}, content) for content in CONTENTS), "b")

    parts = list(multipart.split(body, "b"))

    assert [content for _, content in parts] == CONTENTS
    assert parts[0][0].items() == [("X-Name", "é")]


def test_a_final_cr_is_content_where_lines_end_in_lf():
    ((_, content),) = multipart.split(b"--b\nX: 1\n\nbytes\r\n--b--\n", "b")

    assert content == b"bytes\r"


@pytest.mark.parametrize("ending", [b"", b"\r\n", b"\r\n\r\nhalf a pa"])
def test_a_body_that_is_cut_short_raises_after_its_whole_parts(ending):
    parts = multipart.split(b"--b\r\n\r\nwhole\r\n--b" + ending, "b")

    assert next(parts)[1] == b"whole"
    with pytest.raises(multipart.MultipartError, match="cut short"):
        next(parts)
