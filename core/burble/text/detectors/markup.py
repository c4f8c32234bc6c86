"""Code blocks, spoilers and mentions."""

from burble.text.detectors.detector import Candidate, Detector


def _starts_a_word(candidate: Candidate) -> bool:
    last = candidate.before[-1:]
    return not (last.isascii() and last.isalnum())


DETECTORS = (
    Detector("code block", r"```.*?(?:```|$)|~~~\w* .*? ~~~"),
    Detector("spoiler", r"\|\|.+?\|\|"),
    Detector("mention", r"<(?:@[!&]?|#)\d+>|</[\w -]+:\d+>", kind="mention"),
    Detector("mention of all", r"(?i)@(?:everyone|here|room)\b", kind="mention"),
    Detector(
        "federated id",
        r"[@#!][\w.=/+-]+:[A-Za-z0-9](?:[\w.-]*\w)?(?::\d+)?",
        _starts_a_word,
        kind="mention",
    ),
)
