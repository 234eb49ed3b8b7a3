"""One tokeniser for every script."""

import unicodedata
from collections.abc import Callable, Iterator
from itertools import chain, filterfalse, islice, pairwise
from typing import TypeVar

import regex

from coawilda.text.languages import NO_LANGUAGE, ScriptStemmer, known_language
from coawilda.text.markup import plain_text
from coawilda.text.stop_words import StopWords

MAX_MARKUP_CHARACTERS = 200_000
MAX_CHARACTERS = 12_000
MAX_TERMS = 1_000
MAX_WORD_LENGTH = 48
_MAX_CACHED = 100_000

Key = TypeVar("Key", str, bytes)
Value = TypeVar("Value")

_UNSPACED = r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&[\p{L}\p{Nl}]]"
_SPACED = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
_RUN = regex.compile(rf"((?:{_UNSPACED}\p{{M}}*)+)|((?:{_SPACED}\p{{M}}*)+)", regex.V1)
_CHARACTER = regex.compile(r".\p{M}*")
# Soft hyphens, joiners and the like sit inside words. The zero-width space parts them.
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}--\u200b]", regex.V1)
# Lowers ASCII letters and blanks ASCII punctuation, so that `split` does most of the work at the speed of C.
_FOLD_ASCII = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256)).lower()


class Terms(list[str]):
    """The terms of a text, in order. `words` has the readable form of each: the word in the text, in lower case."""

    __slots__ = ("words",)

    def __init__(self, words: list[str], stem: Callable[[str], str]) -> None:
        super().__init__(map(stem, words))
        self.words = words

    def spelling(self, term: str) -> str:
        """The first word that gave `term`. Raises ValueError if none did."""
        return self.words[self.index(term)]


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
        stem = str if language == NO_LANGUAGE else ScriptStemmer(language)
        self._stop_words = StopWords(language)
        self._words = _Cache(_words_of)
        self._stems = _Cache(lambda word: stem(word.casefold()))

    def __call__(self, text: str) -> Terms:
        visible = plain_text(text[:MAX_MARKUP_CHARACTERS])[:MAX_CHARACTERS]
        chunks = visible.encode(errors="replace").translate(_FOLD_ASCII).split()
        words = list(chain.from_iterable(map(self._words.__getitem__, chunks)))
        kept = filterfalse(self._stop_words.of(words).__contains__, words)
        return Terms(list(islice(kept, MAX_TERMS)), self._stems.__getitem__)


class _Cache(dict[Key, Value]):
    """A function's results for short arguments."""

    def __init__(self, function: Callable[[Key], Value]) -> None:
        self._function: Callable[[Key], Value] = function

    def __missing__(self, key: Key) -> Value:
        value = self._function(key)
        if len(key) <= MAX_WORD_LENGTH:
            if len(self) >= _MAX_CACHED:
                self.clear()
            self[key] = value
        return value


def _words_of(chunk: bytes) -> tuple[str, ...]:
    text = chunk.decode()
    if text.isascii():
        return (text,) if _is_word(text) else ()
    return tuple(_split(text))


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
