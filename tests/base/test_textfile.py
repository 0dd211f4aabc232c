import codecs
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stoker.base.errors import StokerError
from stoker.base.positions import Position, offset_at, position_at
from stoker.base.textfile import MAX_FILE_BYTES, BinaryFile, decode, read_text

CHINESE = "// 计算订单退款金额\nint a;\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "encoding", "mark"),
    [
        (CHINESE, "utf-8", b""),
        (CHINESE, "utf-8", codecs.BOM_UTF8),
        (CHINESE, "utf-16-le", codecs.BOM_UTF16_LE),
        (CHINESE, "utf-16-be", codecs.BOM_UTF16_BE),
        (CHINESE, "gbk", b""),
        ("// 計算訂單的退款金額\nint a;\n", "big5", b""),
        ("// 注文の合計を表示する\nint a;\n", "shift_jis", b""),
        ("// 주문 합계를 계산한다\nint a;\n", "euc-kr", b""),
        ("// Сумма заказа\nint a;\n", "cp1251", b""),
        ("// 按ID查询第N个\nint a;\n", "gbk", b""),
        ("// 訂單編號\nint a;\n", "gbk", b""),
        ("// 表情 😀 与生僻字 𠮷\nint a;\n", "gb18030", b""),
        ("# Größe der Éléments\nx = 1\n", "latin-1", b""),
        ("# résumé détaillé\nx = 1\n", "latin-1", b""),
        ("# informação\nx = 1\n", "latin-1", b""),
        ("# it’s “quoted”\nx = 1\n", "cp1252", b""),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(text, encoding, mark, newline):
    file = decode(mark + text.replace("\n", newline).encode(encoding), "a.txt")
    assert (file.text, file.newline) == (text, newline)


@pytest.mark.parametrize(
    "data", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"\x7fELF\2\1\1" + bytes(57), bytes(range(1, 32)) * 9]
)
def test_a_binary_is_refused_by_name(data):
    with pytest.raises(BinaryFile, match=r"logo\.png is a binary file"):
        decode(data, "logo.png")


@given(st.binary(max_size=60))
def test_any_bytes_are_text_or_binary(data):
    try:
        text = decode(data, "a").text
    except BinaryFile:
        return
    assert "\r" not in text
    text.encode()


def test_what_is_no_readable_file_is_named(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "huge").write_bytes(b"a" * (MAX_FILE_BYTES + 1))
    for name, problem in {
        "pipe": "not a regular file",
        "huge": "limit of 5 MB",
        "gone": "no file",
        ".": "folder",
    }.items():
        with pytest.raises(StokerError, match=problem):
            read_text(tmp_path / name)


def test_columns_are_utf16_in_both_directions():
    text = 'x\ns = "中😀" + '
    assert position_at(text, len(text)) == Position(1, 12)
    assert offset_at(text, Position(1, 12)) == len(text)
    assert text[offset_at(text, Position(1, 7)) :].startswith("😀")


@given(st.text("a中😀\n\f\u2028", max_size=20), st.data())
def test_every_offset_survives_the_round_trip(text, data):
    offset = data.draw(st.integers(0, len(text)))
    assert offset_at(text, position_at(text, offset)) == offset
