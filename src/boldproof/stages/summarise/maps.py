"""One model's maps: as the files that users open, and how they change with each error."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from boldproof.config.simulation import Simulation
from boldproof.core.space import Space
from boldproof.inference import segmentation
from boldproof.inference.robustness.agreement import dice, map_r
from boldproof.inference.scoring.intervals import mean_interval
from boldproof.names import map_stem, mapped_classes
from boldproof.results.details import Regions, Slice
from boldproof.results.images import map_file, nifti_bytes
from boldproof.results.tables import ClusterRow, Row, ScoreRow, SummaryRow
from boldproof.stages.segment import Segmented
from boldproof.stages.summarise.summary import Level, Mapped, level_columns
from boldproof.types import AnyArray, Floats, Ints


@dataclass
class Maps:
    """All that is published of them. It stays empty for a model that has none."""

    entities: dict[str, object]
    """Those that start each file's name."""
    model: str
    classes: Sequence[str]
    kind: str = "pattern"
    """The map that has the regions, and is followed through the conditions."""
    neutral: float = 0.0
    sign: int = 1
    """That map's value where there is no effect, and -1 if an effect lowers it."""
    files: dict[str, bytes] = field(default_factory=dict)
    """By their paths in the results."""
    rows: list[Row] = field(default_factory=list)
    agreement: dict[Level, dict[str, list[float]]] = field(default_factory=dict)
    """Each map metric's value in each draw."""
    regions: list[Regions] = field(default_factory=list)
    why_no_regions: str = ""
    slices: list[Slice] = field(default_factory=list)
    unconverged: int = 0

    def follow(self, outcomes: Sequence[Mapped], simulated: Simulation | None) -> None:
        """Compare each condition's maps with the clean ones, and with any planted regions."""
        if (clean := outcomes[0].open_maps()) is None:
            return
        self._add_clean(clean)
        truth = self._planted(simulated, clean.space) if simulated and clean.space else None
        kept: dict[str, list[AnyArray]] = {}
        for outcome in outcomes:
            if (maps := outcome.open_maps()) is None:
                continue
            self._add_condition(outcome, maps, clean.space)
            self._compare(outcome, maps, clean, truth)
            self.unconverged += sum(not regions.converged for regions in maps.regions or [])
            if outcome.condition.draw in (None, 1) and clean.space:
                self.slices.append(_slice(outcome, maps, clean, self._effect))
            if outcome.condition.draw and maps.labels is not None and clean.labels is not None:
                survives = (maps.labels == clean.labels) & (clean.labels > 0)
                kept.setdefault(outcome.condition.scenario, []).append(survives)
        for scenario, survivals in kept.items():
            self._add("survival", np.mean(survivals, axis=0), clean.space, scenario=scenario)
        self.rows += self._mean_agreement()

    def _effect(self, maps: Segmented) -> Floats:
        return self.sign * (maps.maps[self.kind] - self.neutral)

    def _add_clean(self, clean: Segmented) -> None:
        self.why_no_regions = clean.why_not
        if (space := clean.space) is None:
            return
        for kind, volume in {"mask": space.mask, "background": space.background}.items():
            path = f"maps/{map_stem(kind, **self.entities)}.nii.gz"
            self.files[path] = nifti_bytes(volume, space)
        for k, own in enumerate(clean.regions or ()):
            settings: dict[str, Any] = own.details
            self.regions.append(Regions(own.converged, own.history, **settings))
            labels, pattern, p = map(
                space.unmask, (own.labels, self._effect(clean)[k], own.p_cluster)
            )
            clusters = segmentation.find_clusters(labels, pattern, space.affine, p)
            clusters = [
                replace(one, peak_value=self.neutral + self.sign * one.peak_value)
                for one in clusters
            ]
            self.rows += (
                ClusterRow(class_=mapped_classes(self.classes)[k], cluster=number, **asdict(found))
                for number, found in enumerate(clusters, 1)
            )

    def _add_condition(self, outcome: Mapped, maps: Segmented, space: Space | None) -> None:
        """Everything for clean data; the pattern and its regions for the other conditions."""
        kinds: dict[str, AnyArray | None] = {self.kind: maps.maps[self.kind], "dseg": maps.labels}
        if outcome.condition.is_clean:
            kinds |= maps.maps
            if maps.regions:
                kinds["probseg"] = np.array([regions.probability for regions in maps.regions])
        for kind, values in kinds.items():
            if values is not None:
                self._add(kind, values, space, **outcome.condition.entities)

    def _add(self, kind: str, values: AnyArray, space: Space | None, **place: object) -> None:
        for name, row in zip(mapped_classes(self.classes), values, strict=True):
            stem = map_stem(kind, **self.entities, model=self.model, **place, **{"class": name})
            suffix, content = map_file(kind, row, space)
            self.files[f"maps/{stem}{suffix}"] = content

    def _planted(self, simulated: Simulation, space: Space) -> Ints:
        from boldproof.sources.simulation import truth
        from boldproof.sources.simulation.task import CLASSES

        planted = truth(simulated)[space.mask][None]
        is_reversed = list(self.classes[:1]) == [CLASSES[1]]
        return np.array([0, 2, 1])[planted] if is_reversed else planted

    def _compare(
        self, outcome: Mapped, maps: Segmented, clean: Segmented, truth: Ints | None
    ) -> None:
        found = {"map_r": map_r(maps.maps[self.kind], clean.maps[self.kind])}
        for metric, reference in (("dice_clean", clean.labels), ("dice_truth", truth)):
            if maps.labels is not None and reference is not None:
                found[metric] = dice(maps.labels, reference)
        for metric, value in found.items():
            self.agreement.setdefault(outcome.level, {}).setdefault(metric, []).append(value)
            self.rows.append(ScoreRow(**outcome.columns, metric=metric, value=value))

    def _mean_agreement(self) -> Iterator[SummaryRow]:
        for level, metrics in self.agreement.items():
            for metric, values in metrics.items():
                lowest = -1 if metric == "map_r" else 0
                low, high = np.clip(mean_interval(np.array(values)), lowest, 1)
                place, mean = level_columns(level), float(np.mean(values))
                yield SummaryRow(**place, metric=metric, mean=mean, ci_low=low, ci_high=high)


def _slice(
    outcome: Mapped, maps: Segmented, clean: Segmented, effect: Callable[[Segmented], Floats]
) -> Slice:
    """At the peak of the clean regions or, if there are none, of the clean pattern."""
    space = clean.space
    assert space
    pattern = effect(clean)
    if clean.labels is not None and clean.labels.any():
        pattern = pattern * (clean.labels > 0)
    output, feature = np.unravel_index(np.abs(pattern).argmax(), pattern.shape)
    # The voxel axis that runs most nearly from the feet to the head, unless the grid is one slice.
    flat = np.flatnonzero(np.array(space.mask.shape) == 1)
    axis = int(flat[-1] if len(flat) else np.abs(space.affine[2, :3]).argmax())
    index = int(np.argwhere(space.mask)[feature, axis])
    image = outcome.open_preview()

    def cut(values: AnyArray) -> AnyArray:
        return space.unmask(values[output]).take(index, axis)

    overlap = np.nan
    if maps.labels is not None and clean.labels is not None:
        overlap = dice(maps.labels[output], clean.labels[output])
    return Slice(
        **outcome.condition.entities,
        output=int(output),
        axis=axis,
        index=index,
        pattern=cut(effect(maps)),
        labels=None if maps.labels is None else cut(maps.labels),
        image=None if image is None else np.moveaxis(image, axis, 0)[index],
        dice=overlap,
    )
