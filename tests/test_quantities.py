"""Answers are compared with the key by value, and spelling correction never merges different words."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import helpers
from tutor_cli.text.lexicon import parse_word_set
from tutor_cli.text.quantities import align_quantities, has_quantity_conflict, replace_equivalent_quantities
from tutor_cli.text.spelling_correction import correct_spelling

FAULTS = Path(__file__).parent / "fixtures" / "faults"
FAULT_ROWS = [
    json.loads(row) for row in (FAULTS / "numbers-and-spelling.jsonl").read_text("utf-8").splitlines()
]


@pytest.fixture
def get_verdict(parametrized_backends):
    def grade_answer(utterance, key, question="What was it?", **row_fields):
        return helpers.get_verdict(utterance, key, parametrized_backends, question, **row_fields)

    return grade_answer


@pytest.mark.parametrize("row", FAULT_ROWS, ids=lambda row: row["kind"])
def test_reported_row_gets_expected_verdict(row, get_verdict):
    verdict = get_verdict(row["student"], row["answers"][0], row["question"], passage=row["passage"])
    assert verdict == row["expected"]


@pytest.mark.parametrize(
    ("utterance", "key"),
    [
        ("henry the eighth", "Henry VIII"), ("Henry VIII", "Henry the Eighth"), ("elizabeth 1", "Elizabeth I"),
        ("world war two", "World War II"), ("1912", "MCMXII"),
        ("4.30pm", "16:30"), ("half past four", "4:30 p.m."), ("16:00", "4 pm"), ("4 o'clock", "16:00"),
        ("ten past four", "4:10"), ("twenty to six", "17:40"), ("noon", "12 pm"), ("9.30", "9:30"),
        ("nine oh five", "9:05am"), ("7 in the evening", "7:00pm"), ("nine thirty", "09:30"), ("9:30", "9:30"),
        ("negative five", "−5"), ("18 degrees below zero", "-18°C"), ("minus 20 celsius", "-20°C"),
        ("a third", "1/3"), ("1/3", "1/3"), ("two thirds", "2/3"), ("0.75", "three quarters"), ("half", "50%"),
        ("one and three quarters", "1¾"), ("seven tenths", "70%"), ("3 out of 4", "75%"),
        ("seventy percent", "70%"), ("70%", "70%"), ("70", "70 per cent"), ("70%", "0.7"),
        ("2.500.000", "2,500,000"), ("1,5", "1.5"), ("2.5 million", "2 500 000"),
        ("5", "5 km"), ("5", "€5"), ("90 minutes", "an hour and a half"), ("1 hour 30 mins", "90 minutes"),
        ("an hour and a half", "1½ hours"), ("2000 m", "2 km"), ("half a kilometre", "500m"), ("150p", "£1.50"),
        ("three quarters of an hour", "45 minutes"), ("a fortnight", "14 days"), ("18 months", "1.5 years"),
        ("32°F", "0°C"), ("1500 g", "1.5 kg"), ("12 inches", "one foot"), ("60 kph", "60 km/h"),
        ("14 April 1912", "14 April 1912"), ("April 14th, 1912", "14 April 1912"),
        ("pyjamas", "pajamas"), ("airplane", "aeroplane"), ("jewelry", "jewellery"), ("check", "cheque"),
        ("her favorite color", "her favourite colour"), ("mom", "mum"), ("tires", "tyres"),
        ("wit", "wit"), ("ur", "Ur"), ("500 bc", "500 BC"), ("wit a knife", "with a knife"), ("nadya", "Nadia"),
        ("nadai", "Nadia"),
    ],
)  # fmt: skip
def test_equal_value_is_correct(utterance, key, get_verdict):
    assert get_verdict(utterance, key) == "correct"


@pytest.mark.parametrize(
    ("utterance", "key"),
    [
        ("Henry 7", "Henry VIII"), ("Elizabeth I", "Elizabeth II"), ("Elizabeth II", "Elizabeth I"),
        ("Louis XVI", "Louis XIV"), ("Henry VII", "Henry the Eighth"), ("World War I", "World War II"),
        ("4:30 am", "4:30 pm"), ("4:30 am", "16:30"), ("16:30", "4:30 am"), ("midnight", "12 pm"),
        ("18 degrees", "-18 degrees"), ("minus 18", "18"), ("minus 18", "18 degrees"), ("-20°F", "-20°C"),
        ("a quarter", "three quarters"), ("a third", "3"), ("two thirds", "1/3"), ("7%", "0.7"),
        ("2 m", "2 km"), ("2 miles", "2 km"), ("2 kg", "2 km"), ("2000", "2 km"), ("$5", "€5"), ("5 mg", "5 kg"),
        ("90 seconds", "90 minutes"), ("an hour", "an hour and a half"), ("2 days", "2 years"),
        ("14 May 1912", "14 April 1912"),
    ],
)  # fmt: skip
def test_different_value_is_incorrect(utterance, key, get_verdict):
    assert get_verdict(utterance, key) == "incorrect"


@pytest.mark.parametrize(
    ("utterance", "key"),
    [
        ("with", "wit"), ("wit", "with"), ("when", "wen"), ("your", "Ur"), ("you", "U"), ("timber", "timbre"),
        ("Mario", "Maria"), ("Tim", "Tom"), ("Daniela", "Daniel"),
        ("1009", "mix"), ("mix", "1009"), ("I", "1"), ("1", "I"), ("mmm", "3000"), ("11", "Xi"),
    ],
)  # fmt: skip
def test_different_word_is_not_correct(utterance, key, get_verdict):
    assert get_verdict(utterance, key) != "correct"


def test_quantity_in_a_sentence_is_compared_by_value(get_verdict):
    question = "How long did the walk take?"
    assert get_verdict("the walk took 90 minutes", "an hour and a half", question) == "correct"
    assert get_verdict("the walk took 90 seconds", "an hour and a half", question) == "incorrect"


def test_question_supplies_the_unit_of_a_bare_key(get_verdict):
    question = "How many hours did it take?"
    assert get_verdict("120 minutes", "2", question) == "correct"
    assert get_verdict("2 minutes", "2", question) == "incorrect"


def test_quantity_copied_from_the_question_is_not_a_conversion(get_verdict):
    assert get_verdict("3/4", "75%", "What is 3/4 as a percentage?") != "correct"


def test_notation_rejected_by_the_key_is_incorrect(get_verdict):
    assert get_verdict("0.5", "1/2 (do not accept 0.5)") == "incorrect"


def test_number_that_fits_two_options_is_unsure(get_verdict):
    options = ["5 m", "5 km", "50 km"]
    assert get_verdict("5", "5 km", options=options) == "unsure"
    assert get_verdict("5000 m", "5 km", options=options) == "correct"


@pytest.mark.parametrize(
    ("utterance", "key"),
    [
        ("henry i think", "Henry VIII"), ("100, 200 and 300", "100, 200, 300"), ("5-6", "5 to 6"),
        ("8", "8 out of 10"), ("she rested for 2 hours", "she had a day off from the busy mill"),
        ("30 days", "a month"),
    ],
)  # fmt: skip
def test_alternative_interpretation_is_not_a_conflict(utterance, key):
    assert not has_quantity_conflict(utterance, key)


@pytest.mark.parametrize(
    ("utterance", "key"), [("sam and 1", "Sam and I"), ("on monday 1 ran", "On Monday I ran")]
)
def test_pronoun_is_not_a_numeral(utterance, key):
    assert align_quantities(utterance, key) == utterance


def test_british_word_is_not_rewritten_to_its_american_homonym():
    assert correct_spelling("storey", {"story"}) == "storey"
    assert correct_spelling("story", {"storey"}) == "storey"


def test_shorthand_is_expanded_unless_the_lesson_has_the_word():
    assert correct_spelling("wat do u mean", set()) == "what do you mean"
    assert correct_spelling("wat tyler", set(), {"wat", "tyler"}) == "wat tyler"


QUANTITY_TOKENS = parse_word_set(
    "0 1 12 1/0 3/4 4:30 99:99 1.5 -2 , . - minus a an half quarter third 0th and of past to pm noon km m "
    "hour pounds p cents degrees c percent out below zero may henry i viii £ % 1e9"
)
QUANTITY_TEXT = st.lists(
    st.sampled_from(sorted(QUANTITY_TOKENS)),
    max_size=8,
).map(" ".join)


@given(QUANTITY_TEXT, QUANTITY_TEXT)
def test_text_never_conflicts_with_itself_and_alignment_never_raises(utterance, key):
    assert not has_quantity_conflict(key, key)
    assert align_quantities(key, key) == key
    assert isinstance(align_quantities(utterance, key), str)


@given(st.integers(1, 10**6))
def test_metres_equal_kilometres_exactly(metres):
    key = f"{metres // 1000}.{metres % 1000:03} km"
    assert not has_quantity_conflict(f"{metres} m", key)
    assert has_quantity_conflict(f"{metres + 1} m", key)


@pytest.mark.parametrize(
    ("sentence", "key", "utterance", "expected"),
    [
        ("It is 50 kilometres (31 miles) away.", "50 km", "about thirty-one miles", "about 50 kilometres"),
        ("It is 50 kilometres (31 miles) away.", "31 miles", "50km", "31 miles"),
        ("It cost £3, or about $4.", "£3", "4 dollars", "3 pounds"),
        ("It was 20°C (68°F).", "20°C", "68F", "20 degrees c"),
        ("It rose by 2°C (3.6°F).", "2°C", "3.6°F", "2 degrees c"),
        ("It is 2 metres, roughly 6 feet, tall.", "2 metres", "6 feet", "2 metres"),
    ],
)
def test_replace_equivalent_quantities_rewrites_a_restated_quantity(sentence, key, utterance, expected):
    assert replace_equivalent_quantities(utterance, key, ["It ran.", sentence]) == expected


@pytest.mark.parametrize(
    ("sentence", "key", "utterance"),
    [
        ("It is 50 kilometres (31 miles) away.", "50 km", "31 km"),
        ("It is 50 kilometres (31 miles) away.", "50 km", "31"),
        ("It is 50 kilometres (31 miles) away.", "80 km", "31 miles"),
        ("It is 50 kilometres (31 miles) away.", "far", "31 miles"),
        ("She rode 50 kilometres and 31 miles (in May).", "50 km", "31 miles"),
        ("She rode 50 kilometres (3 miles uphill).", "50 km", "3 miles"),
        ("She rode 50 kilometres (2 hours).", "50 km", "2 hours"),
        ("It cost £3, or $10 for a family.", "£3", "$10"),
        ("It cost £3 (50p).", "£3", "50p"),
        ("It was 20°C (75°F indoors).", "20°C", "75°F"),
    ],
)
def test_replace_equivalent_quantities_keeps_a_different_quantity(sentence, key, utterance):
    assert replace_equivalent_quantities(utterance, key, [sentence]) == utterance
