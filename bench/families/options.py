"""The options that this benchmark shares with the replay of models."""

import argparse


def _library_and_header(word: str) -> list[str]:
    if word.count(",") != 1:
        raise argparse.ArgumentTypeError(f"{word} is not LIBRARY,HEADER")
    return word.split(",")


def add_shared_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--busy", action="store_true", help="for a loaded machine: the best turn, not the median"
    )
    parser.add_argument(
        "--xnnpack",
        action="append",
        default=[],
        type=_library_and_header,
        metavar="LIBRARY,HEADER",
        help="one more peer: a shared XNNPACK library and its xnnpack.h",
    )
