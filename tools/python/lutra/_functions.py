"""Gives a name and a docstring to each function that a factory makes."""

from typing import Any, TypeVar

Function = TypeVar("Function")


def named(function: Function, name: str, *paragraphs: str) -> Function:
    """Makes the function look, and be pickled, like one that is defined with that name."""
    target: Any = function
    target.__name__ = target.__qualname__ = name
    target.__code__ = target.__code__.replace(co_name=name, co_qualname=name)
    target.__module__ = "lutra"
    target.__doc__ = "\n\n".join(paragraphs)
    return function
