"""Every family of kernels, for the tests and the docs. The library takes only those that it calls."""

load("//microkernels/binary:rows.bzl", "BINARY")
load("//microkernels/convert:rows.bzl", "CONVERT")
load("//microkernels/ordering:rows.bzl", "ORDERING")
load("//microkernels/range:rows.bzl", "RANGE")
load("//microkernels/select:rows.bzl", "SELECT")
load("//microkernels/table:rows.bzl", "TABLE")
load("//microkernels/take:rows.bzl", "TAKE")
load("//microkernels/tile:rows.bzl", "TILE")
load("//microkernels/unary:rows.bzl", "UNARY")

FAMILIES = [
    UNARY,
    BINARY,
    CONVERT,
    TABLE,
    RANGE,
    ORDERING,
    TAKE,
    SELECT,
    TILE,
]
