import numpy as np

from mathmo_adapters.forecast.programs.trees import model_of
from mathmo_datasets.series import hare_and_lynx


def test_a_count_stays_above_zero_even_if_its_lowest_trough_was_recent():
    hare = hare_and_lynx()["hare"].to_numpy()
    assert hare.argmin() > 0.9 * len(hare)
    cooling = np.linspace(20, 1, len(hare)) + np.sin(np.arange(len(hare))) / 2
    assert model_of(np.column_stack([hare, cooling, hare - 50]), 0)["floored"] == [True, False, False]
