"""The units of measurement that answers use, and conversion between them."""

from fractions import Fraction
from functools import cache
from typing import Any

# For each dimension, each Pint unit with the spellings that normalized text can have. Pint's own parser is not
# used on answers, because it reads words such as "a", "in" and "at" as units.
_SPELLINGS = {
    "length": {
        "millimeter": "millimetre millimetres millimeter millimeters",
        "centimeter": "centimetre centimetres centimeter centimeters",
        "meter": "metre metres meter meters",
        "kilometer": "kilometre kilometres kilometer kilometers",
        "inch": "inch inches",
        "foot": "foot feet",
        "yard": "yard yards yd yds",
        "mile": "mile miles mi",
    },
    "mass": {
        "milligram": "milligram milligrams mg",
        "gram": "gram grams gramme grammes",
        "kilogram": "kilogram kilograms kilogramme kilogrammes kilo",
        "tonne": "tonne tonnes ton tons",
        "ounce": "ounce ounces oz",
        "pound": "pound pounds",
    },
    "volume": {
        "milliliter": "millilitre millilitres milliliter milliliters",
        "centiliter": "centilitre centilitres centiliter centiliters cl",
        "liter": "litre litres liter liters",
        "pint": "pint pints",
        "gallon": "gallon gallons",
    },
    "time": {
        "second": "second seconds",
        "minute": "minute minutes",
        "hour": "hour hours",
        "day": "day days",
        "week": "week weeks",
        "fortnight": "fortnight fortnights",
    },
    # Separate from time, because a month or a year has no fixed number of days.
    "calendar": {
        "month": "month months",
        "year": "year years",
        "decade": "decade decades",
        "century": "century centuries",
    },
    "speed": {
        "mile_per_hour": "miles_per_hour miles_an_hour",
        "kilometer_per_hour": "kilometres_per_hour kilometres_an_hour kilometres/h kilometres/hr kph kmh kmph",
        "meter_per_second": "metres_per_2nd metres_a_2nd metres/s",
    },
    "temperature": {
        "degree_Celsius": "degrees_c degrees_celsius degrees_centigrade c celsius centigrade",
        "degree_Fahrenheit": "degrees_f degrees_fahrenheit f fahrenheit",
        "degree": "degree degrees",
    },
    "ratio": {"percent": "percent"},
    "money": {
        "sterling": "quid pounds_sterling",
        "penny": "p penny pence",
        "dollar": "dollar dollars",
        "euro": "euro euros",
        "dollar_cent": "cent cents",
    },
}
_CURRENCY_DEFINITIONS = (
    "sterling = [sterling]",
    "penny = sterling / 100",
    "dollar = [dollar]",
    "dollar_cent = dollar / 100",
    "euro = [euro]",
    "euro_cent = euro / 100",
)
# The other units that a unit's spelling can denote.
_HOMONYMS = {
    "pound": ("sterling",),
    "dollar_cent": ("euro_cent",),
    "degree": ("degree_Celsius", "degree_Fahrenheit"),
}

UNIT_BY_SPELLING = {
    spelling.replace("_", " "): unit
    for units in _SPELLINGS.values()
    for unit, spellings in units.items()
    for spelling in spellings.split()
}
_DIMENSION_BY_UNIT = {unit: dimension for dimension, units in _SPELLINGS.items() for unit in units}


def get_senses(unit: str) -> set[str]:
    """Return the units that the spelling of `unit` can denote: "pounds" is a mass or a currency."""
    return {unit, *_HOMONYMS.get(unit, ())}


def has_same_dimension(first_unit: str, second_unit: str) -> bool:
    """Return whether some sense of each unit measures the same dimension."""
    first, second = (
        {_DIMENSION_BY_UNIT.get(sense, "money") for sense in get_senses(unit)}
        for unit in (first_unit, second_unit)
    )
    return not first.isdisjoint(second)


def convert_magnitude(magnitude: Fraction, source_unit: str, target_unit: str) -> Fraction | None:
    """Return `magnitude` in `target_unit`, or None if no senses of the two units are convertible."""
    if not get_senses(source_unit).isdisjoint(get_senses(target_unit)):
        return magnitude
    if not has_same_dimension(source_unit, target_unit):
        return None
    registry = _load_registry()
    for source in sorted(get_senses(source_unit)):
        for target in sorted(get_senses(target_unit)):
            quantity = registry.Quantity(magnitude, source)
            if quantity.is_compatible_with(target):
                return Fraction(quantity.m_as(target))
    return None


@cache
def _load_registry() -> Any:
    # Loading takes about 0.4 s, so it waits until two different units of one dimension are compared.
    from pint import UnitRegistry

    registry: Any = UnitRegistry(non_int_type=Fraction)
    for definition in _CURRENCY_DEFINITIONS:
        registry.define(definition)
    return registry
