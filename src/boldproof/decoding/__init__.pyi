from .linear.estimators import ElasticNetClassifier, ElasticNetRegressor
from .linear.path import ElasticNetPath, elastic_net_path
from .networks import CNNClassifier, CNNRegressor, MLPClassifier, MLPRegressor

__all__ = [
    "CNNClassifier",
    "CNNRegressor",
    "ElasticNetClassifier",
    "ElasticNetPath",
    "ElasticNetRegressor",
    "MLPClassifier",
    "MLPRegressor",
    "elastic_net_path",
]
