"""What an archive says of itself, in the Ecological Metadata Language that GBIF reads."""

import datetime
import re
import uuid
from dataclasses import dataclass
from html import escape

from leafset.errors import OptionError

# The three that GBIF accepts: each one's address and name.
_LICENCES = {
    "CC0": ("publicdomain/zero/1.0", "Public Domain (CC0 1.0)"),
    "CC-BY": ("licenses/by/4.0", "Creative Commons Attribution (CC-BY) 4.0 License"),
    "CC-BY-NC": (
        "licenses/by-nc/4.0",
        "Creative Commons Attribution Non Commercial (CC-BY-NC) 4.0 License",
    ),
}
# GBIF's validator chooses its schema by this address.
_PROFILE = "http://rs.gbif.org/schema/eml-gbif-profile/1.2/eml.xsd"
_ORGANISATION = re.compile(
    r"herbari|herbier|\bmuse[eéou]|\bbotan|\bgardens?\b|\bjard[ií][nm]\b|garten|arboret|univers|institu|\bsocie[dt]|société"
    r"|associa|asocia|foundation|fondation|fundaci|conserva|verein|gesellschaft|stiftung|biodivers"
    r"|\b(college|school|academy|department|ministry|agency|council|trust|cent(re|er|ro)|team|group"
    r"|club|network|project|survey|service|lab(oratory)?|national|natural|nature|reserve|flora|city"
    r"|county|collections?|records|office|the|of|for|and|ltd|inc|gmbh)\b|[&\d]",
    re.IGNORECASE,
)
_PARTICLES = {"da", "de", "del", "della", "den", "der", "di", "dos", "du", "la", "le", "van", "von"}
_EML = """<?xml version="1.0" encoding="UTF-8"?>
<eml:eml xmlns:eml="eml://ecoinformatics.org/eml-2.1.1"
  xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
  xsi:schemaLocation="eml://ecoinformatics.org/eml-2.1.1 {profile}"
  packageId="{package}/{today}" system="http://gbif.org" scope="system" xml:lang="en">
  <dataset>
    <title>{title}</title>
    <creator>{contact}</creator>
    <metadataProvider>{contact}</metadataProvider>
    <pubDate>{today}</pubDate>
    <language>en</language>
    <abstract><para>Occurrences of plants, with identifications made by machine with Leafset from
    images of their leaves. A person's answer, where there is one, is a further
    identification.</para></abstract>{rights}
    <contact>{contact}</contact>
  </dataset>
</eml:eml>
"""
_RIGHTS = """
    <intellectualRights><para>This work is licensed under a <ulink
      url="http://creativecommons.org/{}/legalcode"><citetitle>{}</citetitle></ulink>.</para>
    </intellectualRights>"""


@dataclass(frozen=True)
class DatasetDescription:
    """GBIF publishes an archive only with all three. Raises OptionError."""

    title: str | None = None
    contact: str | None = None
    """As `Person, Organisation <address>`, of which any part will do."""
    licence: str | None = None

    def __post_init__(self) -> None:
        if self.licence and _licence_key(self.licence) not in _LICENCES:
            raise OptionError(
                "invalid_licence",
                f"the licence must be one that GBIF accepts ({', '.join(_LICENCES)}), "
                f"not {self.licence!r}",
            )

    @property
    def missing(self) -> list[str]:
        return [name for name, value in vars(self).items() if not value]

    def to_eml(self) -> str:
        return _EML.format(
            profile=_PROFILE,
            package=uuid.uuid5(uuid.NAMESPACE_OID, ascii((self.title, self.contact))),
            title=_text(self.title or "") or "Identifications made by machine with Leafset",
            contact=_party(self.contact) if self.contact else _tag("organizationName", "Leafset"),
            today=datetime.date.today().isoformat(),
            rights=_RIGHTS.format(*_LICENCES[_licence_key(self.licence)]) if self.licence else "",
        )


NO_DESCRIPTION = DatasetDescription()


def _licence_key(text: str) -> str:
    """`cc by 4.0` and `CC_BY_4_0` are `CC-BY`."""
    key = re.sub(r"[\s_.-]+", "-", text.strip().upper()).replace("CC-0", "CC0")
    return key.removesuffix("-1-0" if key.startswith("CC0") else "-4-0")


def _party(contact: str) -> str:
    address = next(iter(re.findall(r"[^\s<>,;()]+@[^\s<>,;()]+", contact)), "")
    text = re.sub(r'[<>"]', "", contact.replace(address, ""))
    parts = [part.strip() for part in re.split(r"[,;()]", text) if _text(part)]
    # In "Lee, Ann" the surname comes first.
    if len(parts) > 1 and " " not in parts[0] and not any(map(_is_organisation, parts[:2])):
        person, rest = _person(parts[1], parts[0]), parts[2:]
    elif parts and not _is_organisation(parts[0]):
        words = parts[0].split()
        last = next((at for at, word in enumerate(words) if word.lower() in _PARTICLES), -1)
        person, rest = _person(" ".join(words[:last]), " ".join(words[last:])), parts[1:]
    else:
        person, rest = "", parts
    names = person + _tag("organizationName", ", ".join(rest))
    return (names or _tag("positionName", "Contact")) + _tag("electronicMailAddress", address)


def _is_organisation(name: str) -> bool:
    return bool(_ORGANISATION.search(name) or re.fullmatch(r"[A-Z]{3,5}", name))


def _person(given: str, surname: str) -> str:
    return f"<individualName>{_tag('givenName', given)}{_tag('surName', surname)}</individualName>"


def _tag(name: str, text: str) -> str:
    """The schema allows no empty element."""
    return f"<{name}>{content}</{name}>" if (content := _text(text)) else ""


def _text(text: str) -> str:
    return escape("".join(letter if letter.isprintable() else " " for letter in text).strip())
