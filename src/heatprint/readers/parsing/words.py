"""Text reduced to what matters when names are compared, and the keywords of titles and cells."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Final

import polars as pl

MISSING = (
    *("", "-", "--", "---", "–", "—", "?", "*", "m", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none"),
    *("not available", "no data", "missing", "unavailable", "unknown"),
)
"""What files write for a value that they do not have."""
TOTAL = r"(grand |sub ?)?(total[st]?|totaal|totale?s|totaux|sum|summe|suma|gesamt|insgesamt|yhteensa)"


def fold(text: str) -> str:
    """In lower case, without accents, and with plain digits for raised ones."""
    return "".join(
        c for c in unicodedata.normalize("NFKD", text.replace("º", "°")) if not unicodedata.combining(c)
    ).casefold()


@lru_cache(maxsize=4096)
def words(text: str) -> str:
    """The words of a name, folded and parted by single spaces: "DryBulb_Temp (°C)" gives "dry bulb temp deg c"."""
    text = re.sub(r"(?i)(?<=[a-z]{2})(kwh?|kbtu|mmbtu)\b", lambda unit: " " + unit[0].lower(), text)
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text)
    return " ".join(re.findall(r"[^\W_]+", fold(text).replace("°", " deg ")))


def compact(text: str) -> str:
    """The same without the spaces."""
    return words(text).replace(" ", "")


def without_brackets(title: str) -> str:
    """A title less the unit in brackets at its end."""
    return re.sub(r"\s*[(\[][^()\[\]]*[)\]]$", "", title) or title


def tidy(text: str) -> str | None:
    """A text cell without the padding, quotes or `="..."` that exports put around it."""
    return (
        unicodedata.normalize("NFC", " ".join(re.sub(r'^=?"(.*)"$', r"\1", text.strip()).replace("\0", "").split()))
        or None
    )


def translate(
    cells: pl.Series, meaning: Callable[[str], Any], dtype: type[pl.DataType] | pl.Enum = pl.String
) -> pl.Series:
    """Apply a function to a column of few distinct texts, once for each."""
    cells = cells.cast(pl.String)
    meanings = {text: meaning(text) for text in cells.unique().drop_nulls()}
    if dtype == pl.String and all(text == meant for text, meant in meanings.items()):
        return cells
    return pl.Series(cells.name, list(meanings.values()), dtype).gather(
        cells.cast(pl.Enum(list(meanings))).to_physical()
    )


def any_word(alternatives: str) -> str:
    """A pattern for any one of some whole words. An underscore stands for an optional space."""
    return rf"\b(?:{'|'.join(alternatives.split()).replace('_', ' ?')})\b"


# The first that fits is taken: "chilled water from an electric chiller" is cooling, and "gas oil" no gas.
FUELS: Final = {
    "cooling": r"chilled|district cool|fernkalte|^cooling$|\bchw\b",
    "steam": r"steam|\bdampf|vapeur",
    "heat": r"district (heat|hot)|\b(fern|nah)?warme(menge)?\b|\b(stads)?warmte\b|^heat$|fj[ea]rr?n?varme|chaleur"
    r"|^heat (output|energy|meter|delivered|produced|generated)\b",
    "propane": r"propa+n|\b[lg]p[gl]\b|\blp gas|liquefied petroleum|flussiggas",
    "pellets": r"pellet|granules",
    "kerosene": r"keros[ei]n|burning oil",
    "diesel": r"diesel",
    "heavy_oil": r"\boil (no )?[56]\b|\b(no )?[56] (fuel )?oil|heavy (fuel )?oil",
    "medium_oil": r"\boil (no )?4\b|\b(no )?4 (fuel )?oil|medium (fuel )?oil",
    "oil": r"\boil\b|heizoe?l|fioul|mazout|stookolie|gasol[ei]o",
    "electricity": r"\belec|\belek|\belettr|strom\b|stroom",
    "biogas": r"bio ?ga[sz]|(digester|landfill|sewage) gas",
    "gas": r"\b(erd|aard)?ga[sz](verbr\w+|zahler)?\b",
    "coal": r"^coal\b|^coke$",
    "wood": r"^(fire)?wood\b( chips?)?$",
    "water": r"(water|wasser|\beau|\bagua)\b(?! (heat|pump))|waterverbr|wasserverbr|potable|sewer|reclaimed"
    r"|^other (in|out|mixed)",
}
FLOWS: Final = {
    "net": any_word("net netto neto ^grid$ ^netz$"),
    "export": any_word(
        "export\\w* received returned reverse rev feed_in to_grid grid_return surplus \\w*einspeis\\w+ "
        "eingespeist\\w* outflow "
        "inject\\w+ teruglever\\w+ teruggeleverd vertid[ao] excedentes? ^as$ 2_8(?=\\s\\d) "
        "sold verkauft\\w* verkocht vendue?s? vendid[ao] vendut[ao] sald solgt myyty "
        "eksport\\w* myynti inmatning innmating oddan\\w+ immess[ao] immissione injec[ao]+ injetad[ao] \\w*売電\\w*"
    ),
    "import": any_word(
        "import(s|ed)? delivered forward fwd purchased from_grid \\w*bezugs? bezogen\\w* inflow gekauft\\w* "
        "bought gekocht achete\\w* comprad[ao] acquistat[ao] kopt kjøpt købt osto ostettu "
        "afname levering soutirage offtake "
        "prelevement ^ae$ 1_8(?=\\s\\d) uttag pobran\\w+ prelevat[ao] prelievo \\w*買電\\w*"
    ),
    "generation": any_word(
        "generation generated? ^gen$ produced "
        "(energy|solar|pv|electricity)_production \\w*erzeugung (pv_)?ertrag opwek\\w* "
        "generacion (?<!electric\\s)solar(?!\\s(thermal|hot|water)) pv "
        "yield geracao prodott[ao] \\w*(発電|发电|發電)\\w*"
    ),
}
USE_WORDS: Final = (
    "usage used? consum\\w+ conso consommation \\w*verbrauch \\w*verbruik \\w*forbru[gk] \\w*forbrukning \\w*kulutus "
    "zuzycie spotreba tarbimine потреблени\\w \\w*(消費|使用量|用电|用電)\\w*"
)
PRODUCTION: Final = any_word("produ[ckz]\\w+ tootmine tuotanto vyroba")
"""Generation, or a factory's use."""
CONSUMPTION: Final = any_word(f"{USE_WORDS} home house load")
"""What a building's whole use is called, beside its generation."""
ROUTE: Final = r"\b(solar|pv) (to (?!grid)\w+|export\w*|self|direct|consumed|used)"
BOTH_WAYS: Final = r"\b(delivered|import\w*) (minus |less )?(received|export\w*)\b"
"""A difference of two flows, which a load's meter shows as well as a generator's."""
MAIN: Final = any_word("mains? incomer haupt\\w*")
STORAGE: Final = any_word("batter\\w+ powerwall (dis)?charged? \\w*speicher\\w* accu akku\\w*")
FEEDING_IN: Final = r"einspeis|\bfeed ?in\b|teruglever|\binjecti(e|on)\b"
"""In a file's name, where "export" would only mean the download."""
SOLAR_PLANT: Final = any_word(
    "pv solar\\w* \\w*[fh]otovolta\\w+ zonnepan\\w+ solcell\\w* kwp "
    "inverters? wechselrichter omvormer onduleur inversor"
)
DAYTIME_LOADS: Final = r"chill|cool|hvac|air ?con|light|kitchen|canteen|pump|\bfans?\b|\b(ahu|rtu)|lift|elevator|charg"
"""Uses that may keep the sun's hours."""
DELIVERY: Final = r"deliver(y|ies|ed)|liefer|livraison|levering|\bfill|purchase"
TARIFF: Final = any_word(
    "t[1-4] (rate|tariff?|tarief)_[1-4] (on|off|mid|super_off|part)_peak peak shoulder day night high low normal "
    "ht nt hp hc heures_(pleines|creuses) dag nacht tag dal piek laag hoog normaal jour nuit bas haut "
    "punta llano valle p[1-6] (tier|step|tranche|stufe)_[1-5] f[1-3] (day|night)_time"
)
PHASE: Final = r"(?:l|(?:(?:ph|f)ase?|vaihe|faza) ?l?) ?[123]|(?:ph|f)ase [abcrst]"
YARDSTICK: Final = any_word(
    "min(imum|imal)? max(imum|imal)? median std baseline benchmark target typical similar comparable efficient "
    "neighbou?r\\w* peers? vergleich\\w* vorjahr\\w* lowest highest normali[sz]ed rolling ytd relative ^rate$"
)
"""What a figure is called that stands beside the use for comparison."""
RATE: Final = any_word("pro_(tag|jahr) per_(dag|jaar) par_(jour|an) por_(dia|ano)")
"""Alone, such a title is that of a day's or a year's use."""
TANK_LEVEL: Final = any_word("before after remaining left level gauge \\w*fullstand restmenge")
"""What a tank holds, beside what was put in."""
MEAN: Final = any_word("average avg mean durchschnitt\\w* mittel(wert)? gemiddeld\\w* moyen(ne)? promedio medi[oa]")
ESTIMATE: Final = r"(?<!not )(?<!non )\b(estim|geschat|schatz|schatting)|^(e|est)$"


def meaning(text: str, table: dict[str, str]) -> str | None:
    """The first entry of `FUELS` or `FLOWS` that a text mentions."""
    return next((name for name, pattern in table.items() if re.search(pattern, words(text))), None)


def direction_of(title: str) -> str | None:
    """The flow that metering's signs give: A+ and P+ are active import, A− and P− export."""
    found = re.search(r"\b[AP]([+−-])(?!\w)", title)
    return None if found is None else "import" if found[1] == "+" else "export"


def keywords(cells: pl.Series, known: dict[str, str]) -> pl.Series:
    """Fuels or flows under their usual names, and others as they are written."""
    return translate(cells, lambda text: meaning(text, known) or text.lower())
