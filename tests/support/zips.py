import io
import zipfile


def zip_bytes(entries, compression=zipfile.ZIP_DEFLATED):
    """A zip of a mapping, or of (name, content) pairs."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name, content in entries.items() if isinstance(entries, dict) else entries:
            archive.writestr(name, content)
    return file.getvalue()
