"""How models were tuned and trained, from each fold's diagnostics."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from boldproof.report import colours
from boldproof.report.charts.drawing import legend, plain_log
from boldproof.results.details import CoefficientPath, LearningCurves, PenaltyCurve, Regions

CHOSEN: colours.Style = {"color": colours.INK, "linewidth": 0.8, "linestyle": ":"}


def penalty_curve(ax: Axes, folds: list[PenaltyCurve]) -> None:
    first, entries = folds[0], {}
    lambdas, mean, error = first.lambdas, first.inner_mean, first.inner_se
    ax.fill_between(lambdas, mean - error, mean + error, color=colours.BLUE, alpha=0.15, lw=0)
    (entries["fold 1 ± SE"],) = ax.plot(lambdas, mean, color=colours.BLUE, zorder=3)
    for fold in folds[1:]:
        curve = fold.lambdas, fold.inner_mean
        (entries["other folds"],) = ax.plot(*curve, color=colours.GREY, lw=0.4, alpha=0.6)
    chosen = np.array([_chosen_point(fold) for fold in folds]).T
    (entries["chosen"],) = ax.plot(*chosen, "o", color=colours.ORANGE, zorder=4)
    plain_log(ax, "x")
    ax.set(xlabel="Penalty λ", ylabel=f"Inner held-out {first.criterion}")
    legend(ax, entries)


def _chosen_point(fold: PenaltyCurve) -> tuple[float, float]:
    place = np.abs(fold.lambdas - fold.chosen_lambda).argmin()
    return fold.lambdas[place], fold.inner_mean[place]


def coefficient_path(ax: Axes, fold: CoefficientPath, sign: int) -> None:
    for path in sign * fold.path_coefs[0]:
        colour = colours.VERMILION if path[-1] > 0 else colours.BLUE
        ax.plot(fold.path_lambdas, path, color=colour, lw=0.7, alpha=0.8)
    ax.axhline(0, color=colours.PALE, lw=0.6, zorder=0)
    plain_log(ax, "x")
    ax.set(xlabel="Penalty λ", ylabel="Weight")
    legend(ax, {"chosen": ax.axvline(fold.chosen_lambda, **CHOSEN)})


def learning_curves(ax: Axes, folds: list[LearningCurves]) -> None:
    entries = {}
    for fold in folds:
        for label, loss, colour, dashes in (
            ("training", fold.train_loss, colours.BLUE, "-"),
            ("validation", fold.validation_loss, colours.ORANGE, "--"),
        ):
            if np.isfinite(loss).any():
                epochs = 1 + np.arange(len(loss))
                (entries[label],) = ax.plot(epochs, loss, dashes, color=colour, lw=0.8, alpha=0.8)
        if np.isfinite(loss).any():
            best = fold.best_epoch
            (entries["kept"],) = ax.plot(best, loss[best - 1], "o", color=colours.INK, zorder=3)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Epoch", ylabel="Loss")
    legend(ax, entries)


def convergence(ax: Axes, regions: list[Regions]) -> None:
    for found in regions:
        changes = np.where(found.history > 0, found.history, np.nan)
        colour = colours.BLUE if found.converged else colours.VERMILION
        ax.plot(1 + np.arange(len(changes)), changes, "o-", color=colour, ms=2.5, lw=1)
    plain_log(ax, "y")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Sweep", ylabel="Largest change of a belief")
