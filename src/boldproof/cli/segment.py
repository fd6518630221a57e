"""`boldproof segment`: the regions of one statistic map or picture."""

from pathlib import Path

import click

from boldproof.cli.terminal import UserPath


@click.command()
@click.argument("image", type=UserPath())
@click.option(
    "--out",
    required=True,
    type=UserPath(file_okay=False),
    help="The folder for the results.",
)
@click.option("--mask", type=UserPath(), help="Segment only where this image is above zero.")
@click.option("--fdr", default=0.05, show_default=True, help="The false discovery rate.")
@click.option(
    "--df",
    type=float,
    help="The degrees of freedom of a t map, unless its header gives them.",
)
@click.option(
    "--seed", default=0, show_default=True, type=click.IntRange(min=0), help="For the null maps."
)
@click.option(
    "--atlas",
    metavar="FILE|NAME",
    help="Name each peak from this image of labels, or from one of nilearn's atlases, such as aal.",
)
@click.option(
    "--atlas-names", type=UserPath(), help="A table with the number and name of each of its labels."
)
def command(
    image: Path,
    out: Path,
    mask: Path | None,
    fdr: float,
    df: float | None,
    seed: int,
    atlas: str | None,
    atlas_names: Path | None,
) -> None:
    """Find the positive and negative regions of a z map, a t map or a picture.

    IMAGE is an unthresholded NIfTI or Analyze map, with zeros or NaNs outside the brain, or a PNG
    or JPEG picture.
    """
    from boldproof.config.atlas import Atlas
    from boldproof.standalone.segment import segment_image

    chosen = Atlas.model_validate(atlas) if atlas else None
    if atlas_names:
        if not (chosen and chosen.image):
            raise click.UsageError("--atlas-names goes with the image that --atlas gives.")
        chosen = Atlas(image=chosen.image, names=atlas_names)
    click.echo(segment_image(image, out, mask, fdr, df, seed, chosen))
