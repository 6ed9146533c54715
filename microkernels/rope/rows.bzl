"""The kernels of rope."""

load("//microkernels:rows.bzl", "family")

ROPE = family("rope")
