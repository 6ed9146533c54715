"""The kernels of reduce."""

load("//microkernels:rows.bzl", "family")

REDUCE = family("reduce")
