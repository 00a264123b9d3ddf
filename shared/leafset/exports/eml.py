"""What an archive says of itself, in the Ecological Metadata Language that GBIF reads."""

import datetime
import re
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
_EML = """<?xml version="1.0" encoding="UTF-8"?>
<eml:eml xmlns:eml="eml://ecoinformatics.org/eml-2.1.1" packageId="leafset" system="leafset"
  xml:lang="en">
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
    """A name, an email address, or both as `Name <address>`."""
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
            title=_text(self.title or "Identifications made by machine with Leafset"),
            contact=_party(self.contact or "Leafset"),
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
    name = contact.replace(address, "").strip(' <>(),;"') if address else contact
    mail = f"<electronicMailAddress>{_text(address)}</electronicMailAddress>" if address else ""
    return f"<organizationName>{_text(name or address)}</organizationName>{mail}"


def _text(text: str) -> str:
    return escape("".join(letter if letter.isprintable() else " " for letter in text), quote=False)
