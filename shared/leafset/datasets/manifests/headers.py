"""A manifest's fields, and the headers that platforms and people give them."""

from leafset.tables.columns import header_key

MARK_FIELDS = ("base_x", "base_y", "apex_x", "apex_y", "edge_x", "edge_y")


def _numbered(*things: str) -> tuple[str, ...]:
    words = ("number", "no", "nr", "id", "num", "n°", "nº")
    return tuple(f"{thing} {word}" for thing in things for word in words)


# Headers that often hold something else, and so count only where there is nothing better.
_PICTURE_WORDS = ("photo", "photograph", "picture", "scan", "img", "foto", "photos", "images")
_NAME_WORDS = (
    *("verbatim scientific name", "current determination", "determination", "identification"),
    *("identified as", "full name", "plant name", "label name", "name on label", "label"),
)

_DEGREES = ("dd", "decimal", "deg", "degrees", "decimal degrees", "wgs84", "dms")
DATE_PARTS = ("year", "month", "day")

# Each field's other headers, best first: everyday ones, Darwin Core's and iNaturalist's.
_ALIASES: dict[str, tuple[str, ...]] = {
    "path": (
        *("file_path", "image_path", "file_name", "file", "image_file", "image_name", "image"),
        *(
            f"{picture} {word}"
            for picture in ("image", *_PICTURE_WORDS)
            for word in ("path", "file", "file name", "name")
        ),
        *_PICTURE_WORDS,
    ),
    "species": (
        *("scientific_name", "species_name", "latin_name", "taxon_name", "taxon"),
        *("botanical name", "binomial", "accepted name", "current name", "full taxon name"),
        *("sci name", "genus species", "preferred taxon"),
        *_NAME_WORDS,
    ),
    "plant_id": (
        "occurrence_id",
        *_numbered("catalog", "catalogue", "cat", "accession", "acc"),
        *("accession", "barcode"),
        *_numbered("barcode", "specimen", "voucher", "plant", "tree"),
        *_numbered("herbarium", "inventory", "registration"),
        *("accession code", "specimen code"),
    ),
    "genus": ("generic_name", "genus name", "genus 1"),
    "epithet": ("specific_epithet", "species_epithet", "specific name", "sp", "species 1"),
    "infraspecific": ("infraspecific_epithet", "subspecies", "subsp", "variety"),
    "rank": ("taxon_rank",),
    "qualifier": ("identification_qualifier",),
    "view": (),
    "photographer": ("user_login", "recorded_by"),
    "family": ("taxon_family_name",),
    "common_name": ("vernacular_name",),
    "authorship": ("scientific_name_authorship",),
    "taxon_id": (),
    "gbif_id": ("species_key", "taxon_key"),
    **dict.fromkeys(MARK_FIELDS, ()),
}
# These say more of a row, but never show that a row is the header: a title has a date too.
_DETAILS: dict[str, tuple[str, ...]] = {
    "cultivar": ("cultivar epithet", "cultivar name", "cv"),
    "institution": ("institution code", "herbarium code"),
    "organ": ("organs", "plant organ", "plant part", "subject part", "organ tag", "organe"),
    "latitude": (
        *("decimal latitude", "lat", "gps latitude", "gps lat", "latitud", "breitengrad"),
        *(f"{word} {unit}" for word in ("latitude", "lat") for unit in (*_DEGREES, "n")),
    ),
    "longitude": (
        *("decimal longitude", "lon", "long", "lng", "gps longitude", "gps lon", "gps long"),
        *("longitud", "längengrad"),
        *(f"{word} {unit}" for word in ("longitude", "lon", "long") for unit in (*_DEGREES, "e")),
    ),
    "coordinates": (
        *("lat lon", "lat long", "lat lng", "latitude longitude", "gps", "gps coordinates"),
        *("gps position", "coords"),
    ),
    "coordinate_uncertainty": (
        *("coordinate uncertainty in meters", "coordinate uncertainty in metres"),
        *("coordinate uncertainty m", "public positional accuracy", "positional accuracy"),
        *("gps accuracy", "location accuracy", "uncertainty", "uncertainty m", "accuracy m"),
    ),
    "coordinates_obscured": (),
    "date": (
        *("event date", "observed on", "date observed", "observation date", "obs date"),
        *("collection date", "date collected", "collecting date", "date of collection"),
        *("coll date", "collected on", "date taken", "photo date", "date time original"),
        *("time observed at", "observed at", "date time", "timestamp", "datum", "fecha"),
        *("observed on string", "verbatim event date"),
    ),
    **dict.fromkeys(DATE_PARTS, ()),
    "observer": (
        *("user login", "recorded by", "observed by", "observer name", "observers", "recorder"),
        *("collector", "collectors", "collected by", "collector name", "leg", "observateur"),
    ),
    "licence": (
        *("license", "licence code", "license code", "licence url", "license url", "rights"),
    ),
    "credit": (
        *("photo credit", "image credit", "credits", "attribution", "creator", "photographer"),
        *("photo by", "rights holder", "copyright", "copyright holder", "user name"),
    ),
}
# In a table of records and images, the image's own licence is the one that counts.
_IMAGE_LICENCES = tuple(
    f"{thing} {word}" for thing in ("photo", "image", "media") for word in ("licence", "license")
)
FIELDS = (*_ALIASES, *_DETAILS)
FIELD_TITLES = {name: name.replace("_", " ") for name in FIELDS} | {
    "path": "image file",
    "species": "name to check",
    "epithet": "species epithet",
    "infraspecific": "subspecies or variety",
    "qualifier": "doubt about the name",
    "gbif_id": "GBIF species key",
    "coordinates": "latitude and longitude in one",
    "coordinate_uncertainty": "uncertainty of the place",
    "coordinates_obscured": "whether the place is obscured",
    **{name: f"mark ({name.replace('_', ' ')})" for name in MARK_FIELDS},
}


_KEYS = {
    name: tuple(dict.fromkeys(map(header_key, (name, *aliases))))
    for name, aliases in (_ALIASES | _DETAILS).items()
}
_KEYS["licence"] = (*map(header_key, _IMAGE_LICENCES), *_KEYS["licence"])
KNOWN_KEYS = {key for name in _ALIASES for key in _KEYS[name]} | {"id"}
PICTURE_KEYS = set(_KEYS["path"][_KEYS["path"].index("image") + 1 :])
NAME_KEYS = set(map(header_key, _NAME_WORDS))


def headers_of(name: str) -> tuple[str, ...]:
    """The keys of the headers that a field is read from, best first."""
    return _KEYS[name]
