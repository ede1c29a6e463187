import hashlib

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from refgame.agents import checkpoints
from refgame.agents.checkpoints import parse_checkpoint, read_checkpoint, save_checkpoint
from refgame.errors import InputError

WEIGHT = np.arange(6, dtype=np.float32).reshape(2, 3)


@pytest.fixture
def file(tmp_path):
    return save_checkpoint(tmp_path / "run", "toy", {"größe": [1, 2]}, {"w": WEIGHT.T, "n": 3})


def test_a_checkpoint_reads_back_from_its_file_or_its_folder(file):
    for path in (file, file.parent):
        checkpoint = read_checkpoint(path)
        assert (checkpoint.kind, checkpoint.settings) == ("toy", {"größe": [1, 2]})
        assert {k: v.tolist() for k, v in checkpoint.arrays.items()} == {
            "w": [[0, 3], [1, 4], [2, 5]],
            "n": 3,
        }
        assert checkpoint.sha256 == hashlib.sha256(file.read_bytes()).hexdigest()


@given(share=st.floats(0, 0.999))
def test_a_truncated_file_is_refused(file, share):
    data = file.read_bytes()
    with pytest.raises(InputError, match="cut: is damaged"):
        parse_checkpoint(data[: int(share * len(data))], "cut")


def test_a_flipped_bit_in_the_weights_is_noticed(file):
    data = file.read_bytes()
    start = data.index(WEIGHT.T.tobytes())
    for place in range(start, start + WEIGHT.nbytes):
        with pytest.raises(InputError, match="changed after it was saved"):
            parse_checkpoint(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :], "file")


def test_another_programs_safetensors_are_refused():
    with pytest.raises(InputError, match="not a refgame checkpoint"):
        parse_checkpoint(safetensors.numpy.save({"w": WEIGHT}), "model")


def test_a_newer_format_asks_for_an_update(tmp_path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(checkpoints, "FORMAT_VERSION", 2)
        save_checkpoint(tmp_path, "toy", {}, {})
    with pytest.raises(InputError, match=r"format version 2.*Update refgame"):
        read_checkpoint(tmp_path)


def test_weights_that_are_not_numbers_are_refused(tmp_path):
    with pytest.raises(InputError, match="not numbers"):
        read_checkpoint(save_checkpoint(tmp_path, "toy", {}, {"w": WEIGHT * np.nan}))


def test_a_folder_without_an_agent_names_the_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"agent\.safetensors: cannot be read"):
        read_checkpoint(tmp_path)


def test_the_wrong_kind_or_shape_is_refused(file):
    checkpoint = read_checkpoint(file)
    checkpoint.require("toy", {"w": (3, 2)})
    with pytest.raises(InputError, match="kind “toy”, but the kind “emergent”"):
        checkpoint.require("emergent", {})
    with pytest.raises(InputError, match="array w does not fit"):
        checkpoint.require("toy", {"w": (2, 3)})
