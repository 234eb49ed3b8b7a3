"""Finds the stop words of a text in whichever languages it is written."""

from collections.abc import Collection

from coawilda.text.function_words import FUNCTION_WORDS, HOMOGRAPHS
from coawilda.text.languages import NO_LANGUAGE

_LISTS = {language: frozenset(words.split()) for language, words in FUNCTION_WORDS.items()}
_TELLING = frozenset().union(*_LISTS.values()) - frozenset(HOMOGRAPHS.split())
# A text counts as written in a further language if it has this many of its function words, and this share of as many
# as it has of its main language. Fewer are more likely to be parts of names.
_FEWEST_OF_ANOTHER, _LEAST_SHARE = 2, 0.25


class StopWords:
    """Tells a text's languages by its function words, so that "die" goes from German and stays in "Die Hard".

    Those of the catalogue's `own` language are stop words in every text, and that language wins ties.
    """

    def __init__(self, language: str) -> None:
        self.own = _LISTS.get(language, frozenset())
        self._telling = frozenset() if language == NO_LANGUAGE else _TELLING - self.own
        self._lists = [self.own, *_LISTS.values()]

    def foreign(self, words: Collection[str]) -> frozenset[str]:
        """The further stop words for a text with these words, which must be in lower case."""
        stop_words: frozenset[str] = frozenset()
        if not (unexplained := self._telling.intersection(words)):
            return stop_words
        unexplained |= self.own.intersection(words)
        needed = 1.0
        while unexplained - self.own:
            likeliest = max(self._lists, key=lambda listed: len(unexplained & listed))
            found = len(unexplained & likeliest)
            if found < needed:
                break
            stop_words, unexplained = stop_words | (likeliest - self.own), unexplained - likeliest
            needed = max(needed, _FEWEST_OF_ANOTHER, _LEAST_SHARE * found)
        return stop_words
