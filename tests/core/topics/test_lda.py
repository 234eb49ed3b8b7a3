import numpy as np
import pytest
from scipy.special import digamma
from sklearn.decomposition import LatentDirichletAllocation

from coawilda.topics import lda as lda_module
from coawilda.topics.inference import ALPHA, ETA, exp_digamma
from coawilda.topics.lda import OnlineLda

TOPICS, WORDS, CORPUS, OFFSET, DECAY = 4, 60, 500, 50.0, 0.7
ALL = np.arange(WORDS, dtype=np.int32)


def documents(count):
    rng = np.random.default_rng(0)
    topics = rng.dirichlet(np.full(WORDS, 0.1), TOPICS)
    counts = np.array([rng.multinomial(80, rng.dirichlet(np.full(TOPICS, 0.3)) @ topics) for _ in range(count)])
    return counts, topics


def bag(counts):
    rows = np.flatnonzero(counts).astype(np.int32)
    return rows, counts[rows].astype(np.float32)


@pytest.fixture
def twins():
    """Our model and scikit-learn's with the same topics, and documents drawn from roughly those."""
    counts, topics = documents(100)
    start = (2_000 * topics + 1).astype(np.float32)
    ours = OnlineLda(TOPICS, WORDS)
    ours.assign(ALL, start.T)
    theirs = LatentDirichletAllocation(
        TOPICS,
        doc_topic_prior=ALPHA,
        topic_word_prior=ETA,
        learning_offset=OFFSET,
        learning_decay=DECAY,
        total_samples=CORPUS,
        random_state=0,
    ).partial_fit(counts[:1])
    theirs.components_ = lambdas = start.astype(np.float64) + ETA
    theirs.exp_dirichlet_component_ = np.exp(digamma(lambdas) - digamma(lambdas.sum(axis=1, keepdims=True)))
    theirs.n_batch_iter_ = 1
    return ours, theirs, counts


def test_exp_digamma_agrees_with_scipy():
    x = np.geomspace(0.1, 1e9, 300).astype(np.float32)
    assert [exp_digamma(value) for value in x] == pytest.approx(np.exp(digamma(x.astype(np.float64))), rel=1e-4)


def test_learning_agrees_with_scikit_learn(twins):
    ours, theirs, counts = twins
    errors = []
    for step, document in enumerate(counts, 1):
        expected = theirs.transform([document])[0]
        theirs.partial_fit([document])
        errors.append(abs(ours.learn(*bag(document), WORDS, (OFFSET + step) ** -DECAY, CORPUS) - expected).max())
    assert np.quantile(errors, 0.9) < 0.005
    lambdas = ours.counts(ALL).T + ETA
    assert abs(lambdas - theirs.components_).sum() / lambdas.sum() < 0.01
    assert ours.totals == pytest.approx(ours.counts(ALL).sum(axis=0), rel=1e-5)


def test_the_bound_agrees_with_scikit_learn(twins):
    ours, theirs, counts = twins
    of_the_topics = theirs.score(np.zeros((1, WORDS)))  # its score has a term for the topics, and ours has none
    expected = [(theirs.score([document]) - of_the_topics) / document.sum() for document in counts[:30]]
    errors = abs(np.array([ours.bound(*bag(document), WORDS) for document in counts[:30]]) - expected)
    assert np.median(errors) < 0.001
    assert errors.max() < 0.02  # we stop iterating sooner


def test_unknown_words_lower_the_bound(twins):
    ours, _, counts = twins
    rows, times = bag(counts[0])
    with_unknown = np.append(rows, np.int32(-1)), np.append(times, np.float32(5))
    assert ours.bound(*with_unknown, WORDS) < ours.bound(rows, times, WORDS)


def test_a_step_writes_only_the_rows_of_its_document(twins):
    ours, _, counts = twins
    before = ours.state(WORDS)["table"]
    ours.learn(*bag(counts[0]), WORDS, 0.01, CORPUS)
    assert np.array_equal((ours.state(WORDS)["table"] != before).any(axis=1), counts[0] > 0)


def test_lazy_decay_equals_eager_decay(monkeypatch):
    counts, topics = documents(300)  # enough for the scale to run out several times

    def learned():
        model = OnlineLda(TOPICS, WORDS)
        model.assign(ALL, (2_000 * topics.T).astype(np.float32))
        for document in counts:
            model.learn(*bag(document), WORDS, 0.3, CORPUS)
        return model.counts(ALL)

    lazy = learned()
    monkeypatch.setattr(lda_module, "_LEAST_SCALE", 1.0)
    assert lazy == pytest.approx(learned(), rel=0.01, abs=0.1)
