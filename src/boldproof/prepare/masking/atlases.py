"""The names of an atlas's parcels, and nilearn's atlases as files."""

import gzip
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np

from boldproof.config.atlas import Atlas
from boldproof.errors import InputError, suggest
from boldproof.files import write_whole
from boldproof.names import digest
from boldproof.reading.nifti import read_volume
from boldproof.reading.tables import plain, read_table

NUMBER_COLUMNS = ("index", "id", "label", "value", "number", "no")
NAME_COLUMNS = ("label", "region", "roi", "label_name", "roi_name")
_FETCH = "fetch_atlas_"


def image_and_names(atlas: Atlas) -> tuple[Path, dict[int, str]]:
    if atlas.image is None:
        return fetch_atlas(atlas.name or "", atlas.options)
    return atlas.image, read_names(atlas.names) if atlas.names else {}


def require_names(atlas: Atlas, labels: Collection[int], names: Mapping[int, str]) -> None:
    if atlas.image and atlas.names and (unnamed := sorted(set(labels) - set(names))):
        raise InputError(
            f"{atlas.names} has no name for the label {unnamed[0]} of {atlas.image.name}, so it "
            "may be another atlas's table, or count from zero. Give it a row for each label."
        )


def labels_in(path: Path) -> list[int]:
    """The parcels' numbers. The background is zero."""
    values = np.unique(read_volume(path)[0])
    values = values[np.isfinite(values)]
    if not np.allclose(values, values.round(), rtol=0, atol=0.01):
        raise InputError(
            f"{path} holds fractions, so it is not an atlas with one whole number for each parcel. "
            "If it was resampled, do that again with nearest-neighbour interpolation."
        )
    if not (labels := sorted({round(value) for value in values.tolist()} - {0})):
        raise InputError(f"{path} holds only zeros, so it has no parcels.")
    return labels


def read_names(path: Path) -> dict[int, str]:
    table = read_table(path, needs_header=False)
    numeric = [name for name in table.names if table.is_numeric(name)]
    number = _usual(numeric, NUMBER_COLUMNS) or next(iter(numeric), None)  # as in FreeSurfer's
    others = [name for name in table.names if name != number]
    texts = [name for name in others if name not in numeric]
    name = _usual(others, ["name"]) or _usual(texts, NAME_COLUMNS)
    if not number or not (name or len(texts) == 1):
        raise InputError(
            f"{path} needs a column `index` with each parcel's number, and a column `name`."
        )
    # NA may be the nucleus accumbens.
    rows = zip(table.numbers(number).tolist(), table.text(name or texts[0], ["NA"]), strict=True)
    named = [(round(label), text) for label, text in rows if text and np.isfinite(label)]
    if repeated := [label for label, n in Counter(label for label, _ in named).items() if n > 1]:
        raise InputError(f"{path} lists the label {repeated[0]} twice. Keep one of its rows.")
    return dict(named)


def _usual(columns: Collection[str], names: Collection[str]) -> str | None:
    return next((column for name in names for column in columns if plain(column) == name), None)


def name_parcels(labels: Collection[int], names: Mapping[int, str]) -> dict[int, str]:
    """A parcel with no name goes by its number, and one that shares a name by both."""
    counts = Counter(names[label].casefold() for label in labels if label in names)
    return {
        label: str(label)
        if label not in names
        else names[label] + ("" if counts[names[label].casefold()] == 1 else f" {label}")
        for label in labels
    }


def fetch_atlas(name: str, options: Mapping[str, Any]) -> tuple[Path, dict[int, str]]:
    """A copy among nilearn's data, under a name that says its template, and its parcels' names."""
    from nilearn import datasets, image

    known = [key.removeprefix(_FETCH) for key in dir(datasets) if key.startswith(_FETCH)]
    if name not in known:
        raise InputError(f"nilearn has no atlas '{name}'. {suggest(name, known)}")
    try:
        atlas = getattr(datasets, _FETCH + name)(**{"verbose": 0, **options})
    except (TypeError, ValueError) as error:
        raise InputError(f"nilearn's {_FETCH}{name}: {error}. Check atlas.options.") from error
    except OSError as error:
        raise InputError(
            f"nilearn could not download the atlas '{name}'. Run `boldproof check` once on a "
            "machine with a network and the same home folder, or give atlas.image."
        ) from error
    if atlas.get("atlas_type") != "deterministic" or not {"maps", "lut"} <= atlas.keys():
        raise InputError(
            f"The atlas '{name}' is not one volume with a number for each parcel. Choose another, "
            "or other atlas.options."
        )
    template = "Talairach" if atlas.get("template") == "Talairach" else "MNI152"
    file = f"tpl-{template}_atlas-{name}_{digest(repr(sorted(options.items())))}.nii.gz"
    if not (path := Path(datasets.get_data_dirs()[0], "boldproof", file).absolute()).exists():
        loaded = nib.Nifti1Image.from_image(image.load_img(atlas["maps"]))
        write_whole(path, gzip.compress(loaded.to_bytes()))
    return path, dict(zip(map(int, atlas["lut"]["index"]), atlas["lut"]["name"], strict=True))
