"""Bag-of-words narrative detectors, with the hyperparameter grids of the paper's appendix."""

from collections.abc import Sequence
from dataclasses import dataclass

from scipy.special import expit
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import SVC, LinearSVC

from beam_aao.detection.datasets import count_class_groups
from beam_aao.detection.preprocessing import extract_terms, normalize_text
from beam_aao.evaluation.splits import assign_groups
from udfs.annotations import Annotation
from udfs.label_format import LabelledPost

VALIDATION_FOLD_COUNT = 9  # one ninth of the 90% that is not tested: the paper's 80/10/10 split
PARAMETER_GRIDS: dict[str, dict[str, list[object]]] = {
    "logistic_regression": {"logisticregression__alpha": [1 / c for c in (1, 0.01, 0.1, 0.2, 2, 10)]},
    "svm": {"svc__kernel": ["linear", "poly", "rbf"]},
}


def create_pipelines() -> dict[str, Pipeline]:
    trigrams = TfidfVectorizer(preprocessor=normalize_text, analyzer="char", ngram_range=(3, 3))
    return {
        "always_narrative": make_pipeline(DummyClassifier(strategy="constant", constant=1)),
        "naive_bayes": make_pipeline(CountVectorizer(analyzer=extract_terms), MultinomialNB()),
        "logistic_regression": make_pipeline(
            TfidfVectorizer(analyzer=extract_terms), LogisticRegression(max_iter=1000)
        ),
        "svm": make_pipeline(TfidfVectorizer(analyzer=extract_terms), SVC(C=2)),
        "svm_trigram": make_pipeline(trigrams, LinearSVC(random_state=0)),
    }


@dataclass(frozen=True)
class ClassicalDetector:
    pipeline: Pipeline

    def annotate(self, texts: Sequence[str]) -> list[Annotation]:
        """An SVM's score is the logistic function of its margin, which is not a calibrated probability."""
        if hasattr(self.pipeline, "decision_function"):
            scores = expit(self.pipeline.decision_function(texts))
        else:
            scores = self.pipeline.predict_proba(texts)[:, 1]
        return [Annotation(score > 0.5, score) for score in scores.tolist()]


def fit_classical_detector(posts: Sequence[LabelledPost], name: str, seed: int) -> ClassicalDetector:
    """Select the hyperparameters by F1 on a grouped validation split of `posts`, then train on all of them."""
    pipeline = create_pipelines()[name]
    texts, labels = [post.text for post in posts], [int(post.annotation.is_narrative) for post in posts]
    if name not in PARAMETER_GRIDS:
        return ClassicalDetector(pipeline.fit(texts, labels))
    splitter = StratifiedGroupKFold(
        min(VALIDATION_FOLD_COUNT, *count_class_groups(posts)), shuffle=True, random_state=seed
    )
    validation_split = next(splitter.split(texts, labels, assign_groups(posts)))
    search = GridSearchCV(pipeline, PARAMETER_GRIDS[name], scoring="f1", cv=[validation_split])
    return ClassicalDetector(search.fit(texts, labels).best_estimator_)
