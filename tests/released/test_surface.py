"""The commands, the Python API and the HTTP API only grow."""

from leafset_gateway.app import create_app
from leafset_platform.deployment import Deployment
from leafset_platform.settings import Settings
from tests.released import surface
from tests.released.comparing import kept

_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems")
_UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")


def test_every_command_line_still_parses_and_means_the_same(release):
    commands = surface.commands()
    for name, then in kept(release, "commands").items():
        old, new = (
            dict(enumerate(command["arguments"])) | command["options"]
            for command in (then, commands[name])
        )
        assert old.keys() <= new.keys(), name
        for flag, now in new.items():
            was = old.get(flag)
            assert not now["required"] or (was and was["required"]), (name, flag)
            if was:
                assert now["repeats"] >= was["repeats"], (name, flag)
                assert not now["choices"] or set(was["choices"]) <= set(now["choices"]), flag
                assert now["takes_a_value"] == was["takes_a_value"], (name, flag)
                assert was["default"] in (None, now["default"]), (name, flag)
                assert was["variable"] in (None, now["variable"]), (name, flag)


def test_every_python_name_and_attribute_remains(release):
    then, now = kept(release, "python"), surface.python_api()
    assert set(then["names"]) <= set(now["names"])
    for part in ("attributes", "bases"):
        for name, members in then[part].items():
            assert set(members) <= set(now[part][name]), name


def test_every_python_call_still_binds_with_the_same_defaults(release):
    calls = surface.python_api()["calls"]
    for name, parameters in kept(release, "python")["calls"].items():
        old, new = ({p["name"]: p for p in listed} for listed in (parameters, calls[name]))
        before, after = ([n for n, p in named.items() if p["positional"]] for named in (old, new))
        assert after[: len(before)] == before, name
        for parameter, was in old.items():
            assert was["default"] in (None, new[parameter]["default"]), (name, parameter)
        assert all(new[added]["default"] for added in new.keys() - old.keys()), name


def test_every_request_is_still_accepted_and_every_answer_keeps_its_fields(release, tmp_path):
    schema = create_app(Deployment.embedded(Settings(), tmp_path)).openapi()
    then, now = set(_facts(kept(release, "openapi"))), set(_facts(schema))
    old_places = {place for place, *_ in then}
    old_values = {(place, keyword): value for place, keyword, value in then}

    def restricts(place, keyword, value):
        if keyword == "required":
            return place[:-1] in old_places
        if place not in old_places or keyword not in _LOWER_BOUNDS + _UPPER_BOUNDS:
            return False
        was = old_values.get((place, keyword))
        return was is None or (value > was if keyword in _LOWER_BOUNDS else value < was)

    def is_promise(place, keyword, _):
        return "request" not in place or keyword not in ("required", *_LOWER_BOUNDS, *_UPPER_BOUNDS)

    assert [fact for fact in then - now if is_promise(*fact)] == []
    assert [fact for fact in now - then if "request" in fact[0] and restricts(*fact)] == []


def _facts(document):
    """An OpenAPI document as (place, keyword, value), whatever its components are called."""

    def of_schema(schema, place, seen=()):
        if (reference := schema.get("$ref")) and reference not in seen:
            target = document["components"]["schemas"][reference.rpartition("/")[2]]
            yield from of_schema(target, place, (*seen, reference))
        for keyword in ("type", "default", *_LOWER_BOUNDS, *_UPPER_BOUNDS):
            if isinstance(schema.get(keyword), str | int | float):
                yield place, keyword, schema[keyword]
        for value in schema.get("enum", [schema["const"]] if "const" in schema else []):
            yield place, "allows", value
        for variant in (*schema.get("anyOf", ()), *schema.get("allOf", ())):
            yield from of_schema(variant, place, seen)
        for name, field in schema.get("properties", {}).items():
            yield from of_schema(field, (*place, name), seen)
        for name in schema.get("required", ()):
            yield (*place, name), "required", True
        if "items" in schema:
            yield from of_schema(schema["items"], (*place, "[]"), seen)

    def of_body(body, place):
        yield place, "exists", True
        for kind, content in body.get("content", {}).items():
            yield (*place, kind), "exists", True
            yield from of_schema(content.get("schema", {}), (*place, kind))

    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            request = (method, path, "request")
            yield (method, path), "operationId", operation["operationId"]
            yield from of_body(operation.get("requestBody", {}), request)
            for parameter in operation.get("parameters", ()):
                place = (*request, f"{parameter['name']} in {parameter['in']}")
                yield from of_schema(parameter["schema"], place)
                if parameter.get("required"):
                    yield place, "required", True
            for status, response in operation["responses"].items():
                yield from of_body(response, (method, path, status))
