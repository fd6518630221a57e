from .page import write_report as write_report
from .plain import answers as answers
