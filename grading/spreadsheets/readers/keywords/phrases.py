"""Sets of phrases, matched against folded text."""

import re
from functools import cached_property

from grading.spreadsheets.readers.cells import fold_text


class Phrases:
    """A comma-separated set of phrases. Matching ignores case, accents and punctuation."""

    def __init__(self, phrases: str) -> None:
        self._phrases = phrases

    @cached_property
    def _folded(self) -> frozenset[str]:
        return frozenset(filter(None, map(fold_text.__wrapped__, self._phrases.split(","))))

    @cached_property
    def _joined(self) -> frozenset[str]:
        return frozenset(phrase.replace(" ", "") for phrase in self._folded)

    @cached_property
    def _chinese_phrases(self) -> tuple[str, ...]:
        """The phrases that match without word boundaries, longest first."""
        chinese = filter(re.compile("[\u3400-\u9fff]").match, self._folded)
        return tuple(sorted(chinese, key=lambda phrase: (-len(phrase), phrase)))

    def __contains__(self, text: str) -> bool:
        """Whether the whole of `text` is one of the phrases, ignoring spaces."""
        return fold_text(text).replace(" ", "") in self._joined

    def occurs_in(self, text: str) -> bool:
        """Whether one of the phrases occurs in `text` as whole words."""
        return self.remove_from(text) != fold_text(text)

    def remove_from(self, text: str) -> str:
        """Return `text`, folded and without the phrases."""
        folded = fold_text(text)
        if not folded.isascii():
            for phrase in self._chinese_phrases:
                folded = folded.replace(phrase, " ")
        words, kept_words = folded.split(), []
        while words:
            length = next((n for n in range(min(len(words), 4), 0, -1) if " ".join(words[:n]) in self._folded), 0)
            if not length:
                kept_words.append(words[0])
            words = words[length or 1 :]
        return " ".join(kept_words)
