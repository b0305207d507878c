"""The `TextClassifier` estimator."""

from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
lazy from sklearn.metrics import f1_score

from fuzzytext._arrays.labels import align_label_sets
from fuzzytext._arrays.parameters import (
    check_choice,
    check_integer,
    check_real_or_auto,
    make_random_generator,
)
from fuzzytext._arrays.texts import (
    Texts,
    TextsLike,
    iter_text_batches,
    read_single_text,
    read_texts,
)
from fuzzytext._arrays.types import Float64Array, FloatArray
from fuzzytext._base.calibration import (
    concatenate_blocks,
    concatenate_decisions,
    iter_row_blocks,
    make_class_decisions,
)
from fuzzytext._base.estimator import Classifier
from fuzzytext._base.method_names import METHODS
from fuzzytext._base.results import Decisions
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext, make_context, open_context
from fuzzytext._runtime.progress import open_progress_bar
from fuzzytext.features.embedding import EmbedderLike, EmbeddingEstimator
from fuzzytext.features.input_options import check_vectorizer, get_input_options
from fuzzytext.features.vectorizer import Vectorizer
from fuzzytext.text_classifier.calibration import compute_inlier_scores
from fuzzytext.text_classifier.cascade import EmbeddingPredictor
from fuzzytext.text_classifier.character_ngrams import has_short_texts
from fuzzytext.text_classifier.linear_predictor import LinearPredictor
from fuzzytext.text_classifier.model_selection import make_trainers
from fuzzytext.text_classifier.predictor_state import PredictorState
from fuzzytext.text_classifier.protocols import Predictor, TextScores
from fuzzytext.text_classifier.training import FittedModel, train_model
from fuzzytext.text_classifier.training_set import TrainingSet
from fuzzytext.text_classifier.tuning import SELECTION

# With more classes, a multilabel `predict` returns a sparse matrix.
MAX_DENSE_CLASSES = 2000
# A list of up to this many texts is scored as one block, without the streaming overhead.
MAX_UNSTREAMED_TEXTS = 64


class TextClassifier(EmbeddingEstimator, Classifier):
    """Classify raw text, with calibrated probabilities and out-of-scope detection.

    Parameters
    ----------
    method : str or classifier
        "linear", "rocchio", "neighbors", "fuzzy-neighbors", "lvq", "artmap", "rbf" or "profiles".
        "auto" is "linear", unless the corpus is small and "rocchio" or "neighbors" scores higher on
        held-out texts by a significant margin; above 2,000 classes it is "rocchio". A
        scikit-learn classifier is fitted on the vectorizer's output.
    vectorizer : Vectorizer, optional
        By default "linear" builds its own features, "profiles" uses no vectorizer, and the other
        methods use `Vectorizer(weighting="lsc")`.
    embedder : callable, object with `encode`, str or path, optional
        Maps a list of texts to an array, or names a sentence-transformers model. Its scores are
        fused with the method's. Prediction embeds only the texts that the method is unsure of.
    use_class_names : bool
        Whether "auto" and "linear" also train on descriptive labels, such as "card_arrival". This
        applies to short texts with one label each, and with at most 200 examples per class.
    min_confidence : "auto" or float
        `decide` returns "none" below this probability. "auto" sets no threshold. 0 also disables
        the automatic `min_similarity`, so that every text with a known term gets a label.
    min_similarity : "auto" or float
        `decide` returns "none" for a text whose `similarity` is below this threshold. "auto" is
        the value that about 96% of held-out texts reach.
    missing : {"error", "empty"}
    random_state : int
        Seeds the selection of held-out texts.
    n_jobs : int
        The number of threads; -1 is every usable core.
    progress : bool

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    method_ : str
    multilabel_ : bool
    thresholds_ : ndarray of shape (n_classes,)
        For a multilabel model, the probability that each class must reach.
    estimator_, vectorizer_
        The fitted components. The estimator's classes are indices into `classes_`, and its last
        input column represents the terms that are not in the vocabulary. `estimator_` is None for
        "linear" with its own features.
    held_out_scores_ : dict
        The held-out accuracy, or micro-F1, of each method that was evaluated on every fold; empty
        if no text was held out.
    held_out_macro_f1_ : float or None
        The held-out macro-F1 of `method_`, which shows whether small classes are found.
    n_held_out_, n_documents_ : int
    min_similarity_ : float
        The threshold that `min_similarity="auto"` uses.
    """

    state_fields = (
        "classes_",
        "method_",
        "held_out_scores_",
        "held_out_macro_f1_",
        "n_held_out_",
        "n_documents_",
        "min_similarity_",
        "vectorizer_",
        "estimator_",
        "_priors_",
        "_temperature_",
        "_novelty_model_",
        "_multilabel_model_",
        "_embedding_model_",
        "_has_out_of_scope_class_",
        "_linear_model_",
        "_prototypes_",
        "_stop_word_columns_",
    )
    _accepts_texts = True

    def __init__(
        self,
        method: Any = "auto",
        *,
        vectorizer: Vectorizer | None = None,
        embedder: EmbedderLike | None = None,
        use_class_names: bool = True,
        min_confidence: float | str = "auto",
        min_similarity: float | str = "auto",
        missing: str = "error",
        random_state: int | None = 0,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> None:
        self.method = method
        self.vectorizer = vectorizer
        self.embedder = embedder
        self.use_class_names = use_class_names
        self.min_confidence = min_confidence
        self.min_similarity = min_similarity
        self.missing = missing
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(
        self,
        texts: TextsLike,
        labels: Any,
        sample_weight: ArrayLike | None = None,
        out_of_scope: TextsLike | None = None,
    ) -> Self:
        """Select and calibrate the method on held-out texts, then train it on all texts.

        `labels` has one label or one list of labels per text, or is an indicator matrix.
        `sample_weight` has each text's relative weight; a text of weight 0 is ignored.
        `out_of_scope` holds examples of texts for which `decide` should return "none".
        """
        self._reset_state()
        self._check_parameters()
        context, rng = make_context(self.n_jobs), make_random_generator(self.random_state)
        data = self._read_training_set(texts, labels, sample_weight, out_of_scope, context)
        embeddings = None
        if embedder := self._fit_embedder(data.texts.take(np.arange(data.example_count))):
            with open_context(self.n_jobs, self.progress, "Embedding") as embedding_context:
                embeddings = data.embed_texts(embedder, embedding_context)
        work = data.texts.count_code_units() * max(len(self.classes_), _core.panel_lanes)
        if work < SELECTION.min_parallel_work and self.method in ("auto", "linear"):
            context = make_context(1)
        with open_progress_bar(self.progress, "Training") as progress_callback:
            trainers = make_trainers(
                self.method, self.vectorizer, data, rng, context, has_embedder=bool(embedder)
            )
            model = train_model(trainers, data, embeddings, rng, context, progress_callback)
        self._store_model(model, data)
        return self

    def predict(self, texts: TextsLike) -> Any:
        """Return the most probable class of each text. Unlike `decide`, this never abstains.

        A multilabel model returns an indicator matrix, which is sparse above 2,000 classes.
        """
        self._check_fitted("estimator_")
        if multilabel_model := self._multilabel_model_:
            indicators = (
                multilabel_model.select_labels(probabilities).astype(np.int8)
                for probabilities, _ in self._iter_predictions(texts)
            )
            if len(self.classes_) > MAX_DENSE_CLASSES:
                return sparse.vstack(list(map(sparse.csr_array, indicators)), format="csr")
            return np.concatenate(list(indicators))
        predictor = self._predictor
        needs_only_scores = not (self._embedding_model_ or self._has_out_of_scope_class_)
        if isinstance(predictor, LinearPredictor) and needs_only_scores:
            majority_class = self._get_cached("majority_class", lambda: int(self._priors_.argmax()))
            class_indices = [
                _core.find_best_classes(
                    predictor.compute_class_scores(block, context), majority_class
                )
                for block, context in self._split_texts(texts)
            ]
            return self.classes_[concatenate_blocks(class_indices)]
        return self._get_classes(
            [probabilities.argmax(axis=1) for probabilities, _ in self._iter_predictions(texts)]
        )

    def predict_proba(self, texts: TextsLike) -> FloatArray:
        """Return calibrated probabilities; for a text with no known term, the class priors."""
        return concatenate_blocks(
            [probabilities for probabilities, _ in self._iter_predictions(texts)]
        )

    def decide(self, texts: TextsLike) -> Decisions:
        """Return each text's label, confidence and status: "clear", "between" or "none"."""
        self._check_fitted("estimator_")
        min_confidence, min_similarity = self._check_thresholds()
        if min_similarity is None:
            min_similarity = 0 if min_confidence == 0 else self.min_similarity_
        decide_block = (
            self._multilabel_model_.decide if self._multilabel_model_ else make_class_decisions
        )
        decisions = []
        for probabilities, result in self._iter_predictions(texts):
            inlier_scores = self._compute_inlier_scores(result)
            is_out_of_scope = (
                inlier_scores < min_similarity if min_similarity else inlier_scores == 0
            )
            decisions.append(
                decide_block(self.classes_, probabilities, is_out_of_scope, min_confidence or 0)
            )
        return concatenate_decisions(decisions)

    def similarity(self, texts: TextsLike) -> FloatArray:
        """Return each text's similarity to the training texts, on the scale of `min_similarity`."""
        return np.concatenate(
            [self._compute_inlier_scores(result) for _, result in self._iter_predictions(texts)]
        )

    def score(self, texts: TextsLike, labels: Any, sample_weight: Any = None) -> float:
        """Return the accuracy, or the micro-F1 for a multilabel model."""
        if not self.multilabel_:
            return float(super().score(texts, labels, sample_weight))
        y_pred: Any = sparse.csr_array(self.predict(texts))
        y_true = align_label_sets(labels, y_pred.shape[0], self.classes_).astype(np.int8)
        y_pred.resize(y_true.shape)
        return float(
            f1_score(y_true, y_pred, average="micro", sample_weight=sample_weight, zero_division=0)
        )

    def explain(self, text: str, label: Any = None, k: int = 10) -> list[tuple[str, float]]:
        """Return the `k` terms that contribute most to `label`, by default the best class.

        With an embedder, these explain only the lexical part of the score.
        """
        self._check_fitted("estimator_")
        check_integer("k", k, 1)
        document = read_single_text(text, *self._get_input_options())
        if label is None:
            class_index = int(self.predict_proba(document).argmax())
        elif label in (classes := self.classes_.tolist()):
            class_index = classes.index(label)
        else:
            raise ValueError(f"label must be one of classes_; got {label!r}")
        if self._priors_[class_index] == 0:
            return []
        terms, contributions = self._predictor.compute_contributions(
            document, class_index, make_context(self.n_jobs)
        )
        n_terms = min(k, np.count_nonzero(contributions > 0))
        top_indices = np.argsort(-contributions, kind="stable")[:n_terms]
        return [(terms[i], float(contributions[i])) for i in top_indices]

    @property
    def multilabel_(self) -> bool:
        self._check_fitted("estimator_")
        return self._multilabel_model_ is not None

    @property
    def thresholds_(self) -> Float64Array:
        self._check_fitted("estimator_")
        if self._multilabel_model_ is None:
            raise AttributeError("only a model fitted with lists of labels has thresholds_")
        return self._multilabel_model_.thresholds

    def _get_input_options(self) -> tuple[str, str]:
        return get_input_options(self.vectorizer, self.missing)

    def _check_thresholds(self) -> tuple[float | None, float | None]:
        """Return `min_confidence` and `min_similarity`, with None for "auto"."""
        return (
            check_real_or_auto("min_confidence", self.min_confidence),
            check_real_or_auto("min_similarity", self.min_similarity),
        )

    def _check_parameters(self) -> None:
        self._check_thresholds()
        check_vectorizer(self.vectorizer)
        if not hasattr(self.method, "fit"):
            check_choice("method, unless a classifier,", self.method, METHODS)

    def _read_training_set(
        self,
        texts: TextsLike,
        labels: Any,
        sample_weight: ArrayLike | None,
        out_of_scope: TextsLike | None,
        context: ExecutionContext,
    ) -> TrainingSet:
        """Set `classes_`, and return the validated rows to train on."""
        documents = read_texts(texts, *self._get_input_options())
        targets, is_multilabel = self._fit_targets(labels, len(documents), context)
        if len(self.classes_) < 2:
            raise ValueError(
                f"all labels are {self.classes_[0]!r}; give examples of two classes or more"
            )
        data = TrainingSet.from_examples(documents, targets, is_multilabel, sample_weight)
        if out_of_scope is not None:
            try:
                data = data.add_out_of_scope_texts(
                    read_texts(out_of_scope, *self._get_input_options())
                )
            except (TypeError, ValueError) as error:
                error.args = (f"out_of_scope: {error}",)
                raise
        has_default_features = self.method in ("auto", "linear") and self.vectorizer is None
        if self.use_class_names and has_default_features and has_short_texts(documents):
            data = data.add_class_names(self.classes_)
        return data

    def _store_model(self, model: FittedModel, data: TrainingSet) -> None:
        evaluation = model.evaluations[model.method]
        self.method_, self.n_documents_ = model.method, data.example_count
        self.n_held_out_, self.min_similarity_ = model.held_out_count, model.min_similarity
        self.held_out_scores_ = {
            name: item.score for name, item in model.evaluations.items() if self.n_held_out_
        }
        self.held_out_macro_f1_ = evaluation.macro_f1 if self.n_held_out_ else None
        self._priors_ = data.compute_class_weights() / data.example_count
        self._temperature_, self._multilabel_model_ = model.temperature, evaluation.multilabel_model
        self._novelty_model_, self._embedding_model_ = model.novelty_model, model.embedding_model
        self._has_out_of_scope_class_ = data.labels.n_columns > data.class_count
        self._get_cached("predictor", lambda: model.predictor)
        state = PredictorState.from_predictor(model.predictor)
        self.vectorizer_, self._linear_model_ = state.vectorizer, state.linear_model
        self._prototypes_, self._stop_word_columns_ = state.prototypes, state.stop_word_columns
        self.estimator_ = state.estimator

    @property
    def _predictor(self) -> Predictor:
        return self._get_cached("predictor", self._build_predictor)

    def _build_predictor(self) -> Predictor:
        state = PredictorState(
            self.vectorizer_,
            self.estimator_,
            self._linear_model_,
            self._prototypes_,
            self._stop_word_columns_,
        )
        return state.build_predictor(len(self.classes_) + self._has_out_of_scope_class_)

    def _compute_scores(self, texts: Texts, context: ExecutionContext) -> TextScores:
        result = self._predictor.compute_scores(texts, context)
        if (model := self._embedding_model_) is None or (embedder := self.get_embedder()) is None:
            return result
        predictor = self._get_cached("embedding", lambda: EmbeddingPredictor(model, embedder))
        return predictor.refine_scores(texts, result, context)

    def _compute_inlier_scores(self, result: TextScores) -> FloatArray:
        return compute_inlier_scores(
            result, self._novelty_model_, self._temperature_, len(self.classes_)
        )

    def _split_texts(self, texts: TextsLike) -> Iterable[tuple[Texts, ExecutionContext]]:
        """Split `texts` into blocks that bound the score matrix's size, each with a context."""
        if self.progress or type(texts) is not list or len(texts) > MAX_UNSTREAMED_TEXTS:
            return zip(self._iter_text_blocks(texts), repeat(make_context(self.n_jobs)))
        # Counting the usable cores takes as long as scoring one text.
        context = make_context(None if len(texts) == 1 and self.n_jobs == -1 else self.n_jobs)
        return [(read_texts(texts, *self._get_input_options()), context)]

    def _iter_text_blocks(self, texts: TextsLike) -> Iterator[Texts]:
        n_completed = 0
        with open_progress_bar(self.progress, "Classifying") as progress_callback:
            for batch in iter_text_batches(texts, *self._get_input_options()):
                for block in iter_row_blocks(len(batch), len(self.classes_)):
                    yield batch.take(np.arange(block.start, block.stop))
                    if progress_callback:
                        progress_callback(n_completed + block.stop, n_completed + len(batch))
                n_completed += len(batch)

    def _iter_predictions(self, texts: TextsLike) -> Iterator[tuple[FloatArray, TextScores]]:
        """Yield the probabilities and the raw scores of each block of `texts`."""
        self._check_fitted("estimator_")
        for block, context in self._split_texts(texts):
            result = self._compute_scores(block, context)
            scores = result.scores[:, : len(self.classes_)]
            if self._multilabel_model_:
                probabilities = self._multilabel_model_.compute_probabilities(scores)
            else:
                probabilities = self._temperature_.compute_probabilities(scores, result.magnitudes)
            if np.count_nonzero(result.similarities) < len(block):
                probabilities[result.similarities == 0] = self._priors_
            yield probabilities, result

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags
