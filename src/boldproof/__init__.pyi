from .results.folder import open_results as open_results
from .sweeping import sweep as sweep
