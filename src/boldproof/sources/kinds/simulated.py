"""A made-up study, which is written once and then read like any other."""

from contextlib import suppress
from pathlib import Path

from boldproof.config.simulation import Simulation
from boldproof.config.target import Target
from boldproof.files import partial_of
from boldproof.sources.kinds.bids import BidsDataset
from boldproof.sources.source import Inventory, Request, Source


class SimulatedDataset(Simulation, Source):
    """Faces and houses, written in fMRIPrep's layout. The demo is one."""

    generator = "boldproof.sources.simulation"

    def take_inventory(self, request: Request) -> Inventory:
        assert request.folder
        if not request.folder.exists():
            from boldproof.sources.simulation import simulate

            simulate(self, request.seed, partial := partial_of(request.folder))
            with suppress(OSError):  # Another run has written it meanwhile.
                partial.rename(request.folder)
        return BidsDataset(path=request.folder).take_inventory(request)

    def watched_paths(self) -> list[Path]:
        return []

    def planted(self, target: Target) -> Simulation | None:
        return self if target.column == self.effect_of else None
