"""The types that a unit admits, the unit that a writer left unspoken, and standard units."""

from udfs.measurements.cues import FALLING_WORDS, HYPOGLYCEMIA_WORDS, get_cue
from udfs.measurements.features import NumberContext
from udfs.measurements.numbers import Number

# The range of plausible values of each type, by the unit that is written. A change may be as small as any.
PLAUSIBLE_RANGES: dict[str | None, dict[str, tuple[float, float]]] = {
    None: {"glucose": (0.1, 2000), "a1c": (0.1, 200), "dose": (0.01, 100_000), "weight": (0.1, 1000)},
    "mg/dL": {"glucose": (1, 2700)},
    "mmol/L": {"glucose": (0.1, 150)},
    "mmol/mol": {"a1c": (1, 200)},
    "mmol": {"glucose": (0.1, 60), "a1c": (20, 200)},
    "mmHg": {},
    "%": {"a1c": (0.1, 20)},
    "mg": {"dose": (0.001, 100_000), "glucose": (20, 1000)},
    **{unit: {"dose": (0.001, 1_000_000)} for unit in ("mcg", "g", "mL", "IU", "units")},
    "lb": {"weight": (0.1, 1400)},
    "kg": {"weight": (0.1, 640)},
    "st": {"weight": (0.1, 60)},
}
# The standard unit, and the factor that converts to it.
CONVERSIONS = {
    "mg/dL": ("mmol/L", 1 / 18.016),
    "mmol/mol": ("%", 0.09148),
    "mcg": ("mg", 0.001),
    "g": ("mg", 1000),
    "lb": ("kg", 0.45359237),
    "st": ("kg", 6.35029318),
}
A1C_INTERCEPT = 2.152  # of the IFCC to NGSP master equation
MAX_BARE_MMOL = 34  # meters in mmol/L read up to 33.3
MIN_BARE_MG = 19  # meters in mg/dL read down to about 20
MIN_MG_CHANGE = 10
MMOL_UNITS = ("mmol", "mmol/L")
FALLING_CUE_DISTANCE = 4
MAX_A1C_PERCENT = 20
MIN_VITAMIN_UNITS = 400
CUE_DISTANCE = 10


def list_allowed_types(number: Number) -> list[str]:
    if number.is_excluded:
        return []
    allowed = [name for name, (low, high) in PLAUSIBLE_RANGES[number.unit].items() if low <= number.value <= high]
    return [*allowed, "bp"] if number.diastolic_value else allowed


class UnitResolver:
    """Infers unspoken units from a value's magnitude and from the other values of the same text."""

    def __init__(self, context: NumberContext, types: dict[int, str]) -> None:
        """`types` has the measurement type of each accepted number, by its index in `context.numbers`."""
        self.context, self.types = context, types
        numbers = [(context.numbers[index], name) for index, name in types.items()]
        weight_units = [number.unit for number, name in numbers if name == "weight"]
        self.weight_unit = "kg" if weight_units.count("kg") > weight_units.count("lb") else "lb"
        glucose = [number for number, name in numbers if name == "glucose"]
        self.has_mg_glucose = any(number.value > MAX_BARE_MMOL for number in glucose)
        self.has_mmol_glucose = any(number.value < MIN_BARE_MG or number.unit in MMOL_UNITS for number in glucose)

    def resolve_glucose_unit(self, index: int, is_change: bool) -> str:
        """Resolve the range where both units are plausible: 28 is a severe low in mg/dL and a high in mmol/L."""
        number = self.context.numbers[index]
        if number.unit:
            return "mmol/L" if number.unit in MMOL_UNITS else "mg/dL"
        if number.value > MAX_BARE_MMOL:
            return "mg/dL"
        if not number.value.is_integer() or self.context.get_chain_unit(index) in MMOL_UNITS:
            return "mmol/L"
        if is_change:
            return "mg/dL" if self.has_mg_glucose or number.value >= MIN_MG_CHANGE else "mmol/L"
        is_falling = not FALLING_WORDS.isdisjoint(self.context.list_preceding_tokens(index, FALLING_CUE_DISTANCE))
        is_low = is_falling or not HYPOGLYCEMIA_WORDS.isdisjoint(self.context.list_nearby_tokens(index, CUE_DISTANCE))
        return "mg/dL" if (is_low or self.has_mg_glucose) and not self.has_mmol_glucose else "mmol/L"

    def resolve_unit(self, index: int, is_change: bool) -> str:
        number, measurement_type = self.context.numbers[index], self.types[index]
        unit = self.context.get_chain_unit(index) or self.context.units_by_value.get(number.value)
        if measurement_type not in PLAUSIBLE_RANGES[unit]:
            unit = None
        match measurement_type:
            case "glucose":
                return self.resolve_glucose_unit(index, is_change)
            case "a1c":
                return "mmol/mol" if number.unit == "mmol/mol" or number.value > MAX_A1C_PERCENT else "%"
            case "dose":
                if unit == "units" and number.value >= MIN_VITAMIN_UNITS:
                    return "IU"
                cues = set(map(get_cue, self.context.list_nearby_tokens(index, CUE_DISTANCE)))
                is_insulin = "insulin" in cues and "drug" not in cues and 1 <= number.value <= 200
                return unit or ("units" if is_insulin else "mg")
            case "weight":
                return unit or self.weight_unit
        return "mmHg"


def standardize_value(value: float, unit: str, is_change: bool) -> tuple[float, str]:
    """Return the value in its standard unit, and that unit."""
    standard_unit, factor = CONVERSIONS.get(unit, (unit, 1))
    intercept = A1C_INTERCEPT if unit == "mmol/mol" and not is_change else 0
    return round(value * factor + intercept, 6 if standard_unit == "mg" else 2), standard_unit
