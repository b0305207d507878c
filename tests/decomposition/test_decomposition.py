"""LSI, concept decomposition and Poisson NMF, against the references and other libraries."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.linalg import svds
from scipy.special import kl_div
from sklearn.decomposition import NMF, PCA
from sklearn.metrics import normalized_mutual_info_score as nmi
from support.samples import make_topic_texts, make_zipf_rows

import fuzzytext as ft
from fuzzytext import LSI, ConceptDecomposition, PoissonNMF, reference
from fuzzytext._arrays.matrices import as_csr_matrix
from fuzzytext._arrays.points import transpose
from fuzzytext._runtime.context import make_context
from fuzzytext.decomposition.poisson import initialize_factors

TEXTS, TOPICS = make_topic_texts(300, purity=0.5)
COUNT_VECTORIZER = ft.Vectorizer(weighting="nnn").fit(TEXTS)
COUNTS = COUNT_VECTORIZER.transform(TEXTS)
FOR_EACH_DECOMPOSITION = pytest.mark.parametrize(
    "estimator_class", [LSI, ConceptDecomposition, PoissonNMF]
)


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("shape", [(40, 90), (90, 40), (300, 420), (420, 300)])
def test_lsi_matches_the_reference(shape, center, n_jobs):
    X, queries = make_zipf_rows(*shape), make_zipf_rows(9, shape[1], seed=1)
    expected = reference.LSI(6, center=center).fit(X)
    for rows in (X, X.toarray()):
        model = LSI(6, center=center, tol=1e-5, n_jobs=n_jobs).fit(rows)
        assert_allclose(model.singular_values_, expected.singular_values_, rtol=1e-5)
        assert_allclose(model.components_, expected.components_, atol=1e-3)
        assert_allclose(model.transform(queries), expected.transform(queries), atol=5e-3)


@pytest.mark.parametrize("tol", [2e-3, 0.05])
def test_singular_values_match_arpack_within_half_the_tolerance(tol):
    X = ft.Weighting().fit_transform(make_zipf_rows(2500, 3000, entries=30, levels=3))
    expected = svds(X.astype(float), 40, return_singular_vectors=False, rng=0)
    model = LSI(40, tol=tol).fit(X)
    assert_allclose(model.singular_values_, np.sort(expected)[::-1], rtol=tol / 2)
    assert_allclose(model.components_ @ model.components_.T, np.eye(40), atol=1e-4)


@pytest.mark.parametrize("shape", [(200, 30), (1100, 1050)])
def test_centered_lsi_matches_pca(shape):
    X = make_zipf_rows(*shape).toarray().astype(float) + 5
    actual, expected = LSI(4, center=True, tol=1e-5).fit(X), PCA(4, svd_solver="arpack").fit(X)
    assert_allclose(actual.transform(X), expected.transform(X), atol=5e-3)
    assert_allclose(actual.explained_variance_ratio_, expected.explained_variance_ratio_, rtol=1e-4)
    restored = expected.inverse_transform(expected.transform(X))
    assert_allclose(actual.inverse_transform(actual.transform(X)), restored, atol=5e-3)


@pytest.mark.parametrize("n_rows", [250, 900])
@pytest.mark.parametrize("first_row_weight", [1, 300])
@pytest.mark.parametrize("scale", [1, 1e4])
def test_small_singular_values_are_accurate(n_rows, first_row_weight, scale):
    """float32 suffices for a flat spectrum, while one dominant row requires float64."""
    X = ft.Weighting().fit_transform(make_zipf_rows(n_rows, 2000, entries=30, levels=3))
    X = sparse.diags_array(scale * np.r_[first_row_weight, np.ones(n_rows - 1)]) @ X
    expected = np.linalg.svd(X.toarray(), compute_uv=False)[:30]
    assert_allclose(LSI(30).fit(X).singular_values_, expected, rtol=1e-3)


@pytest.mark.usefixtures("isa")
def test_lsi_is_bit_identical_across_thread_counts(n_jobs):
    X = make_zipf_rows(5000, 6000)
    actual, expected = (LSI(20, n_jobs=n).fit(X).components_ for n in (n_jobs, 1))
    assert_array_equal(actual, expected)


def test_centered_lsi_does_not_densify():
    X = sparse.eye_array(100_000, 150_000, format="csr") * (1 / np.arange(1, 150_001))
    assert_allclose(LSI(2, center=True).fit(X).singular_values_, [1, 0.5], rtol=1e-3)


@pytest.mark.parametrize(("shape", "k"), [((127, 40), 1), ((129, 300), 16), ((260, 300), 17)])
def test_n_components_can_split_equal_singular_values(shape, k):
    model = LSI(k, center=True).fit(sparse.eye_array(*shape))
    assert_allclose(model.singular_values_, 1, rtol=1e-5)
    assert_allclose(model.components_ @ model.components_.T, np.eye(k), atol=1e-4)


def test_repeated_singular_values_are_all_found():
    X = sparse.diags_array(np.r_[np.full(40, 3.0), np.linspace(2, 1, 1500)])
    assert_allclose(LSI(40).fit(X).singular_values_, 3, rtol=1e-3)


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("repeat_count", [2, 150])
def test_lsi_warns_if_n_components_exceeds_rank(repeat_count, center):
    X = sparse.vstack([COUNTS[:3]] * repeat_count)
    with pytest.warns(UserWarning, match=f"n_components=5 is above .* giving {3 - center}"):
        model = LSI(5, center=center).fit(X)
    assert model.transform(X).shape[1] == model.n_components_ == 3 - center
    assert len(model.get_feature_names_out()) == len(model.singular_values_) == 3 - center


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("coordinates", ["orthonormal", "least-squares", "projection"])
def test_concept_decomposition_matches_the_reference(coordinates, n_jobs):
    model = ConceptDecomposition(4, coordinates=coordinates, n_init=3, n_jobs=n_jobs).fit(COUNTS)
    means = [COUNTS[topic == TOPICS].mean(axis=0) for topic in np.unique(TOPICS)]
    expected = reference.ConceptDecomposition(4, init=np.array(means), coordinates=coordinates)
    assert_allclose(model.components_, expected.fit(COUNTS).components_, atol=1e-6)
    assert_allclose(model.transform(COUNTS), expected.transform(COUNTS), atol=1e-5)


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("k", [3, 20, 40, 70])
def test_poisson_nmf_matches_the_reference(k, n_jobs):
    X, context = make_zipf_rows(90, 300, entries=100, levels=4), make_context(1)
    model = PoissonNMF(k, init="random", max_iter=6, tol=0, n_jobs=n_jobs).fit(X)
    counts, rng = as_csr_matrix(X, context), np.random.default_rng(0)
    W, H = initialize_factors(counts, transpose(counts, context), k, "random", rng, context)
    expected = reference.PoissonNMF(k, init=(W.values, H.values.T), max_iter=6).fit(X)
    assert_allclose(model.components_, expected.components_, atol=1e-6)
    assert_allclose(model.mixtures_, expected.mixtures_, rtol=1e-3)
    assert model.loss_ == pytest.approx(expected.loss_, rel=1e-5)


@pytest.mark.parametrize("options", [{}, {"max_iter": 1}, {"max_iter": 7, "tol": 0}])
def test_the_loss_is_the_divergence_of_the_factors(options):
    model, counts = PoissonNMF(4, **options).fit(COUNTS), COUNTS.toarray().astype(float)
    training_loss = kl_div(counts, model.inverse_transform(model.mixtures_)).sum()
    transform_loss = kl_div(counts, model.inverse_transform(model.transform(COUNTS))).sum()
    assert model.loss_ == pytest.approx(training_loss, rel=1e-5)
    assert transform_loss <= training_loss * 1.001


def test_poisson_transform_matches_the_reference():
    model, expected = PoissonNMF(4).fit(COUNTS[:250]), reference.PoissonNMF(4, init=(None, None))
    # Rows have 20 words, and updates stop at a relative change of 1e-3.
    expected.components_ = model.components_.astype(float)
    assert_allclose(model.transform(COUNTS[250:]), expected.transform(COUNTS[250:]), atol=0.3)


@pytest.mark.filterwarnings("ignore:Maximum number of iterations")
def test_loss_decreases_and_is_no_worse_than_scikit_learn():
    losses = [PoissonNMF(4, max_iter=n, tol=0).fit(COUNTS).loss_ for n in (1, 2, 5, 20)]
    expected = NMF(4, beta_loss="kullback-leibler", solver="mu", max_iter=20, tol=0, random_state=0)
    assert losses == sorted(losses, reverse=True)
    assert losses[-1] <= expected.fit(COUNTS).reconstruction_err_ ** 2 / 2


@FOR_EACH_DECOMPOSITION
def test_fit_transform_matches_transform_with_empty_rows(estimator_class):
    X = sparse.vstack([COUNTS, 0 * COUNTS[:1]])
    coordinates = estimator_class(4).fit_transform(X)
    assert_array_equal(coordinates, estimator_class(4).fit(X).transform(X))
    assert coordinates[-1].tolist() == [0] * 4


def test_poisson_transform_ignores_unseen_terms():
    model = PoissonNMF(2).fit([[1, 0, 0], [0, 1, 0]])
    assert_allclose(model.transform([[3e11, 0, 1e12]]).sum(), 3e11, rtol=1e-5)


@pytest.mark.parametrize("estimator_class", [ConceptDecomposition, PoissonNMF])
def test_concepts_recover_the_planted_topics(estimator_class):
    assert nmi(TOPICS, estimator_class(4).fit_transform(COUNTS).argmax(axis=1)) > 0.95


@FOR_EACH_DECOMPOSITION
def test_top_terms_are_the_largest_weights(estimator_class):
    model, terms = estimator_class(4).fit(COUNTS), COUNT_VECTORIZER.get_feature_names_out()
    for top_terms, row in zip(model.top_terms(terms, 3), model.components_, strict=True):
        assert top_terms == [(terms[t], row[t]) for t in np.argsort(-row, kind="stable")[:3]]
    with pytest.raises(ValueError, match="terms must name each"):
        model.top_terms(terms[1:])


def test_orthonormal_coordinates_preserve_concept_distances():
    model = ConceptDecomposition(12).fit(COUNTS)
    coordinates = model.transform(model.components_)
    assert_allclose(coordinates @ coordinates.T, model.components_ @ model.components_.T, atol=1e-5)


def test_training_rows_are_transformed_to_their_mixtures():
    model = PoissonNMF(4)
    assert np.abs(model.fit_transform(COUNTS) - model.mixtures_).sum() < 0.02 * COUNTS.sum()
