import unicodedata

import pytest
import Stemmer
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from coawilda.errors import InputError
from coawilda.text import tokeniser
from coawilda.text.function_words import FUNCTION_WORDS, HOMOGRAPHS
from coawilda.text.tokeniser import MAX_TERMS, Tokeniser
from coawilda.topics.config import TopicConfig

words = Tokeniser("none")


@pytest.mark.parametrize(
    ("language", "text", "terms"),
    [
        ("english", "The world's computers aren't RUNNING", "world comput run"),
        ("english", "The world’s computers aren’t “running”", "world comput run"),
        ("english", "3 MP3 players, 1,250.00 each", "mp3 player"),
        ("german", "Die HÄUSER und die Straßen", "haus strass"),
        ("french", "L'histoire des chevaux", "histoir cheval"),
        ("russian", "Книги и КНИГА", "книг книг"),
        ("English ", "walked", "walk"),
        ("english", "", ""),
        ("english", " \n… — 😀", ""),
    ],
)
def test_stems_and_stop_words(language, text, terms):
    assert Tokeniser(language)(text) == terms.split()


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Como a IA vai mudar os bancos, e por que NÃO", "ia mudar bancos"),
        ("Tendências de marketing", "tendências marketing"),
        ("Die Kunst der Fuge", "kunst fuge"),
        ("Tasse mit Henkel", "tasse henkel"),
        ("Sac pour femme", "sac femme"),
        ("Книги для детей", "книги детей"),
        ("Ο καφές της ημέρας", "καφές ημέρας"),
        (
            "The price of tea in China\nO preço do chá na China, para quem compra",
            "price tea china preço chá china compra",
        ),
        ("Die Hard", "die hard"),
        ("MAN CAVE DOOR MAT", "man cave door mat"),
        ("War hat, mint", "war hat mint"),
        ("Google I/O: AI, OS news", "google ai os news"),
        ("The men of Los Angeles", "men los angeles"),
    ],
)
def test_stop_words_are_those_of_each_texts_own_languages(text, kept):
    assert Tokeniser()(text).words == kept.split()


def test_a_word_gives_one_term_whatever_language_surrounds_it():
    tokenise = Tokeniser()
    assert tokenise("The Docker containers") == tokenise("Os Docker containers para você") == ["docker", "contain"]
    assert tokenise("Книги") == tokenise("a книга") == ["книг"]


def test_the_catalogues_own_language_needs_no_evidence():
    assert Tokeniser("german")("Die Kunst") == ["kunst"]


def test_homographs_are_function_words():
    assert set(HOMOGRAPHS.split()) <= set(" ".join(FUNCTION_WORDS.values()).split())


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("北京大学，人", "北京 京大 大学 人"),
        ("新型iPhoneを発表", "新型 iphone を発 発表"),
        ("コーヒー", "コー ーヒ ヒー"),
        ("กินข้าว", "กิน นข้ ข้า าว"),
        ("हिन्दी समाचार।", "हिन्दी समाचार"),
        ("தமிழ் செய்தி", "தமிழ் செய்தி"),
        ("كَتَبَ، שָׁלוֹם", "كَتَبَ שָׁלוֹם"),
        ("서울 물", "서울 물"),
        ("co\u00adoperate\u00a0one\u200btwo", "cooperate one two"),
        ("ＦＵＬＬ ﬁsh İzmir", "full fish izmir"),
        ("broken\ud800half\0nul", "broken half nul"),
    ],
)
def test_every_script(text, terms):
    assert words(text) == unicodedata.normalize("NFKC", terms).split()


def test_composed_and_decomposed_text_agree():
    text = "Crème brûlée à Zürich 한국"
    assert words(unicodedata.normalize("NFD", text)) == words(text) == ["crème", "brûlée", "zürich", "한국"]


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("<p>one</p><p>two<br>three</p>", "one two three"),
        ("title\n<style>p {color: red}</style><script>var x</script><!-- note -->body", "title body"),
        ('<a href="/page" class=link>caf&eacute;</a>', "café"),
        ("<b>W</b>ord <table><td>cell</td><td>mate</td></table>", "word cell mate"),
        ("one<BR>two", "one two"),
        ("<img src=photo.png> caption", "caption"),
        ("fish &amp; chips, cut&copy", "fish chips cut copy"),
        ("see https://example.com/some-page?id=x today", "see today"),
        ("if low < high and left > right", "if low high and left right"),
        ("when low<high then stop", "when low high then stop"),
        ("OIL <SRD> TO BUY <Acme Holdings Ltd> UNIT", "oil srd to buy acme holdings ltd unit"),
        ("the <title> tag and List<String> type", "the title tag and list string type"),
    ],
)
def test_markup_goes_and_plain_text_stays(text, terms):
    assert words(text) == terms.split()


def test_long_texts_are_cut():
    assert len(words("word " * 1_000_000)) == len(words("漢字" * 1_000_000)) == MAX_TERMS
    assert words("x" * 1_000_000) == []
    assert words("top" + "<div>" * 1_000_000 + "bottom") == ["top"]


def test_text_after_an_inline_image_is_read():
    assert words(f'<img src="data:image/png;base64,{"A" * 100_000}"><p>caption</p>') == ["caption"]


def test_the_cache_is_bounded_and_changes_nothing(monkeypatch):
    monkeypatch.setattr(tokeniser, "_MAX_CACHED", 3)
    tokenise, text = Tokeniser("none"), "one two three four five one two"
    assert tokenise(text) == text.split()
    assert len(tokenise._stems) <= 3


def test_terms_remember_their_spelling():
    terms = Tokeniser()("Happy Companies, happily merging in 東京都")
    assert [terms.spelling(term) for term in ("compani", "merg", "東京")] == ["companies", "merging", "東京"]


def test_every_snowball_language_works():
    assert set(FUNCTION_WORDS) <= set(Stemmer.algorithms())
    for language in Stemmer.algorithms():
        assert len(Tokeniser(language)("radio taxi")) == 2


def test_an_unknown_language_is_refused_with_the_choices():
    with pytest.raises(InputError, match=r"unknown language 'klingon'.*german"):
        Tokeniser("klingon")
    with pytest.raises(ValidationError, match="unknown language 'de'"):
        TopicConfig(language="de")


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.text() | st.sampled_from(["<p>", "</b>", "<b>", "<", "&#", ";", "<frameset>", "<svg>", "\ud800"])))
def test_any_text_gives_clean_terms(pieces):
    for term in words("".join(pieces)):
        assert term.encode().split() == [term.encode()]
