from .api.decoding import decode as decode
from .api.results import Results as Results
from .api.results import open_results as open_results
from .api.running import run as run
from .api.searchlight import SearchLight as SearchLight
from .applying.decoder import load_decoder as load_decoder
from .sweeping import sweep as sweep
