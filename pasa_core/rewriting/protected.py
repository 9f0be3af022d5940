"""Which words may change. Names, numbers, quotations, code and links may not."""

from collections.abc import Iterator

import regex

Span = tuple[int, int]

_PARAGRAPH = r"(?:[^\n]|\n(?![ \t\r]*\n))"
_PROTECTED = regex.compile(
    "|".join([
        r"^[ \t]*(?P<fence>```|~~~)(?s:.*?)(?:^[ \t]*(?P=fence)|\Z)",
        r"<(?P<tag>pre|code|script|style)\b(?s:.*?)(?:</(?P=tag)>|\Z)",
        r"^(?: {4}|\t| {0,3}>).*",  # indented code, and block quotations
        r"^.*(?:[;{}][ \t\r]*$|\s[-+*/=!<>]?=\s|\w\(.*\):).*",  # a line that looks like code
        rf"`+{_PARAGRAPH}*?`+",
        r"[\"“«][^\"“”„«»]*+(?<=\S)[\"”»](?!\w)",  # a closed quotation, of any number of paragraphs
        rf"[\"“„«]{_PARAGRAPH}*?(?:[\"”“»]|(?=\n[ \t\r]*\n)|\Z)",  # an open one runs to its paragraph's end
        rf"(?<!\w)['‘]{_PARAGRAPH}{{1,2000}}?['’](?!\w)",
        r"\[[^\]\n]{0,300}\](?:\([^)\n]*\))?|<[^>\n]{1,300}>",  # links and tags
    ]),
    regex.MULTILINE,
)  # fmt: skip
# Lower case, and standing free: not part of an address, a path, an identifier, a compound or a contraction.
_PLAIN_WORD = regex.compile(r"(?<=^|[\s(])[a-z]{2,}(?=[.,;:!?)]*(?:\s|$))", regex.MULTILINE)
_NUMBER_WORD = (
    r"(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(?:twen|thir|for|fif|six|seven|eigh|"
    r"nine)t(?:y|ie)|hundred|thousand|\w*illion|dozen|first|second|third|fifth|eighth|ninth|twelfth|quarter)(?:th)?s?"
)
# A unit, or a word such as "over".
_BY_A_NUMBER = regex.compile(rf"(?i)(?<=(?:\d\S*|\b{_NUMBER_WORD})\s)|[a-z]+\s(?:\p{{Sc}}?\d|{_NUMBER_WORD}\b)")
_IN_A_NAME = regex.compile(r"(?<=\p{Lu}\w*\s(?:[a-z]{2,3}\s)?)[a-z]{2,3}\s(?:[a-z]{2,3}\s)?\p{Lu}")
# Numbers in words, small words that decide what a sentence claims, and swearing. They are never taken out or put in.
FIXED = regex.compile(
    rf"{_NUMBER_WORD}|half|halves|"
    r"once|twice|double|triple|both|percent|cent|not?|n?either|never|none|nor|and|or|all|can|could|may|might|must|shall|"
    r"should|will|would|he|she|it|we|you|they|him|her|us|them|me|his|its|our|your|their|my|an?|the|"
    r"is|are|am|was|were|be|been|being|has|have|had|do|does|did|before|after|more|less|most|least|if|unless|only|\w+sel(f|ves)|"
    r"\w*(shit|fuck|bitch)\w*|crap(py)?|piss(ed)?|(god)?damn(ed)?|ass(hole)?|arse|bastard|dick|cunt|whore|slut"
)


def editable_words(text: str) -> Iterator[Span]:
    done = 0
    for start, end in (*(found.span() for found in _PROTECTED.finditer(text)), (len(text), len(text))):
        for word in _PLAIN_WORD.finditer(text, done):
            if word.end() > start:
                break
            at = word.start()
            if not (FIXED.fullmatch(word[0]) or _BY_A_NUMBER.match(text, at) or _IN_A_NAME.match(text, at)):
                yield word.span()
        done = end
