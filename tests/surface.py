"""The public surface as plain data. Run this file to record a release's: it prints JSON."""

import argparse
import dataclasses
import importlib
import inspect
import json
from unittest import mock

import modeseek
from modeseek._cli.main import main

MODULES = ["modeseek", "modeseek.compat", "modeseek.engines", "modeseek.plot"]
ROWS = [[0.0, 1.0], [0.5, 1.0], [1.0, 1.5], [8.0, 9.0], [9.0, 9.0]]


def parameters(function):
    return [
        [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)]
        for p in inspect.signature(function).parameters.values()
    ]


def callables(module_name):
    """The parameters of each public function, class, and method that the project defines."""
    module, found = importlib.import_module(module_name), {}
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.isclass(value) and issubclass(value, Warning):
            continue  # It has no signature.
        found[name] = parameters(value)
        for method_name, method in inspect.getmembers(value, inspect.isfunction):
            if method_name[0] != "_" and method.__module__.startswith("modeseek"):
                found[f"{name}.{method_name}"] = parameters(method)
    return found


def attributes():
    """What a fit sets, and the members of the results that functions return."""
    models = [modeseek.compat.MeanShift(bandwidth=1.0)]
    classes = (getattr(modeseek, name) for name in modeseek.__all__)
    models += [make(2) for make in classes if hasattr(make, "fit")]
    found = {
        f"{'compat.' * (not i)}{type(model).__name__}": sorted(
            name for name in vars(model.fit(ROWS)) if name.endswith("_") and name[0] != "_"
        )
        for i, model in enumerate(models)
    }
    found["Step"] = list(modeseek.mean_shift_step(ROWS, ROWS, 1.0)._fields)
    sweep = modeseek.bandwidth_sweep(ROWS)
    found["BandwidthSweep"] = [f.name for f in dataclasses.fields(sweep) if f.name[0] != "_"]
    return found


def flags():
    """For each command, each flag's number of values and its choices."""
    with mock.patch.object(argparse.ArgumentParser, "parse_args", autospec=True) as parse:
        parse.side_effect = SystemExit
        try:
            main([])
        except SystemExit:
            parser = parse.call_args.args[0]
    commands = {"": parser, **parser._subparsers._group_actions[0].choices}
    return {
        name: {
            flag: [action.nargs, action.choices and list(action.choices)]
            for action in command._actions
            for flag in action.option_strings or [action.dest]
        }
        for name, command in commands.items()
    }


if __name__ == "__main__":
    names = {name: callables(name) for name in [*MODULES, "modeseek.distributed"]}
    print(json.dumps({"callables": names, "attributes": attributes(), "flags": flags()}))
