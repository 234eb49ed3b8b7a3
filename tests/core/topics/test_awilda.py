import io
from concurrent.futures import ThreadPoolExecutor

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coawilda.persistence.snapshot import digest, read_snapshot, write_snapshot
from coawilda.topics import journal, window
from coawilda.topics.awilda import Awilda, Document
from coawilda.topics.config import TopicConfig
from coawilda.topics.episodes import Episode
from coawilda.topics.schedule import FIRST_FIT

SMALL = TopicConfig(count=8, max_words=2_000, memory=100)


def feed(awilda, documents, first=0):
    """The latest topics of every row that was returned."""
    thetas = {}
    for row, terms in enumerate(documents, first):
        thetas.update(awilda.add(Document(row, f"item{row}", terms, 1_000.0 + row, 2 * row)))
    return thetas


def fed(documents, config=None, seed=0):
    awilda = Awilda(config or TopicConfig(), seed)
    feed(awilda, documents)
    return awilda


def through_a_file(awilda):
    file = io.BytesIO()
    write_snapshot(file, {"topics": awilda.state()})
    restored = Awilda(awilda.config)
    restored.restore(read_snapshot(file)["topics"])
    return restored


def subject_of(awilda, topic):
    return awilda.words(topic, 1)[0][0]


def test_documents_wait_for_the_first_fit(texts):
    awilda, documents = Awilda(TopicConfig()), texts("ab", FIRST_FIT + 1)
    assert feed(awilda, documents[: FIRST_FIT - 1]) == {}
    assert (awilda.status().fitted, awilda.describe(), awilda.words(0, 5), awilda.curve()) == (False, [], [], [])
    thetas = feed(awilda, documents[-2:-1], FIRST_FIT - 1)
    assert list(thetas) == list(range(FIRST_FIT))
    assert all(theta.dtype == np.float32 and theta.sum() == pytest.approx(1) for theta in thetas.values())
    assert list(feed(awilda, documents[-1:], FIRST_FIT)) == [FIRST_FIT]


def test_an_empty_text_has_even_topics_and_teaches_nothing(texts):
    awilda = fed(texts("ab", 20))
    before = digest(awilda.state())
    assert feed(awilda, [[]], 20)[20] == pytest.approx(np.full(20, 1 / 20))
    assert digest(awilda.state()) == before


def test_topics_find_the_subjects(texts):
    awilda, documents = Awilda(TopicConfig()), texts("abcde", 400)
    thetas = feed(awilda, documents)
    assert [subject_of(awilda, thetas[row].argmax()) for row in range(400)] == [terms[0][0] for terms in documents]
    assert sum(topic.share for topic in awilda.describe()) == pytest.approx(1)


@pytest.mark.parametrize("place", [70, 250, 260, 505, 1_300])  # some just before a refresh, and some just after
def test_a_shift_is_reported_once_and_explained(texts, place):
    documents = texts("abc", place) + texts("cx", 400)
    awilda = fed(documents)
    [episode] = awilda.episodes
    assert place < episode.document <= place + 100
    assert (episode.kind, episode.time, episode.position) == ("text", 999 + episode.document, 2 * episode.document - 2)
    assert episode.began_document == pytest.approx(place + 1, abs=10)
    assert episode.began_time == 999 + episode.began_document
    assert (episode.retrained, episode.retrained_on) == (("topic model", "detection model"), episode.size_after)
    assert all(change.after > change.before for change in episode.rising_words + episode.rising_topics)
    assert all(change.after < change.before for change in episode.falling_words + episode.falling_topics)
    assert episode.rising_words[0].word[0] == subject_of(awilda, episode.rising_topics[0].topic) == "x"
    assert episode.falling_words[0].word[0] in "ab"
    for examples, subjects in ((episode.examples_before, "ab"), (episode.examples_after, "x")):
        assert documents[int(examples[0].removeprefix("item"))][0][0] in subjects


def test_a_shift_that_leaves_the_likelihood_alone_is_found_by_the_topics(texts):
    [episode] = fed(texts("abcd", 600) + texts("a", 200)).episodes
    assert episode.detector.startswith("topic")
    assert episode.mean_after > episode.mean_before


def test_unknown_words_count_against_a_document(texts):
    [episode] = fed(texts("ab", 300) + texts("ab", 100, seed=1, rare=10)).episodes
    assert episode.detector == "likelihood"
    assert episode.mean_after < episode.mean_before


@pytest.mark.parametrize(("length", "rare"), [(30, 0), (2, 1), (30, 20)])
def test_a_steady_stream_raises_no_alarm_even_as_its_vocabulary_is_pruned(texts, length, rare):
    status = fed(texts("abcdef", 3_000, length=length, rare=rare), SMALL).status()
    assert (status.documents, status.drifts) == (3_000, 0)
    assert status.vocabulary <= SMALL.max_words


def test_the_detection_model_is_frozen(texts):
    probe = texts("a", 1, seed=1, rare=3)
    awilda = fed([*texts("ab", 1_100, rare=3), *probe, *texts("ab", 600, seed=2, rare=3), *probe], SMALL)
    first, second = (point for point in awilda.curve() if point.document in (1_101, 1_702))
    assert first.log_likelihood_per_word == second.log_likelihood_per_word


def test_topics_keep_their_meaning_through_drifts_and_new_subjects_get_their_own(texts):
    awilda = fed(texts("abc", 300))
    meanings = {topic.topic: subject_of(awilda, topic.topic) for topic in awilda.describe() if topic.share > 0.1}
    assert set(meanings.values()) == set("abc")
    thetas = feed(awilda, texts("x", 300) + texts("y", 300), 300)
    assert len(awilda.episodes) == 2
    assert {topic: subject_of(awilda, topic) for topic in meanings} == meanings
    for row, subject in ((550, "x"), (850, "y")):
        assert thetas[row][list(meanings)].sum() < 0.05
        assert subject_of(awilda, thetas[row].argmax()) == subject


def test_an_early_drift_does_not_stop_the_refits_on_everything(texts):
    awilda = fed(texts("ab", 150) + texts("x", 362))
    watched = awilda.status().window
    assert len(feed(awilda, texts("x", 1), 512)) == 513
    assert (awilda.status().drifts, awilda.status().window) == (1, watched + 1)


def test_without_adaptation_it_is_the_same_model_until_a_drift_and_ignores_that(texts):
    adaptive, plain = Awilda(TopicConfig()), Awilda(TopicConfig(adaptive=False))
    np.testing.assert_equal(feed(adaptive, texts("abc", 1_100)), feed(plain, texts("abc", 1_100)))
    for row, terms in enumerate(texts("x", 200), 1_100):
        assert list(feed(plain, [terms], row)) == [row]
        assert plain.pending_work is None
    assert (plain.episodes, plain.status().detectors) == ([], ())


def test_forgotten_items_are_never_returned_or_shown(texts):
    awilda = fed(texts("ab", 100) + texts("x", 50))
    [episode] = awilda.episodes
    gone = [int(item_id.removeprefix("item")) for item_id in episode.examples_before + episode.examples_after]
    awilda = through_a_file(awilda)
    awilda.forget([*gone, 149])
    assert awilda.episodes[0].examples_before == awilda.episodes[0].examples_after == ()
    assert not any(f"'item{row}'" in repr(awilda.state()) for row in gone)
    returned = feed(awilda, texts("x", 100, seed=1), 150)
    assert 148 in returned
    assert returned.keys().isdisjoint([*gone, 149])


def test_an_item_gets_the_topics_of_its_latest_text(texts):
    awilda = fed(texts("a", 1) + texts("ab", 62))
    feed(awilda, texts("b", 1), first=0)
    assert awilda.pending_work
    [theta] = [theta for row, theta in awilda.add(Document(64, "next", ["a1"], 0, 0)) if row == 0]
    assert subject_of(awilda, theta.argmax()) == "b"


def test_pending_work_can_run_in_threads_and_leaves_no_trace(texts):
    eager, lazy = Awilda(SMALL), Awilda(SMALL)
    with ThreadPoolExecutor(2) as pool:
        for row, terms in enumerate(texts("ab", 100) + texts("x", 100)):
            np.testing.assert_equal(feed(eager, [terms], row), feed(lazy, [terms], row))
            if work := eager.pending_work:
                runs = [pool.submit(work), pool.submit(work)]
                assert digest(eager.state()) == digest(lazy.state())
                assert [run.result() for run in runs] == [None, None]
                assert eager.pending_work is None
                assert digest(eager.state()) == digest(lazy.state())
    assert eager.status().drifts == 1


@settings(derandomize=True, deadline=None, database=None, max_examples=15)
@given(seed=st.integers(0, 99), stops=st.sets(st.integers(0, 299), max_size=5), adaptive=st.booleans())
def test_saving_and_reading_at_any_point_change_nothing(texts, seed, stops, adaptive):
    config = SMALL.model_copy(update={"adaptive": adaptive})
    steady, interrupted = Awilda(config), Awilda(config)
    for row, terms in enumerate(texts("ab", 150, seed, rare=20) + texts("xy", 150, seed, rare=20)):
        if row in stops or interrupted.pending_work:
            interrupted = through_a_file(interrupted)
            interrupted.describe()
        np.testing.assert_equal(feed(interrupted, [terms], row % 120), feed(steady, [terms], row % 120))
        for awilda in (steady, interrupted):
            awilda.forget([row * seed % 120])
    assert digest(interrupted.state()) == digest(steady.state())
    assert (interrupted.episodes, interrupted.describe()) == (steady.episodes, steady.describe())
    assert steady.status().drifts == adaptive


def test_the_seed_matters_and_warming_up_does_not(texts):
    warmed = Awilda(SMALL, 1)
    warmed.warm_up()
    feed(warmed, texts("abc", 50))
    digests = [digest(fed(texts("abc", 50), SMALL, seed).state()) for seed in (1, 2)]
    assert digest(warmed.state()) == digests[0] != digests[1]


@pytest.mark.parametrize("count", [2, 200])
def test_extreme_documents_give_proper_topics(count):
    all_new = [[f"w{row}-{word}" for word in range(5_000)] for row in range(140)]
    documents = [["same"]] * 40 + [["same"] * 5_000] * 40 + all_new + [[f"lone{row}"] for row in range(40)]
    awilda = Awilda(TopicConfig(count=count, max_words=2_000))
    thetas = np.array(list(feed(awilda, documents).values()))
    assert thetas.sum(axis=1) == pytest.approx(np.ones(len(documents)), abs=1e-4)
    assert thetas.min() > 0
    assert b"null" not in msgspec.json.encode([awilda.curve(), awilda.describe(), awilda.episodes])  # as NaN would be


def test_what_is_kept_is_bounded(texts, monkeypatch):
    monkeypatch.setattr(journal, "MAX_EPISODES", 2)
    monkeypatch.setattr(journal, "MAX_POINTS", 30)
    monkeypatch.setattr(window, "MAX_DOCUMENTS", 60)
    awilda = fed([terms for subject in "abcde" for terms in texts(subject, 150)])
    assert (awilda.status().drifts, len(awilda.episodes), len(awilda.curve())) == (4, 2, 30)
    assert len(awilda.state()["window"]["current"]) == 60


def test_a_cut_may_lie_before_the_oldest_document_kept(texts, monkeypatch):
    awilda = fed(texts("ab", 300))
    monkeypatch.setattr(window, "MAX_DOCUMENTS", 3)
    feed(awilda, texts("x", 30), 300)
    assert awilda.episodes[0].size_after > awilda.episodes[0].retrained_on == 3


def test_an_episode_of_behaviour_needs_no_text_fields():
    sides = {"size_before": 90, "size_after": 10, "mean_before": 0.5, "mean_after": 0.1}
    episode = Episode(kind="behaviour", time=0, position=1, detector="dcg", **sides)
    assert msgspec.json.decode(msgspec.json.encode(episode), type=Episode) == episode
