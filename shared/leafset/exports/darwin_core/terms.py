"""Darwin Core's terms, and which of a user's columns are which."""

import re
from collections.abc import Mapping, Sequence

from leafset.datasets.manifests.columns import header_key

DWC = "http://rs.tdwg.org/dwc/terms/"
_DUBLIN_CORE = "http://purl.org/dc/terms/"


def _terms(text: str) -> tuple[str, ...]:
    return tuple(text.split())


_DUBLIN_CORE_TERMS = _terms(
    "type modified language license rightsHolder accessRights bibliographicCitation references"
)
IDENTIFICATION_TERMS = _terms("""
    identificationID verbatimIdentification identificationQualifier typeStatus identifiedBy
    identifiedByID dateIdentified identificationReferences identificationVerificationStatus
    identificationRemarks""")
TAXON_TERMS = _terms("""
    taxonID scientificNameID acceptedNameUsageID parentNameUsageID originalNameUsageID
    nameAccordingToID namePublishedInID taxonConceptID scientificName acceptedNameUsage
    parentNameUsage originalNameUsage nameAccordingTo namePublishedIn namePublishedInYear
    higherClassification kingdom phylum class order superfamily family subfamily tribe subtribe
    genus genericName subgenus infragenericEpithet specificEpithet infraspecificEpithet
    cultivarEpithet taxonRank verbatimTaxonRank scientificNameAuthorship vernacularName
    nomenclaturalCode taxonomicStatus nomenclaturalStatus taxonRemarks""")
_OTHER_TERMS = _terms("""
    institutionID collectionID datasetID institutionCode collectionCode datasetName
    ownerInstitutionCode basisOfRecord informationWithheld dataGeneralizations dynamicProperties
    feedbackURL occurrenceID catalogNumber recordNumber recordedBy recordedByID individualCount
    organismQuantity organismQuantityType sex lifeStage reproductiveCondition caste behavior
    vitality establishmentMeans degreeOfEstablishment pathway georeferenceVerificationStatus
    occurrenceStatus associatedMedia associatedOccurrences associatedReferences associatedTaxa
    otherCatalogNumbers occurrenceRemarks organismID organismName organismScope causeOfDeath
    associatedOrganisms previousIdentifications organismRemarks materialEntityID
    digitalSpecimenID materialEntityType discipline preparations disposition verbatimLabel
    associatedSequences materialEntityRemarks materialSampleID eventID parentEventID eventType
    fieldNumber projectTitle projectID eventDate eventTime startDayOfYear endDayOfYear year month
    day verbatimEventDate habitat samplingProtocol sampleSizeValue sampleSizeUnit samplingEffort
    fieldNotes eventRemarks locationID higherGeographyID higherGeography continent waterBody
    islandGroup island country countryCode stateProvince county municipality locality
    verbatimLocality minimumElevationInMeters maximumElevationInMeters verbatimElevation
    verticalDatum minimumDepthInMeters maximumDepthInMeters verbatimDepth
    minimumDistanceAboveSurfaceInMeters maximumDistanceAboveSurfaceInMeters locationAccordingTo
    locationRemarks decimalLatitude decimalLongitude geodeticDatum coordinateUncertaintyInMeters
    coordinatePrecision pointRadiusSpatialFit verbatimCoordinates verbatimLatitude
    verbatimLongitude verbatimCoordinateSystem verbatimSRS footprintWKT footprintSRS
    footprintSpatialFit georeferencedBy georeferencedDate georeferenceProtocol
    georeferenceSources georeferenceRemarks geologicalContextID earliestEonOrLowestEonothem
    latestEonOrHighestEonothem earliestEraOrLowestErathem latestEraOrHighestErathem
    earliestPeriodOrLowestSystem latestPeriodOrHighestSystem earliestEpochOrLowestSeries
    latestEpochOrHighestSeries earliestAgeOrLowestStage latestAgeOrHighestStage
    lowestBiostratigraphicZone highestBiostratigraphicZone lithostratigraphicTerms group
    formation member bed""")
# In a garden's own sheet, "Type", "Bed" or "Group" means something else.
_EVERYDAY_WORDS = {"type", "group", "bed", "member", "class", "order"}

_TERM_BY_KEY = {
    header_key(term): term
    for term in (*_DUBLIN_CORE_TERMS, *IDENTIFICATION_TERMS, *TAXON_TERMS, *_OTHER_TERMS)
}
_ALIASES = {
    **dict.fromkeys(("cataloguenumber", "catalogueno", "catalogno", "catno"), "catalogNumber"),
    "authorship": "scientificNameAuthorship",
    "commonname": "vernacularName",
    "epithet": "specificEpithet",
    "latitude": "decimalLatitude",
    "longitude": "decimalLongitude",
    "observedon": "eventDate",
    "userlogin": "recordedBy",
}
_PRIVATE = re.compile(
    r"(private|sensitive|secret|confidential|unobscured).+"
    r"|(true|exact|precise|real|actual|hidden)(decimal)?(lat|lon|lng|coord|locat|local|gps).*"
    r"|.*(lat|latitude|lon|long|longitude|coordinates|location|locality)"
    r"(private|sensitive|secret|confidential|unobscured|true|exact|precise)"
)
_PLACE_TERMS = _terms("""
    decimalLatitude decimalLongitude verbatimLatitude verbatimLongitude verbatimCoordinates
    footprintWKT coordinateUncertaintyInMeters""")


def term_uri(term: str) -> str:
    return (_DUBLIN_CORE if term in _DUBLIN_CORE_TERMS else DWC) + term


def headers_by_term(columns: Sequence[str]) -> dict[str, str]:
    """A header that is the term itself wins over an everyday word for it."""
    keys = {header_key(header): header for header in reversed(columns)}
    is_darwin_core = not {"occurrenceid", "scientificname"}.isdisjoint(keys)
    headers = {term: keys[key] for key, term in _ALIASES.items() if key in keys}
    for header in reversed(columns):
        key = header_key(header)
        if key in _TERM_BY_KEY and (is_darwin_core or key not in _EVERYDAY_WORDS):
            headers[_TERM_BY_KEY[key]] = header
    return dict(sorted(headers.items(), key=lambda pair: columns.index(pair[1])))


def terms_about_privacy(columns: Sequence[str]) -> list[str]:
    """The terms that `publishable` may add."""
    keys = set(map(header_key, columns))
    hides = any(key.endswith(("geoprivacy", "obscured")) or _PRIVATE.fullmatch(key) for key in keys)
    is_measured = any(key.endswith("positionalaccuracy") for key in keys)
    return ["coordinateUncertaintyInMeters"] * is_measured + ["informationWithheld"] * hides


def publishable(
    columns: Mapping[str, str], headers: Mapping[str, str]
) -> tuple[dict[str, str], dict[str, str]]:
    """A plant's values by term, and its other values by header, without what is private.

    iNaturalist's exports hold the true place of a rare plant beside the obscured one.
    """
    filled = {header: value for header, value in columns.items() if value}
    by_key = {header_key(header): value for header, value in filled.items()}
    private = {header for header in filled if _PRIVATE.fullmatch(header_key(header))}
    privacy = {by_key.get(key, "").lower() for key in ("geoprivacy", "taxongeoprivacy")}
    is_obscured = by_key.get("coordinatesobscured", "").lower() in ("true", "1", "yes") or bool(
        privacy & {"obscured", "private"} or {"privatelatitude"} & by_key.keys()
    )
    terms = {term: filled[header] for term, header in headers.items() if header in filled}
    # The accuracy of the true point would make the obscured one look exact.
    accuracy = by_key.get("publicpositionalaccuracy")
    if accuracy := accuracy or (None if is_obscured else by_key.get("positionalaccuracy")):
        terms.setdefault("coordinateUncertaintyInMeters", accuracy)
    if "private" in privacy:
        terms = {term: value for term, value in terms.items() if term not in _PLACE_TERMS}
    if is_obscured:
        terms.setdefault("informationWithheld", "The exact coordinates are withheld.")
        private |= {header for header in filled if header_key(header) == "positionalaccuracy"}
    used = private.union(headers.values())
    return terms, {header: value for header, value in filled.items() if header not in used}
