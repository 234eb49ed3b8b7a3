"""One tokeniser for every script."""

import unicodedata
from collections.abc import Iterator
from itertools import pairwise

import regex
import Stemmer

from coawilda.text.languages import NO_LANGUAGE, STOP_WORDS, known_language
from coawilda.text.markup import plain_text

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
    """The terms of a text, which remember how that text spelled them."""

    __slots__ = ("_chunks", "_stems")

    def __init__(self, chunks: list[bytes], stems: list[str]) -> None:
        # A chunk seldom holds several terms. Not splitting keeps the cached strings, whose hashes are known.
        super().__init__(" ".join(stems).split() if " " in "".join(stems) else filter(None, stems))
        del self[MAX_TERMS:]
        self._chunks = chunks
        self._stems = stems

    def spelling(self, term: str) -> str:
        """The first word that gave `term`, or failing that the term itself."""
        try:
            chunk = self._chunks[self._stems.index(term)].decode()
        except ValueError:
            return term
        return chunk.lower() if chunk.isalnum() else term


class Tokeniser:
    """Turns text or HTML into stems, in order. Scripts without spaces give overlapping pairs of characters.

    Stop words, bare numbers and single letters are dropped, and only the start of a very long text is read.

    >>> Tokeniser("english")("<p>The brewers are <b>brewing</b> in 東京都</p>")
    ['brewer', 'brew', '東京', '京都']
    """

    def __init__(self, language: str = "english") -> None:
        self._stems = _Stems(known_language(language))

    def __call__(self, text: str) -> Terms:
        visible = plain_text(text[:MAX_MARKUP_CHARACTERS])[:MAX_CHARACTERS]
        chunks = visible.encode(errors="replace").translate(_FOLD_ASCII).split()
        return Terms(chunks, list(map(self._stems.__getitem__, chunks)))


class _Stems(dict[bytes, str]):
    """The terms in each chunk of text, joined by spaces and worked out on first sight."""

    def __init__(self, language: str) -> None:
        self._stop_words = frozenset(_folded(STOP_WORDS.get(language, "")).split())
        self._stem = str if language == NO_LANGUAGE else Stemmer.Stemmer(language, 0).stemWord

    def __missing__(self, chunk: bytes) -> str:
        text = chunk.decode()
        terms = self._word(text) if text.isascii() else " ".join(filter(None, self._split(text)))
        if len(chunk) <= MAX_WORD_LENGTH:
            if len(self) >= _MAX_CACHED:
                self.clear()
            self[chunk] = terms
        return terms

    def _split(self, text: str) -> Iterator[str]:
        for unspaced, word in _RUN.findall(_folded(text)):
            if word:
                yield self._word(word)
            else:
                characters = _CHARACTER.findall(unspaced)
                yield from map("".join, pairwise(characters)) if len(characters) > 1 else characters

    def _word(self, word: str) -> str:
        single_letter = len(word) == 1 and word.islower()  # a syllable, as in Korean, has no case
        if single_letter or len(word) > MAX_WORD_LENGTH or word.isnumeric() or word in self._stop_words:
            return ""
        return self._stem(word) or word


def _folded(text: str) -> str:
    """One spelling for all the ways to encode or capitalise a word."""
    folded = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))[:MAX_CHARACTERS].casefold()
    return folded.replace("i\u0307", "i")  # the Turkish İ folds to an i with a second dot
