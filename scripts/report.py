"""Draw the page."""

from boldproof.jobs.running import main
from boldproof.stages import report

main(report.run)
