"""How a searchlight's spheres were made, tested and segmented."""

from collections.abc import Iterator

from boldproof.report.findings import Findings
from boldproof.report.methods.passages import passage
from boldproof.report.topics import searchlight


@passage("Searchlight", place=26, otherwise="No searchlight was run.")
def spheres(findings: Findings) -> Iterator[str]:
    if sphere := findings.searchlight:
        feature = findings.feature
        yield (
            f"In a searchlight (Kriegeskorte et al., 2006), decoding was done in a sphere of "
            f"radius {searchlight.radius(findings)} around every {feature} of the mask, and each "
            f"sphere’s score was assigned to its centre. A sphere held up to {sphere.voxels:,} "
            f"{feature}s, and fewer at the edge of the mask. All spheres had the same folds and "
            "permutations. Where one score is given for the searchlight, it is the mean over "
            "spheres."
        )


@passage("Statistical inference", place=53.5)
def best_sphere(findings: Findings) -> Iterator[str]:
    if not (findings.searchlight and (n := len(findings.evidence().null))):
        return
    method = findings.method
    yield method.best_sphere
    if findings.members:
        group = method.group_spheres if findings.find_map("score") else method.unaligned_spheres
        yield findings.fill_in(group, n=f"{n:,}")


@passage("Maps and regions", place=61.5)
def sphere_regions(findings: Findings) -> Iterator[str]:
    if findings.searchlight and any(
        findings.details(whose).regions for whose in ("", findings.example)
    ):
        yield findings.fill_in(
            findings.method.sphere_regions, rate=f"{findings.fdr:g} over spheres"
        )
        yield searchlight.meaning(findings)
