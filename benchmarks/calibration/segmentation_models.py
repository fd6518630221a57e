"""Error rates of every kind of model's regions, on the same studies with strong shared noise.

python -m benchmarks.calibration.segmentation_models [--studies N] [--first N] [MODEL ...]
"""

import argparse

from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from benchmarks.calibration.segmentation_workflow import DEFAULT, HEADINGS, Case, cells, judge_study
from benchmarks.markdown import heading

CASE = Case(effect=1.2, shared_noise=0.5)
MODELS = {
    "default": DEFAULT,
    # So heavy that the decoder's output follows the shared noise.
    "heavy": {"kind": "elasticnet", "lambda_max": 100, "n_lambdas": 1},
    "sparse": {"kind": "elasticnet", "l1_ratio": 0.5},
    # Fewer epochs than usual, to save time.
    "mlp": {"kind": "mlp", "max_epochs": 8},
    "cnn": {"kind": "cnn", "max_epochs": 8},
    "svc": {"kind": "benchmarks.calibration.segmentation_models:tuned_svc"},
}


def tuned_svc() -> GridSearchCV:
    return GridSearchCV(SVC(kernel="linear"), {"C": [1e-5, 1e-3, 1e-1]}, cv=3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(MODELS), help=", ".join(MODELS))
    parser.add_argument("--studies", type=int, default=100)
    parser.add_argument("--first", type=int, default=0, help="the first study's number")
    arguments = parser.parse_args()
    models = [MODELS[name] | {"name": name} for name in arguments.models]
    numbers = range(arguments.first, arguments.first + arguments.studies)
    by_model = zip(*(judge_study(CASE, number, models) for number in numbers), strict=True)
    print(heading(f"Model | {HEADINGS}"))
    for name, outcomes in zip(arguments.models, by_model, strict=True):
        print(f"| {name} |", cells(outcomes))


if __name__ == "__main__":
    main()
