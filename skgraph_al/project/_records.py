"""Questions and answers as people see them: with ids and class names."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

from skgraph_al._tables import as_text, fold, some
from skgraph_al.project._catalog import Catalog
from skgraph_al.project._knowledge import Entry
from skgraph_al.project._store import Asked

# Excel saves TRUE and FALSE in its own language.
_WORDS = {
    "yes": "y,yes,true,1,1.0,wahr,vrai,verdadero,vero,waar,verdadeiro",
    "no": "n,no,false,0,0.0,falsch,faux,falso,onwaar",
    "unknown": "?,skip,don't know,don\u2019t know,dont know,unknown,unsure,not sure",
}
_KIND_OF_WORD = {word: kind for kind, words in _WORDS.items() for word in words.split(",")}


class Question(NamedTuple):
    """ "Is the node `id` of the class `label`?" `key` names the question when it is answered."""

    key: str
    id: str
    label: str
    description: str
    fields: dict[str, str]


class Answer(NamedTuple):
    """An entry of the log. `answer` is "yes", "no", "unknown", "exact" or "given"."""

    entry: int
    id: str
    label: str
    answer: str
    expert: str
    at: datetime


def as_questions(catalog: Catalog, asked: list[Asked]) -> list[Question]:
    """Put names and text to stored questions."""
    classes, questions = list(catalog.classes().items()), []
    for each in asked:
        node_id, fields = catalog.describe(each.node)
        questions.append(Question(each.question, node_id, *classes[each.code], fields))
    return questions


def as_answers(catalog: Catalog, entries: list[Entry]) -> list[Answer]:
    """Put names to rows of the log."""
    names = list(catalog.classes())
    return [
        Answer(
            entry,
            catalog.describe(node)[0],
            names[code],
            kind,
            who,
            datetime.fromtimestamp(at, UTC),
        )
        for entry, node, code, kind, who, at, *_ in entries
    ]


def read_answer(value: Any, asked: int, codes: dict[str, int]) -> tuple[int, str]:
    """Return the class and the kind of an answer about the class `asked`.

    Examples
    --------
    >>> codes = {"cat": 0, "dog": 1}
    >>> [read_answer(value, 0, codes) for value in ("Y", False, None, "Dog")]
    [(0, 'yes'), (0, 'no'), (0, 'unknown'), (1, 'exact')]
    """
    word = fold(as_text(value)) or "unknown"
    if kind := _KIND_OF_WORD.get(word if word in codes else word.rstrip(".!")):
        return asked, kind
    if word.startswith("is ") and word not in codes and word[3:] in codes:
        return codes[word[3:]], "exact"
    if word in codes and not _has_clash(codes):
        return codes[word], "exact"
    raise ValueError(f"{some([value])} is not an answer. Write {how_to_answer(codes)}.")


def how_to_answer(codes: dict[str, int]) -> str:
    """Return the answers that a person can write, in words."""
    return "yes, no, ? or " + '"is" and ' * _has_clash(codes) + "the name of a class"


def _has_clash(codes: dict[str, int]) -> bool:
    """Among classes 0, 1 and 2, the answer "1" could be a "yes" or a class."""
    return not _KIND_OF_WORD.keys().isdisjoint(codes)
