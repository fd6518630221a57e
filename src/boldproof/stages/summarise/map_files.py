"""Maps as the files that users open."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field

import numpy as np

from boldproof.datasets.geometry import Geometry
from boldproof.inference.segmentation import find_clusters
from boldproof.names import CLEAN, Selection, map_stem, mapped_classes
from boldproof.results.images import nifti_bytes
from boldproof.results.tables import Cells
from boldproof.stages.segment import Segmented
from boldproof.stages.summarise.conditions import Outcome
from boldproof.types import AnyArray


@dataclass
class MapFiles:
    """One model's maps for one subject, by their paths in the results."""

    selection: Selection
    subject: str
    model: str
    classes: Sequence[str]
    contents: dict[str, bytes] = field(default_factory=dict)

    @property
    def outputs(self) -> Sequence[str | None]:
        return mapped_classes(self.classes)

    def add_condition(self, outcome: Outcome, maps: Segmented) -> None:
        """Everything for clean data; the pattern and its regions for the other conditions."""
        kinds: dict[str, AnyArray | None] = {"pattern": maps.maps["pattern"], "dseg": maps.labels}
        if outcome.condition.scenario == CLEAN:
            kinds |= maps.maps
            if maps.regions:
                kinds["probseg"] = np.array([regions.probability for regions in maps.regions])
        for kind, values in kinds.items():
            if values is not None:
                self.add(kind, values, maps.geometry, **outcome.condition.entities)

    def add(self, kind: str, values: AnyArray, geometry: Geometry | None, **place: object) -> None:
        for name, row in zip(self.outputs, values, strict=True):
            stem = map_stem(
                kind,
                **self.selection.entities(self.subject),
                model=self.model,
                **place,
                **{"class": name},
            )
            path = f"maps/{stem}"
            if geometry:
                self.contents[f"{path}.nii.gz"] = nifti_bytes(geometry.unmask(row), geometry)
            else:
                lines = (f"{feature}\t{value:.7g}\n" for feature, value in enumerate(row))
                self.contents[f"{path}.tsv"] = "".join([f"feature\t{kind}\n", *lines]).encode()

    def add_grid(self, geometry: Geometry) -> None:
        for kind, volume in {"mask": geometry.mask, "background": geometry.background}.items():
            path = f"maps/{map_stem(kind, **self.selection.entities(self.subject))}.nii.gz"
            self.contents[path] = nifti_bytes(volume, geometry)

    def clusters(self, maps: Segmented) -> Iterator[Cells]:
        if maps.regions is None or maps.geometry is None:
            return
        unmask, affine = maps.geometry.unmask, maps.geometry.affine
        for name, own, pattern in zip(
            self.outputs, maps.regions, maps.maps["pattern"], strict=True
        ):
            volumes = unmask(own.labels), unmask(pattern)
            for number, found in enumerate(
                find_clusters(*volumes, affine, unmask(own.p_cluster)), 1
            ):
                yield {"class": name, "cluster": number, **asdict(found)}
