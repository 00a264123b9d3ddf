"""Darwin Core's terms, and which of a user's columns are which."""

from collections.abc import Sequence

from leafset.tables.columns import header_key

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
# These say what a record is, and no more of its place than the county. Free text could say more.
PLACELESS_TERMS = {
    *_DUBLIN_CORE_TERMS,
    *IDENTIFICATION_TERMS,
    *TAXON_TERMS,
    *_terms("""
    institutionID collectionID datasetID institutionCode collectionCode datasetName
    ownerInstitutionCode basisOfRecord informationWithheld dataGeneralizations feedbackURL
    occurrenceID catalogNumber recordNumber recordedBy recordedByID individualCount
    organismQuantity organismQuantityType sex lifeStage reproductiveCondition vitality
    establishmentMeans degreeOfEstablishment pathway occurrenceStatus associatedMedia
    otherCatalogNumbers organismID previousIdentifications materialEntityID digitalSpecimenID
    materialEntityType discipline preparations disposition associatedSequences materialSampleID
    eventDate eventTime startDayOfYear endDayOfYear year month day continent country countryCode
    stateProvince county geodeticDatum"""),
} - {"identificationRemarks", "taxonRemarks"}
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
