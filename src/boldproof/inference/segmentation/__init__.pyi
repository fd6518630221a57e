from .clusters import Cluster as Cluster
from .clusters import find_clusters as find_clusters
from .flipping import fewest_subjects as fewest_subjects
from .flipping import sign_flip_maps as sign_flip_maps
from .rates import fewest_nulls as fewest_nulls
from .regions import Segmentation as Segmentation
from .regions import segment as segment
