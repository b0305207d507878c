"""Seeded person records with skewed name frequencies, households, typos and missing values."""

import datetime
import random
from itertools import accumulate

from .name_samples import add_typo

FIELDS = ("given_name", "surname", "birth_date", "street", "city", "postcode", "phone", "email")
#: The probability that a record lacks each field.
MISSING_RATES = (0.02, 0.01, 0.08, 0.05, 0.03, 0.08, 0.3, 0.4)
#: The probability that a repeated record has a typo in each field.
TYPO_RATES = (0.15, 0.15, 0.08, 0.2, 0.08, 0.06, 0.08, 0.08)
#: The relative frequencies of households of 1, 2, 3 and 4 persons, who share surname and address.
HOUSEHOLD_SIZE_WEIGHTS = (70, 20, 6, 4)
#: The relative frequencies of persons with 1, 2, 3, 4 and 5 records in one table.
RECORD_COUNT_WEIGHTS = (70, 18, 7, 3, 2)
#: The fraction of the queries that have a partner among the choices.
OVERLAP_FRACTION = 0.7

_GIVEN_NAMES = (
    "James Mary Michael Maria John Jennifer Robert Linda David Elizabeth William Susan Richard "
    "Jessica Joseph Sarah Thomas Karen Daniel Lisa Wei Fatima Jose Anna Mohammed Priya"
)
_SURNAMES = (
    "Smith Johnson Williams Brown Jones Garcia Miller Davis Rodriguez Martinez Hernandez Lopez "
    "Wilson Anderson Thomas Taylor Moore Jackson Martin Lee Nguyen Patel Kim Chen"
)
_STREET_NAMES = "Main Church Park Oak High Station Mill Maple Lake Hill"
_STREET_TYPES = {"Street": "St", "Road": "Rd", "Avenue": "Ave", "Lane": "Ln", "Drive": "Dr"}
_EMAIL_DOMAINS = ("example.com", "example.org", "example.net", "mail.example", "post.example")
_ONSETS = "b br c ch d f g gr h j k l m n p r s sh st t v w z"
_RIMES = "a e i o u an ar el en er in is ol on or ley man son ton berg ez ski"


def _make_sampler(rng, common_names, name_count, rank_offset):
    """Return a function that draws a name with probability proportional to 1 / (rank + offset).

    Invented names follow the space-separated `common_names`.
    """
    syllables = [onset + rime for onset in _ONSETS.split() for rime in _RIMES.split()]
    names = dict.fromkeys(common_names.split())
    while len(names) < name_count:
        names["".join(rng.choices(syllables, k=rng.choice((2, 2, 3)))).title()] = None
    names = list(names)
    cumulative_weights = list(accumulate(1 / (rank + rank_offset) for rank in range(name_count)))
    return lambda: rng.choices(names, cum_weights=cumulative_weights)[0]


class _Population:
    """The most frequent given name covers 1.5% of the persons, and the surname 0.9%."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self._draw_given_name = _make_sampler(rng, _GIVEN_NAMES, 5_000, 11)
        self._draw_surname = _make_sampler(rng, _SURNAMES, 80_000, 13)
        self._draw_street_name = _make_sampler(rng, _STREET_NAMES, 20_000, 8)
        self._draw_city = _make_sampler(rng, "", 3_000, 3)
        self._first_postcodes = {}

    def _draw_address(self):
        rng, city = self.rng, self._draw_city()
        first_postcode = self._first_postcodes.setdefault(city, rng.randrange(10_000, 99_900))
        street_type = rng.choice(tuple(_STREET_TYPES))
        street = f"{1 + int(rng.expovariate(1 / 80))} {self._draw_street_name()} {street_type}"
        return street, city, str(first_postcode + rng.randrange(40))

    def _draw_phone(self):
        digits = str(self.rng.randrange(2 * 10**9, 10**10))
        return f"{digits[:3]}-{digits[3:6]}-{digits[6:]}"

    def generate_persons(self):
        """Yield the true values of `FIELDS` for an unlimited number of persons."""
        rng, first_day = self.rng, datetime.date(1935, 1, 1).toordinal()
        while True:
            surname, address = self._draw_surname(), self._draw_address()
            for _ in range(rng.choices((1, 2, 3, 4), HOUSEHOLD_SIZE_WEIGHTS)[0]):
                given_name = self._draw_given_name()
                birth_date = datetime.date.fromordinal(first_day + rng.randrange(72 * 365))
                user = rng.choice((f"{given_name}.{surname}", given_name[0] + surname, given_name))
                email = f"{user.lower()}{rng.randrange(1000)}@{rng.choice(_EMAIL_DOMAINS)}"
                yield given_name, surname, str(birth_date), *address, self._draw_phone(), email

    def _change_values(self, person):
        """Return `person` as entered on another occasion: moved, renamed or abbreviated."""
        rng = self.rng
        given_name, surname, birth_date, street, city, postcode, phone, email = person
        if rng.random() < 0.1:
            street, city, postcode = self._draw_address()
        if rng.random() < 0.1:
            phone = self._draw_phone()
        if rng.random() < 0.03:
            surname = self._draw_surname()
        if rng.random() < 0.05:
            given_name = given_name[0]
        if rng.random() < 0.02:
            given_name, surname = surname, given_name
        if rng.random() < 0.3:
            prefix, _, street_type = street.rpartition(" ")
            street = f"{prefix} {_STREET_TYPES[street_type]}"
        return given_name, surname, birth_date, street, city, postcode, phone, email

    def _add_typo(self, value):
        if any(map(str.isalpha, value)):
            return add_typo(value, self.rng)
        index = self.rng.choice([i for i, character in enumerate(value) if character.isdigit()])
        return f"{value[:index]}{self.rng.randrange(10)}{value[index + 1 :]}"

    def make_record(self, person, *, is_repeat):
        draw = self.rng.random
        if is_repeat:
            values = zip(self._change_values(person), TYPO_RATES, strict=True)
            person = [self._add_typo(value) if draw() < rate else value for value, rate in values]
        values = zip(person, MISSING_RATES, strict=True)
        return [None if draw() < rate else value for value, rate in values]

    def make_table(self, rows):
        """Shuffle `rows`, each a person id and a record. Return the columns and the person ids."""
        self.rng.shuffle(rows)
        columns = {name: [record[i] for _, record in rows] for i, name in enumerate(FIELDS)}
        return columns, [person_id for person_id, _ in rows]


def generate_person_table(record_count, seed=0):
    """Return the columns of a table with duplicates, and each row's person id."""
    population, rows = _Population(seed), []
    for person_id, person in enumerate(population.generate_persons()):
        if len(rows) >= record_count:
            break
        for index in range(population.rng.choices((1, 2, 3, 4, 5), RECORD_COUNT_WEIGHTS)[0]):
            rows.append((person_id, population.make_record(person, is_repeat=index > 0)))
    return population.make_table(rows[:record_count])


def generate_person_tables(row_count, seed=0):
    """Return (columns, person ids) for choices and for queries, each with `row_count` persons."""
    population, choices, queries = _Population(seed), [], []
    for person_id, person in enumerate(population.generate_persons()):
        if min(len(choices), len(queries)) >= row_count:
            break
        is_shared = population.rng.random() < OVERLAP_FRACTION / (2 - OVERLAP_FRACTION)
        tables = [choices, queries] if is_shared else [min(choices, queries, key=len)]
        for index, rows in enumerate(tables):
            rows.append((person_id, population.make_record(person, is_repeat=index > 0)))
    return population.make_table(choices[:row_count]), population.make_table(queries[:row_count])
