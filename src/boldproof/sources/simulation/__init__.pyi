from .anatomy import truth as truth
from .layout import SPACE as SPACE
from .layout import TASK as TASK
from .layout import simulate as simulate
