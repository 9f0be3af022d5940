"""A setting that does not apply is refused by name."""

import pytest

from pasa_core import PasaError, Watermark


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"alpha": 0.2}, "alpha"),
        ({"alpha": 0.4}, "alpha"),
        ({"window": 2}, "window"),
        ({"surrogate": "some/model"}, "surrogate"),
        ({"scheme": "paper", "assisted": True}, "assisted"),
        ({"scheme": "paper", "sub_keys": 4}, "sub_keys"),
        ({"alhpa": 0.2}, "alhpa"),
        ({"cluster_map": "missing.npz"}, "missing.npz"),
        ({"cluster_map": "missing.csv"}, "missing.csv"),
        ({"profile": "missing.json"}, "missing.json"),
    ],
)
def test_refused_by_name(options, name):
    with pytest.raises(PasaError, match=name):
        Watermark(**options)


def test_a_profile_takes_no_other_settings(toy_profile):
    with pytest.raises(PasaError, match="alpha"):
        Watermark(profile=toy_profile, alpha=0.4)
    with pytest.raises(PasaError, match="fixes"):
        Watermark(profile=toy_profile, sub_keys=3)
