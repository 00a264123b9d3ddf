"""The service's API as `submit` uses it. Every call is safe to repeat, and waits out trouble."""

import base64
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any
from urllib.parse import quote

import httpx

from leafset.calibration.unknown_share import ShareEstimate
from leafset.errors import OptionError
from leafset.names.checklist import Checklist
from leafset.options import Options
from leafset.results.outcome import PlantOutcome
from leafset.serialising import Json
from leafset_cli.client.trouble import ServiceError, Trouble, patiently
from leafset_cli.client.urls import web_url

_BUSY_OR_DOWN = (408, 429, 502, 503, 504)
# After an upload's last byte, the service still has to store the part.
_TIMEOUT = httpx.Timeout(120, connect=10)
_ADVICE = {
    401: "; set LEAFSET_API_KEY to a client's or an admin's key",
    413: "; try a lower --part-mb",
}


class ServiceClient:
    def __init__(self, url: str, key: str, patience_seconds: float) -> None:
        if not (key.isascii() and key.isprintable()):
            raise OptionError("invalid_key", "LEAFSET_API_KEY holds characters that no key has")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._http = httpx.Client(base_url=_checked(url), headers=headers, timeout=_TIMEOUT)
        self._patience_seconds = patience_seconds
        self._reached = False
        self.url = str(self._http.base_url.copy_with(userinfo=b"")).rstrip("/")

    def close(self) -> None:
        self._http.close()

    def model(self, id_or_name: str) -> Json:
        return self._json("GET", f"/v1/models/{quote(id_or_name, safe='')}")

    def active_model(self) -> Json:
        query: dict[str, str] | None = {}
        while query is not None:
            page = self._json("GET", "/v1/models", params=query)
            for model in page["items"]:
                if model["active"]:
                    return self.model(model["id"])
            query = page["next_cursor"] and {"cursor": page["next_cursor"]}
        raise ServiceError("model_unavailable", f"{self.url} has no active model")

    def find_checklist(self, name: str, model_id: str | None = None) -> Json | None:
        try:
            query = {"model": model_id} if model_id else {}
            return self._json("GET", f"/v1/checklists/{quote(name, safe='')}", params=query)
        except ServiceError as error:
            if error.code == "checklist_not_found":
                return None
            raise

    def put_checklist(self, name: str, checklist: Checklist, model_id: str) -> Json:
        path = f"/v1/checklists/{quote(name, safe='')}"
        body = {"species": checklist.accepted_names, "synonyms": checklist.synonyms}
        return self._json("PUT", path, params={"model": model_id}, json=body)

    def find_batch(self, label: str) -> Json | None:
        page = self._json("GET", "/v1/batches", params={"external_id": label})
        return next(iter(page["items"]), None)

    def send_batch(
        self, label: str, name: str, archive: IO[bytes], manifest: bytes, options: Mapping[str, str]
    ) -> Json:
        """`label` is the batch's `external_id` and its idempotency key."""
        for attempt in patiently(self._patience_seconds):
            # Perhaps only the answer was lost, and asking is cheaper than sending again.
            if attempt.retry_state.attempt_number > 1 and (arrived := self.find_batch(label)):
                return arrived
            with attempt:
                response = self._attempt(
                    "POST",
                    "/v1/batches",
                    headers={"Idempotency-Key": label},
                    data={**options, "external_id": label},
                    files={"archive": (name, archive), "manifest": ("manifest.csv", manifest)},
                )
        return self._parsed(response)

    def batch(self, batch_id: str) -> Json:
        return self._json("GET", f"/v1/batches/{batch_id}")

    def retry_batch(self, batch_id: str) -> Json:
        return self._json("POST", f"/v1/batches/{batch_id}/retry")

    def settled(
        self, options: Options, batch_ids: Sequence[str]
    ) -> tuple[float, ShareEstimate | None]:
        """The unknown share to assume for a collection in parts, and the one that they suggest."""
        if not batch_ids:
            return options.assumed_share, None
        joint = self._json("POST", "/v1/batches/unknown-share", json={"batch_ids": batch_ids})
        share, interval = joint["estimated_unknown_share"], joint["unknown_share_interval"]
        estimate = None if share is None else ShareEstimate(share, tuple(interval))
        given = options.unknown_share
        return joint["unknown_share"] if given == "auto" else given, estimate

    def results(self, batch_id: str, unknown_share: float) -> list[PlantOutcome]:
        # Whoever sent the plants is owed every answer, also those that an auditor must not see.
        query = {"unknown_share": unknown_share, "blind": False}
        path = f"/v1/batches/{batch_id}/results"
        lines = self._request("GET", path, params=query).content.splitlines()
        return [PlantOutcome.from_dict(json.loads(line)) for line in lines]

    def likenesses(self, batch_ids: Iterable[str]) -> dict[str, bytes]:
        """By the ids of their plants."""
        found: dict[str, bytes] = {}
        for batch_id in batch_ids:
            query: Json | None = {}
            while query is not None:
                page = self._json("GET", f"/v1/batches/{batch_id}/likenesses", params=query)
                found |= {each["id"]: base64.b64decode(each["vector"]) for each in page["items"]}
                query = page["next_cursor"] and {"cursor": page["next_cursor"]}
        return found

    def _json(self, method: str, path: str, **details: Any) -> Json:
        return self._parsed(self._request(method, path, **details))

    def _request(self, method: str, path: str, **details: Any) -> httpx.Response:
        return patiently(self._patience_seconds)(self._attempt, method, path, **details)

    def _attempt(self, method: str, path: str, **details: Any) -> httpx.Response:
        try:
            response = self._http.request(method, path, **details)
        except httpx.TransportError as error:
            cause = f"cannot reach {self.url}: {str(error) or type(error).__name__}"
            if not self._reached:
                # More likely a wrong URL than an outage.
                raise ServiceError("service_unreachable", cause) from None
            raise Trouble(cause) from None
        self._reached = True
        if response.is_success:
            return response
        is_problem = response.headers.get("Content-Type") == "application/problem+json"
        problem = response.json() if is_problem else {}
        code, detail = problem.get("code", "refused"), problem.get("detail", response.reason_phrase)
        cause = f"{self.url} answered {response.status_code}: {detail}"
        if response.status_code in _BUSY_OR_DOWN:
            asked = response.headers.get("Retry-After", "")
            raise Trouble(cause, float(asked) if asked.isdecimal() else 0)
        raise ServiceError(code, cause + _ADVICE.get(response.status_code, ""))

    def _parsed(self, response: httpx.Response) -> Json:
        if not response.headers.get("Content-Type", "").startswith("application/json"):
            raise ServiceError("invalid_url", f"{self.url} does not answer as Leafset does")
        body: Json = response.json()
        return body


def _checked(text: str) -> httpx.URL:
    if url := web_url(text):
        return url
    raise OptionError("invalid_url", "--url must look like http://127.0.0.1:8000")
