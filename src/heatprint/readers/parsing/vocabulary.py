"""What columns are called in English, French, German, Dutch and Spanish, and the commonest in further languages.

Patterns are matched against a title's folded words (see `words`), less its unit. The first role that fits is taken.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Final

from heatprint.readers.parsing.unit_names import split_unit, unit_named
from heatprint.readers.parsing.words import USE_WORDS, any_word, fold, without_brackets, words

AMOUNTS: Final = ("volume", "liquid", "mass")
"""The quantities that a fuel's heat content turns into energy."""
METERED: Final = ("energy", *AMOUNTS, "power")
FLOWS_NAMED: Final = ("import", "export", "net", "generation", "consumption")
"""The roles by which a user gives a column of energy its flow."""
_TEMPERATURE = ("temperature",)
_NEVER = r"$^."  # For a role that only the user gives.


@dataclass(frozen=True)
class Role:
    """What a column can be for."""

    name: str
    pattern: str
    """Found anywhere in the words of a title."""
    quantities: tuple[str, ...] = ()
    """What its unit may measure."""
    unless: str = _NEVER
    """Words that rule the role out."""
    by_unit: tuple[str, ...] = ()
    """Quantities whose unit is enough to give a title this role."""


def _only(needed: str, allowed: str = "") -> str:
    """A pattern for a title that has one of the needed words, and otherwise only allowed ones."""
    either = any_word(f"{needed} {allowed} of the de du d la van der")
    return rf"^(?=.*{any_word(needed)})(?:{either} ?)+$"


def _both(first: str, second: str) -> str:
    return rf"^(?=.*(?:{first}))(?=.*(?:{second}))"


_WHEN = (
    "date_time time_stamp dates? time ts dt tstp epoch unix_time "
    "datum zeit uhrzeit zeitstempel (mess)?zeitpunkt \\w*zeitraum "
    "tijd tijdstip datumtijd heure horodate horodatage fecha hora period[eo]? interval "
    "last_changed last_updated yyyymmdd week dato tid tidspunkt tidpunkt klokkeslett aika ajankohta ora giorno godzina"
)
_ABOUT_WHEN = (
    "local utc gmt lst lt std standard iso iso8601 [a-z]{1,2}[sd]t cet bill billing service usage consumption energy "
    "reading read meter measurement mess data and et y und unix epoch s ms at on day [ymdhs]{2,8} timezone "
    "settlement observation valid facturation consommation consumo verbrauch forbru[gk] releve lectura cycle time pas "
    "string text"
)
_START = "start starts starting commencing begin beginning from von ab beginn anfang van vanaf debut inicio desde "
_START += "(start|begin|from)(date|datum|time|zeit|tijd|uur|hour)"
_END = "end ends ending to until through thru bis ende tot eind einde fin au hasta "
_START += " fra fran alku\\w* dal inizio"
_END += "til till slut loppu\\w* al fine (end|eind|to)(date|datum|time|zeit|tijd)"
_ID = "id ids uid identifiant number no n deg nr num nummer numero name naam nom nombre code ref reference key "
_ID += "identifier serial"

_TEMP = r"temp|\bt\b|\bdeg\b"
_NOT_AIR = any_word(
    "flag indicateur source uncert\\w* quality attributes dew\\w* wet\\w* apparent feels soil ground sea "
    "water chill humidex days hdd cdd departure normal delta diff\\w* humidity offset std "
    "code ptemp panel inverter cpu battery"
)
_EXTREME = any_word("max\\w* min\\w* high\\w* low\\w*")
_SETPOINT = r"set ?p|\bset\b|\bsp\b|target|soll|consign"
_RUNTIME = (
    any_word("run_time time stage\\w* stg\\d hours minutes seconds duration on active status laufzeit")
    + r"|^\w+( \d)?$"
)
_NOT_RUNTIME = any_word("mode deg degree [km]?wh? [mg]j")
_MONEY = any_word(
    "costs? prices? charges? credits? amount_due rate_per tax vat eur euros? usd gbp chf cad pence cents? "
    "payments? discounts? balance_(forward|due) \\w*kosten \\w*preis betrag "
    "prijs bedrag cout prix montant coste precio importe co2e? carbon emissions? ghg "
    "costo custo prezzo preco importo koszt\\w* cena kwota \\w*kostnad\\w* \\w*pris belopp "
    "\\w*hinta \\w*(料金|金額|电费)\\w*"
)
_NOT_USE = rf"{_MONEY}|" + any_word(
    "k?varh? k?vah? reactive reactiva blind\\w* apparent factor multiplier flag status quality type id code percent "
    "volt\\w* amps? intensity eui predicted forecast expected budget variance savings? calori\\w+ brennwert "
    "previous prior last_year green renewable "
    "pressure days efficiency capacity \\w*precip\\w* rain snow"
)
_USE_IF_IN_ENERGY = any_word("level tank time date period")  # As in "Level 2 (kWh)" and "Night time kWh".
_OTHER_QUANTITY = any_word(
    "k?varh? k?vah? reactive reactiva blind\\w* apparent factor multiplier flags? status quality volt\\w* amps? "
    "amperes? frequency hz humidity pressure calori\\w+ brennwert hdd cdd degree_days? zip post_code serial"
)

ROLES: Final = (
    Role("elapsed", _NEVER, ("duration",)),
    Role("heat_input", _NEVER, ("power",)),
    Role("demand", _NEVER, ("power",)),
    *(Role(flow, _NEVER) for flow in FLOWS_NAMED),
    Role("meters", _NEVER),
    Role("tariffs", _NEVER),
    Role("intervals", _NEVER),
    Role("ignore", _NEVER),
    Role("utc_offset", r"^utc offset minutes$"),
    Role(
        "start",
        _only(_START, f"{_WHEN} {_ABOUT_WHEN}")
        + "|"
        + _both(any_word("previous prior"), "read.* date")
        + "|^d[eu] (date|heure)$",
    ),
    Role("end", _only(_END, f"{_WHEN} {_ABOUT_WHEN} hour") + "|^a (date|heure)$"),
    Role(
        "read_date",
        _both(
            any_word("read reading bill billing invoice statement releve lectura delivery fill livraison"),
            any_word("date fecha"),
        )
        + r"|(ablese|opname|rechnungs|factuur|liefer|lever)datum",
        unless=any_word("next due"),
    ),
    Role(
        "days",
        _only(
            "days tage dagen jours dias",
            "in bill billed billing number no period service svc supply cycle anzahl aantal",
        ),
    ),
    Role("year", _only("year yr yyyy fy \\w*jahr \\w*jaar annee ano", "fiscal financial calendar school academic")),
    Role("quarter", _only("quarter qtr quartal kwartaal trimestre", "fiscal year")),
    Role("month", _only("month mo monat maand mois mes", "bill billing year")),
    Role("day", _only("day dy dd tag dag jour dia", "month")),
    Role("day_of_year", r"^(doy|yday|jday|julian (day|date)|day of (the )?year)$"),
    Role("hour", _only("hour hr hh stunde uur", "day")),
    Role("minute", _only("minute minuut minuto")),
    Role("timezone", _only("time_zone tz zeitzone tijdzone fuseau", "horaire name")),
    Role("timestamp", _only(_WHEN, _ABOUT_WHEN)),
    Role(
        "meter_id",
        _only(
            "meter(id|nummer|ing)? mpan mprn? icp ean nmi cups pdl prm pce esi_id zahler(nummer)? "
            "zahlpunkt compteur contador",
            f"{_ID} portfolio manager point gas electric electricity",
        ),
    ),
    Role("wall_id", _only("wall", _ID)),
    Role(
        "site_id",
        _only("site building property house home household premises? facility gebaude gebouw batiment edificio", _ID),
    ),
    Role("station_id", _only("station stations_id estacion stn", f"{_ID} weather")),
    Role("id", _only("id account thermostat device", _ID)),
    Role("point", _only("entity point sensor variable parameter", _ID)),
    Role("fuel", _only("fuel commodity carrier energietrager brandstof combustible", "type energy")),
    Role("flow", r"^(flow|(flow )?direction|(energie)?richtung|richting|sens)$"),
    Role(
        "estimated",
        r"^(is )?estimat\w+( read\w*| indicator| flag)?$|^(read|reading) (type|status|quality)$|"
        + _only("\\w*status quality notes? comments? remarks? ableseart metodo", "data validation obtencion"),
    ),
    Role(
        "category",
        _only(
            "type obis(code)? regist(er|re) channel tariff? tarief service", "meter energy usage reading rate code name"
        )
        + r"|^utility$",
        unless=r"^reading$",
    ),
    Role(
        "unit",
        _only("units? uom \\w*einheit eenheid unite unidad", "meter usage measure measurement energy consumption"),
    ),
    Role("label", _only("label name description event reason term holiday bezeichnung omschrijving libelle")),
    Role("latitude", r"^(lat|latitude|latitud|breitengrad)( y)?$"),
    Role("longitude", r"^(lon|lng|long|longitude|longitud|langengrad)( x)?$"),
    Role("price", r"^(unit |energy )?(price|preis|prijs|prix|precio)\b"),
    Role(
        "cost",
        _only(
            "costs? charges? amount_due \\w*kosten \\w*betrag bedrag cout montant importe coste",
            "total bill billed current new usage energy electric\\w* gas oil propane eur usd gbp chf cad aud",
        ),
    ),
    Role("carbon_factor", r"^(carbon|co2e?|emissions?) (factor|kg per)\b"),
    Role(
        "floor_area",
        _only(
            "area gfa gia \\w*flache \\w*oppervlakte? surface superficie", "floor gross internal total heated building"
        ),
        ("area",),
    ),
    Role(
        "solar",
        r"^solar$|\bghi\b|irradian|radiation|strahlung|straling|rayonnement",
        ("flux",),
        _NOT_AIR + "|direct|diffuse",
    ),
    Role("heat_flux", r"flux|flujo|warmestrom|warmtestroom|^hf[ps]? ?\d*\b|^q( in| out|\d)?$", ("flux",)),
    Role("wind_speed", r"^wind$|wind ?(speed|spd|geschw|snelh)|^wspd$|vent$|viento", ("speed",), rf"{_EXTREME}|gust"),
    Role("heat_setpoint", _both(r"heat|heiz|\blow\b", _SETPOINT), _TEMPERATURE, any_word("sched away")),
    Role("cool_setpoint", _both(r"cool|kuhl|\bhigh\b", _SETPOINT), _TEMPERATURE, any_word("sched away")),
    Role("setpoint", _SETPOINT, _TEMPERATURE, any_word("sched away humidity")),
    Role("hvac_state", r"\b(hvac|operating|equipment|running) ?(state|action|status)$"),
    Role(
        "supply_temperature",
        _both(any_word("supply flow depart impulsion"), _TEMP) + "|vorlauf|aanvoer|^supply$",
        _TEMPERATURE,
        any_word("air"),
    ),
    Role(
        "return_temperature",
        _both(any_word("return retorno"), _TEMP) + "|rucklauf|retour|^return$",
        _TEMPERATURE,
        any_word("air"),
    ),
    Role(
        "water_flow",
        r"flow ?rate|(water|volume|mass) flow|durchfluss|volumenstrom|debie?t|caudal",
        ("water flow", "mass flow"),
        "gas",
        ("water flow", "mass flow"),
    ),
    Role(
        "indoor_temperature",
        _both(any_word("in int inner indoors? inside interior internal room zone space current interieure?"), _TEMP)
        + r"|(innen?|raum|binnen|kamer)temp|^(ti|tin|tint|tsi|indoors?|inside)( (moy|mean|avg|air))?$",
        _TEMPERATURE,
        rf"{_NOT_AIR}|{_EXTREME}|\bout",
    ),
    Role("max_temperature", _both(r"max|\bhigh", _TEMP) + r"|^(tmax|txk?)$", _TEMPERATURE, _NOT_AIR),
    Role("min_temperature", _both(r"\bmin|\blow", _TEMP) + r"|^(tmin|tnk?)$", _TEMPERATURE, _NOT_AIR),
    Role(
        "outdoor_temperature",
        _both(any_word("out ext outer outdoors? outside exterior external ambient oa weather exterieure? 2m"), _TEMP)
        + r"|(aussen|buiten|\bute|luft)temp|dry ?bulb|^air tc?\b"
        + r"|\b(oat|osat|tavg|tmean|t2m|tout|text|tse|tmk)$|^(te|tg|tt tu|tmp[cf]|outdoors?|outside)$",
        _TEMPERATURE,
        _NOT_AIR,
    ),
    Role(
        "temperature",
        r"temp(erat\w+|s)?\b|^t$|lampotila|teplota|homerseklet|sicakl|температур|温度|気温",
        _TEMPERATURE,
        _NOT_AIR,
    ),
    Role("auxiliary_heating", _both(any_word("aux auxiliary emergency"), "heat"), ("duration",), any_word("kwh kw w")),
    Role("heating", _both(r"^((comp )?heat(ing)?|boiler|furnace)\b", _RUNTIME), ("duration",), _NOT_RUNTIME),
    Role("cooling", _both(r"^((comp )?cool(ing)?|(a ?c|air con\w*)(?= run))\b", _RUNTIME), ("duration",), _NOT_RUNTIME),
    Role(
        "previous_register",
        _both(any_word("previous prior last start opening"), any_word("read reading index")),
        METERED,
    ),
    Role(
        "multiplier",
        r"^(meter |billing |ct )?(multipli\w+( factor)?|constant)$|^(ct ratio|meter factor)$|(wandler|zahler)faktor",
    ),
    Role(
        "register",
        any_word("read readings? register index cumul\\w+ counter odometer \\w*stand releve lectura"),
        METERED,
        rf"{_NOT_USE}|(power|frequency)$",
    ),
    Role(
        "power",
        _only("power demand load leistung vermogen puissance potencia", "active real avg average mean total"),
        METERED,
        _NOT_USE,
        ("power",),
    ),
    Role(
        "energy",
        any_word(
            f"energy energie? energij?a {USE_WORDS} quantity "
            "volume menge gas gaz electric\\w* elec strom stroom elektriciteit import\\w* export\\w* net delivered "
            "received generation bezug einspeisung afname injectie (terug)?levering produced "
            "oil heizol fioul kerosene propane lpg pellets? steam chilled litres liters gallons"
        ),
        METERED,
        _NOT_USE,
        ("energy", "volume"),
    ),
    Role("value", _only("values? state wert messwert waarde valeur valor", "interval"), METERED),
)
BY_NAME: Final = {role.name: role for role in ROLES}
ENERGY_ROLES: Final = ("energy", "register", "power")
OUTDOOR_ROLES: Final = ("outdoor_temperature", "temperature", "max_temperature")
TIME_ROLES: Final = (
    "timestamp",
    "start",
    "end",
    "read_date",
    "year",
    "quarter",
    "month",
    "day",
    "day_of_year",
    "hour",
    "intervals",
)

_AMOUNT = r"(k?wh|mwh|mj|gj|therms?|k?btu|ccf|m3)"
_REACTIVE = re.compile(r"\b[RQ][+−-](?!\w)")
_RATIO = re.compile(
    rf"{_AMOUNT}\s*(/|per\b)\s*(?!hh|half|interval|h\b|hr\b)|(/|\bper)\s*{_AMOUNT}|[$€£¢%]"
    r"|(\bper |/)(day|sq|m2|ft)|(average|avg) daily|daily (average|avg)|(max|peak).*[\W_]k?w\b"
)


def is_derived(title: str) -> bool:
    """Whether a title is of money, emissions, a ratio or a peak, which are worked out from measurements."""
    return bool(re.search(_MONEY, words(title)) or _RATIO.search(fold(title)))


def is_other_quantity(title: str) -> bool:
    """Whether a title names something that is not energy, such as a voltage, a flag or a cost."""
    return is_derived(title) or bool(re.search(_OTHER_QUANTITY, words(title)) or _REACTIVE.search(title))


@lru_cache(maxsize=4096)
def role_of(title: str, unit: str = "") -> str | None:
    """The role that a title gives its column. `unit` is what a row of units says below it."""
    title = re.sub(r"(?i)\((required|optional|pre-filled)\)", "", title)
    stated = f"{title} ({unit})" if unit else title
    for role in ROLES:
        name, found = split_unit(stated if role.quantities else title, role.quantities)
        fits = (found and found.quantity in role.by_unit) or re.search(role.pattern, name)
        if role.unless.startswith(_NOT_USE) and re.search(_USE_IF_IN_ENERGY, name):
            fits = fits if found and found.quantity == "energy" else None
        if fits and not re.search(role.unless, name):
            if role.quantities == METERED and (_RATIO.search(fold(stated)) or _REACTIVE.search(title)):
                return None
            return role.name
    # A zone or a layout in brackets, as in "Start (Europe/London)", leaves a time what it is.
    bare = role_of(name) if (name := without_brackets(title)) != title and not unit_named(title) else None
    return bare if bare in ("start", "end", "read_date", "timestamp") else None
