"""Model-labelled intents of a library's help desk, in English and in German."""

import random
from itertools import product

OPENINGS = {
    "en": ["how do I", "can I", "I would like to", "please help me", "is it possible to"],
    "de": ["wie kann ich", "ich möchte", "darf ich", "bitte hilf mir", "ist es möglich"],
}
# For each intent, its verbs and its objects.
PHRASES = {
    "en": {
        "renew": ("renew|extend|keep", "my loan|the borrowed book|this novel longer|a due date"),
        "room": ("reserve|book|cancel", "a study room|the meeting room|a quiet desk|a group space"),
        "fine": ("pay|dispute|check", "my late fee|the overdue fine|a penalty|my open charges"),
        "print": ("print|scan|copy", "my essay|a colour poster|two pages|a document on paper"),
        "card": (
            "replace|block|order",
            "my lost card|a member card|the library pass|a stolen card",
        ),
    },
    "de": {
        "renew": ("verlängern|behalten|erneuern", "die ausleihe|das buch|den roman|meine frist"),
        "room": ("buchen|reservieren|stornieren", "einen raum|den lernplatz|ein zimmer|den tisch"),
        "fine": ("zahlen|prüfen|anfechten", "die gebühr|meine mahnung|das bußgeld|die schulden"),
        "print": ("drucken|scannen|kopieren", "den aufsatz|ein plakat|zwei seiten|das dokument"),
        "card": ("ersetzen|sperren|bestellen", "den ausweis|die karte|den pass|meine lesekarte"),
    },
}
ENDINGS = {
    "en": ["", " today", " online", " before friday", " at the branch", " again", " quickly"],
    "de": ["", " heute", " online", " vor freitag", " am schalter", " nochmal", " schnell"],
}


def make_intents(count_per_class, language="en", seed=0):
    """Return distinct texts and their labels, with the classes interleaved."""
    rng, columns = random.Random(seed), []
    for label, (verbs, objects) in PHRASES[language].items():
        parts = product(OPENINGS[language], verbs.split("|"), objects.split("|"), ENDINGS[language])
        texts = [f"{opening} {verb} {item}{ending}" for opening, verb, item, ending in parts]
        columns.append([(text, label) for text in rng.sample(texts, count_per_class)])
    pairs = [pair for row in zip(*columns, strict=True) for pair in row]
    return [text for text, _ in pairs], [label for _, label in pairs]
