import pytest

from coawilda.errors import InputError
from coawilda.topics.config import TopicConfig
from coawilda.topics.perplexity import compare_perplexity


def compare(documents):
    return compare_perplexity(map(" ".join, documents), TopicConfig(count=10))


def test_the_models_agree_until_the_drift(texts):
    result = compare(texts("abc", 600) + [[]] * 50 + texts("xy", 400))
    assert (result.trained, result.scored, len(result.awilda.curve)) == (200, 800, 800)
    [drift] = result.drifts
    assert 600 < drift < 650
    alarm = drift - result.trained
    ours, plain = result.awilda, result.online_lda
    assert ours.log_likelihoods[:alarm] == plain.log_likelihoods[:alarm]
    assert ours.log_likelihoods[alarm:] != plain.log_likelihoods[alarm:]
    assert ours.curve[450] > ours.curve[399]
    assert ours.after_drifts == pytest.approx(ours.curve[alarm + 199])


def test_a_document_is_scored_before_it_is_learned(texts):
    novel = ["quite", "novel"] * 10
    first, second = compare([*texts("ab", 200), novel, novel]).online_lda.log_likelihoods[-2:]
    assert first < second - 5


def test_perplexity_is_near_the_number_of_equally_likely_words():
    result = compare([[f"w{(row + word) % 50}" for word in range(50)] * 4 for row in range(300)])
    assert 50 <= result.awilda.overall < 90
    assert (result.drifts, result.awilda.after_drifts) == ([], None)


def test_too_little_text_is_refused(texts):
    with pytest.raises(InputError, match="at least 80 items with text, and there are 79"):
        compare(texts("ab", 79))
