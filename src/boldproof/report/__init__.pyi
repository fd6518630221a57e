from .brief import Brief as Brief
from .map_figures import save_map as save_map
from .page import write_report as write_report
from .saved_answers import answers as answers
