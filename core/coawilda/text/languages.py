"""The languages that can be stemmed, and the choice of a stemmer for a word."""

import unicodedata

import Stemmer

from coawilda.errors import InputError

NO_LANGUAGE = "none"

# By the first word of a letter's Unicode name. The first language of each script is its default.
_SCRIPTS = {
    "CYRILLIC": ("russian", "serbian"),
    "GREEK": ("greek",),
    "ARABIC": ("arabic", "persian"),
    "DEVANAGARI": ("hindi", "nepali"),
    "ARMENIAN": ("armenian",),
    "TAMIL": ("tamil",),
}


def known_language(name: str) -> str:
    """`name` as Snowball spells it. Raises InputError if there is no such language."""
    languages = [*Stemmer.algorithms(), NO_LANGUAGE]
    language = name.strip().lower()
    if language not in languages:
        raise InputError(f"unknown language {name!r}; choose one of: {', '.join(languages)}")
    return language


class ScriptStemmer:
    """Stems by the rules of `language`, or of the commonest language of a word's script if that is another.

    A stem depends on the word alone, and never on the text around it. The language of a short text cannot be told
    reliably, and names such as "Docker" must give one term in every language.
    """

    def __init__(self, language: str) -> None:
        chosen = {script: language if language in known else known[0] for script, known in _SCRIPTS.items()}
        self._by_script = {script: Stemmer.Stemmer(name, 0) for script, name in chosen.items()}
        self._own = Stemmer.Stemmer(language, 0)

    def __call__(self, word: str) -> str:
        script = unicodedata.name(word[0], "").partition(" ")[0]
        stem: str = self._by_script.get(script, self._own).stemWord(word)
        return stem or word
