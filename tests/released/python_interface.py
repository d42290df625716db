"""What `bot` and `bot.testing` export, in the form that `interface.py` describes."""

import ast
import dataclasses
import inspect
import textwrap
import typing
from datetime import timedelta
from inspect import Parameter

from pydantic import BaseModel

import bot
import bot.testing

# These give objects whose classes are not exported. A program reads them all the same.
SANDBOX_RESULTS = ("command", "wait_for", "calls", "fail", "hold", "install")

# Only the config's loader can make a value for this field of Agent, and the docs do not name it.
INTERNAL = {"mcp"}


def describe():
    things = {}
    for module in (bot, bot.testing):
        for name in module.__all__:
            exported, path = getattr(module, name), f"{module.__name__}.{name}"
            things |= describe_class(path, exported) if inspect.isclass(exported) else {path: describe_call(exported)}
    for name in SANDBOX_RESULTS:
        members = public_members(result_class(getattr(bot.testing.Sandbox, name)))
        things[f"the result of bot.testing.Sandbox.{name}"] = {"offers": members, "requires": []}
    return things


def describe_class(path, cls):
    members = public_members(cls)
    offers = [*members, *(f"is a {parent.__name__}" for parent in cls.__mro__[1:] if is_public_parent(parent))]
    if issubclass(cls, BaseModel):
        offers += [f"{name} is {field.alias} in JSON" for name, field in cls.model_fields.items() if field.alias]
    things = {path: {"offers": offers, "requires": []}}
    if not issubclass(cls, Exception) or inspect.isfunction(cls.__init__):
        things[f"{path}()"] = describe_call(cls)
    for name in members:
        if inspect.isroutine(member := getattr(cls, name, None)) and not name.startswith("__"):
            things[f"{path}.{name}()"] = describe_call(member)
    return things


def describe_call(function):
    offers = ["is awaited" if inspect.iscoroutinefunction(function) else "returns without being awaited"]
    requires = []
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for position, parameter in enumerate(parameters, 1):
        name, kind = parameter.name, parameter.kind
        if name in INTERNAL:
            continue
        if kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD):
            offers.append(f"{kind.description} arguments")
            continue
        if kind != Parameter.KEYWORD_ONLY:
            offers.append(f"{name} as argument {position}")
        if kind != Parameter.POSITIONAL_ONLY:
            offers.append(f"{name} by keyword")
        if parameter.default is Parameter.empty:
            requires.append(name)
        elif isinstance(parameter.default, str | int | float | tuple | timedelta | None):
            offers.append(f"{name} defaults to {parameter.default!r}")
    return {"offers": offers, "requires": requires}


def public_members(cls):
    """Methods, properties, fields, attributes that methods set, and `with`. Not what a library's parent class adds."""
    names = set(cls.model_fields) if issubclass(cls, BaseModel) else set()
    if dataclasses.is_dataclass(cls):
        names |= {field.name for field in dataclasses.fields(cls)}
    for each in cls.__mro__:
        if each.__module__.partition(".")[0] in ("bot", "storage"):
            names |= set(vars(each)) | attributes_set_by(each)
    if issubclass(cls, BaseModel):
        names -= set(dir(BaseModel))
    return sorted(name for name in names - INTERNAL if not name.startswith("_") or name in ("__enter__", "__exit__"))


def attributes_set_by(cls):
    nodes = ast.walk(ast.parse(textwrap.dedent(inspect.getsource(cls))))
    assigned = [node for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)]
    return {node.attr for node in assigned if ast.unparse(node.value) == "self"}


def is_public_parent(parent):
    is_exported = any(parent is getattr(bot, name) for name in bot.__all__)
    return is_exported or parent is BaseModel or (parent.__module__ == "builtins" and parent is not object)


def result_class(member):
    """The class that a method or property returns, also inside a list or a `with`."""
    returned = typing.get_type_hints(member.fget if isinstance(member, property) else member)["return"]
    return next(iter(typing.get_args(returned)), returned)
