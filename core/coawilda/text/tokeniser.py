"""One tokeniser for every script."""

import unicodedata
from collections.abc import Callable, Iterator
from itertools import chain, compress, filterfalse, pairwise

import regex

from coawilda.text.languages import NO_LANGUAGE, ScriptStemmer, known_language
from coawilda.text.markup import plain_text
from coawilda.text.stop_words import StopWords

MAX_MARKUP_CHARACTERS = 200_000
MAX_CHARACTERS = 12_000
MAX_TERMS = 1_000
MAX_WORD_LENGTH = 48
_MAX_CACHED = 100_000


_UNSPACED = r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&[\p{L}\p{Nl}]]"
_SPACED = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
_RUN = regex.compile(rf"((?:{_UNSPACED}\p{{M}}*)+)|((?:{_SPACED}\p{{M}}*)+)", regex.V1)
_CHARACTER = regex.compile(r".\p{M}*")
# Soft hyphens, joiners and the like sit inside words. The zero-width space parts them.
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}--\u200b]", regex.V1)
# Lowers ASCII letters and blanks ASCII punctuation, so that `split` does most of the work at the speed of C.
_FOLD_ASCII = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256)).lower()


class Terms(list[str]):
    """The terms of a text, in order."""

    __slots__ = ("_stems", "_words")

    def __init__(self, words: list[str], stems: list[str]) -> None:
        """A word that is dropped has an empty stem."""
        super().__init__(filter(None, stems))
        del self[MAX_TERMS:]
        self._words, self._stems = words, stems

    @property
    def words(self) -> list[str]:
        """The readable form of each term: the word in the text, in lower case."""
        return list(compress(self._words, self._stems))[:MAX_TERMS]

    def spelling(self, term: str) -> str:
        """The first word that gave `term`. Raises ValueError if none did."""
        return self._words[self._stems.index(term)]


class Tokeniser:
    """Turns text or HTML into stems, in order. Scripts without spaces give overlapping pairs of characters.

    Stop words, bare numbers and single letters are dropped, and only the start of a very long text is read.

    >>> Tokeniser("english")("<p>The brewers are <b>brewing</b> in 東京都</p>")
    ['brewer', 'brew', '東京', '京都']
    >>> Tokeniser("english")("Como usar o Docker para testes").words
    ['usar', 'docker', 'testes']
    """

    def __init__(self, language: str = "english") -> None:
        language = known_language(language)
        self._stemmer = str if language == NO_LANGUAGE else ScriptStemmer(language)
        self._stop_words = StopWords(language)
        self._words, self._stems = _Cache(_words_of), _Cache(self._stem)

    def __call__(self, text: str) -> Terms:
        visible = plain_text(text[:MAX_MARKUP_CHARACTERS])[:MAX_CHARACTERS]
        words = visible.encode(errors="replace").translate(_FOLD_ASCII).decode().split()
        if not visible.isascii():
            words = list(chain.from_iterable(map(self._words.__getitem__, words)))
        if foreign := self._stop_words.foreign(words):
            words = list(filterfalse(foreign.__contains__, words))
        return Terms(words, list(map(self._stems.__getitem__, words)))

    def _stem(self, word: str) -> str:
        is_dropped = word in self._stop_words.own or (word.isascii() and not _is_word(word))
        return "" if is_dropped else self._stemmer(word.casefold())


class _Cache[Value](dict[str, Value]):
    """A function's results for short arguments."""

    def __init__(self, function: Callable[[str], Value]) -> None:
        self._function: Callable[[str], Value] = function

    def __missing__(self, key: str) -> Value:
        value = self._function(key)
        if len(key) <= MAX_WORD_LENGTH:
            if len(self) >= _MAX_CACHED:
                self.clear()
            self[key] = value
        return value


def _words_of(chunk: str) -> tuple[str, ...]:
    return (chunk,) if chunk.isascii() else tuple(_split(chunk))


def _split(text: str) -> Iterator[str]:
    for unspaced, word in _RUN.findall(_normalised(text)):
        if unspaced:
            characters = _CHARACTER.findall(unspaced)
            yield from map("".join, pairwise(characters)) if len(characters) > 1 else characters
        elif _is_word(word):
            yield word


def _is_word(word: str) -> bool:
    single_letter = len(word) == 1 and word.islower()  # a syllable, as in Korean, has no case
    return not (single_letter or len(word) > MAX_WORD_LENGTH or word.isnumeric())


def _normalised(text: str) -> str:
    """One spelling for all the ways to encode or capitalise a word."""
    lowered = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))[:MAX_CHARACTERS].lower()
    return lowered.replace("i\u0307", "i")  # the Turkish İ lowers to an i with a second dot
