"""The baseline without an encoder: logistic regression over TF-IDF features, for BIO tags and sentence labels."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline

from beam_aao.evaluation.word_tags import find_words, tag_words
from schemas.labels import SEGMENT_LABELS
from udfs.annotations import Annotation, Segment, Span
from udfs.label_format import LabelledPost
from udfs.sentences import split_sentences

CONTEXT_SIZE = 2


def list_word_features(words: Sequence[re.Match[str]]) -> list[list[str]]:
    """Return each word's features: its neighbours by position, its two bigrams, its suffix and its capitalisation."""
    padded = [""] * CONTEXT_SIZE + [word.group().lower() for word in words] + [""] * CONTEXT_SIZE
    return [
        [
            *(f"{offset}={padded[index + offset]}" for offset in range(-CONTEXT_SIZE, CONTEXT_SIZE + 1)),
            f"left={padded[index - 1]} {padded[index]}",
            f"right={padded[index]} {padded[index + 1]}",
            f"suffix={padded[index][-3:]}",
            f"title={word.group().istitle()}",
        ]
        for index, word in enumerate(words, CONTEXT_SIZE)
    ]


def fit_classifier(vectorizer: TfidfVectorizer, inputs: Sequence[object], labels: Sequence[str], seed: int) -> Pipeline:
    classifier = LogisticRegression(alpha=0.1, solver="saga", tol=0.01, max_iter=1000, random_state=seed)
    return make_pipeline(vectorizer, classifier).fit(inputs, labels)


def decode_spans(words: Sequence[re.Match[str]], tags: Sequence[str], segment_starts: Sequence[int]) -> list[Span]:
    """Convert BIO tags to spans. An I tag that continues no span starts one."""
    spans: list[Span] = []
    for word, tag, previous_tag in zip(words, tags, ["O", *tags], strict=False):
        if tag.startswith("I-") and tag[2:] == previous_tag[2:]:
            spans[-1].end = word.end()
        elif tag != "O":
            spans.append(Span(tag[2:], word.start(), word.end(), bisect_right(segment_starts, word.start()) - 1))
    return spans


class TfidfAnnotator:
    """Predicts spans if `posts` label them, and the sentence tasks that have two or more classes."""

    def __init__(self, posts: Sequence[LabelledPost], seed: int) -> None:
        features, tags = [], []
        for post in posts:
            if "spans" in post.layers:
                words = find_words(post.text)
                features += list_word_features(words)
                tags += tag_words(words, post.annotation)
        self.tagger = fit_classifier(TfidfVectorizer(analyzer=list, min_df=2), features, tags, seed) if tags else None
        self.classifiers = {}
        sentences = [(post.text[item.start : item.end], item) for post in posts for item in post.annotation.segments]
        for task in SEGMENT_LABELS:
            labels = [segment.labels[task] for _, segment in sentences if task in segment.labels]
            if len(set(labels)) > 1:
                texts = [text for text, segment in sentences if task in segment.labels]
                vectorizer = TfidfVectorizer(token_pattern=r"\w+|[?!]", ngram_range=(1, 2))
                self.classifiers[task] = fit_classifier(vectorizer, texts, labels, seed)

    def annotate_text(self, text: str) -> Annotation:
        if not (words := find_words(text)):
            return Annotation()
        segments = [Segment(start, end) for start, end in split_sentences(text)]
        for task, classifier in self.classifiers.items():
            labels = classifier.predict([text[segment.start : segment.end] for segment in segments]).tolist()
            for segment, label in zip(segments, labels, strict=True):
                segment.labels[task] = label
        tags = self.tagger.predict(list_word_features(words)).tolist() if self.tagger else []
        return Annotation(segments=segments, spans=decode_spans(words, tags, [item.start for item in segments]))

    def annotate(self, texts: Sequence[str]) -> list[Annotation]:
        return [self.annotate_text(text) for text in texts]
