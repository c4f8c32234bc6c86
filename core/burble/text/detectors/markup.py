"""Code blocks, spoilers and mentions."""

from burble.text.detectors.detector import Candidate, Detector


def _starts_a_word(candidate: Candidate) -> bool:
    last = candidate.before[-1:]
    return not (last.isascii() and last.isalnum())


DETECTORS = (
    Detector("code block", r"```.*?(?:```|$)"),
    Detector("spoiler", r"\|\|.+?\|\|"),
    Detector("mention", r"<(?:@[!&]?|#)\d+>|</[\w -]+:\d+>", addresses=True),
    Detector("mention of all", r"(?i)@(?:everyone|here|room)\b", addresses=True),
    Detector(
        "federated id",
        r"[@#!][\w.=/+-]+:[A-Za-z0-9](?:[\w.-]*\w)?(?::\d+)?",
        _starts_a_word,
        addresses=True,
    ),
)
