"""The kernels of pooling."""

load("//microkernels:rows.bzl", "family")

POOLING = family("pooling")
