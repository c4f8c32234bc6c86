"""Removes what must never be stored or said, and keeps the rest readable."""

import re

import regex

_ESCAPES = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)?"  # terminal
    r"|\x03(?:\d\d?(?:,\d\d?)?)?"  # IRC colours
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffc\u202a-\u202e\u2066-\u2069]"
)
_INVISIBLE = re.compile(r"[\u00ad\u200b\u2060]|(?<=[ -~])[\u200c-\u200f]+")

_HOST = r"(?<![\w@./-])(?:[a-z0-9-]{1,63}\.){1,8}"
_URL_REST = r"(?:[^\s<>()\u3000-\u9fff\uff00-\uffef]|\([^\s<>()]*\))*(?<![.,;!?'\"])"
# Those that are neither common words nor the endings of file names.
_ENDINGS = (
    r"(?:com|org|net|edu|gov|io|gg|xyz|dev|ai|biz|online|shop|club|chat"
    r"|co\.uk|de|fr|ru|uk|eu|nl|jp|br|tv|ca|au|cn|ch|se|cz|dk|fi|nz|kr|ly)(?![\w-])"
)
_SCHEMES = "mailto|magnet|matrix|xmpp"
_SITE = rf"{_HOST}{_ENDINGS}(?![/:]\w|\.\w)/?"
_LINK = rf"""<?(?:
    (?<![a-z0-9+])[a-z][a-z0-9+]{{1,15}}://
  | (?<![\w.])(?:www\.(?=\w)|(?:{_SCHEMES}):(?=[\w?]))
  | {_HOST}{_ENDINGS}(?!\.\w)
  | {_HOST}(?!(?:conf|old|bak|new|tar|gz|so|py|js|cpp|ts|rs|txt)/)[a-z]{{2,6}}/(?=[\w\#@+])
  | (?<![\w.])(?:\d{{1,3}}\.){{3}}\d{{1,3}}(?::\d+)?/(?=[a-z])
){_URL_REST}>?"""
_MENTION = r"""<(?:@[!&]?|\#)\d+> | </[\w -]{1,100}:\d+> | @(?:everyone|here|room)\b
  | (?<!\w)[@\#!][\w.=/+-]{1,255}:[a-z0-9][\w.-]*(?<!\.)(?::\d+)?"""
_HIDDEN = r"```.*?(?:```|$) | \|\|(?:(?!\|\|).)+\|\|"
_EMAIL = r"(?<![\w.+%-])(?u:[\w.+%-]{1,64}+@[\w-]{1,63}(?:\.[\w-]{1,63})*\.[^\W\d_]{2,})"
_PHONE = r"""(?u:(?<![a-z\d_./=+~])(?<!\d:)(?:
    (?:\+|@(?=\d{8})|00(?=[1-9]\d{0,2}\ ))\d(?:[ .()~]{0,2}\d){7,14}
  | (?:1[ .~])?\d{3}[ .~]\d{3}[ .~]\d{4} | 1[3-9]\d[ ~]\d{4}[ ~]\d{4}
  | (?:\d[ .~]?)?\(\d{2,4}\)[ .~]?\d{3,5}[ .~]\d\d[ ~]?\d\d
  | \(?0[1-9]\d{0,3}\)?(?:[ /~]\d{2,8}){1,4}(?<=[\d ()/~]{11})(?<![ /~]\d\d[/~]\d{4})(?=[^:]|$)
  | 0\d(?:\.\d\d){4} | \d{10,11} | [2-9]\d\d-\d{4}(?<!00)
)(?![a-z\d_]|[.:~]\d))""".replace("~", r"\-‐‑–")  # any dash
_SECRET = r"""-----BEGIN\ [A-Z ]+-----.*?(?:-----END\ [A-Z ]+-----|$)
  | (?<![\w-])(?:sk|pk|rk|ghp|gho|ghs|ghu|github_pat|glpat|xox[a-z]|syt|mct|hf|npm)[_-][\w-]{16,}
  | (?-i:\b(?:AKIA|ASIA)[A-Z0-9]{16}\b\S* | \bAIza[\w-]{30,})
  | (?<![\w-])[\w-]{18,}\.[\w-]{6,}\.[\w-]{20,}
  | (?<![\w+/-])(?-i:(?=[\w+/-]*?\d[a-zA-Z]+\d)(?=[\w+/-]*?[a-z][A-Z])[\w+/-]{24,}=*)
  | (?<![a-z0-9])(?=[a-z]*\d)[a-z0-9]{32,}
  | \b(?:password|passwd|secret|token|api[_-]?key)(?:=|\ =\ |:\ ?(?=\S*\d))\S{6,}"""
_UNWANTED = re.compile(
    rf"""(?![ ]|(?<=[a-z0-9])[a-z0-9])  # none starts within a word, and saying so is faster
    (?:{_HIDDEN}|(?P<detail>{_EMAIL}|{_PHONE}|{_SECRET}|{_SITE})|{_MENTION}|{_LINK})""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL | re.ASCII,  # to which Chinese is a word boundary
)
# A quick test that everything above passes and most messages fail. Its first character comes
# from one class, which the engine skips to at the speed of C.
_SUSPECT = re.compile(
    rf"""[@\#!<|`:=./0-9_A-](?i:
        (?<=[@=]) | (?<=[\#!])\S+:\w | (?<=<)[\#/] | (?<=\|)\| | (?<=`)``
      | (?<=:)(?://|(?<=(?:ord|swd|ret|ken|key|lto|net|rix|mpp):))
      | (?<=\.)(?:{_ENDINGS}|[a-z]{{2,6}}/|(?<=www\.)|[\w-]{{20}})
      | (?<=\d)(?:[\d .()/‐‑–-]{{7}}|[\w+/-]{{11}}|(?<=[\w+/-]{{13}})|/[a-z])
      | (?<=[_-])(?:[\w-]{{16}}|----B) | (?<=A)(?:[KS]IA|Iza)
    )""",
    re.VERBOSE | re.ASCII,
).search
_MASKED_LINK = re.compile(r"\[([^\[\]]{1,300})\]\(<?\w+://[^\s)]+\)")
_AT_NAME = re.compile(r"(?<![\w@])@+(?=[^\W_])")

_CUT = "\ufffc"  # where something was removed
_CUT_DETAIL = "\ufeff"  # the same, for something that a sentence is usually about
_CUTS = f"[{_CUT}{_CUT_DETAIL}]"
_CUT_IN_BRACKETS = re.compile(rf" ?[(\[<] ?{_CUTS} ?[)\]>]")
_SENTENCES = re.compile(r".+?(?:[.!?]+(?= |$)|[。！？]+|$)").findall
_LEADING_CUT = re.compile(rf"^ ?(?:{_CUTS}[ ,:;<>-]*)+")
_TRAILING_CUT = re.compile(rf"([ ,:;<>=–—-]*)({_CUTS})(?:[ ,]*{_CUTS})*([\W_]*)$")
_ANY_CUT = re.compile(_CUTS)
_DANGLING_WORD = re.compile(r"(?<=\S )[a-zà-ÿа-я]{1,3}$")

_COMMAND_OR_HTML = regex.compile(
    r"^(?:[!/\\$%&+=?;>~^,|.#-]+ ?[\p{L}\p{N}]|[!/\\$?.]|\p{L}{1,3}[!$?]\p{L})"
    r"|</?[a-zA-Z][\w-]*(?:[ /][^<>]*)?>|<!--|<[a-zA-Z]+ [^<>]*=|&#?\w+;"
).search


def printable(text: str) -> str:
    """Drop terminal escapes and control characters, except line breaks and tabs."""
    return text if text.isprintable() else _ESCAPES.sub("", text)


def clean(text: str) -> str:
    """One line of speech without links, addresses, secrets, code blocks, spoilers or mentions."""
    if not text.isprintable():
        text = " ".join(_INVISIBLE.sub("", _ESCAPES.sub("", text.replace("\r", " "))).split())
    text = " ".join(text.split()) if "  " in text else text.strip()
    # Closing a gap can put two harmless halves together, so look until nothing changes.
    while _SUSPECT(text) and (shorter := _without_unwanted(text)) != text:
        text = shorter
    return text


def is_safe_to_say(text: str) -> bool:
    """Whether generated text is clean, and cannot be taken for a command or for HTML."""
    return not _COMMAND_OR_HTML(text) and clean(text) == text


def _without_unwanted(text: str) -> str:
    text = _MASKED_LINK.sub(r"\1", text) if "](" in text else text
    text, cuts = _UNWANTED.subn(lambda found: _CUT_DETAIL if found["detail"] else _CUT, text)
    if cuts:
        sentences = _SENTENCES(_CUT_IN_BRACKETS.sub("", text))
        text = " ".join("".join(map(_mend, sentences)).split())
    return _AT_NAME.sub("", text) if "@" in text else text


def _mend(sentence: str) -> str:
    """Keep a sentence that lost only an end. One with a hole in it no longer reads."""
    if not _ANY_CUT.search(sentence):
        return sentence
    sentence = _LEADING_CUT.sub(" ", sentence)
    if end := _TRAILING_CUT.search(sentence):
        separator, cut, punctuation = end.groups()
        body = sentence[: end.start()]
        if not separator.strip() and (cut == _CUT_DETAIL or _DANGLING_WORD.search(body)):
            return ""
        sentence = body + punctuation
    return sentence if any(map(str.isalnum, sentence)) and not _ANY_CUT.search(sentence) else ""
