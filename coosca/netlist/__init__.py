"""Reads Amaranth's netlist, and writes it in other forms. It knows nothing of processors.

The netlist is not part of Amaranth's public API, which is why pyproject.toml pins its version.
No other package imports Amaranth's private modules, so an upgrade touches only this one.

    design.py     elaborates hardware, and explains what is wrong with it
    ports.py      the ports of a top level
    domains.py    refuses clock domains that would never tick
    memories.py   gives every address of a memory a meaning
    sources.py    reads users' Verilog; modules.py parses it, and instances.py checks its uses
    verilog.py    Verilog text: named/ for people and tools, flat/ for a simulator's speed
    chip/         Verilog with no initial values, and with a module for each memory
    renaming.py   keeps the users' modules of two exports apart
    rtlil.py      Yosys's own format, from which bitstreams and proofs are made
    plain.py      lists of numbers, which can safely leave a sandbox
    drivers.py    which part and line of Python drives each signal
    mutants.py    changes one gate, to see whether a test notices
"""
