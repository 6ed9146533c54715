"""Lutra's dependencies, for a workspace that uses modules."""

load(":dependencies.bzl", "lutra_dependencies", "lutra_test_dependencies")

def _dependencies_impl(_ctx):
    lutra_dependencies()
    lutra_test_dependencies()

dependencies = module_extension(_dependencies_impl)
