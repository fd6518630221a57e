import runpy
from pathlib import Path

import joblib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.backend_bases import MouseEvent, PickEvent
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold

from boldproof import sweep
from boldproof.errors import InputError
from boldproof.injection import Array, Brightness, GaussianNoise, Series, UpperCase
from boldproof.plots.sweep import plot_scores
from boldproof.plots.sweep_samples import explore, plot_classes, plot_confusion, plot_predictions


def run_example(name):
    plt.switch_backend("agg")
    with joblib.parallel_config("sequential"), pytest.MonkeyPatch.context() as patch:
        patch.setattr(plt, "show", lambda: None)
        found = runpy.run_path(Path(__file__).parents[2] / "examples" / f"{name}.py")
    plt.close("all")
    return found


@pytest.fixture(scope="module")
def digits():
    return run_example("kmeans_digits")


@pytest.fixture(scope="module")
def average():
    return run_example("weighted_average")


def test_noise_breaks_the_clusters_of_digits(digits):
    scores = digits["scores"].axes[0].lines[0].get_ydata()
    np.testing.assert_allclose(scores, digits["table"].groupby("std")["ari"].mean())
    assert scores[0] > 0.6
    assert scores[-1] < 0.1


def test_a_click_shows_the_corrupted_digit(digits):
    figure = digits["view"]
    figure.canvas.draw()
    ax = figure.axes[2]
    places = ax.lines[4].get_xydata()
    outermost = places[:, 0].argmax()
    x, y = ax.transData.transform(places[outermost])
    for line in ax.lines:
        line.set_pickradius(0.01)
    click = MouseEvent("button_press_event", figure.canvas, x, y, 1)
    click.x, click.y = x, y
    figure.pick(click)
    pictures, labels = digits["table"].query("std == 6 and draw == 1")["test_data"].item()
    np.testing.assert_allclose(
        figure.axes[-1].images[0].get_array(), pictures[labels == 4][outermost] / 16
    )
    assert "true 4" in figure.axes[-1].get_title()


def test_noise_lowers_the_best_weight(average):
    assert len(average["scores"].axes[0].lines) == 5
    best = average["best"].axes[0].collections[1].get_offsets()[:, 1]
    assert (best[0], best[-1]) == (4, 1)
    true, predicted = average["predictions"].axes[0].lines
    # On a ramp, the average settles 1 / weight behind.
    assert true.get_ydata()[-1] - predicted.get_ydata()[-1] == pytest.approx(1 / 0.15)


def test_a_figure_of_one_model_refuses_several_settings(average):
    with pytest.raises(InputError, match="5 settings"):
        plot_confusion(average["table"])
    with pytest.raises(InputError, match="Did you mean 'mse'"):
        plot_scores(average["table"], "msee")


def test_confusions_and_embeddings_of_text():
    def shouting(train, test):
        predicted = np.where(np.strings.isupper(test[0]), "$b^$", "a")
        return {"y_true": test[1], "y_pred": predicted, "places": np.eye(3)}

    data = np.array(["x", "y", "Z"]), np.array(["a", "a", "$b^$"])
    table = sweep(data, Array(UpperCase("p")), {"p": [0, 1]}, {"m": shouting}, n_jobs=1)
    figure = plot_confusion(table)
    figure.canvas.draw()
    shares = [ax.images[0].get_array().tolist() for ax in figure.axes[:2]]
    assert shares == [[[1, 0], [0, 1]], [[1, 0], [1, 0]]]
    assert plot_classes(table, embedding="places").axes[0].lines[1].get_xydata().tolist() == [
        [1, 0],
        [0, 1],
    ]
    with pytest.raises(InputError, match="keep_data=True"):
        plot_classes(table)
    plt.close("all")


def test_predictions_of_shuffled_folds_are_drawn_in_the_order_of_the_samples():
    y = np.arange(20.0)
    noise, models = Array(GaussianNoise(std="s")), {"m": LinearRegression()}
    folds = KFold(4, shuffle=True, random_state=0)
    table = sweep((y[:, None], y), noise, {"s": 0}, models, cv=folds, n_jobs=1)
    for line in plot_predictions(table).axes[0].lines:
        np.testing.assert_allclose(line.get_xydata().T, [y, y], atol=1e-9)
    plt.close("all")


def test_a_brightened_picture_looks_brighter():
    def labels(train, test):
        return {"y_true": test[1], "y_pred": test[1]}

    data = np.eye(4).reshape(4, 2, 2), np.zeros(4)
    tree = Series(Array(Brightness("b")))
    figure = explore(sweep(data, tree, {"b": [0, 0.5]}, {"m": labels}, keep_data=True, n_jobs=1))
    mouse = MouseEvent("button_press_event", figure.canvas, 0, 0)
    click = PickEvent("pick_event", figure.canvas, mouse, figure.axes[1].lines[0], ind=[0])
    figure.canvas.callbacks.process("pick_event", click)
    assert figure.axes[-1].images[0].get_array().tolist() == [[1, 0.5], [0.5, 0.5]]
    plt.close("all")
