"""Draw the page."""

from boldproof.stages import job, report

job.main(report.run)
