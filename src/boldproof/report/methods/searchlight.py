"""How a searchlight's spheres were made, tested and segmented."""

from collections.abc import Iterator

from boldproof.report import searchlight
from boldproof.report.findings import Findings
from boldproof.report.methods.passages import passage


@passage("Searchlight", place=45, otherwise="No searchlight was run.")
def spheres(findings: Findings) -> Iterator[str]:
    if not (sphere := findings.searchlight):
        return
    feature, method = findings.feature, findings.method
    yield (
        f"Decoding was repeated in a sphere of radius {searchlight.radius(findings)} around every "
        f"{feature} of the mask (Kriegeskorte et al., 2006), and each sphere’s score was written "
        f"to its centre. A sphere held up to {sphere.voxels:,} {feature}s, and fewer where the "
        "mask cut it. All spheres had the same folds and permutations. Where one score is given "
        "for a searchlight, it is the mean over all spheres."
    )
    if not (n := len(findings.evidence().null)):
        return
    yield method.best_sphere
    if findings.members:
        has_map = findings.find_map("score")
        yield findings.fill_in(
            method.group_spheres if has_map else method.unaligned_spheres, n=f"{n:,}"
        )
    if findings.details().regions or findings.details(findings.example).regions:
        yield findings.fill_in(method.sphere_regions, rate=f"{findings.fdr:g} over spheres")
        yield searchlight.meaning(findings)
