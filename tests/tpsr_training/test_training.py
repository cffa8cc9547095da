from itertools import islice

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="training needs torch, which the `train` extra installs")

from mathmo_tpsr import Settings, Transformer, discover  # noqa: E402
from mathmo_tpsr.features import describe  # noqa: E402
from mathmo_tpsr.train.__main__ import main  # noqa: E402
from mathmo_tpsr.train.generator import draw_example  # noqa: E402
from mathmo_tpsr.train.loop import Recipe, Trainer  # noqa: E402
from mathmo_tpsr.train.network import Network  # noqa: E402
from mathmo_tpsr.transformer import pretrained  # noqa: E402

TINY = ["--start", "nothing", "--width", "32", "--layers", "1", "--batch", "16", "--workers", "0"]


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def test_the_loss_falls_and_the_exported_weights_drive_a_search(tmp_path, capsys):
    main([str(tmp_path), *TINY, "--steps", "80", "--every", "40", "--rate", "0.01"])
    first, middle, last = (float(line.split()[-1]) for line in capsys.readouterr().out.splitlines())
    assert last < middle < 0.7 * first

    x = np.random.default_rng(0).uniform(1, 3, (60, 2))
    backbone = Transformer(tmp_path / "weights.npz")
    assert discover(x, x[:, 0] * x[:, 1], backbone=backbone, settings=Settings(method="tpsr")).best.r2 > 0.9


@pytest.mark.parametrize("uses", [1, 2])
def test_a_resumed_run_repeats_an_unbroken_one(tmp_path, monkeypatch, uses):
    monkeypatch.setattr("mathmo_tpsr.train.loop.REUSE_GAP", 1)  # So that a batch is used on both sides of the break.
    recipe = Recipe(None, width=16, layers=1, steps=6, batch=4, rate=0.01, seed=0, uses=uses)
    unbroken = list(Trainer(tmp_path / "a", recipe).run(every=3, workers=0))
    list(islice(Trainer(tmp_path / "b", recipe).run(every=3, workers=0), 2))
    resumed = list(Trainer(tmp_path / "b", recipe).run(every=3, workers=0))
    assert np.array(resumed) == pytest.approx(np.array(unbroken[1:]), rel=1e-4)


def test_resuming_with_other_options_is_refused(tmp_path, capsys):
    main([str(tmp_path), *TINY, "--steps", "1"])
    with pytest.raises(SystemExit):
        main([str(tmp_path), *TINY, "--steps", "2"])
    assert "other options" in capsys.readouterr().err


def test_torch_and_numpy_compute_the_same_logits():
    example = draw_example(np.random.default_rng(1))
    skeleton = example.formula.skeleton
    features = [torch.from_numpy(part)[None] for part in describe(example.inputs, example.target)]
    trained = Network(pretrained().weights)(*features, torch.tensor([skeleton]))[0].detach().numpy()
    policy = pretrained().policy(example.inputs, example.target)
    shipped = [policy([skeleton[:length]])[0] for length in range(len(skeleton))]
    np.testing.assert_allclose(trained, shipped, atol=2e-3)


def test_export_keeps_the_shipped_weights(tmp_path):
    Network(pretrained().weights).export(tmp_path / "weights.npz")
    for name, matrix in Transformer(tmp_path / "weights.npz").weights.items():
        np.testing.assert_allclose(matrix, pretrained().weights[name], atol=1e-5)
