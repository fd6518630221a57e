"""`fit` for a searchlight: a share of the spheres, in every fold and labelling.

Only scores are kept. Spheres are fitted in blocks that the grid alone decides, so it changes no
number how the blocks are shared among jobs.
"""

from pathlib import Path

import numpy as np

from boldproof import store
from boldproof.decoding.screening import check_target, flawed_features, imputed_warning
from boldproof.decoding.searchlight.spheres import Spheres
from boldproof.errors import InputError
from boldproof.imports import is_import_path
from boldproof.inference.scoring.evaluation import evaluate
from boldproof.inference.scoring.metrics import METRICS
from boldproof.inference.searchlight.maps import ScoreMaps
from boldproof.inference.searchlight.scoring import MOST_DECISIONS, WIDEST_BLOCK, SphereScorer
from boldproof.inference.searchlight.testing import with_every_score
from boldproof.names import SPHERE_RIDGE
from boldproof.stages.fit import Cut, Fit, Fitter
from boldproof.stages.rois.locate import narrowed
from boldproof.stages.stage import FLOAT, Cost, Output, Size, Stage
from boldproof.stages.summarise.scoring import NO_FOLD
from boldproof.threads import map_on_threads
from boldproof.types import Floats, Ints

# What it takes to score one decision, and to call an imported metric once.
SECONDS_A_SCORE = {"accuracy": 1e-9, "balanced_accuracy": 1e-9, "auc": 5e-8}
SECONDS_A_SCORE |= dict.fromkeys(("r", "r2", "mse"), 2e-8)
IMPORTED_SECONDS = 1e-3


class SphereScores(Output):
    maps: list[ScoreMaps]
    """One, or none if there are more jobs than blocks."""
    centres: Ints
    warnings: list[str]
    measures: list[dict[str, float]]
    preview: Floats | None
    """These two come from `inject`, whose output is deleted."""

    def save(self, path: Path) -> None:
        store.save(path, vars(self), mapped=True)


def joined(shares: list[SphereScores]) -> ScoreMaps:
    """One decoder's whole maps."""
    fresh = [share.reopened() for share in shares]
    parts = [maps for share in fresh for maps in share.maps]
    return ScoreMaps.join(parts, [share.centres for share in fresh])


class FitSpheres(Stage[SphereScores]):
    rule = "fit"
    suits_short_jobs = True

    fit: Fit
    """What each sphere gets."""
    radius: float
    metric: str
    share: int
    n_shares: int
    n_voxels: int
    """Those of a whole sphere, for the cost."""

    def run(self) -> SphereScores:
        fit, samples = self.fit, self.fit.corrupted or self.fit.train
        warnings: set[str] = set()
        with fit.fitter() as fitter:
            scored = self._score_blocks(fitter, warnings)
        centres = [own for own, _ in scored]
        return SphereScores(
            maps=[ScoreMaps.join([maps for _, maps in scored], centres)] if scored else [],
            centres=np.sort(np.concatenate([np.empty(0, int), *centres])),
            warnings=sorted(warnings),
            measures=[measures for part in samples for measures in part.measures],
            preview=samples[0].preview,
        )

    def _score_blocks(self, fitter: Fitter, warnings: set[str]) -> list[tuple[Ints, ScoreMaps]]:
        splits, is_ridge = self.fit.splits, self.fit.fitting.kind == SPHERE_RIDGE
        space = splits.space
        assert space
        if not (cuts := fitter.cuts(self.fit.folds)):
            raise InputError(NO_FOLD)
        scorer = self._scorer(fitter, cuts, warnings)
        spheres = Spheres(space.mask, space.affine, self.radius)

        def score_cube(cube: Ints) -> tuple[Ints, ScoreMaps]:
            block = spheres.block(cube)
            own = fitter.within(block.columns, narrowed(space, block.columns).mask)
            if is_ridge:
                penalty = self.fit.fitting.options["penalty"]
                maps = scorer.score_ridge(block, map(own.samples_of, cuts), penalty)
            else:
                fitted = own.fit(self.fit.folds, self.fit.train)
                warnings.update(fitted.warnings)
                score = evaluate(self.metric, fitted.held_out, splits.n_classes)
                maps = ScoreMaps.of(score, scorer.chance)
            return block.centres, with_every_score(maps)

        cubes = spheres.cubes(scorer.block_side if is_ridge else 1)[self.share :: self.n_shares]
        # scikit-learn's scorers change the warning filters, which all threads share.
        is_thread_safe = is_ridge and self.metric in METRICS
        return map_on_threads(score_cube, cubes) if is_thread_safe else [*map(score_cube, cubes)]

    def _scorer(self, fitter: Fitter, cuts: list[Cut], warnings: set[str]) -> SphereScorer:
        """A fold's targets are the same whatever its features, so one feature serves."""
        splits, first, targets = self.fit.splits, np.arange(1), []
        narrow = fitter.within(first, narrowed(splits.space, first).mask)
        for fold in map(narrow.samples_of, cuts):
            warnings.update(check_target(fold.targets[0], splits.n_classes))
            targets.append(fold.test_targets)
        if n_flawed := len(flawed_features(fitter.training.X)):
            warnings.add(imputed_warning(n_flawed, fitter.training.X.shape[1]))
        plans = [cut.plan for cut in cuts]
        return SphereScorer(self.metric, plans, targets, splits.n_classes, len(splits.null.kinds))

    def cost(self, size: Size) -> Cost:
        fitting, k, n = self.fit.fitting, min(self.n_voxels, size.features), size.samples
        n_spheres, labellings = size.features / self.n_shares, 1 + fitting.permutations
        n_folds, decisions = len(self.fit.folds), n * size.outputs * labellings
        if fitting.kind == SPHERE_RIDGE:
            each = n_folds * (5e-6 + 3e-11 * k**3) + 9e-11 * k**2 * n
            each += (2e-11 + 5e-12 * n_folds) * k * decisions
            each += decisions * SECONDS_A_SCORE.get(self.metric, IMPORTED_SECONDS * n_folds / n)
        elif fitting.is_cheap or fitting.needs_tensorflow:
            each = 0.02 + self.fit.cost(size._replace(features=k)).seconds
        else:
            each = n_folds * labellings * (2e-3 + 5e-8 * k * n)
        scores = FLOAT * labellings * n_spheres
        block = max(min(MOST_DECISIONS, WIDEST_BLOCK**3 * decisions), decisions)
        memory = 2 * size.matrix + 4 * scores + 10 * FLOAT * block
        return Cost(n_spheres * each, memory, scores)

    @property
    def code(self) -> list[str]:
        return [*self.fit.code, *filter(is_import_path, [self.metric])]

    @property
    def needs_tensorflow(self) -> bool:
        return self.fit.needs_tensorflow
