"""What `boldproof segment` does: one image in, its regions out."""

import json
from dataclasses import asdict, fields
from pathlib import Path

from boldproof.config.atlas import Atlas
from boldproof.errors import InputError
from boldproof.files import atomic, write_whole
from boldproof.inference.segmentation import CLUSTER_ALPHA, Cluster, find_clusters, segment_z_map
from boldproof.plots.mrf import plot_regions
from boldproof.prepare.masking.anatomy import Anatomy
from boldproof.prepare.masking.atlases import image_and_names, labels_in, require_names
from boldproof.prepare.masking.regions import require_position
from boldproof.reading.nifti import UNPLACED
from boldproof.results.images import nifti_bytes
from boldproof.results.tables import write_table
from boldproof.sources.checking.spaces import check_map
from boldproof.standalone.statistic_maps import is_picture, read_picture, read_statistic_map

OUTPUTS = ("probseg.nii.gz", "dseg.nii.gz", "segmentation.json", "clusters.tsv", "segmentation.png")


def segment_image(
    image: Path,
    out: Path,
    mask: Path | None,
    fdr: float,
    df: float | None,
    seed: int,
    atlas: Atlas | None = None,
) -> str:
    """Write the results into `out`, and return a summary of them."""
    _check(image, out, mask, df, atlas)
    picture = is_picture(image)
    read = read_picture(image, mask) if picture else read_statistic_map(image, mask, df)
    space, anatomy = read.space, _read_atlas(atlas, image) if atlas else None
    result = segment_z_map(read.z, space.mask, space.voxel_size, fdr, seed)
    labels = space.unmask(result.labels)
    p_cluster = space.unmask(result.p_cluster)
    clusters = find_clusters(labels, space.background, space.affine, p_cluster)
    record = {"image": image.name, "read_as": read.kind, "fdr": fdr, "seed": seed}
    record |= {"position_known": read.placed, "converged": result.converged, **result.details}

    probseg, dseg, sidecar, table, figure = (out / name for name in OUTPUTS)
    write_whole(probseg, nifti_bytes(space.unmask(result.probability), space))
    write_whole(dseg, nifti_bytes(labels, space))
    write_whole(sidecar, json.dumps(record, indent=2).encode())
    names = [anatomy.name_at((c.x, c.y, c.z)) if anatomy else None for c in clusters]
    rows = (
        {"cluster": k + 1, **asdict(found), "anatomy": names[k]} for k, found in enumerate(clusters)
    )
    write_table(table, ["cluster", *(field.name for field in fields(Cluster)), "anatomy"], rows)
    passing = [name for name, found in zip(names, clusters, strict=True) if name and found.passes]
    with atomic(figure) as partial:
        plot_regions(
            space.background,
            labels,
            space.affine,
            picture=picture,
            placed=read.placed,
            unsure=p_cluster > CLUSTER_ALPHA,
        ).savefig(partial)

    lines = [
        f"Read {image.name} as a {read.kind}.",
        f"Clusters at a false discovery rate of {fdr:g}: {len(clusters)}, "
        f"with {(labels == 1).sum()} positive and {(labels == 2).sum()} negative voxels.",
        f"With a family-wise p_cluster of at most {CLUSTER_ALPHA:g}: "
        f"{sum(cluster.passes for cluster in clusters)}. They come first in {table.name}.",
        *([f"Their peaks: {'; '.join(passing)}."] if passing else []),
        *([] if result.converged else ["Belief propagation did not converge."]),
        *([] if read.placed else [UNPLACED]),
        f"Results are in {out}",
    ]
    return "\n".join(lines)


def _read_atlas(atlas: Atlas, image: Path) -> Anatomy:
    file, names = image_and_names(atlas)
    require_names(atlas, labels_in(file), names)
    require_position(image, file)
    check_map(image, file, None, "put `space-MNI152_` at the start of its name")
    return Anatomy.read(file, names)


def _check(
    image: Path, out: Path, mask: Path | None, df: float | None, atlas: Atlas | None
) -> None:
    if atlas and is_picture(image):
        raise InputError(f"--atlas is for brain maps, and {image} is a picture. Leave it out.")
    if df is not None and not df >= 1:
        raise InputError(f"--df is {df:g}; a t map has at least 1 degree of freedom.")
    if df and is_picture(image):
        raise InputError(f"--df is for t maps, and {image} is a picture. Leave it out.")
    written = {(out / name).resolve() for name in OUTPUTS}
    for path in filter(None, (image, mask, *((atlas.image, atlas.names) if atlas else ()))):
        if path.resolve() in written:
            raise InputError(f"The results would replace {path}. Choose another --out.")
    if (out / "clusters.tsv").exists() and not (out / "segmentation.json").exists():
        raise InputError(f"{out} holds a clusters.tsv from something else. Choose another --out.")
