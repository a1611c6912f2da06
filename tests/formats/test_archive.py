import io
import math
import random
import zipfile
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mbsplit.errors import MbsplitError
from mbsplit.formats import load, xmlbif
from mbsplit.formats.archive import dumps, loads
from mbsplit.model.result import LatentEvidence, Result
from tests.models import awkward_network, clinic


def assert_same(found, expected):
    assert xmlbif.dumps(found.network) == xmlbif.dumps(expected.network)
    pd.testing.assert_frame_equal(found.latent_posteriors, expected.latent_posteriors)
    for name in {field.name for field in fields(Result)} - {"network", "latent_posteriors"}:
        assert getattr(found, name) == getattr(expected, name)


def edited(old, new):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(dumps(clinic()))) as source, zipfile.ZipFile(buffer, "w") as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(old, new))
    return buffer.getvalue()


def test_a_file_of_version_1_opens():
    """Never write this file again: it stands for the ones that users keep."""
    assert_same(load(Path(__file__).with_name("version-1.mbsplit")), clinic())


def test_a_round_trip_keeps_every_field_and_byte():
    latents = (LatentEvidence("H1", math.inf, declared=True),)
    result = replace(clinic(), network=awkward_network(), latents=latents, rows=np.int64(3), finished=False)
    assert_same(loads(dumps(result)), result)
    assert dumps(loads(dumps(result))) == dumps(result)


def test_holds_every_field_of_a_result():
    with zipfile.ZipFile(io.BytesIO(dumps(clinic()))) as archive:
        text = archive.read("result.json").decode()
    assert {field.name for field in fields(Result) if f'"{field.name}":' not in text} == {
        "network",
        "latent_posteriors",
        "source",
    }


def test_a_result_without_latents_keeps_its_rows():
    assert loads(dumps(replace(clinic(), latent_posteriors=pd.DataFrame(index=range(3))))).latent_posteriors.shape == (
        3,
        0,
    )


def test_versions():
    assert_same(loads(edited(b'"version":2', b'"version":2,"added later":[]')), clinic())
    with pytest.raises(MbsplitError, match=r"version 3.*upgrade"):
        loads(edited(b'"version":2', b'"version":3'))
    with pytest.raises(MbsplitError, match=r"damaged.*rows"):
        loads(edited(b'"rows":3', b'"rows":[]'))


def test_a_flipped_bit_is_refused_or_harmless():
    content, rng, refused = dumps(clinic()), random.Random(0), 0
    for _ in range(300):
        damaged = bytearray(content)
        damaged[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
        try:
            assert_same(loads(bytes(damaged)), clinic())
        except MbsplitError:
            refused += 1
    assert refused > 250
