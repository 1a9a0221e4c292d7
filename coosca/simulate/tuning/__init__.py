"""Makes a long run faster, with a model that is built for what the run spends its cycles on.

tuner.py  watches the run, and changes its model once a better one is there
build.py  makes that model from samples of the run, in a process of its own
"""
