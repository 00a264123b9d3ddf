"""What programs can rely on: the commands' flags and the Python API, as plain data."""

import dataclasses
import inspect

import typer

import leafset
from leafset_cli.main import app

# Leafset makes these, and no program does.
_RETURNED_ONLY = {"Evaluation", "Metrics", "Model", "Training"}
# The rest of a model is its fitted parts, which the manual does not offer.
_OFFERED_OF_A_MODEL = {"id", "species", "description", "credit"}


def commands(command=None, name="leafset"):
    """Each command's arguments in order, and its options under each of their flags."""
    command = command or typer.main.get_command(app)
    found = {name: {"arguments": [], "options": {}}}
    for parameter in command.params:
        described = {
            "required": parameter.required,
            "default": None if parameter.default is None else str(parameter.default),
            "repeats": parameter.multiple or parameter.nargs == -1,
            "takes_a_value": not getattr(parameter, "is_flag", False),
            "choices": sorted(map(str, parameter.type_descriptor.choices or ())),
            "variable": parameter.envvar,
        }
        if parameter.param_type_name == "argument":
            found[name]["arguments"].append(described)
        else:
            flags = [*parameter.opts, *parameter.secondary_opts]
            found[name]["options"] |= dict.fromkeys(flags, described)
    for word, subcommand in getattr(command, "commands", {}).items():
        found |= commands(subcommand, f"{name} {word}")
    return found


def python_api():
    """`calls` has the parameters of each function, constructor and method."""
    api = {"names": sorted(leafset.__all__), "calls": {}, "attributes": {}, "bases": {}}
    for name in leafset.__all__:
        offered = getattr(leafset, name)
        if name not in _RETURNED_ONLY:
            api["calls"][name] = _parameters(offered)
        if inspect.isclass(offered):
            api["attributes"][name] = sorted(_attributes(offered))
            api["bases"][name] = [base.__name__ for base in offered.__mro__]
            for attribute in api["attributes"][name]:
                member = getattr(offered, attribute, None)
                if inspect.isfunction(member) or inspect.ismethod(member):
                    api["calls"][f"{name}.{attribute}"] = _parameters(member)
    return api


def _attributes(offered):
    fields = dataclasses.fields(offered) if dataclasses.is_dataclass(offered) else ()
    names = {*dir(offered), *(field.name for field in fields)} - set(dir(Exception))
    public = {name for name in names if not name.startswith("_")}
    return public & _OFFERED_OF_A_MODEL if offered is leafset.Model else public


def _parameters(function):
    return [
        {
            "name": parameter.name,
            "positional": parameter.kind is not parameter.KEYWORD_ONLY,
            "default": None if parameter.default is parameter.empty else repr(parameter.default),
        }
        for parameter in inspect.signature(function).parameters.values()
    ]
