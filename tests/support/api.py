"""Leaves to send, sound and otherwise, and the calls that most service tests make."""

import io
from functools import cache

from PIL import Image

from leafset.imaging.drawing import draw_leaf
from tests.support.processes import PATIENCE_SECONDS, eventually

IDENTIFICATIONS = "/v1/identifications"


@cache
def leaf(number=0, shape="ovate"):
    """JPEG bytes. Leaves of one shape are of one plant."""
    return draw_leaf(shape, leaf=number).encode("JPEG")


def resized(data, scale):
    image, file = Image.open(io.BytesIO(data)), io.BytesIO()
    image.resize([round(side * scale) for side in image.size]).save(file, "JPEG", quality=70)
    return file.getvalue()


def crashing_leaf():
    """Kills the features worker's child process, every time."""
    return leaf() + b"\nFAULT crash"


def worker_killing_leaf():
    """Kills the features worker itself, every time."""
    return leaf() + b"\nFAULT kill_worker"


class HeldLeaf:
    """A leaf that stays in the features stage until it is let go."""

    def __init__(self, folder, number=0):
        self._gate = folder / f"gate-{number}"
        self._reached = folder / f"gate-{number}.reached"
        self.data = leaf(number) + b"\nFAULT hold " + bytes(self._gate)

    @property
    def attempts(self):
        return len(self._reached.read_text()) if self._reached.exists() else 0

    def wait_until_held(self):
        eventually(lambda: self.attempts, "the leaf to reach the encoder")

    def let_go(self):
        self._gate.touch()


def images(*files):
    """Multipart parts from bytes, or from (name, bytes)."""
    named = (
        file if isinstance(file, tuple) else (f"leaf-{number}.jpg", file)
        for number, file in enumerate(files)
    )
    return [("images", file) for file in named]


def post(api, *files, wait=PATIENCE_SECONDS, headers=None, **fields):
    return api.post(
        IDENTIFICATIONS, params={"wait": wait}, files=images(*files), data=fields, headers=headers
    )


def identify(api, *files, **fields):
    response = post(api, *files, **fields)
    assert response.status_code == 200, response.text
    return response.json()


def submit(api, *files, **fields):
    """The new identification's URL, with no wait for its result."""
    response = post(api, *files, wait=0, **fields)
    # A quick worker may have finished it already, or found its images unusable.
    assert response.status_code in (200, 202) or "identification" in response.json(), response.text
    return response.headers["Location"]


def finished(api, url):
    def check():
        plant = api.get(url).json()
        return plant if plant["status"] in ("done", "failed", "cancelled") else None

    return eventually(check, f"{url} to finish")


def listed(api, **filters):
    return [plant["id"] for plant in api.get(IDENTIFICATIONS, params=filters).json()["items"]]


def url_of(plant):
    return f"{IDENTIFICATIONS}/{plant['id']}"


def assert_problem(response, status, code, *words):
    problem = response.json()
    assert (response.status_code, problem.get("code")) == (status, code), response.text
    assert response.headers["Content-Type"] == "application/problem+json"
    assert problem["status"] == status
    for word in words:
        assert word in problem["detail"]
