from .digest import Digest as Digest
from .page import write_report as write_report
from .saved_answers import answers as answers
