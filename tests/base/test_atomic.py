import os

import pytest

from stoker.base.atomic import write_all
from stoker.base.errors import Forbidden


@pytest.mark.parametrize("data", [b"text", None])
def test_a_pipe_is_left_alone_and_so_is_the_rest(tmp_path, data):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(Forbidden, match="not a regular file"):
        write_all({tmp_path / "a.txt": b"a", pipe: data})
    assert (list(tmp_path.iterdir()), pipe.is_fifo()) == ([pipe], True)
