"""The kernels of movement."""

load("//microkernels:rows.bzl", "family")

MOVEMENT = family("movement")
